"""The reference engine: autograd and torch's Adam, on one perceptron at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from mcd.engines.interface import ADAM_BETAS, ADAM_EPSILON, Training
from mcd.parts.networks import Network, Perceptron
from mcd.parts.perceptron_module import DropoutNetwork
from mcd.predictive import Floats


@dataclass(frozen=True)
class TorchEngine:
    device: str = "cpu"

    def train(
        self, start: Perceptron, x: Floats, y: Floats, training: Training, seed: int
    ) -> Perceptron:
        module = DropoutNetwork.of(start).to(self.device)
        generator = torch.Generator(self.device).manual_seed(seed)
        losses = (
            mean_loss(
                module(inputs, module.draw_masks(targets.shape, generator)), targets, training
            )
            for inputs, targets in batches(x, y, training, generator)
        )
        descend(module, losses, training, training.steps(len(x)))
        return module.to_perceptron()

    def sample(self, network: Network, x: Floats, passes: int, seed: int) -> Floats:
        module = network.to_module().to(self.device)
        generator = torch.Generator(self.device).manual_seed(seed)
        inputs = torch.tensor(x, device=self.device)
        outputs = module.sample(inputs, passes, generator)  # type: ignore[operator]
        return np.ascontiguousarray(outputs.cpu().numpy().T)


def batches(
    x: Floats, y: Floats, training: Training, generator: torch.Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    """[batch, inputs] and [batch] for every step, on the generator's device."""
    inputs, targets = (torch.tensor(values, device=generator.device) for values in (x, y))
    for _ in range(training.epochs):
        order = torch.randperm(len(x), generator=generator, device=generator.device)
        for rows in order.split(training.batch_size):
            yield inputs[rows], targets[rows]


def mean_loss(outputs: Tensor, y: Tensor, training: Training) -> Tensor:
    return training.likelihood.loss(outputs, y, training.noise_floor).mean()


def descend(module: nn.Module, losses: Iterable[Tensor], training: Training, steps: int) -> None:
    """One step of Adam for each loss, which must be computed only when it is asked for."""
    # Biases and other vectors go free, as in the author's experiments. 2 λ W is λ W²'s gradient.
    groups = [
        {
            "params": [one for one in module.parameters() if (one.ndim > 1) == is_matrix],
            "weight_decay": 2 * training.weight_decay * is_matrix,
        }
        for is_matrix in (True, False)
    ]
    optimiser = torch.optim.Adam(groups, betas=ADAM_BETAS, eps=ADAM_EPSILON, fused=True)
    with torch.enable_grad():
        for step, loss in enumerate(losses):
            for group in optimiser.param_groups:
                group["lr"] = float(training.learning_rate_at(step / steps))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
