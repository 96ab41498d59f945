"""A Gaussian process given its observations: exactly, by neighbours, or by inducing points.

Each is a linear smoother of some targets at some sites, which is all that predictions and draws of
functions need of it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular

from mcd.gp.inputs import Observations, Views, row_keys
from mcd.gp.kernel import Kernel, Points
from mcd.gp.neighbours import NeighbourIndex
from mcd.predictive import Array

_CACHED_CELLS = 2**15  # of covariance at a time, so that the kernel's working arrays stay in cache
_BATCH = 512  # rows at a time, so that only a factor is ever large
_BLENDED_ROWS = 4
_LEAST_EIGENVALUE = 1e-11  # as a share of the largest
_LEAST_EVIDENCE = 1e-4  # the precision that the rows add to a feature, over its prior's


class Smoothed(NamedTuple):
    values: Array  # [rows, columns], for each column of targets
    explained: Array  # [rows]: how much of the prior variance the sites take away

    @classmethod
    def joined(cls, batches: Iterable[tuple[Array, Array]]) -> Self:
        return cls(*map(np.concatenate, zip(*batches, strict=True)))


@dataclass(frozen=True, eq=False)
class Exact:
    """Keeps the rows, and one [rows, rows] factor once it has predicted."""

    kernel: Kernel
    views: Views
    z: Array  # [sites, inputs]
    targets: Array  # [sites]
    counts: Array  # [sites]
    shared: float  # as from `Observations.shared_noise`

    @cached_property
    def sites(self) -> Points:
        return self.kernel.embed(self.views.both(self.z))

    @cached_property
    def target_noise(self) -> Array:
        """[sites]: the noise variance of each target, which is the mean of a row's copies."""
        return self.sites.noise * (self._common + (1 - self._common) / self.counts)

    def given(self, rows: Observations) -> Self:
        """Conditions the same kernel on other rows."""
        shared = rows.shared_noise(self.kernel.variances[-1])
        return replace(self, z=rows.z, targets=rows.y, counts=rows.counts, shared=shared)

    def smooth(self, points: Points, targets: Array) -> Smoothed:
        """Predicts at these points from other `targets`, [sites, columns]."""
        keys, shared = row_keys(points.z), self._common * points.noise
        whitened, parts = self._whiten(targets.copy()), []
        for rows in _batches(len(keys), _BATCH):
            cross = _covariance(self.kernel, points[rows], self.sites)
            cross += shared[rows, None] * (keys[rows, None] == self._keys)
            features = self._whiten(cross.T).T
            parts.append((features @ whitened, np.square(features).sum(axis=1)))
        return Smoothed.joined(parts)

    def observe(self, values: Array, rng: np.random.Generator) -> Array:
        """Simulates the targets of functions that have these values, [sites, functions]."""
        return rng.normal(values, np.sqrt(self.target_noise)[:, None])

    def new_noise(self, points: Points) -> Array:
        """Gives the noise variance, [rows]. For a known row's copy, it is that between copies."""
        return points.noise * (1 - self.shared * np.isin(row_keys(points.z), self._keys))

    @property
    def _common(self) -> float:
        return max(self.shared, 0)

    @cached_property
    def _keys(self) -> NDArray[np.uint64]:
        return row_keys(self.z)

    @cached_property
    def _factor(self) -> Array:
        covariance = _covariance(self.kernel, self.sites, self.sites)
        covariance = self.kernel.with_noise(covariance, self.sites, self.target_noise).T
        factor: Array = cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)
        return factor

    def _whiten(self, columns: Array) -> Array:
        solved: Array = solve_triangular(
            self._factor, columns, lower=True, overwrite_b=True, check_finite=False
        )
        return solved


@dataclass(frozen=True, eq=False)
class Nearest(Exact):
    """Predicts each row from its nearest rows alone (Vecchia 1988), in memory linear in them."""

    neighbours: int

    def smooth(self, points: Points, targets: Array) -> Smoothed:
        keys, shared = row_keys(points.z), self._common * points.noise
        nearest, parts = self._index.nearest(points, self.neighbours), []
        for rows in _batches(len(keys), _CACHED_CELLS // nearest.shape[1] ** 2):
            sites = self.sites[near := nearest[rows]]
            cross = self.kernel.covariance(sites, points[rows, None])[..., 0]
            cross += shared[rows, None] * (keys[rows, None] == self._keys[near])
            covariance = self.kernel.noisy_covariance(sites, self.target_noise[near])
            weights = np.linalg.solve(covariance, cross[..., None]).mT
            parts.append(((weights @ targets[near])[:, 0], (weights[:, 0] * cross).sum(axis=1)))
        return Smoothed.joined(parts)

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex(self.kernel, self.sites)


@dataclass(frozen=True, eq=False)
class Inducing:
    """Keeps no rows, but what they say of the function at some other points (FITC).

    That is a noisy observation of each of some features, which are independent under the prior.
    """

    kernel: Kernel
    views: Views
    z: Array  # [sites, inputs]
    targets: Array  # [features]
    basis: Array  # [sites, features], which turns covariances with the sites into features
    unexplained: Array  # [features]: the share of each one's variance that is noise

    @classmethod
    def of(cls, exact: Exact, z: Array) -> Self:
        """Summarises the rows of `exact` at the points z, [sites, inputs], in linear time."""
        kernel, rows = exact.kernel, exact.sites
        sites = kernel.embed(exact.views.both(z))
        sizes, axes = np.linalg.eigh(kernel.noisy_covariance(sites, np.zeros(len(z))))
        is_kept = sizes > _LEAST_EIGENVALUE * sizes[-1]
        whitening = axes[:, is_kept] / np.sqrt(sizes[is_kept])
        gram, moment = np.zeros((is_kept.sum(),) * 2), np.zeros(is_kept.sum())
        for some in _batches(len(exact.z), _BATCH):
            features = _covariance(kernel, rows[some], sites) @ whitening
            # The variance that a row's features miss counts as more noise on that row.
            missed = kernel.prior_variance(rows[some]) - np.square(features).sum(axis=1)
            weighted = features.T / (exact.target_noise[some] + missed.clip(min=0))
            gram += weighted @ features
            moment += weighted @ exact.targets[some]
        evidence, axes = np.linalg.eigh(gram)
        is_seen = evidence > _LEAST_EVIDENCE
        evidence, axes = evidence[is_seen], axes[:, is_seen]
        gains = np.sqrt(evidence / (1 + evidence))
        targets = moment @ axes / (1 + evidence) / gains
        return cls(kernel, exact.views, z, targets, whitening @ axes * gains, 1 / (1 + evidence))

    @cached_property
    def sites(self) -> Points:
        return self.kernel.embed(self.views.both(self.z))

    def given(self, rows: Observations) -> Self:
        return self.of(exact_posterior(self.kernel, self.views, rows), self.z)

    def smooth(self, points: Points, targets: Array) -> Smoothed:
        parts = []
        for rows in _batches(len(points.z), _BATCH):
            features = _covariance(self.kernel, points[rows], self.sites) @ self.basis
            parts.append((features @ targets, np.einsum("rf,rf->r", features, features)))
        return Smoothed.joined(parts)

    def observe(self, values: Array, rng: np.random.Generator) -> Array:
        return rng.normal(self.basis.T @ values, np.sqrt(self.unexplained)[:, None])

    def new_noise(self, points: Points) -> Array:
        return points.noise


Posterior = Exact | Inducing


def exact_posterior(kernel: Kernel, views: Views, rows: Observations) -> Exact:
    shared = rows.shared_noise(kernel.variances[-1])
    return Exact(kernel, views, rows.z, rows.y, rows.counts, shared)


def blends(exact: Exact, count: int, rng: np.random.Generator) -> Array:
    """Makes [count, inputs] inducing points, each a random average of a few near, distinct rows.

    Each input has shares of its own. One set for all could be read off a point's flags, and the
    rows then solved for.
    """
    centres = np.resize(rng.permutation(len(exact.z)), count)
    near = NeighbourIndex(exact.kernel, exact.sites).nearest(exact.sites[centres], _BLENDED_ROWS)
    shares = rng.dirichlet(np.full(near.shape[1], 2.0), (count, exact.z.shape[1]))
    points: Array = np.einsum("pin,pni->pi", shares, exact.z[near])
    return points


def _covariance(kernel: Kernel, a: Points, b: Points) -> Array:
    covariance = np.empty((len(a.z), len(b.z)))
    for rows in _batches(len(a.z), max(8, _CACHED_CELLS // len(b.z))):
        covariance[rows] = kernel.covariance(a[rows], b)
    return covariance


def _batches(rows: int, size: int) -> Iterator[slice]:
    return (slice(start, start + max(size, 1)) for start in range(0, rows, max(size, 1)))
