"""What the benchmark asks of any method, ours or a user's."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from mcd.errors import InputError
from mcd.metrics import score_rows
from mcd.predictive import Array, Mixture
from mcd.settings import Scalar

_CHUNK_COMPONENTS = 2**19


class Predictor(Protocol):
    def predict(self, x: Array) -> Mixture:
        """Called on a few rows at a time, so a row's answer must not depend on the others."""


class Method(Predictor, Protocol):
    """Takes and gives values in the table's own units. It is never shown a test target.

    Two members are optional: `summary`, a `FitSummary` for the record, and
    `predict_weight_averaged(x)`, the point prediction with dropout off.
    """

    def fit(self, x: Array, y: Array, seed: int) -> object:
        """x is [rows, inputs] and y is [rows], in the split's shuffled order."""


@dataclass(frozen=True)
class FitSummary:
    """What a fit settled on, and how."""

    engine: str | None = None
    chosen: dict[str, Scalar] = field(default_factory=dict)
    trials: list[dict[str, Scalar]] = field(default_factory=list)
    on_edge: list[str] = field(default_factory=list)


def predict_in_chunks(method: Predictor, x: Array) -> Iterator[tuple[slice, Mixture]]:
    """Predicts a few rows at a time, so that memory does not grow with rows times passes."""
    start, size = 0, 4
    while start < len(x):
        rows = slice(start, min(start + size, len(x)))
        prediction = method.predict(x[rows])
        if not isinstance(prediction, Mixture) or prediction.rows != rows.stop - start:
            raise InputError(
                f"{type(method).__name__}.predict must return an mcd.Mixture with one row for "
                "each row it is given, such as Mixture(mean, std)."
            )
        yield rows, prediction
        start, size = rows.stop, max(1, _CHUNK_COMPONENTS // prediction.components)


def predict_and_score(method: Predictor, x: Array, y: Array) -> dict[str, Array]:
    """`score_rows` for all of x."""
    chunks = [score_rows(prediction, y[rows]) for rows, prediction in predict_in_chunks(method, x)]
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
