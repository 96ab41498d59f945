"""What defines an MC dropout method. configs/ explains each key; the limits are stated here."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, field_validator

from mcd.errors import InputError, suggest
from mcd.schema import checked, parse

Rate = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Strength = Annotated[float, Field(ge=0)]
Passes = Annotated[int, Field(ge=1, le=1_000_000)]
Activation = Literal["relu", "tanh", "silu", "gelu", "sigmoid", "erf"]
Schedule = Literal["constant", "cosine"]
Device = Literal["cpu", "cuda"]
Scalar = float | int | bool | str | None
Part = dict[str, Any]  # `_target_`, which names a class, and that class's arguments

# Each part, with the keys of the built-in one whose place it takes.
REPLACED_KEYS = {
    "encoding": ("input_limit",),
    "module": ("depth", "width", "activation"),
    "likelihood": ("noise", "components", "moment_weight"),
}
# A range of these is of real numbers, even where its ends are written as whole ones.
_REAL = {
    *("dropout", "input_dropout", "weight_decay", "tau", "lengthscale", "input_limit"),
    *("decoupled_decay", "input_lasso", "moment_weight"),
}


@checked
class ModelSettings:
    """The parts and the prior. Drop rates, weight decay and tau may follow from each other."""

    depth: Annotated[int, Field(ge=0, le=32)] = 1
    width: Annotated[int, Field(ge=1, le=4096)] = 50
    activation: str | Part = "relu"
    noise: Literal["constant", "input"] = "constant"
    components: Annotated[int, Field(ge=1, le=16)] = 1
    moment_weight: Strength = 0.0
    members: Annotated[int, Field(ge=1, le=100)] = 1
    input_limit: Positive | None = None
    dropout: Rate | None = None
    input_dropout: Rate | None = None
    weight_decay: Strength | None = None
    decoupled_decay: Strength = 0.0
    input_lasso: Strength = 0.0
    tau: Positive | None = None
    lengthscale: Positive | None = None
    encoding: Part | None = None
    module: Part | None = None
    likelihood: Part | None = None

    @property
    def has_tau(self) -> bool:
        """Whether the noise is the paper's: one precision for all rows."""
        return self.noise == "constant" and not self.likelihood

    @field_validator("activation", *REPLACED_KEYS, mode="before")
    @classmethod
    def _check_part(cls, value: Any, field: Any) -> Any:
        key, names = f"model.{field.field_name}", get_args(Activation)
        if field.field_name == "activation" and not isinstance(value, Mapping):
            if value in names:
                return value
            if value is None or "." not in str(value):
                raise InputError(f"{key} cannot be {value!r}. {suggest(str(value), names)}")
        target = value.get("_target_") if isinstance(value, Mapping) else None
        if value is not None and not isinstance(target, str):
            example = value if isinstance(value, str) else "my_module.MyClass"
            raise InputError(f"{key} needs a class, as in {key}._target_={example}.")
        return value

    def __post_init__(self) -> None:
        if not self.has_tau and (self.tau or self.lengthscale):
            raise InputError(
                f"{'model.likelihood' if self.likelihood else 'model.noise=input'} learns the "
                "noise, so tau and the length-scale can be neither set nor searched. Use it with a "
                "protocol such as bayesopt."
            )
        if self.components > 1 and self.noise != "input":
            raise InputError("model.components above 1 needs model.noise=input.")
        if self.moment_weight and self.noise != "input":
            raise InputError("model.moment_weight above 0 needs model.noise=input.")
        if self.input_lasso and (self.module or not isinstance(self.activation, str)):
            raise InputError("model.input_lasso needs the built-in network. Set it to 0.")
        if self.weight_decay is not None and self.lengthscale:
            raise InputError(
                "model.lengthscale already sets the weight decay, from tau. "
                "Add model.lengthscale=null to use model.weight_decay."
            )
        for name in {"inputs", "outputs", "dropout"} & (self.module or {}).keys():
            raise InputError(
                f"model.module.{name} is given by mcd. The drop rate is model.dropout."
            )


@checked
class TrainSettings:
    epochs: Annotated[int, Field(ge=1, le=10**7)] | None = None
    base_steps: Annotated[int, Field(ge=1, le=10**9)] = 6000
    batch_size: Annotated[int, Field(ge=1, le=10**6)] = 128
    learning_rate: Positive = 0.01
    schedule: Schedule = "cosine"
    warmup: Rate = 0.0
    beta2: Annotated[float, Field(gt=0, lt=1)] = 0.999
    folds: Annotated[int, Field(ge=1, le=100)] = 1
    checkpoints: Annotated[int, Field(ge=1, le=100)] = 1
    snapshots: Annotated[int, Field(ge=1, le=32)] = 1
    patience: Annotated[int, Field(ge=1)] | None = None

    def __post_init__(self) -> None:
        if self.checkpoints * self.snapshots > 1 and self.folds == 1:
            raise InputError(
                f"train.{'checkpoints' if self.checkpoints > 1 else 'snapshots'} picks the best on "
                "rows that the network did not train on, so it needs folds, such as train.folds=5."
            )


@checked
class SearchSettings:
    strategy: Literal["gp", "grid"] = "gp"
    trials: Annotated[int, Field(ge=1, le=1000)] = 20
    initial_trials: Annotated[int, Field(ge=1)] = 8
    samples: Annotated[int, Field(ge=1, le=4096)] = 256
    space: dict[str, Any] = Field(
        default={
            "weight_decay": [1e-8, 1e-2],
            "dropout": [1e-3, 0.4],
            "input_dropout": [1e-4, 0.2],
        }
    )
    grid: dict[str, Any] = Field(default={})
    lengthscale: Positive | None = None
    folds: Annotated[int, Field(ge=1, le=5)] = 5
    folds_below: Annotated[int, Field(ge=0)] = 5000
    faint_dropout: Rate | None = None
    fidelity: Annotated[float, Field(ge=0.1, le=1)] = 1.0

    @property
    def key(self) -> str:
        """Where this strategy's dimensions are written."""
        return "search.space" if self.strategy == "gp" else "search.grid"

    @field_validator("space", "grid")
    @classmethod
    def _as_reals(cls, specs: dict[str, Any]) -> dict[str, Any]:
        return specs | {
            name: [float(value) if isinstance(value, int) else value for value in specs[name]]
            for name in _REAL & specs.keys()
            if isinstance(specs[name], list | tuple)
        }


@checked
class DropoutSettings:
    """One trial of `MCDropout`. The defaults are those of configs/config.yaml."""

    model: ModelSettings = Field(default_factory=ModelSettings)
    train: TrainSettings = Field(default_factory=TrainSettings)
    search: SearchSettings = Field(default_factory=SearchSettings)
    pool: dict[str, dict[str, Any] | None] | None = None
    samples: Passes = 10_000
    engine: Literal["auto", "fused", "torch"] = "auto"
    device: Device = "cpu"
    widening: Annotated[float, Field(ge=0, le=100)] = 0.0

    def __post_init__(self) -> None:
        if self.widening and not self.pool:
            raise InputError("widening needs a pool. Use protocol=pool, or widening=0.")


def parse_search(values: Any) -> SearchSettings:
    """Parsed under its key, so that a message names `search.trials` and not `trials`."""
    return parse(DropoutSettings, {"search": values}).search
