"""The reference engine: autograd and torch's Adam, on one perceptron at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from mcd.engines.interface import ADAM_EPSILON, Training
from mcd.parts.networks import Network, Perceptron
from mcd.parts.perceptron_module import DropoutNetwork, as_module
from mcd.predictive import Floats

_CELLS_AT_ONCE = 2**17


@dataclass(frozen=True)
class TorchEngine:
    device: str = "cpu"

    def train(
        self, start: Perceptron, x: Floats, y: Floats, training: Training, seed: int
    ) -> list[Perceptron]:
        module = DropoutNetwork.of(start).to(self.device)
        generator = torch.Generator(self.device).manual_seed(seed)
        losses = (
            mean_loss(
                module(inputs, module.draw_masks(targets.shape, generator)), targets, training
            )
            for inputs, targets in batches(x, y, training, generator)
        )
        checkpoints = descend(module, losses, training, training.steps(len(x)))
        return [module.to_perceptron() for _ in checkpoints]

    def sample(self, network: Network, x: Floats, passes: int, seed: int) -> Floats:
        module = as_module(network).to(self.device)
        generator = torch.Generator(self.device).manual_seed(seed)
        inputs = torch.tensor(x, device=self.device)
        outputs = module.sample(inputs, passes, generator)  # type: ignore[operator]
        return np.ascontiguousarray(outputs.cpu().numpy().T)


def batches(
    x: Floats, y: Floats, training: Training, generator: torch.Generator, full: bool = False
) -> Iterator[tuple[Tensor, Tensor]]:
    """Yields [batch, inputs] and [batch] for every step, on the generator's device.

    If `full`, an epoch's last batch is filled up with rows of its first.
    """
    lacking = -len(x) % min(training.batch_size, len(x)) if full else 0
    inputs, targets = (torch.tensor(values, device=generator.device) for values in (x, y))
    whole, rest = divmod(len(x) + lacking, training.batch_size)
    sizes = [training.batch_size] * whole + [rest] * bool(rest)
    # A small table's epochs are gathered together, since each call costs more than its rows do.
    together = max(1, _CELLS_AT_ONCE // max(x.size, len(x)))
    shuffle = partial(torch.randperm, len(x), generator=generator, device=generator.device)
    for done in range(0, training.epochs, together):
        orders = torch.stack([shuffle() for _ in range(min(together, training.epochs - done))])
        order = torch.cat([orders, orders[:, :lacking]], dim=1).flatten()
        parts = (one.index_select(0, order).split(sizes * len(orders)) for one in (inputs, targets))
        yield from zip(*parts, strict=True)


def mean_loss(outputs: Tensor, y: Tensor, training: Training) -> Tensor:
    return training.likelihood.loss(outputs, y, training.noise_floor).mean()


def descend(
    module: nn.Module, losses: Iterable[Tensor], training: Training, steps: int
) -> Iterator[int]:
    """Takes one step of Adam for each loss, which must be computed only when it is asked for.

    It pauses at each checkpoint, and yields the number of steps taken.
    """
    # Biases and other vectors go free, as in the author's experiments. 2 λ W is λ W²'s gradient.
    groups = [
        {
            "params": [one for one in module.parameters() if (one.ndim > 1) == is_matrix],
            "weight_decay": 2 * training.weight_decay * is_matrix,
        }
        for is_matrix in (True, False)
    ]
    optimiser = torch.optim.Adam(groups, betas=training.betas, eps=ADAM_EPSILON, fused=True)
    remaining = iter(losses)
    for first, last in pairwise([0, *training.checkpoint_steps(steps)]):
        with torch.enable_grad():
            for step, loss in zip(range(first, last), remaining, strict=False):
                rate = float(training.learning_rate_at(step / steps))
                for group in optimiser.param_groups:
                    group["lr"] = rate
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                if training.decoupled_decay:
                    for parameter in module.parameters():
                        parameter.detach().mul_(1 - rate * training.decoupled_decay)
                if training.input_lasso:
                    shrink_inputs(next(module.parameters()).detach(), rate * training.input_lasso)
        yield last


def shrink_inputs(weights: Tensor, amount: float | Tensor) -> None:
    """Takes the group lasso's proximal step, in place, on weights of [..., inputs, units]."""
    size = weights.square().mean(dim=-1, keepdim=True).sqrt()
    weights.mul_((1 - amount / (size + 1e-12)).relu())
