"""Two engines that train and sample the same networks. Each is imported only when it is used."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Literal

from mcd.engines.interface import Engine
from mcd.engines.lockstep import Answer, Item, together
from mcd.errors import InputError
from mcd.predictive import Array
from mcd.settings import Activation, Device, EngineChoice, ModelSettings

EngineName = Literal["fused", "torch"]

FUSED_ACTIVATIONS = ("relu", "tanh", "silu")


def choose_engine(choice: EngineChoice, activation: Activation, device: Device) -> EngineName:
    fusable = device == "cpu" and activation in FUSED_ACTIVATIONS
    if choice == "fused" and not fusable:
        raise InputError(
            f"the fused engine runs {', '.join(FUSED_ACTIVATIONS)} on a CPU, not {activation} on "
            f"{device}. Use engine=auto or engine=torch."
        )
    if device == "cuda" and not import_module("torch").cuda.is_available():
        raise InputError("device=cuda was asked for, but torch finds no CUDA GPU. Use device=cpu.")
    return "fused" if fusable and choice != "torch" else "torch"


def load_engine(name: EngineName, device: Device = "cpu") -> Engine:
    if name == "fused":
        from mcd.engines.fused.engine import FusedEngine

        return FusedEngine()
    if device == "cuda":
        from mcd.engines.stacked_engine import StackedEngine

        return StackedEngine(device)
    from mcd.engines.torch_engine import TorchEngine

    return TorchEngine(device)


def map_fits(
    fit: Callable[[Item], Answer], items: Iterable[Item], device: Device, nbytes: int = 0
) -> list[Answer]:
    """Independent fits that hold `nbytes` each: in turn on a CPU, and stacked on a GPU."""
    return together(fit, items, nbytes) if device == "cuda" else list(map(fit, items))


def fit_bytes(model: ModelSettings, x: Array) -> int:
    """Roughly what a fit holds: its table, and its float32 weights before and after training."""
    weights: int = model.width * (x.shape[1] + (model.depth - 1) * model.width)
    return x.nbytes + 2 * 4 * model.members * weights


def warm_up(name: EngineName) -> None:
    """Compiles the fused engine now, so that workers find it cached rather than each compile it."""
    if name == "fused":
        load_engine(name)
