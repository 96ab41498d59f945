"""The model that `mcd.fit` makes of classes, as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from mcd.errors import InputError
from mcd.model.estimator import DropoutEstimator
from mcd.predictive import Array
from mcd.predictive.categorical import MOST_CLASSES


class MCDropoutClassifier(ClassifierMixin, DropoutEstimator):  # type: ignore[misc]
    """Predicts calibrated probabilities of classes. It takes what `MCDropoutRegressor` takes.

    Attributes:
        classes_: the labels, in the order of `predict_proba`'s columns.
        chosen_: what the search picked, or a pool's weights.

    Example:
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> model = MCDropoutClassifier(protocol="quick", random_state=0).fit(X, y)
        >>> model.predict(X[[0, 50, 100]]), model.predict_proba(X).shape
        (array([0, 1, 2]), (150, 3))
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Trains and calibrates on X, [rows, inputs], and labels y, [rows]."""
        labels = validate_data(self, y=y)
        if pd.isna(labels).any():
            raise InputError("y has a gap. Leave out the rows that have no label.")
        check_classification_targets(labels)
        classes, numbers = np.unique(labels, return_inverse=True)
        if not 1 < (count := len(classes)) <= MOST_CLASSES:
            raise InputError(
                f"y has {count:,} class{'es' * (count > 1)}, and needs from 2 to {MOST_CLASSES}."
            )
        self.classes_ = classes
        return self._fit(X, numbers.astype(float), list(map(str, range(count))))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Maps [rows, inputs] to the likeliest of `classes_`, [rows]."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[likeliest]
        return labels

    def predict_proba(self, X: ArrayLike) -> Array:
        """Maps [rows, inputs] to calibrated probabilities, [rows, classes]."""
        return np.array(self._answers(X).filter(regex="^p_"))

    def mutual_information(self, X: ArrayLike) -> Array:
        """Measures each row's epistemic uncertainty: how far the passes disagree, in nats.

        Example: `X[model.mutual_information(X).argmax()]` is the row most worth labelling.
        """
        return np.array(self._answers(X)["mutual_information"])
