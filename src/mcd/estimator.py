"""MC dropout as a scikit-learn regressor."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, Self, overload

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mcd.errorbars import recipe
from mcd.errorbars.training import train
from mcd.errors import InputError
from mcd.methods.contract import predict_in_chunks
from mcd.predictive import Array, Mixture

if TYPE_CHECKING:
    from torch import nn

Seed = int | np.random.RandomState | None


class MCDropoutRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Dropout networks that tune themselves and learn each row's noise. No scaling is needed.

    `members` networks of `depth` hidden layers by `width` units share `samples` stochastic passes.
    A search of `trials` trials picks the drop rate and the weight decay. Each network trains for
    `steps` steps, and for more above 1,000 rows. `n_jobs` threads train the members.

    After `fit`, `chosen_` holds what the search picked.
    """

    def __init__(
        self,
        *,
        depth: int = recipe.DEPTH,
        width: int = recipe.WIDTH,
        members: int = recipe.MEMBERS,
        trials: int = recipe.TRIALS,
        steps: int = recipe.STEPS,
        samples: int = recipe.SAMPLES,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.depth = depth
        self.width = width
        self.members = members
        self.trials = trials
        self.steps = steps
        self.samples = samples
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """X is [rows, inputs] and y is [rows], both finite."""
        settings = recipe.recipe(
            depth=self.depth,
            width=self.width,
            members=self.members,
            trials=self.trials,
            steps=self.steps,
            samples=self.samples,
            folds=5,
        )
        x, target = validate_data(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=2)
        generator = check_random_state(self.random_state)
        order = generator.permutation(len(x))
        seed, threads = int(generator.randint(2**31 - 1)), effective_n_jobs(self.n_jobs)
        self._method = train(settings, x[order], target[order].astype(float), seed, threads)
        self.chosen_ = self._method.summary.chosen
        return self

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> Array: ...
    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[Array, Array]: ...
    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The mean of each row and, if asked, its deviation, noise included."""
        mean, std = np.hstack([(chunk.mean, chunk.std) for chunk in self._chunks(X)])
        return (mean, std) if return_std else mean

    def predict_interval(self, X: ArrayLike, level: float = 0.9) -> tuple[Array, Array]:
        """The lower and upper bounds that hold `level` of each row's probability."""
        lower, upper = np.hstack([chunk.interval(level) for chunk in self._chunks(X)])
        return lower, upper

    def predict_distribution(self, X: ArrayLike) -> Mixture:
        """One Gaussian for each row and pass, so its memory grows with rows times `samples`."""
        x = self._validated(X)
        return self._method.predict(x)

    def sample_y(self, X: ArrayLike, n_samples: int = 1, random_state: Seed = 0) -> Array:
        """[rows, n_samples] draws of the target, noise included, independent between rows."""
        if n_samples < 1:
            raise InputError(f"n_samples is at least 1, and not {n_samples}.")
        rng = np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
        return np.vstack([chunk.sample(n_samples, rng) for chunk in self._chunks(X)])

    def torch_modules(self) -> "list[nn.Module]":
        """Copies of the trained members. They take `standardise(X)`; see docs/python.md."""
        check_is_fitted(self)
        return list(self._method.fitted.torch_modules())

    def standardise(self, X: ArrayLike) -> ArrayLike:
        """[rows, inputs] as the networks see them, in float32."""
        x = self._validated(X)
        return self._method.fitted.inputs.apply(x)

    def _validated(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        x: Array = validate_data(self, X, dtype=float, reset=False)
        return x

    def _chunks(self, X: ArrayLike) -> Iterator[Mixture]:
        x = self._validated(X)
        return (chunk for _, chunk in predict_in_chunks(self._method, x))
