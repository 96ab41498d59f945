"""The benchmark's split recipe, which regenerates the published splits exactly."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Split:
    """Row numbers, from 0, in their shuffled order."""

    index: int
    train: Rows
    test: Rows

    @property
    def fitting(self) -> Rows:
        return self.train[: fitting_count(len(self.train))]

    @property
    def validation(self) -> Rows:
        return self.train[fitting_count(len(self.train)) :]

    def without_test_rows(self) -> "Split":
        """The validation rows take the test rows' place, for choosing between recipes."""
        return Split(self.index, self.fitting, self.validation)


def fitting_count(training_rows: int) -> int:
    """The first four fifths of the training rows fit a trial, and the rest validate it."""
    return int(0.8 * training_rows)


def make_fold(rows: int, index: int, folds: int = 5) -> Split:
    """Cross-validation of rows that come shuffled. Fold 0 holds out the last ones."""
    cut = rows * (folds - 1) // folds
    order = np.roll(np.arange(rows), index * (rows - cut))
    return Split(index, order[:cut], order[cut:])


def make_split(rows: int, index: int) -> Split:
    # One legacy generator draws all of a dataset's splits in turn, as the author's did.
    generator = np.random.RandomState(1)
    for _ in range(index + 1):
        order = generator.permutation(rows)
    training_rows = int(0.9 * rows + 0.5)
    return Split(index, order[:training_rows], order[training_rows:])
