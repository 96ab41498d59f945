"""What both engines take and give: plain arrays, on standardised inputs and targets."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from mcd.settings import Activation, Schedule

Floats = NDArray[np.float32]

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-8


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron's numbers. Rates are *drop* rates.

    One output is a mean, trained on squared error. 3K - 1 outputs are a mixture of K Gaussians:
    K means, K raw deviations, and the logits of all but the first, whose logit is 0.
    """

    weights: tuple[Floats, ...]  # [a layer's inputs, its outputs] each
    biases: tuple[Floats, ...]
    activation: Activation
    dropout: float
    input_dropout: float
    noise_floor: float = 0.0  # a learned deviation is this plus 1 + elu(raw deviation)

    @property
    def sizes(self) -> tuple[int, ...]:
        return (len(self.weights[0]), *map(len, self.biases))

    @property
    def rates(self) -> tuple[float, ...]:
        """The drop rate before each weight layer."""
        return (self.input_dropout, *[self.dropout] * (len(self.weights) - 1))

    @property
    def is_sound(self) -> bool:
        """False after divergence: outputs would be NaN, or so vast that scores overflow."""
        with np.errstate(all="ignore"):
            reach = np.ones(self.sizes[0])
            for weights, biases in zip(self.weights, self.biases, strict=True):
                reach = reach.max() * np.abs(weights).max() + np.abs(biases)
        return bool(reach.max() < 1e12)


@dataclass(frozen=True)
class Training:
    """Adam on the mean loss + weight_decay * sum(W^2), reshuffled every epoch."""

    epochs: int
    batch_size: int
    learning_rate: float
    schedule: Schedule
    weight_decay: float

    def steps(self, rows: int) -> int:
        return self.epochs * math.ceil(rows / self.batch_size)


class Engine(Protocol):
    def train(self, start: Network, x: Floats, y: Floats, training: Training, seed: int) -> Network:
        """x is [rows, inputs] and y is [rows]. Divergence raises nothing; see `is_sound`."""

    def sample(self, network: Network, x: Floats, passes: int, seed: int) -> Floats:
        """[rows, inputs] -> [outputs, rows, passes]. All rows share each pass's masks."""


def initial_parameters(
    sizes: tuple[int, ...], seed: int
) -> tuple[tuple[Floats, ...], tuple[Floats, ...]]:
    """Glorot-uniform weights and zero biases."""
    rng = np.random.default_rng(seed)
    weights = tuple(
        (rng.uniform(-1, 1, shape) * math.sqrt(6 / sum(shape))).astype(np.float32)
        for shape in pairwise(sizes)
    )
    return weights, tuple(np.zeros(size, np.float32) for size in sizes[1:])
