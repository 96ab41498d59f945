"""The model that `mcd.fit` makes of a number, as a scikit-learn regressor."""

from collections.abc import Iterator
from typing import Any, Literal, Self, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from mcd.calibration.intervals import IntervalCalibration
from mcd.calibration.predictor import TablePredictor
from mcd.errors import InputError
from mcd.model.estimator import DropoutEstimator, Seed
from mcd.predictive import Array, Mixture
from mcd.predictive.widened import gather
from mcd.splits.split import Rows


class MCDropoutRegressor(RegressorMixin, DropoutEstimator):  # type: ignore[misc]
    """Predicts a number with conformal intervals, as `mcd.fit` does.

    X is a DataFrame, which may have categories, dates and gaps, or an array, which may have NaN.

    Args:
        depth: hidden layers.
        width: units in each of them.
        members: networks, whose passes are pooled. A pool has its own.
        trials: of the search for the drop rate and the weight decay. A pool has none.
        steps: of training for each network. Above 1,000 rows it takes more.
        samples: stochastic passes in all.
        n_jobs: threads that train the members.
        random_state: as in scikit-learn.
        protocol: any protocol of `mcd run`. It decides those of the first six that are None.
        overrides: the method's other keys, such as `{"model.activation": "tanh"}`.
        config_dir: a folder of your own configs, as for `--config-dir`.
        keep_rows: lets the pool's Gaussian process hold the training rows, as `--keep-rows` does.

    Attributes:
        chosen_: what the search picked, or a pool's weights.

    Example:
        >>> from sklearn.datasets import make_friedman1
        >>> X, y = make_friedman1(200, random_state=0)
        >>> model = MCDropoutRegressor(protocol="quick", random_state=0).fit(X, y)
        >>> mean, std = model.predict(X[:3], return_std=True)
        >>> std.shape
        (3,)
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Trains and calibrates on X, [rows, inputs], and finite targets y, [rows]."""
        return self._fit(X, validate_data(self, y=_with_nans(y), y_numeric=True).astype(float))

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> Array: ...
    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[Array, Array]: ...
    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        """Maps [rows, inputs] to [rows] means and, if asked, standard deviations, noise included.

        Example: `mean, std = model.predict(X, return_std=True)`
        """
        mean, std = self._answers(X)[["mean", "std"]].to_numpy().T.copy()
        return (mean, std) if return_std else mean

    def predict_interval(self, X: ArrayLike, level: float = 0.9) -> tuple[Array, Array]:
        """Gives the two bounds, [rows] each, that hold `level` of the targets.

        Example: `lower, upper = model.predict_interval(X, level=0.95)`
        """
        lower, upper = self._answers(X, level)[["lower", "upper"]].to_numpy().T.copy()
        return lower, upper

    def predict_distribution(self, X: ArrayLike) -> Mixture:
        """Gives a Gaussian for each row and pass, with the calibrated standard deviation.

        Example: `model.predict_distribution(X).log_density(y).mean()` is the test log-likelihood.
        """
        inputs = self._inputs(X)
        calibrations, predictors, places = zip(*self._parts(inputs), strict=True)
        parts = [
            calibration.rescaled(predictor.predict(inputs.iloc[rows]))
            for calibration, predictor, rows in zip(calibrations, predictors, places, strict=True)
        ]
        return gather(parts, np.argsort(np.concatenate(places))) if parts[1:] else parts[0]

    def sample_y(self, X: ArrayLike, n_samples: int = 1, random_state: Seed = 0) -> Array:
        """Draws [rows, n_samples] values that the target can take, independent between rows.

        Example: `(model.sample_y(X, 1000) > limit).mean(axis=1)` is the chance of passing a limit.
        """
        if n_samples < 1:
            raise InputError(f"n_samples is at least 1, and not {n_samples}.")
        rng = np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
        inputs = self._inputs(X)
        draws = np.empty((len(inputs), n_samples))
        for calibration, predictor, rows in self._parts(inputs):
            chunks = predictor.predict_chunks(inputs.iloc[rows])
            draws[rows] = np.vstack([calibration.sample(one, n_samples, rng) for one in chunks])
        return draws

    def _parts(
        self, inputs: pd.DataFrame
    ) -> Iterator[tuple[IntervalCalibration, TablePredictor, Rows]]:
        for situation, rows in self._model.split(inputs):
            assert isinstance(situation.model.calibration, IntervalCalibration)
            yield situation.model.calibration, situation.model.predictor, rows


def _with_nans(y: Any) -> Any:
    """Converts objects or text, since scikit-learn takes a None among them for finite."""
    values = np.asarray(y)
    if y is None or issparse(y) or values.dtype.kind not in "OUS":
        return y
    return np.where(pd.isna(values), np.nan, values.astype(object)).astype(float)
