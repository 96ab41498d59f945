"""Any `nn.Module` as a network: what is random in training stays so, and all else is frozen."""

import copy
import inspect
import warnings
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor, nn

from mcd.errors import InputError
from mcd.parts.randomness import Behaviour, probe, seeded, set_modes
from mcd.parts.settings import ModelSettings
from mcd.plugins import build_part, find_target

Module = TypeVar("Module", bound=nn.Module)

_PASSES_AT_ONCE = 2048
_CELLS_AT_ONCE = 16384  # rows times passes, few enough to stay in the cache


class ModuleNetwork(nn.Module):
    """A user's module, behind dropout on its inputs."""

    def __init__(self, module: nn.Module, input_dropout: float, behaviour: Behaviour) -> None:
        super().__init__()
        self.input_dropout = nn.Dropout(input_dropout)
        self.module = module
        self.behaviour = behaviour
        self.is_dropping = True
        self.eval()

    @classmethod
    def start(cls, model: ModelSettings, inputs: int, outputs: int, seed: int) -> "ModuleNetwork":
        """Builds `model.module`, or else a perceptron with an activation of the user's own."""
        with seeded(seed):
            if model.module:
                given = {"inputs": inputs, "outputs": outputs, "dropout": model.dropout}
                _check_arguments(model.module["_target_"], given)
                module = build_part(model.module, needs=("forward", "parameters"), **given)
            else:
                module = _perceptron(model, inputs, outputs)
            if isinstance(module, torch.jit.ScriptModule):  # whose copies cannot be trained
                raise InputError("model.module must be a plain nn.Module, and not TorchScript.")
            _check_shape(module.float().eval(), inputs, outputs)
            behaviour = probe(_copy(module), inputs)
        if model.dropout and not behaviour.is_stochastic and not hasattr(module, "to_perceptron"):
            raise InputError(
                f"{type(module).__name__} has no dropout, so all its passes would be the same. Its "
                "forward must apply the rate that it is given, as nn.Dropout(dropout) does. For no "
                "dropout at all, set model.dropout=0."
            )
        return cls(module, model.input_dropout or 0.0, behaviour)

    def forward(self, x: Tensor) -> Tensor:
        """Maps [rows, inputs] to [rows, outputs]."""
        outputs: Tensor = self.module(self.input_dropout(x))
        return outputs

    @torch.no_grad()
    def sample(self, x: Tensor, passes: int, generator: torch.Generator) -> Tensor:
        """Samples stochastic passes: [rows, inputs] -> [passes, rows, outputs].

        Every row starts from the same random state, and so meets the same masks. A pass is then one
        draw of a whole function, and a row's answer does not depend on the others.
        """
        seed = int(torch.randint(2**62, (), generator=generator, device=generator.device))
        # Copies of a row can stand for passes in one call only if each gets masks of its own.
        at_once = 1 if self.behaviour.shares_masks else _PASSES_AT_ONCE
        sampler = self._in_sampling_mode()
        if not self.is_dropping and self.can_keep_every_unit:  # so there are no masks to share
            whole: Tensor = sampler(x.clone())
            return whole.repeat(passes, 1, 1)

        def passes_of(row: Tensor) -> Tensor:
            with seeded(seed, x.device):
                blocks = row.expand(passes, -1).split(at_once)
                return torch.cat([sampler(block.clone()) for block in blocks])

        # Rows that go through together share one draw of the masks, which is most of the work.
        rows = max(1, _CELLS_AT_ONCE // min(at_once, passes))
        # vmap cannot branch on a value. It refuses some operations, and warns of slow ones.
        # It also resets the global generator between chunks, so other threads must wait.
        with seeded(seed, x.device), suppress(RuntimeError), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "There is a performance drop")
            together: Tensor = torch.vmap(passes_of, 0, 1, randomness="same", chunk_size=rows)(x)
            return together
        return torch.stack([passes_of(row) for row in x], dim=1)

    @property
    def is_sound(self) -> bool:
        return all(bool(parameter.abs().lt(1e12).all()) for parameter in self.parameters())

    @property
    def learnt(self) -> dict[str, float]:
        return {}

    @property
    def can_keep_every_unit(self) -> bool:
        return not self.behaviour.always_drops

    def without_dropout(self) -> "ModuleNetwork":
        whole = self.to_module()
        whole.is_dropping = False
        return whole

    def to_module(self) -> "ModuleNetwork":
        return _copy(self)

    def _in_sampling_mode(self) -> "ModuleNetwork":
        sampler = self.to_module()  # other threads may be using this one
        sampler.input_dropout.train(self.is_dropping)
        set_modes(sampler.module, self.behaviour.stochastic_layers if self.is_dropping else ())
        return sampler


def _copy(module: Module) -> Module:
    # Layers such as spectral_norm keep a tensor of their last pass, which deepcopy refuses.
    kept = (value for layer in module.modules() for value in vars(layer).values())
    results = (value for value in kept if isinstance(value, Tensor) and not value.is_leaf)
    return copy.deepcopy(module, {id(result): result.detach().clone() for result in results})


@torch.no_grad()
def _check_shape(module: nn.Module, inputs: int, outputs: int) -> None:
    """Checks the outputs of one call, which also gives lazy layers their starting values."""
    rows = outputs + 1  # a transposed result cannot pass
    given = module(torch.zeros(rows, inputs, dtype=torch.float32))
    shape = list(given.shape) if isinstance(given, Tensor) else f"a {type(given).__name__}"
    if shape != [rows, outputs]:
        raise InputError(
            f"{type(module).__name__} has the wrong output shape: for {rows} rows it gave {shape}, "
            f"and it must give [{rows}, {outputs}], which is [rows, outputs]."
        )


def _check_arguments(target: str, given: Iterable[str]) -> None:
    try:
        inspect.signature(find_target(target)).bind_partial(**dict.fromkeys(given))
    except TypeError:
        raise InputError(
            f"{target} must take the arguments inputs, outputs and dropout, which mcd gives it: "
            "two sizes and a drop rate."
        ) from None


def _perceptron(model: ModelSettings, inputs: int, outputs: int) -> nn.Module:
    """Builds the paper's network. Each layer has its own activation, which may hold parameters."""
    assert isinstance(model.activation, dict)
    layers: list[nn.Module] = []
    for shape in pairwise((inputs, *[model.width] * model.depth, outputs)):
        if layers:
            layers += [build_part(model.activation, ("forward",)), nn.Dropout(model.dropout or 0)]
        layers.append(linear := nn.Linear(*shape))
        nn.init.xavier_uniform_(linear.weight)
        nn.init.zeros_(linear.bias)
    return nn.Sequential(*layers)
