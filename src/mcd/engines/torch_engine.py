"""The reference engine: autograd and torch's Adam, on one network at a time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from mcd.engines.interface import ADAM_BETAS, ADAM_EPSILON, Floats, Network, Training
from mcd.engines.network import DropoutNetwork

Batch = tuple[Tensor, Tensor, list[Tensor]]  # inputs, targets and masks


@dataclass(frozen=True)
class TorchEngine:
    device: str = "cpu"

    def train(self, start: Network, x: Floats, y: Floats, training: Training, seed: int) -> Network:
        module = to_module(start).to(self.device)
        generator = torch.Generator(self.device).manual_seed(seed)
        inputs, targets = (torch.tensor(values, device=self.device) for values in (x, y))

        def batches() -> Iterator[Batch]:
            for _ in range(training.epochs):
                order = torch.randperm(len(x), generator=generator, device=self.device)
                for rows in order.split(training.batch_size):
                    yield inputs[rows], targets[rows], module.draw_masks(rows.shape, generator)

        descend(module, batches(), training, training.steps(len(x)), start.noise_floor)
        return replace(start, weights=_arrays(module.weights), biases=_arrays(module.biases))

    def sample(self, network: Network, x: Floats, passes: int, seed: int) -> Floats:
        module = to_module(network).to(self.device)
        generator = torch.Generator(self.device).manual_seed(seed)
        outputs = module.sample(torch.tensor(x, device=self.device), passes, generator)
        return np.ascontiguousarray(outputs.cpu().numpy().T)


def descend(
    module: DropoutNetwork,
    batches: Iterable[Batch],
    training: Training,
    steps: int,
    noise_floor: float,
) -> None:
    optimiser = torch.optim.Adam(module.parameters(), betas=ADAM_BETAS, eps=ADAM_EPSILON)
    for step, (x, y, masks) in enumerate(batches):
        optimiser.param_groups[0]["lr"] = learning_rate_at(training, step, steps)
        misfit = row_losses(module(x, masks), y, noise_floor).mean()
        optimiser.zero_grad()
        torch.autograd.backward(misfit + training.weight_decay * module.squared_weights())
        optimiser.step()


def learning_rate_at(training: Training, step: int, steps: int) -> float:
    decay = (1 + math.cos(math.pi * step / steps)) / 2 if training.schedule == "cosine" else 1
    return training.learning_rate * decay


def row_losses(outputs: Tensor, y: Tensor, noise_floor: float | Tensor) -> Tensor:
    """[..., rows, outputs], [..., rows] -> [..., rows]. `Network` says what the outputs mean."""
    if outputs.shape[-1] == 1:
        return (outputs[..., 0] - y).square()
    components = (outputs.shape[-1] + 1) // 3
    means, raw_stds, logits = outputs.split([components, components, components - 1], dim=-1)
    stds = noise_floor + raw_stds.clamp(max=0).exp() + raw_stds.relu()
    log_weights = torch.nn.functional.pad(logits, (1, 0)).log_softmax(dim=-1)
    log_densities = log_weights - stds.log() - ((y[..., None] - means) / stds).square() / 2
    # Weighting a row by its own noise stops the net from giving up on rows that it fits badly.
    noise = (log_weights.exp() * stds.square()).sum(dim=-1).sqrt().detach()
    losses: Tensor = -noise * log_densities.logsumexp(dim=-1)
    return losses


def to_module(network: Network) -> DropoutNetwork:
    module = DropoutNetwork(
        network.sizes,
        activation=network.activation,
        dropout=network.dropout,
        input_dropout=network.input_dropout,
        generator=torch.Generator(),  # leaves the global one alone
    )
    parameters = (*module.weights, *module.biases)
    for parameter, values in zip(parameters, network.weights + network.biases, strict=True):
        parameter.data = torch.tensor(values)
    return module


def _arrays(parameters: Iterable[Tensor]) -> tuple[Floats, ...]:
    return tuple(parameter.detach().cpu().numpy() for parameter in parameters)
