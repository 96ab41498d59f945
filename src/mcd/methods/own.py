"""A class with `fit(x, y, seed)` and `predict(x)` as a method: a user's own, or a baseline.

Such a class takes and gives values in the table's own units. These members of it are optional:

- `search_space`, the dimensions of any arguments to tune.
- `chosen`, a dict of what `fit` settled on, and `curves`, a dict of values by step, for the record.
  Our own classes give a `summary`, which is a `FitSummary`.
- `epistemic_std(x)`, the part of each row's standard deviation that more data would remove.
- `state_dict()` and `load_state_dict(state)`, by which it is saved.
- `predict_weight_averaged(x)`, the point prediction with dropout off.
- `with_draws(count, seed)`, a predictor whose components are that many functions, for suggestions.
- `with_rows(x, y, seed)`, a copy that predicts from these rows without training again. A pool gives
  all its rows to such a member of one fold.
- `floors_noise = True`, if its noise on grades is kept above `grade_floor`. No refit narrows it.
- `takes_frames = True`, which makes every `x` a pandas DataFrame of the columns as they were read.
  Numbers are floats. Labels have the dtype `category`, with the training rows' labels as its
  categories. A gap is NaN, and so is a label that no training row has.
"""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from mcd.errors import Diverged, InputError, explain
from mcd.methods.contract import Fit, FoldTrainer, Method
from mcd.parts.likelihoods import grade_floor
from mcd.plugins import build_part, find_target
from mcd.predictive import Array, Mixture
from mcd.predictive.arrays import as_array
from mcd.predictive.conversion import as_class_prediction, as_number_prediction
from mcd.predictive.distribution import predict_in_chunks
from mcd.schema import Scalar, flatten
from mcd.search.settings import SearchSettings, check_for_classes
from mcd.search.space import Point, override, probes, read_dimension, read_space
from mcd.search.summary import FitSummary, short_curve
from mcd.search.tuner import Stage, Trainer, Tuner
from mcd.splits.split import Split

_TUNING_KEYS = {"strategy", "objective", "trials", "initial_trials", "space", "grid"}
_REFIT_KEYS = {"folds", "folds_below"}


class OwnMethod(Method):
    """Fits a new instance of a class each time, and searches for the arguments that are null.

    Args:
        node: `_target_`, which names the class, and its arguments.
        search: how to tune, and any dimensions beside those of the class's `search_space`.
        classes: how many the target has, numbered from 0; or 0 if it is a number.

    Example:
        >>> method = OwnMethod({"_target_": "mcd.baselines.linear.BayesianLinear"}, NO_SEARCH)
        >>> x = np.arange(9.0)[:, None]
        >>> method.fit(x, 2 * x[:, 0], seed=0).predictor.predict(x[[3]]).mean.round(2)
        array([6.])
    """

    def __init__(self, node: Mapping[str, Any], search: SearchSettings, classes: int = 0) -> None:
        if not isinstance(target := node.get("_target_"), str):
            raise InputError("method needs a class, as in method._target_=my_module.MyClass.")
        self._given, self._search, self._target = node, search, target
        self._classes, self._needs_mixture = classes, False
        check_for_classes(search, classes)
        declared = getattr(find_target(target), "search_space", None)
        self._declares_space = isinstance(declared, Mapping)
        space = {
            name: read_dimension(f"{target}.search_space[{name!r}]", spec)
            for name, spec in (declared if isinstance(declared, Mapping) else {}).items()
        } | dict(read_space(search))
        # An argument that was given a value is held.
        given = {key.rpartition(".")[2]: value for key, value in flatten(node).items()}
        self.space = {name: one for name, one in space.items() if given.get(name) is None}
        real = [name for name, dimension in self.space.items() if not dimension.options]
        if search.strategy == "grid" and real:
            raise InputError(
                f"search.strategy=grid needs a list of values in search.grid.{real[0]}."
            )
        self._node = {**dict.fromkeys(sorted(self.space.keys() - given.keys())), **node}
        self.search_keys = frozenset(["refit_noise"]).union(
            _TUNING_KEYS if self.space else (), _REFIT_KEYS if search.refit_noise else ()
        )
        example, *_ = (_build(override(self._node, point)) for point in probes(self.space))
        self.takes_frames = _takes_frames(example)
        self._floors_noise = bool(getattr(example, "floors_noise", False))

    @property
    def identity(self) -> dict[str, Any]:
        has_search = self.space or self._search.refit_noise
        return {"method": self._given} | ({"search": asdict(self._search)} if has_search else {})

    @property
    def notes(self) -> Sequence[str]:
        if self.space or self._declares_space or self._target.startswith("mcd."):
            return ()
        return [
            f"{self._target.rpartition('.')[2]} is not tuned. To tune an argument, give the class "
            "a search_space, or add search.space.NAME=[low,high]."
        ]

    def fit(self, x: Any, y: Array, seed: int) -> Fit:
        instances = _Instances(self._node, seed, self._classes, self._needs_mixture)
        if self._search.refit_noise:
            instances.least_noise_scale = float(self._floors_noise and grade_floor(y) > 0)
        elif not self.space:
            fitted = instances.train(x, y, {}, "final")
            return Fit(fitted, fitted.summary)
        rows = getattr(x, "iloc", x)  # through which a frame's rows are picked as an array's are
        tuner = Tuner(instances, self.space, self._search, rows, y, seed)
        fitted, tuned = tuner.refit(tuner.choose())
        own = fitted.summary
        summary = replace(
            own,
            chosen=tuned.chosen,
            trials=tuned.trials or own.trials,
            on_edge=tuned.on_edge + own.on_edge,
            noise_refit=tuned.noise_refit or own.noise_refit,
        )
        return Fit(fitted, summary)

    def cross_fit(
        self, x: Array, y: Array, seed: int, folds: Sequence[Split], forecasts: Sequence[Split] = ()
    ) -> Fit:
        return Method.cross_fit(self._of_mixtures(), x, y, seed, folds, forecasts)

    def fold_trainer(self, x: Array, y: Array, seed: int) -> FoldTrainer:
        return Method.fold_trainer(self._of_mixtures(), x, y, seed)

    def _of_mixtures(self) -> "OwnMethod":
        """Copies the method for a pool or a calibration, which work on Gaussian components."""
        strict = copy(self)
        strict._needs_mixture = True
        return strict


NO_SEARCH = SearchSettings(space={})


@dataclass(frozen=True, eq=False)
class FittedInstance:
    """A fitted instance of the class, whose predictions are checked."""

    instance: Any
    node: Mapping[str, Any] = field(default_factory=dict)  # its class and arguments
    noise_scale: float = 1.0  # the factor on its spread that held-out rows chose
    classes: int = 0  # how many the target has, or 0 if it is a number
    seen_classes: tuple[int, ...] = ()  # those of the training rows
    needs_mixture: bool = False

    @property
    def summary(self) -> FitSummary:
        summary = getattr(self.instance, "summary", None)
        summary = summary if isinstance(summary, FitSummary) else FitSummary()
        chosen = {name: _plain(value) for name, value in self._dict("chosen").items()}
        try:
            curves = {name: short_curve(values) for name, values in self._dict("curves").items()}
        except (TypeError, ValueError):
            raise InputError(f"each of {self._name}.curves must be a list of numbers.") from None
        return replace(summary, chosen=summary.chosen | chosen, curves=summary.curves | curves)

    @property
    def predict_weight_averaged(self) -> Callable[[Any], Array] | None:
        own = getattr(self.instance, "predict_weight_averaged", None)
        return (lambda x: own(inputs_for(self.instance, x))) if own else None

    @property
    def epistemic_std(self) -> Callable[[Any], Array] | None:
        """Maps [rows, inputs] to [rows], if the class tells its epistemic spread."""
        has_own = callable(getattr(self.instance, "epistemic_std", None))
        return self._epistemic_std if has_own and not self.classes else None

    def predict(self, x: Any) -> Any:
        with _nan_as_divergence():
            returned = self.instance.predict(inputs_for(self.instance, x))
        try:
            prediction = self._converted(returned)
            if prediction.rows != len(x):
                raise InputError(f"for {len(x)} rows it has {prediction.rows}. Rows come first.")
        except InputError as error:
            raise type(error)(f"{self._name}.predict gave a wrong result: {error}") from None
        return prediction if self.noise_scale == 1 else prediction.stretched(self.noise_scale)

    def with_draws(self, count: int, seed: int) -> Any:
        """Gives a predictor whose components are whole functions, if the class can draw them."""
        own = getattr(self.instance, "with_draws", None)
        return replace(self, instance=own(count, seed)) if own else self

    def with_rows(self, x: Array, y: Array, seed: int) -> Self:
        if not (own := getattr(self.instance, "with_rows", None)):
            return self
        # Both are copies, as they are for `fit`.
        return replace(self, instance=own(inputs_for(self.instance, x.copy()), y.copy(), seed))

    def _converted(self, returned: Any) -> Any:
        if self.classes:
            return as_class_prediction(returned, self.classes, self.seen_classes)
        prediction = as_number_prediction(returned)
        if self.needs_mixture and not isinstance(prediction, Mixture):
            raise InputError(
                "a pool or an estimator needs an mcd.Mixture. `mcd run` takes any kind."
            )
        return prediction

    def _epistemic_std(self, x: Any) -> Array:
        parts = []
        for rows, found in predict_in_chunks(self, x):
            own = as_array(self.instance.epistemic_std(inputs_for(self.instance, x[rows]))).ravel()
            if len(own) != found.rows:
                raise InputError(f"{self._name}.epistemic_std must give one number for each row.")
            # The factor leaves the disagreement between a mixture's components as it was.
            is_scaled = not isinstance(found, Mixture) or found.components == 1
            parts.append(self.noise_scale * own if is_scaled else own)
        return np.concatenate(parts)

    def _dict(self, attribute: str) -> dict[str, Any]:
        values = getattr(self.instance, attribute, None)
        return {str(key): values[key] for key in values} if isinstance(values, Mapping) else {}

    @property
    def _name(self) -> str:
        return type(self.instance).__name__


def inputs_for(instance: object, x: Any) -> Any:
    """Turns an array of [rows, inputs] into a frame of x0, x1, ... if the instance asks for one.

    Example:
        >>> from types import SimpleNamespace
        >>> list(inputs_for(SimpleNamespace(takes_frames=True), np.ones((5, 2))))
        ['x0', 'x1']
    """
    if not (_takes_frames(instance) and isinstance(x, np.ndarray)):
        return x
    import pandas as pd

    return pd.DataFrame(x).add_prefix("x")


@dataclass
class _Instances(Trainer[FittedInstance]):
    node: Mapping[str, Any]
    seed: int
    classes: int
    needs_mixture: bool

    def train(self, x: Array, y: Array, point: Point, stage: Stage) -> FittedInstance:
        instance = _build(node := override(self.node, point))
        # Both are copies, since it may scale its rows in place.
        targets = y.astype(int if self.classes else y.dtype)
        with _nan_as_divergence():
            instance.fit(inputs_for(instance, x[:].copy()), targets, self.seed)
        seen = tuple(np.unique(y).astype(int).tolist()) if self.classes else ()
        return FittedInstance(instance, node, 1.0, self.classes, seen, self.needs_mixture)

    def describe(self, point: Point, rows: int, fitted: FittedInstance | None) -> Point:
        if not fitted:
            return point
        refit = {} if self.least_noise_scale is None else {"noise_factor": fitted.noise_scale}
        return {**fitted.summary.chosen, **point, **refit}


@contextmanager
def _nan_as_divergence() -> Iterator[None]:
    """Lets a search go on when a torch distribution refuses parameters that have become NaN."""
    try:
        yield
    except ValueError as error:
        if "to satisfy the constraint" in str(error) and "nan" in str(error):
            raise Diverged(f"training diverged: {explain(error)}") from None
        raise


def _plain(value: Any) -> Scalar:
    """Gives what a record can hold of any value: a finite number, a truth value or a text."""
    value = value.tolist() if hasattr(value, "tolist") else value
    is_plain = math.isfinite(value) if isinstance(value, float) else isinstance(value, Scalar)
    return value if is_plain else f"{value!s:.200}"


def _takes_frames(instance: object) -> bool:
    return bool(getattr(instance, "takes_frames", False))


def _build(node: Mapping[str, Any]) -> Any:
    instance = build_part(node)
    try:
        inspect.signature(instance.fit).bind("x", "y", "seed")
        inspect.signature(instance.predict).bind("x")
    except (AttributeError, TypeError):
        raise InputError(
            f"{node['_target_']} needs the methods fit(x, y, seed) and predict(x)."
        ) from None
    return instance
