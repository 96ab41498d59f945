"""How are several fitted members combined?"""

from collections.abc import Sequence

import numpy as np

from mcd.predictive import Array, Mixture


def pool(members: Sequence[Mixture]) -> Mixture:
    """The equal mixture of several predictions of the same rows.

    Each member is [rows, its components], and the result has all their components side by side.
    """
    if len(members) == 1:
        return members[0]

    def side_by_side(parts: Sequence[Array]) -> Array:
        # One value for all components is much cheaper to score, so it is kept that way.
        if all(part.shape[1] == 1 and np.array_equal(part, parts[0]) for part in parts):
            return parts[0]
        shapes = (member.means.shape for member in members)
        return np.hstack(list(map(np.broadcast_to, parts, shapes)))

    return Mixture(
        np.hstack([member.means for member in members]),
        side_by_side([member.stds for member in members]),
        side_by_side([member.weights for member in members]),
    )
