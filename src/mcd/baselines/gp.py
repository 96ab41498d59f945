"""A Gaussian process as a method: a baseline on its own, and a member of the pool."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from mcd.errors import Diverged
from mcd.gp.fitted import FittedProcess, FunctionDraws
from mcd.gp.inputs import Observations, Views
from mcd.gp.kernel import Kernel
from mcd.gp.posteriors import Inducing, Nearest, Posterior, blends, exact_posterior
from mcd.gp.training import neighbourhoods, random_blocks, train_kernel
from mcd.parts.likelihoods import grade_floor
from mcd.parts.scaling import Scaling
from mcd.predictive import Array, Mixture
from mcd.schema import checked, parse
from mcd.search.summary import FitSummary

RowCount = Annotated[int, Field(ge=2, le=10_000)]
_MOST_CELLS = 5_000_000  # rows times inputs, beyond which it learns from a sample of the rows
_INDUCING_FOR_A_ROW = 2


@checked
class GPSettings:
    """configs/protocol/gp.yaml explains each key."""

    exact_rows: Annotated[int, Field(ge=0, le=20_000)] = 2000
    inducing_rows: RowCount = 200
    kernel_rows: RowCount = 300
    block_rows: RowCount = 160
    neighbours: Annotated[int, Field(ge=1, le=1000)] = 48
    steps: Annotated[int, Field(ge=1, le=100_000)] = 60
    block_steps: Annotated[int, Field(ge=1, le=100_000)] = 300
    keep_rows: bool = True


class GaussianProcess:
    """Learns a kernel by its marginal likelihood, and conditions on the rows.

    Args:
        **settings: those of `GPSettings`.

    Example:
        >>> x, process = np.linspace(0, 6, 30)[:, None], GaussianProcess()
        >>> process.fit(x, np.sin(x[:, 0]), seed=0)
        >>> process.predict(np.array([[np.pi / 2]])).mean.round(2)
        array([1.])
    """

    floors_noise = True

    def __init__(self, **settings: Any) -> None:
        self.settings = parse(GPSettings, settings)

    def fit(self, x: Array, y: Array, seed: int) -> None:
        """Fits x, [rows, inputs], and y, [rows]."""
        rng, floor = np.random.default_rng(seed), grade_floor(y)
        x, y = _at_most_cells(x, y, rng)
        views, target = Views.of(x), Scaling.of(y)
        rows = _observations(views, target, x, y)
        with _singular_as_divergence():
            kernel = self._train(views, rows, rng)
            self.fitted = FittedProcess(self._condition(kernel, views, rows, rng), target, floor)
            self.fitted.predict(x[:1])  # so that factorising counts as fitting
        signal, *_, noise = kernel.variances.tolist()
        chosen = {"tau": float(1 / (noise * target.scale**2)), "signal_variance": signal}
        chosen |= {f"lengthscale_{at}": one for at, one in enumerate(kernel.lengthscales.tolist())}
        self.summary = FitSummary(chosen=chosen)

    def predict(self, x: Array) -> Mixture:
        return self.fitted.predict(x)

    def with_rows(self, x: Array, y: Array, seed: int) -> Self:
        """Gives a copy that keeps the kernel, and is conditioned on these rows instead."""
        other, posterior = copy(self), self.fitted.posterior
        x, y = _at_most_cells(x, y, np.random.default_rng(seed))
        rows = _observations(posterior.views, self.fitted.target, x, y)
        with _singular_as_divergence():
            other.fitted = replace(self.fitted, posterior=posterior.given(rows))
            other.fitted.predict(x[:1])
        return other

    def with_draws(self, count: int, seed: int) -> FunctionDraws:
        return self.fitted.with_draws(count, seed)

    def _train(self, views: Views, rows: Observations, rng: np.random.Generator) -> Kernel:
        settings, count = self.settings, len(rows.y)
        # Neighbourhoods find detail finer than inducing points can hold, and would make them worse.
        if settings.keep_rows and count > settings.exact_rows:
            steps = settings.block_steps
            blocks = neighbourhoods(views.both(rows.z), settings.block_rows, steps, rng)
            return train_kernel(views, rows, blocks, steps)
        blocks = random_blocks(count, settings.kernel_rows, rng)
        return train_kernel(views, rows, blocks, settings.steps)

    def _condition(
        self, kernel: Kernel, views: Views, rows: Observations, rng: np.random.Generator
    ) -> Posterior:
        settings, exact = self.settings, exact_posterior(kernel, views, rows)
        if not settings.keep_rows:
            count = min(settings.inducing_rows, _INDUCING_FOR_A_ROW * len(rows.y))
            return Inducing.of(exact, blends(exact, count, rng))
        if len(rows.y) <= settings.exact_rows:
            return exact
        return Nearest(
            kernel, views, rows.z, rows.y, rows.counts, exact.shared, settings.neighbours
        )


def _at_most_cells(x: Array, y: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    if x.size <= _MOST_CELLS:
        return x, y
    sample = rng.choice(len(y), _MOST_CELLS // x.shape[1], replace=False)
    return x[sample], y[sample]


def _observations(views: Views, target: Scaling, x: Array, y: Array) -> Observations:
    return Observations.of(views.standardise(x), (y - target.centre) / target.scale)


@contextmanager
def _singular_as_divergence() -> Iterator[None]:
    try:
        yield
    except np.linalg.LinAlgError:
        raise Diverged("the Gaussian process's covariance could not be factorised.") from None
