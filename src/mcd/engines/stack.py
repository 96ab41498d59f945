"""Trains networks of one shape at once, as slices of the same tensors.

No operation mixes slices, so one network's numbers, or its NaNs, never reach another's.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from mcd.engines.graphs import replayed
from mcd.engines.interface import ADAM_EPSILON, Training
from mcd.engines.torch_engine import shrink_inputs
from mcd.parts.networks import Perceptron
from mcd.parts.perceptron_module import ACTIVATIONS
from mcd.predictive import Floats

_SPAN = 2**32  # of keys and of random numbers


@dataclass(frozen=True, eq=False)
class Job:
    """The arguments of one `Engine.train`."""

    start: Perceptron
    x: Floats
    y: Floats
    training: Training
    seed: int


class Stack:
    """Each job has its own weights, drop rates, weight decay, noise floor, table and seed.

    All else, the number of rows included, is taken from the first.
    """

    def __init__(self, jobs: Sequence[Job], device: str) -> None:
        def stacked(arrays: Iterable[object]) -> Tensor:
            return torch.as_tensor(np.array(list(arrays)), device=device)

        self._device, self._starts = device, [job.start for job in jobs]
        self._training, self._rows = jobs[0].training, len(jobs[0].y)
        self._batch_size = min(self._training.batch_size, self._rows)
        self._widths = self._starts[0].sizes[:-1]

        # A fit's members share a table, which is stored once.
        tables = {id(job.x): job.x for job in jobs}
        self._x, self._y = stacked(tables.values()), stacked(job.y for job in jobs)
        self._table = stacked([list(tables).index(id(job.x))] for job in jobs)

        # One line of numbers for each network, so that Adam is a few operations in all.
        self._parameters = stacked(_flatten(start) for start in self._starts)
        self._decay = stacked(_decay(job) for job in jobs)
        self._mean = torch.zeros_like(self._parameters)
        self._mean_square = torch.zeros_like(self._parameters)
        self._noise_floor = stacked([[job.training.noise_floor]] for job in jobs).float()

        rngs = [np.random.default_rng(job.seed) for job in jobs]
        units = (self._batch_size, sum(self._widths))
        self._row_keys = stacked(rng.choice(_SPAN, self._rows, replace=False) for rng in rngs)
        self._unit_keys = stacked(rng.integers(_SPAN, size=units) for rng in rngs)
        rates = stacked([np.repeat(start.rates, self._widths)] for start in self._starts)
        self._threshold, self._scale = (rates * _SPAN).long(), (1 / (1 - rates)).float()

        # What changes between steps. A graph can learn of it only through tensors like these.
        self._batch = torch.zeros(len(jobs), self._batch_size, dtype=torch.long, device=device)
        self._step = torch.zeros((), dtype=torch.long, device=device)
        self._rate = torch.zeros((), dtype=torch.float32, device=device)
        self._step_size = torch.zeros((), dtype=torch.float32, device=device)
        self._epsilon = torch.zeros((), dtype=torch.float32, device=device)

    def train(self) -> list[list[Perceptron]]:
        """Each job's network at each checkpoint."""
        steps = self._training.steps(self._rows)
        checkpoints, snapshots = self._training.checkpoint_steps(steps), []
        descents: dict[int, Callable[[], None]] = {}  # a short last batch needs its own graph
        for step, rows in enumerate(self.batches()):
            size = rows.shape[1]
            self._batch[:, :size].copy_(rows)
            self._step.fill_(step)
            # Adam's two bias corrections, moved into its step size and its epsilon.
            first, second = (1 - beta ** (step + 1) for beta in self._training.betas)
            rate = float(self._training.learning_rate_at(step / steps))
            self._rate.fill_(rate)
            self._step_size.fill_(rate * math.sqrt(second) / first)
            self._epsilon.fill_(ADAM_EPSILON * math.sqrt(second))
            if size not in descents:
                descents[size] = replayed(partial(self._descend, size), self._device)
            descents[size]()
            if step + 1 in checkpoints:
                snapshots.append(self._layers(self._parameters.clone().cpu()))
        return [
            [replace(start, weights=_slices(w, at), biases=_slices(b, at)) for w, b in snapshots]
            for at, start in enumerate(self._starts)
        ]

    def batches(self) -> Iterable[Tensor]:
        """[networks, batch] row numbers for each step."""
        for epoch in range(self._training.epochs):
            yield from _scramble(self._row_keys ^ epoch).argsort().split(self._batch_size, dim=1)

    def masks(self, step: Tensor | int, size: int) -> Sequence[Tensor]:
        """[networks, size, layer's inputs] for each weight layer."""
        is_kept = _scramble(self._unit_keys[:, :size] ^ step) >= self._threshold
        masks: Sequence[Tensor] = (is_kept * self._scale).split(self._widths, dim=2)
        return masks

    def _descend(self, size: int) -> None:
        rows, parameters = self._batch[:, :size], self._parameters.detach().requires_grad_()
        x, y = self._x[self._table, rows], self._y.gather(1, rows)
        layers = zip(*self._layers(parameters), self.masks(self._step, size), strict=True)
        for layer, (weights, biases, mask) in enumerate(layers):
            if layer > 0:
                x = ACTIVATIONS[self._starts[0].activation](x)
            x = torch.baddbmm(biases.unsqueeze(1), x * mask, weights)
        misfit = self._training.likelihood.loss(x, y, self._noise_floor).sum() / size
        (gradient,) = torch.autograd.grad(misfit, parameters)

        gradient = gradient.addcmul(self._decay, self._parameters, value=2)
        self._mean.lerp_(gradient, 1 - self._training.betas[0])
        self._mean_square.lerp_(gradient.square(), 1 - self._training.betas[1])
        direction = self._mean / (self._mean_square.sqrt() + self._epsilon)
        self._parameters.sub_(direction * self._step_size)
        if decay := self._training.decoupled_decay:
            self._parameters.mul_(1 - self._rate * decay)
        if lasso := self._training.input_lasso:
            shrink_inputs(self._layers(self._parameters)[0][0], self._rate * lasso)

    def _layers(self, parameters: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """Views of [networks, inputs, outputs] weights and of [networks, outputs] biases."""
        arrays = self._starts[0].weights + self._starts[0].biases
        pieces = parameters.split([array.size for array in arrays], dim=1)
        views = [piece.view(-1, *array.shape) for piece, array in zip(pieces, arrays, strict=True)]
        return views[: len(self._widths)], views[len(self._widths) :]


def _scramble(numbers: Tensor) -> Tensor:
    """A one-to-one hash of 32-bit numbers: of a random key and a counter, it is a random number.

    That needs no generator in the graph. Factors below 2^31 keep the products within an int64.
    """
    numbers = (numbers ^ (numbers >> 16)) * 0x21F0AAAD & (_SPAN - 1)
    return (numbers ^ (numbers >> 15)) * 0x735A2D97 & (_SPAN - 1)


def _flatten(network: Perceptron) -> Floats:
    return np.concatenate([array.ravel() for array in network.weights + network.biases])


def _decay(job: Job) -> Floats:
    """Each parameter's weight decay. Biases go free."""
    weights = tuple(np.full_like(layer, job.training.weight_decay) for layer in job.start.weights)
    biases = tuple(np.zeros_like(layer) for layer in job.start.biases)
    return _flatten(replace(job.start, weights=weights, biases=biases))


def _slices(layers: Sequence[Tensor], index: int) -> tuple[Floats, ...]:
    return tuple(layer[index].numpy().copy() for layer in layers)
