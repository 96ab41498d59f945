"""Fits dropout networks to rows, once every setting has a value."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from mcd.engines import EngineName, load_engine, map_fits
from mcd.engines.interface import Network, Training, initial_parameters
from mcd.methods.fitted import FittedDropout
from mcd.methods.noise import grade_floor
from mcd.methods.prior import complete_prior
from mcd.methods.scaling import Scaling
from mcd.predictive import Array
from mcd.settings import DropoutSettings, TrainSettings

_BASE_ROWS = 1000
_NOISE_FLOOR = 1e-3  # of the target's deviation


@dataclass(frozen=True)
class Hyperparameters:
    """Either weight_decay or lengthscale is set. Without tau, the noise is fitted afterwards."""

    dropout: float
    input_dropout: float
    weight_decay: float | None
    tau: float | None
    lengthscale: float | None

    def describe(self, rows: int, tau: float | None = None) -> dict[str, float]:
        """Every value that these imply for so many training rows, and for a fitted tau."""
        values = {"dropout": self.dropout, "input_dropout": self.input_dropout}
        if tau := self.tau or tau:
            return values | complete_prior(
                rows,
                self.dropout,
                tau,
                weight_decay=self.weight_decay,
                lengthscale=self.lengthscale,
            )
        return values | {"weight_decay": self.weight_decay or 0.0}


@dataclass(frozen=True)
class Trainer:
    settings: DropoutSettings
    engine: EngineName
    seed: int  # shared by all trials, so that their scores differ by their settings alone
    threads: int = 1

    def fit(
        self, x: Array, y: Array, values: Hyperparameters, members: int, samples: int
    ) -> FittedDropout | None:
        """None if training diverged."""
        model, train = self.settings.model, self.settings.train
        inputs, target = Scaling.of(x, model.input_limit), Scaling.of(y)
        scaled_x, scaled_y = inputs.apply(x), target.apply(y)
        outputs = 1 if model.noise == "constant" else 3 * model.components - 1
        sizes = (x.shape[1], *[model.width] * model.depth, outputs)
        floor = max(_NOISE_FLOOR, grade_floor(y) / float(target.scale))
        training = Training(
            epochs=epochs_for(train, len(y)),
            batch_size=train.batch_size,
            learning_rate=train.learning_rate,
            schedule=train.schedule,
            weight_decay=values.describe(len(y))["weight_decay"],
        )
        engine = load_engine(self.engine, self.settings.device)
        sampling_seed, *seeds = (
            np.random.SeedSequence(self.seed).generate_state(1 + members).tolist()
        )

        def train_member(seed: int) -> Network:
            start = Network(
                *initial_parameters(sizes, seed),
                activation=model.activation,
                dropout=values.dropout,
                input_dropout=values.input_dropout,
                noise_floor=floor,
            )
            return engine.train(start, scaled_x, scaled_y, training, seed + 1)

        # Without a pool, the main thread hears Ctrl-C at once.
        if min(self.threads, members) == 1 or self.settings.device == "cuda":
            networks = tuple(map_fits(train_member, seeds, self.settings.device))
        else:
            with ThreadPoolExecutor(self.threads) as pool:
                networks = tuple(pool.map(train_member, seeds))
        if not all(network.is_sound for network in networks):
            return None
        return FittedDropout(
            networks,
            inputs,
            target,
            samples,
            sampling_seed,
            noise_scale=float(values.tau**-0.5 / target.scale) if values.tau else 1.0,
            engine=self.engine,
            device=self.settings.device,
        )


def epochs_for(train: TrainSettings, rows: int) -> int:
    """Larger tables get more steps, but fewer epochs."""
    steps = train.base_steps * math.sqrt(max(1, rows / _BASE_ROWS))
    return train.epochs or math.ceil(steps / math.ceil(rows / train.batch_size))
