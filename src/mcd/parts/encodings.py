"""How do a table's columns become a network's inputs?"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.sparse import issparse

from mcd.errors import InputError
from mcd.parts.scaling import Scaling
from mcd.plugins import build_part
from mcd.predictive import Array, Floats
from mcd.settings import ModelSettings


class Encoding(Protocol):
    def apply(self, x: Array, /) -> Floats:
        """[rows, columns] -> [rows, inputs]"""


def fit_encoding(model: ModelSettings, x: Array, y: Array, seed: int) -> Encoding:
    """Learns from these rows alone: x is [rows, columns] and y is [rows]."""
    if not model.encoding:
        return Scaling.of(x, model.input_limit)
    transformer = build_part(model.encoding, needs=("fit", "transform"))
    if getattr(transformer, "random_state", seed) is None:
        transformer.random_state = seed
    transformer.fit(x.copy(), y.copy())  # a transformer may work in place
    return Transformed(transformer)


@dataclass(frozen=True, eq=False)
class Transformed:
    """Anything with scikit-learn's `fit(x, y)` and `transform(x)`."""

    transformer: Any

    def apply(self, x: Array) -> Floats:
        encoded = self.transformer.transform(x.copy())
        inputs = np.asarray(encoded.toarray() if issparse(encoded) else encoded, np.float32)
        if inputs.ndim != 2 or len(inputs) != len(x) or not np.isfinite(inputs).all():
            raise InputError(
                f"{type(self.transformer).__name__}.transform must give finite numbers of shape "
                f"[rows, inputs]. For {len(x)} rows its shape was {list(inputs.shape)}."
            )
        return inputs
