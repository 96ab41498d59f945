"""A fitted Gaussian process, which predicts a Gaussian for each row, or draws whole functions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcd.gp.draws import PriorDraws
from mcd.gp.kernel import Points
from mcd.gp.posteriors import Posterior
from mcd.parts.scaling import Scaling
from mcd.predictive import Array, Mixture

_LEAST_SHARE = 1e-12  # of the prior variance, under which rounding decides
_MOST_EPISTEMIC = np.nextafter(1, 0)  # so that the noise of a very far row is not rounded to none


@dataclass(frozen=True, eq=False)
class FittedProcess:
    """Predicts in the table's own units. No row's answer depends on another row."""

    posterior: Posterior
    target: Scaling
    noise_floor: float = 0.0  # the least standard deviation of the noise, in the target's units
    reports_epistemic: bool = True  # or else calls all its variance noise

    def predict(self, x: Array) -> Mixture:
        """Maps [rows, inputs] to one Gaussian for each row."""
        posterior, points = self.posterior, self.embed(x)
        mean, explained = posterior.smooth(points, posterior.targets[:, None])
        prior, noise = posterior.kernel.prior_variance(points), posterior.new_noise(points)
        shared = np.maximum(points.noise - noise, 0)  # which a known row's copies help to explain
        epistemic = np.maximum(prior + shared - explained, _LEAST_SHARE * prior)
        # The mean flattens far out, where the truth may well go on as it did.
        hidden = posterior.views.hidden_distance(points.z)
        epistemic += np.square(hidden) @ posterior.kernel.slope_variances
        variance = epistemic + self.floored(noise)
        share = np.minimum(epistemic / variance, _MOST_EPISTEMIC) * self.reports_epistemic
        return Mixture(
            self.target.undo(mean), self.target.scale * np.sqrt(variance), 1, None, share
        )

    def with_draws(self, count: int, seed: int) -> "FunctionDraws":
        return FunctionDraws(self, count, seed)

    def embed(self, x: Array) -> Points:
        views = self.posterior.views
        return self.posterior.kernel.embed(views.both(views.standardise(x)))

    def floored(self, noise: Array) -> Array:
        floored: Array = np.maximum(noise, (self.noise_floor / self.target.scale) ** 2)
        return floored


@dataclass(frozen=True, eq=False)
class FunctionDraws:
    """Predicts by functions from the posterior, each of which is a pass, as in MC dropout.

    A draw from the prior is corrected by its own errors at the sites (Wilson et al. 2020).
    """

    process: FittedProcess
    count: int
    seed: int

    def predict(self, x: Array) -> Mixture:
        process, (prior, errors) = self.process, self._drawn
        points = process.embed(x)
        values = prior.at(points) + process.posterior.smooth(points, errors).values
        noise = process.floored(process.posterior.new_noise(points))
        return Mixture(process.target.undo(values), process.target.scale * np.sqrt(noise))

    @cached_property
    def _drawn(self) -> tuple[PriorDraws, Array]:
        posterior, rng = self.process.posterior, np.random.default_rng(self.seed)
        prior = PriorDraws(posterior.kernel, self.count, rng)
        simulated = posterior.observe(prior.at(posterior.sites), rng)
        return prior, posterior.targets[:, None] - simulated
