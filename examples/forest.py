"""A method of your own as a Python class, which `mcd run` fits and scores on every split.

mcd run dataset=boston name=forest method._target_=examples.forest.Forest method.trees=200
"""

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor

import mcd

Array = NDArray[np.float64]


class Forest:
    """Extremely randomised trees, with a Gaussian as wide as their out-of-bag error."""

    def __init__(self, trees: int = 100) -> None:
        self.trees = trees

    def fit(self, x: Array, y: Array, seed: int) -> None:
        """x is [rows, inputs] and y is [rows], in the table's own units."""
        self.forest = ExtraTreesRegressor(
            self.trees, bootstrap=True, oob_score=True, random_state=seed
        ).fit(x, y)
        self.noise = np.sqrt(np.mean(np.square(self.forest.oob_prediction_ - y)))

    def predict(self, x: Array) -> mcd.Mixture:
        """A vector or one number gives one Gaussian a row; [rows, components] gives a mixture."""
        return mcd.Mixture(self.forest.predict(x), self.noise)
