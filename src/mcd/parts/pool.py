"""How are several fitted members combined?"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from mcd.predictive import Array, Mixture


def pool(members: Sequence[Mixture], weights: Sequence[float] | None = None) -> Mixture:
    """The mixture of several predictions of the same rows, with equal weights unless given.

    Each member is [rows, its components], and the result has all their components side by side.

    Example:
        >>> pool([Mixture([0.0], 1.0), Mixture([4.0], 1.0)], weights=[0.75, 0.25]).mean
        array([1.])
    """
    if len(members) == 1:
        return members[0]

    def side_by_side(parts: Sequence[Array]) -> Array:
        # One value for all components is much cheaper to score, so it is kept that way.
        if all(part.shape[1] == 1 and np.array_equal(part, parts[0]) for part in parts):
            return parts[0]
        shapes = (member.means.shape for member in members)
        return np.hstack(list(map(np.broadcast_to, parts, shapes)))

    shares = zip(members, weights or [1.0] * len(members), strict=True)
    return Mixture(
        np.hstack([member.means for member in members]),
        side_by_side([member.stds for member in members]),
        side_by_side([member.weights * share for member, share in shares]),
    )
