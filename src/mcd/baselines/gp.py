"""A Gaussian process with a length-scale for each input: exact, or sparse on a large table."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field
from sklearn.gaussian_process.kernels import Sum
from sklearn.utils import gen_batches

from mcd.baselines.evidence import (
    NOISE_VARIANCES,
    SIGNAL_VARIANCES,
    fit_kernel,
    fit_kernel_in_blocks,
)
from mcd.baselines.posteriors import BLOCK, ExactPosterior, SparsePosterior
from mcd.methods.contract import FitSummary
from mcd.methods.scaling import Scaling
from mcd.methods.search import on_edge
from mcd.predictive import Array, Mixture
from mcd.schema import checked, parse

RowCount = Annotated[int, Field(ge=2, le=10_000)]


@checked
class GPSettings:
    """configs/protocol/gp.yaml explains each key."""

    exact_rows: Annotated[int, Field(ge=0, le=20_000)]
    inducing_rows: RowCount
    kernel_rows: RowCount
    block_rows: RowCount


class GaussianProcess:
    def __init__(self, **settings: Any) -> None:
        self.settings = parse(GPSettings, settings)

    def fit(self, x: Array, y: Array, seed: int) -> None:
        """The rows come shuffled, so the first so many are a random sample."""
        self._inputs, self._target = Scaling.of(x), Scaling.of(y)
        x, y = self._inputs.apply(x).astype(float), self._target.apply(y).astype(float)
        is_exact = len(y) <= self.settings.exact_rows
        kernel = self._fit_kernel(x, y, is_exact)
        self._posterior = (
            ExactPosterior(kernel, x, y)
            if is_exact
            else SparsePosterior(kernel, x[: self.settings.inducing_rows], x, y)
        )

        signal, *lengthscales, noise = np.exp(kernel.theta).tolist()
        chosen = {"tau": float(1 / (noise * self._target.scale**2)), "signal_variance": signal}
        chosen |= {f"lengthscale_{column}": value for column, value in enumerate(lengthscales)}
        edges = on_edge(
            {"tau": noise, "signal_variance": signal},
            {"tau": NOISE_VARIANCES, "signal_variance": SIGNAL_VARIANCES},
        )
        self.summary = FitSummary(chosen=chosen, on_edge=edges)

    def predict(self, x: Array) -> Mixture:
        x = self._inputs.apply(x).astype(float)
        blocks = gen_batches(len(x), BLOCK)
        mean, std = np.hstack([self._posterior.predict(x[rows]) for rows in blocks])
        return Mixture(self._target.undo(mean), std * self._target.scale)

    def _fit_kernel(self, x: Array, y: Array, is_exact: bool) -> Sum:
        # A row given twice has unbounded evidence as the noise vanishes, which would win the fit.
        _, firsts = np.unique(np.column_stack([x, y]), axis=0, return_index=True)
        firsts.sort()
        x, y, sample = x[firsts], y[firsts], self.settings.kernel_rows
        # Blocks find detail finer than a sparse posterior can hold, and would make it worse.
        if is_exact and len(y) > sample:
            return fit_kernel_in_blocks(x, y, self.settings.block_rows)
        return fit_kernel(x[:sample], y[:sample])
