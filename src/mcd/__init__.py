"""Monte Carlo dropout, after Gal & Ghahramani (2016). docs/reference.md lists these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcd.benchmark.api import run
    from mcd.errors import InputError
    from mcd.model.classifier import MCDropoutClassifier
    from mcd.model.fit import fit
    from mcd.model.model import Model
    from mcd.model.opening import load
    from mcd.model.regressor import MCDropoutRegressor
    from mcd.predictive import Interval, Mixture, Quantiles, Samples

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Interval",
    "MCDropoutClassifier",
    "MCDropoutRegressor",
    "Mixture",
    "Model",
    "Quantiles",
    "Samples",
    "fit",
    "load",
    "run",
]

_HOMES = {
    "InputError": "errors",
    "Interval": "predictive",
    "MCDropoutClassifier": "model.classifier",
    "MCDropoutRegressor": "model.regressor",
    "Mixture": "predictive",
    "Model": "model.model",
    "Quantiles": "predictive",
    "Samples": "predictive",
    "fit": "model.fit",
    "load": "model.opening",
    "run": "benchmark.api",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `mcd --help` does not wait for scikit-learn.
    if name not in _HOMES:
        raise AttributeError(f"module 'mcd' has no attribute {name!r}")
    return getattr(import_module(f"mcd.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
