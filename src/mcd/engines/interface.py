"""What every engine takes and gives. All of it is on standardised inputs and targets."""

import math
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np

from mcd.parts.likelihoods import ConstantNoise, Likelihood
from mcd.parts.networks import Network
from mcd.predictive import Floats
from mcd.settings import Schedule, TrainSettings

Trainable = TypeVar("Trainable", bound=Network, contravariant=True)

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-8
_BASE_ROWS = 1000


@dataclass(frozen=True)
class Training:
    """Adam on the mean loss + weight_decay * sum(W²), reshuffled each epoch: the paper's eq. 1."""

    epochs: int
    batch_size: int
    learning_rate: float
    schedule: Schedule
    weight_decay: float = 0.0
    likelihood: Likelihood = field(default_factory=ConstantNoise)
    noise_floor: float = 0.0

    @classmethod
    def of(cls, train: TrainSettings, rows: int) -> "Training":
        """Unless the epochs are set, larger tables get more steps but fewer epochs."""
        steps = train.base_steps * math.sqrt(max(1, rows / _BASE_ROWS))
        epochs = train.epochs or math.ceil(steps / math.ceil(rows / train.batch_size))
        return cls(epochs, train.batch_size, train.learning_rate, train.schedule)

    def steps(self, rows: int) -> int:
        return self.epochs * math.ceil(rows / self.batch_size)

    def learning_rate_at(self, progress: Any) -> Any:
        """`progress` is the share of the steps that are done: one number, or an array."""
        if self.schedule == "cosine":
            return self.learning_rate * ((1 + np.cos(np.pi * progress)) / 2)
        return self.learning_rate + 0 * progress


class Engine(Protocol[Trainable]):
    def train(
        self, start: Trainable, x: Floats, y: Floats, training: Training, seed: int
    ) -> Network:
        """x is [rows, inputs] and y is [rows]. Divergence raises nothing; see `is_sound`."""

    def sample(self, network: Trainable, x: Floats, passes: int, seed: int) -> Floats:
        """[rows, inputs] -> [outputs, rows, passes]. All rows share each pass's masks."""
