"""Trained dropout networks, and pools of them and of other predictors."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from statistics import fmean
from typing import Any, Self

import numpy as np

from mcd.engines import EngineName, load_engine
from mcd.engines.settings import Device
from mcd.errors import Diverged
from mcd.parts.encodings import Encoding
from mcd.parts.likelihoods import Likelihood, TargetUnits
from mcd.parts.networks import Network
from mcd.predictive import Array, Floats, Mixture, Predictor
from mcd.predictive.distribution import pool, predict_in_chunks


@dataclass(frozen=True, eq=False)
class FittedDropout:
    """Networks that share an encoding and a likelihood, and predict with dropout left on."""

    encoding: Encoding
    networks: tuple[Network, ...]  # the members, alike but for their weights
    likelihood: Likelihood
    units: TargetUnits
    samples: int  # passes in all
    seed: int
    noise_scale: float = 1.0  # a factor on the likelihood's standard deviations
    engine: EngineName = "fused"
    device: Device = "cpu"

    @property
    def tau(self) -> float:
        """The precision of constant noise, in the target's own units."""
        return float((self.noise_scale * self.units.scaling.scale) ** -2)

    @property
    def learnt(self) -> dict[str, float]:
        """Settings that training learnt, averaged over the members."""
        names = self.networks[0].learnt
        return {name: fmean(network.learnt[name] for network in self.networks) for name in names}

    def predict(self, x: Array) -> Any:
        """Maps [rows, inputs] to the mixture of all the passes: the paper's eq. 6 and 8."""
        inputs, passes = self.encoding.apply(x), math.ceil(self.samples / len(self.networks))
        members = enumerate(self.networks, start=self.seed)
        return pool([self.sample(network, inputs, passes, seed) for seed, network in members])

    def predict_weight_averaged(self, x: Array) -> Array:
        """Predicts with every unit kept, as standard dropout does: [rows, inputs] -> [rows]."""
        whole = tuple(network.without_dropout() for network in self.networks)
        mean: Array = replace(self, networks=whole, samples=1).predict(x).mean
        return mean

    def sample(self, network: Network, inputs: Floats, passes: int, seed: int) -> Any:
        """Samples one network's prediction, from [rows, inputs] that are encoded already."""
        engine = load_engine(self.engine, network, self.device)
        outputs = engine.sample(network, inputs, passes, seed)
        return self.likelihood.distribution(
            np.moveaxis(outputs, 0, -1), self.units, self.noise_scale
        )


@dataclass(frozen=True, eq=False)
class FittedMember:
    """Any other predictor of a number, as a member of a pool."""

    predictor: Predictor
    noise_scale: float = 1.0
    samples: int = 1  # a pool shares its passes out, but this member decides its own

    def predict(self, x: Array) -> Mixture:
        own: Mixture = self.predictor.predict(x)
        return own.stretched(self.noise_scale)

    def predict_weight_averaged(self, x: Array) -> Array:
        return point_prediction(self.predictor, x)

    def with_draws(self, count: int, seed: int) -> Self:
        return replace(self, predictor=with_draws(self.predictor, count, seed))

    def with_rows(self, x: Array, y: Array, seed: int) -> Self:
        return replace(self, predictor=with_rows(self.predictor, x, y, seed))


Member = FittedDropout | FittedMember


@dataclass(frozen=True, eq=False)
class FittedPool:
    """Members that differ, and their weights, which sum to 1."""

    members: tuple[Member, ...]
    weights: tuple[float, ...]
    boldness: float = field(default=0.0, kw_only=True)  # as in `pool_by_row`

    def predict(self, x: Array) -> Any:
        return pool_by_row([one.predict(x) for one in self.members], self.weights, self.boldness)

    def predict_weight_averaged(self, x: Array) -> Array:
        means = [member.predict_weight_averaged(x) for member in self.members]
        mean: Array = np.dot(self.weights, means)
        return mean

    def with_draws(self, count: int, seed: int) -> Self:
        """Shares about this many functions out by weight, to members that draw on request."""
        pairs = enumerate(zip(self.members, self.weights, strict=True), start=seed)
        members = (with_draws(one, math.ceil(weight * count), at) for at, (one, weight) in pairs)
        return replace(self, members=tuple(members))


def pool_by_row(predictions: Sequence[Any], weights: Sequence[float], boldness: float) -> Any:
    """Pools predictions, dividing each weight by that member's std in the row, to this power.

    Example:
        >>> pool_by_row([Mixture([0.0], 1.0), Mixture([6.0], 4.0)], [0.5, 0.5], 0.5).mean
        array([2.])
    """
    if not boldness:
        return pool(predictions, weights)
    pairs = zip(predictions, weights, strict=True)
    by_row: list[Any] = [weight / one.std[:, None] ** boldness for one, weight in pairs]
    return pool(predictions, by_row)


def point_prediction(predictor: Predictor, x: Array) -> Array:
    """Maps [rows, inputs] to [rows] means, by one pass with dropout off if there is any."""
    if one_pass := getattr(predictor, "predict_weight_averaged", None):
        return np.ravel(one_pass(x))
    return np.concatenate([chunk.mean for _, chunk in predict_in_chunks(predictor, x)])


def with_draws(predictor: Any, count: int, seed: int) -> Any:
    """Gives a predictor whose passes are whole functions, as a dropout network's are already."""
    own = getattr(predictor, "with_draws", None)
    return own(count, seed) if own else predictor


def with_rows(predictor: Any, x: Array, y: Array, seed: int) -> Any:
    """Lets a predictor use these rows, if it can without training, as a Gaussian process can."""
    if own := getattr(predictor, "with_rows", None):
        with suppress(Diverged):
            return own(x, y, seed)
    return predictor


def has_weight_average(predictor: Predictor) -> bool:
    """Says whether `predict_weight_averaged` is there, and truly has dropout off."""
    if isinstance(predictor, FittedDropout):
        return all(network.can_keep_every_unit for network in predictor.networks)
    if isinstance(predictor, FittedPool):
        return all(map(has_weight_average, predictor.members))
    return bool(getattr(predictor, "predict_weight_averaged", None))


def join(fits: Iterable[Any]) -> list[tuple[Member, int]]:
    """Merges neighbours that differ in their networks alone, so that rows are encoded once.

    Each result comes with the number of fits in it.
    """
    joined: list[tuple[Member, int]] = []
    for _, alike in groupby(fits, key=lambda fit: id(getattr(fit, "encoding", fit))):
        first, *others = alike
        for other in others:
            first = replace(first, networks=first.networks + other.networks)
        joined.append((first, 1 + len(others)))
    return joined
