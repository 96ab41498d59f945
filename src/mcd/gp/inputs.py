"""A table's rows as the kernel sees them: standardised, ranked, and with copies merged."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mcd.parts.scaling import Scaling
from mcd.predictive import Array

_SOFT_LIMIT = 3.0
_MOST_EXCESS = 30.0  # so that a vast value overflows nothing
_KNOTS = 129
_RANK_REACH = 3**0.5  # which gives ranks a variance of 1
_PRIOR_COPIES = 2  # imagined ones, whose noise is independent


@dataclass(frozen=True, eq=False)
class Views:
    """Sees each input in two ways: as a standardised value, and as its rank among the rows.

    Example:
        >>> views = Views.of(np.array([[0.0], [1.0], [50.0]]))
        >>> views.both(views.standardise(np.array([[0.0], [1.0]])))[..., 0].round(1) + 0
        array([[-0.7, -0.7],
               [-1.7,  0. ]])
    """

    scaling: Scaling
    knots: Array  # [inputs, knots]: quantiles of the standardised values
    ranks: Array  # at each knot

    @classmethod
    def of(cls, x: Array) -> Self:
        """Learns them from x, [rows, inputs]."""
        usual, low, high = Scaling.of(x), x.min(axis=0), x.max(axis=0)
        is_flag = ((x == low) | (x == high)).all(axis=0)
        # By its standard deviation, a rare flag would set its rows far from all the others.
        scale = np.where(is_flag, (high - low) / 2, usual.scale)
        scaling = Scaling(usual.centre, np.where(scale > 0, scale, np.inf), _SOFT_LIMIT)
        knots = np.quantile(scaling.apply(x).astype(float), np.linspace(0, 1, _KNOTS), axis=0).T
        # Equal knots share their mean rank, so that a repeated value is no cliff.
        places = [np.searchsorted(one, one) + np.searchsorted(one, one, "right") for one in knots]
        ranks = _RANK_REACH * (np.reshape(places, knots.shape) / _KNOTS - 1)
        return cls(scaling, knots, np.where(is_flag[:, None], knots, ranks))

    def standardise(self, x: Array) -> Array:
        return self.scaling.apply(x).astype(float)

    def both(self, z: Array) -> Array:
        """Maps standardised [rows, inputs] to [2, rows, inputs]: themselves, and their ranks.

        Beyond the training range a rank goes on as the value does, so that distance still shows.
        """
        ranks = np.reshape(list(map(np.interp, z.T, self.knots, self.ranks)), z.T.shape)
        beyond = z - z.clip(self.knots[:, 0], self.knots[:, -1])
        return np.stack([z, ranks.T + beyond])

    def hidden_distance(self, z: Array) -> Array:
        """Measures how far beyond the training range the soft limit hides each value to be."""
        if not (limit := self.scaling.limit):
            return np.zeros_like(z)
        both = np.stack([z, z.clip(self.knots[:, 0], self.knots[:, -1])])
        excess = (np.abs(both) - limit).clip(0, _MOST_EXCESS)
        hidden: Array = np.subtract(*(np.expm1(excess) - excess))
        return hidden


class Observations(NamedTuple):
    """The distinct rows of standardised inputs, each with the mean target of its copies."""

    z: Array  # [rows, inputs]
    y: Array  # [rows]
    counts: Array  # [rows]
    scatter: float  # the copies' sum of squares about their means

    @classmethod
    def of(cls, z: Array, y: Array) -> Self:
        _, first, places, counts = np.unique_all(row_keys(z))
        means = np.bincount(places, y) / counts
        return cls(z[first], means, counts.astype(float), float(np.square(y - means[places]).sum()))

    def shared_noise(self, noise: float) -> float:
        """Estimates the share of this noise variance that rows with equal inputs have in common.

        It is negative if they differ by more than that noise, which was learnt from other rows.
        """
        copies = float(self.counts.sum()) - len(self.counts)
        return 1 - (self.scatter / noise + _PRIOR_COPIES) / (copies + _PRIOR_COPIES)


def row_keys(z: Array) -> NDArray[np.uint64]:
    """Hashes [rows, inputs] to [rows], so that equal rows are found by one comparison."""
    bits = np.ascontiguousarray(z + 0.0).view(np.uint64)  # The sum makes -0 into 0.
    factors = np.random.default_rng(0).integers(2**63, size=z.shape[1], dtype=np.uint64)
    keys: NDArray[np.uint64] = (bits ^ (bits >> np.uint64(29))) @ (factors | np.uint64(1))
    return keys
