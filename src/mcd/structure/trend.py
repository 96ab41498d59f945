"""Takes a table's drifting level out of its target, so that it can be forecast on its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mcd.calibration.predictor import TablePredictor
from mcd.predictive import Array
from mcd.splits.split import Rows
from mcd.structure.additive import Basis
from mcd.structure.levels import forecast_level
from mcd.tables.encoder import ColumnEncoding

MOST_ROWS = 20_000  # to learn a level from
_MOST_KNOTS = 60
_ROUGHNESS = np.logspace(-1, 5, 13)  # penalties on the level's steps, in rows
_LEAST_LOG_GAIN = 0.2  # nats for each row; a steady rise would otherwise be taken for growth


@dataclass(frozen=True, eq=False)
class DriftingLevel:
    """The `Trend` of a model of later times."""

    inputs: pd.DataFrame
    y: Array  # on the model's scale
    time: str
    key: tuple[str, ...]  # the columns that make a panel's groups, if it is one
    offsets: Array

    @classmethod
    def of(
        cls,
        encodings: Sequence[ColumnEncoding],
        inputs: pd.DataFrame,
        y: Array,
        time: str,
        key: tuple[str, ...],
    ) -> Self:
        """Smooths the level that the model's inputs leave unexplained."""
        knots, level, _ = _smooth(encodings, inputs, y, time)
        return cls(inputs, y, time, key, np.interp(inputs[time].to_numpy(float), knots, level))

    def restore(self, predictor: TablePredictor, rows: Rows) -> TablePredictor:
        inputs = self.inputs.iloc[rows := _sample(rows)]
        errors = _without_slips(
            self.y[rows] - self.offsets[rows] - predictor.predict_points(inputs)
        )
        level = forecast_level(
            inputs, errors + self.offsets[rows], errors.var(), self.time, self.key
        )
        return replace(predictor, level=level)


def is_multiplicative(
    encodings: Sequence[ColumnEncoding], inputs: pd.DataFrame, y: Array, time: str
) -> bool:
    """Tells whether a positive target is clearly likelier if its effects and errors multiply."""
    plain, logged = (_smooth(encodings, inputs, one, time)[2] for one in (y, np.log(y)))
    return bool(logged - np.log(y).mean() > plain + _LEAST_LOG_GAIN)


def without_trend(encoding: ColumnEncoding) -> ColumnEncoding:
    """Keeps only a time's cycles. A date is clipped to its range, so with none it is a constant."""
    return replace(
        encoding, column=replace(encoding.column, kind="date"), low=0.0, high=0.0, std=0.0
    )


def _smooth(
    encodings: Sequence[ColumnEncoding], inputs: pd.DataFrame, y: Array, time: str
) -> tuple[Array, Array, float]:
    tame = _without_slips(y[rows := _sample(np.arange(len(y)))])
    times, centred = inputs[time].to_numpy(float)[rows], tame - tame.mean()

    def fit(used: Sequence[ColumnEncoding]) -> tuple[Array, Array, float]:
        x = Basis.of(used, inputs.iloc[rows], centred).without([time])
        return _smooth_level(x, tame, times)

    # Until a cycle has come round twice, a random walk can pass for it, and a forecast would then
    # repeat the walk. So the marginal likelihood says whether such a cycle is real.
    def with_repeated_cycles(one: ColumnEncoding) -> ColumnEncoding:
        return replace(one, cycles=tuple(c for c in one.cycles if 2 * c <= np.ptp(times)))

    proven = [with_repeated_cycles(one) if one.column.name == time else one for one in encodings]
    return max(fit(encodings), fit(proven), key=lambda found: found[2])


def _sample(rows: Rows) -> Rows:
    return np.sort(np.random.default_rng(0).permutation(rows)[:MOST_ROWS])


def _without_slips(values: Array) -> Array:
    """Clips values far beyond all but the most extreme hundredth, as a mistyped one is."""
    low, high = (
        np.quantile(values, 0.01, method="higher"),
        np.quantile(values, 0.99, method="lower"),
    )
    return values.clip(low - (high - low), high + (high - low))


def _smooth_level(x: Array, y: Array, times: Array) -> tuple[Array, Array, float]:
    """Fits terms x beside a line and a random walk in time, and gives the last two at some knots.

    The marginal likelihood chooses how rough the walk is. Its logarithm for each row, up to a
    constant, comes last.
    """
    count = min(_MOST_KNOTS, len(np.unique(times)), max(2, len(y) // 4))
    knots = np.linspace(times.min(), times.max(), count)

    def in_time(at: Array) -> Array:
        ramps = np.clip((at[:, None] - knots[:-1]) / (knots[1] - knots[0]), 0, 1)
        return np.column_stack([ramps.mean(axis=1), ramps])

    terms = np.column_stack([x, in_time(times)])
    gram, centred = terms.T @ terms, y - y.mean()
    moment, fits = terms.T @ centred, []
    for roughness in _ROUGHNESS:
        penalties = np.r_[1e-6, np.full(x.shape[1] - 1, 0.1), 1e-3, np.full(count - 1, roughness)]
        slopes = np.linalg.solve(precision := gram + np.diag(penalties), moment)
        misfit = len(y) * np.log(max(centred @ centred - slopes @ moment, 1e-300))
        fits.append((misfit + np.linalg.slogdet(precision)[1] - np.log(penalties).sum(), slopes))
    deviance, slopes = min(fits, key=lambda fit: fit[0])
    level = in_time(knots) @ slopes[x.shape[1] :]
    return knots, level - level.mean(), -deviance / (2 * len(y))
