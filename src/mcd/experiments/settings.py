"""What each experiment can be told. configs/experiment/ holds the defaults and explains the keys.

Nothing heavy is imported here, so that a wrong value is refused at once.
"""

from typing import Annotated

from pydantic import Field

from mcd.errors import InputError
from mcd.schema import checked

Samples = Annotated[int, Field(ge=2, le=10_000)]
Steps = Annotated[int, Field(ge=1, le=10**7)]
WeightDecay = Annotated[float, Field(ge=0, le=1)]


@checked
class Settings:
    seed: Annotated[int, Field(ge=0, le=10**9)]
    repeats: Annotated[int, Field(ge=1, le=100)]
    width: Annotated[int, Field(ge=1, le=4096)]
    dropout: Annotated[float, Field(gt=0, lt=1)]
    steps: Steps
    learning_rate: Annotated[float, Field(gt=0, le=1)]


@checked
class Co2Settings(Settings):
    layers: Annotated[int, Field(ge=1, le=8)]
    weight_decay: WeightDecay
    samples: Samples
    pool_steps: Steps | None = None


@checked
class DigitsSettings(Settings):
    weight_decay: WeightDecay
    samples: Annotated[int, Field(ge=2, le=1000)]
    test_images: Annotated[int, Field(ge=20, le=4000)]


@checked
class ExploreSettings(Settings):
    width: Annotated[int, Field(ge=1, le=512)]
    steps: Annotated[int, Field(ge=1000, le=2 * 10**6)]
    random_steps: Steps
    learn_every: Steps
    quick_decay_steps: Steps

    def __post_init__(self) -> None:
        for key in ("random_steps", "learn_every"):
            if getattr(self, key) >= self.steps:
                raise InputError(f"{key} must be below steps, or no agent acts on what it learns.")


@checked
class KernelSettings(Settings):
    noise: Annotated[float, Field(ge=0.001, le=10)]
    samples: Samples
    max_units: Annotated[int, Field(ge=16, le=2**20)]


SETTINGS: dict[str, type[Settings]] = {
    "co2": Co2Settings,
    "digits": DigitsSettings,
    "explore": ExploreSettings,
    "kernel": KernelSettings,
}
