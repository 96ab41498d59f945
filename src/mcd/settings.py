"""What defines an MC dropout method. configs/ explains each key; the limits are stated here."""

from typing import Annotated, Literal

from pydantic import Field

from mcd.errors import InputError
from mcd.schema import checked

Rate = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Passes = Annotated[int, Field(ge=1, le=1_000_000)]
Activation = Literal["relu", "tanh", "silu", "gelu", "sigmoid", "erf"]
Noise = Literal["constant", "input"]
Schedule = Literal["constant", "cosine"]
EngineChoice = Literal["auto", "fused", "torch"]
Device = Literal["cpu", "cuda"]
Tunable = Literal["dropout", "input_dropout", "weight_decay", "tau"]


@checked
class ModelSettings:
    """The network and its prior. A tunable left at None is searched for or derived."""

    depth: Annotated[int, Field(ge=1, le=32)] = 1
    width: Annotated[int, Field(ge=1, le=4096)] = 50
    activation: Activation = "relu"
    noise: Noise = "constant"
    components: Annotated[int, Field(ge=1, le=16)] = 1
    members: Annotated[int, Field(ge=1, le=100)] = 1
    input_limit: Positive | None = None
    dropout: Rate | None = None
    input_dropout: Rate | None = None
    weight_decay: Annotated[float, Field(ge=0)] | None = None
    tau: Positive | None = None
    lengthscale: Positive | None = None

    def __post_init__(self) -> None:
        if self.noise == "input" and (self.tau or self.lengthscale):
            raise InputError(
                "model.noise=input learns the noise, so model.tau and model.lengthscale must be "
                "null. Use it with a searched protocol such as bayesopt."
            )
        if self.components > 1 and self.noise != "input":
            raise InputError("model.components above 1 needs model.noise=input.")
        if self.weight_decay is not None and self.lengthscale:
            raise InputError(
                "model.lengthscale already sets the weight decay, from tau. "
                "Add model.lengthscale=null to use model.weight_decay."
            )


@checked
class TrainSettings:
    epochs: Annotated[int, Field(ge=1, le=10**7)] | None = None
    base_steps: Annotated[int, Field(ge=1, le=10**9)] = 6000
    batch_size: Annotated[int, Field(ge=1, le=10**6)] = 128
    learning_rate: Positive = 0.01
    schedule: Schedule = "cosine"


@checked
class SearchSettings:
    strategy: Literal["gp", "grid"] = "gp"
    trials: Annotated[int, Field(ge=1, le=1000)] = 20
    initial_trials: Annotated[int, Field(ge=1)] = 8
    samples: Annotated[int, Field(ge=1, le=4096)] = 256
    space: dict[Tunable, tuple[Positive, Positive] | None] = Field(
        default={
            "weight_decay": (1e-8, 1e-2),
            "dropout": (1e-3, 0.4),
            "input_dropout": (1e-4, 0.2),
        }
    )
    grid: dict[Tunable, Annotated[tuple[Positive, ...], Field(min_length=1)] | None] = Field(
        default={}
    )
    lengthscale: Positive | None = None
    folds: Annotated[int, Field(ge=1, le=5)] = 5
    folds_below: Annotated[int, Field(ge=0)] = 5000

    def __post_init__(self) -> None:
        for name, bounds in self.space.items():
            if bounds and bounds[0] >= bounds[1]:
                raise InputError(f"search.space.{name} must be [low,high], with low below high.")
        for key, ranges in (("space", self.space), ("grid", self.grid)):
            for rate in ("dropout", "input_dropout"):
                if max(ranges.get(rate) or [0]) >= 1:
                    raise InputError(f"search.{key}.{rate} holds drop rates, which are below 1.")


@checked
class DropoutSettings:
    """Everything that `MCDropout` needs. The defaults are the `bayesopt` protocol."""

    model: ModelSettings = Field(default_factory=ModelSettings)
    train: TrainSettings = Field(default_factory=TrainSettings)
    search: SearchSettings = Field(default_factory=SearchSettings)
    samples: Passes = 10_000
    engine: EngineChoice = "auto"
    device: Device = "cpu"
