"""A fitted model of a table: all that predicting needs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mcd.contract import Predictor
from mcd.errorbars.calibration import Calibration
from mcd.predictive import Array
from mcd.schema import checked
from mcd.tables.columns import Column
from mcd.tables.encoder import ColumnEncoding, encode

_CHUNK_ROWS = 1000
_LARGEST_LOG = 100  # Far outside the data, a log target's deviation could overflow.


@checked
class Description:
    """The part of a model that is not arrays."""

    target: Column
    log_target: bool
    encodings: tuple[ColumnEncoding, ...]
    names: tuple[str, ...]  # all the training file's columns, to place those of a headerless file
    has_header: bool

    def on_model_scale(self, y: Array) -> Array:
        return np.log(y) if self.log_target else y


@dataclass(frozen=True, eq=False)
class Moments:
    """The network's answer for each row, before calibration and on the model's scale."""

    mean: Array
    model_variance: Array
    noise_variance: Array

    @property
    def std(self) -> Array:
        return np.sqrt(self.model_variance + self.noise_variance)

    def standardise(self, y: Array) -> Array:
        return (y - self.mean) / self.std


def predict_moments(
    network: Predictor, encodings: tuple[ColumnEncoding, ...], inputs: pd.DataFrame
) -> Moments:
    parts = np.empty((3, len(inputs)))
    for start in range(0, len(inputs), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        mixture = network.predict(encode(encodings, inputs.iloc[rows]))
        parts[:, rows] = mixture.mean, mixture.model_variance, mixture.noise_variance
    return Moments(*parts)


@dataclass(frozen=True, eq=False)
class TableModel:
    description: Description
    network: Predictor
    calibration: Calibration

    def moments(self, inputs: pd.DataFrame) -> Moments:
        return predict_moments(self.network, self.description.encodings, inputs)

    def answers(self, moments: Moments, level: float) -> pd.DataFrame:
        """Calibrated, and in the target's own units. std² is model_std² + noise_std²."""
        mean, reach = moments.mean, self.calibration.reach(level) * moments.std
        lower, upper = mean - reach, mean + reach
        model = self.calibration.scale**2 * moments.model_variance
        noise = self.calibration.scale**2 * moments.noise_variance
        if self.description.log_target:
            # The moments of a log-normal, split by the law of total variance.
            mean, lower, upper = _exp(mean + (model + noise) / 2), _exp(lower), _exp(upper)
            model, noise = (np.minimum(part, _LARGEST_LOG) for part in (model, noise))
            model, noise = mean**2 * np.expm1(model), mean**2 * np.exp(model) * np.expm1(noise)
        return pd.DataFrame(
            {
                "mean": mean,
                "std": np.sqrt(model + noise),
                "lower": lower,
                "upper": upper,
                "model_std": np.sqrt(model),
                "noise_std": np.sqrt(noise),
            }
        )


def _exp(logarithm: Array) -> Array:
    return np.exp(np.clip(logarithm, -2 * _LARGEST_LOG, 2 * _LARGEST_LOG))
