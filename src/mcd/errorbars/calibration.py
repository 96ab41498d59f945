"""Split conformal calibration, on errors measured in predicted deviations."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from mcd.errors import InputError
from mcd.predictive import Array

_ROUNDING = 1e-9  # so that 0.9 * 10 counts as 9


def rows_needed(level: float) -> int:
    """The fewest calibration rows that can vouch for an interval at this level."""
    if not 0 < level < 1:
        raise InputError(f"a level lies between 0 and 1, such as 0.9; {level:g} does not.")
    return max(1, math.ceil(level / (1 - level) - _ROUNDING))


@dataclass(frozen=True, eq=False)
class Calibration:
    scores: Array  # |error| / deviation of each calibration row, sorted

    @classmethod
    def learn(cls, z: Array) -> Self:
        return cls(np.sort(np.abs(z)))

    @property
    def scale(self) -> float:
        """The factor that gives the deviations the right size on average."""
        return float(np.sqrt(np.mean(np.square(self.scores))))

    def reach(self, level: float) -> float:
        """How many deviations an interval spans each way, to hold `level` of new rows."""
        rows = len(self.scores)
        if rows < rows_needed(level):
            raise InputError(
                f"{100 * level:g}% intervals need {rows_needed(level):,} calibration rows, and "
                f"this model had {rows:,}. Ask for --level {rows * 1000 // (rows + 1) / 1000} "
                "or less, or fit on more rows."
            )
        return float(self.scores[max(1, math.ceil((rows + 1) * level - _ROUNDING)) - 1])

    def cdf(self, z: Array) -> Array:
        """The calibrated probability below each error, as the intervals imply it."""
        inside = np.searchsorted(self.scores, np.abs(z)) / (len(self.scores) + 1)
        cdf: Array = (1 + np.sign(z) * inside) / 2
        return cdf
