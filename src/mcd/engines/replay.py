"""Trains a module on a CPU by replaying traced steps. `torch_engine.descend` is the reference."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from mcd.engines.fused.replayed import adam_step, draw_masks
from mcd.engines.interface import Training
from mcd.engines.torch_engine import shrink_inputs
from mcd.engines.tracing import Trace, running_programs, tensors_of
from mcd.predictive import Floats


def replay(
    loss: nn.Module,
    traces: Mapping[int, Trace],
    batches: Iterable[tuple[Tensor, Tensor]],
    training: Training,
    steps: int,
    seed: int,
) -> Iterator[int]:
    """Takes one step of Adam for each batch, and pauses at each checkpoint, as `descend` does.

    Args:
        loss: the module to train, in place.
        traces: of that module, by the number of rows in a batch.
        batches: [rows, inputs] and [rows], for each step.
        training: the optimiser's settings.
        steps: how many batches there are.
        seed: of the dropout masks.
    """
    trained = next(iter(traces.values())).trained
    adam = _FlatAdam([loss.get_parameter(name) for name in trained], training)
    tensors, bits = [one.detach() for one in tensors_of(loss).values()], np.random.SFC64(seed)
    gradients = {rows: _with_masks(one, tensors, bits) for rows, one in traces.items()}
    parameters, remaining = [one.detach() for one in loss.parameters()], iter(batches)
    for first, last in pairwise([0, *training.checkpoint_steps(steps)]):
        with running_programs(), np.errstate(all="ignore"):  # divergence is no error
            rates = training.learning_rate_at(np.arange(first, last) / steps)
            for rate, (x, y) in zip(map(float, rates), remaining, strict=False):
                adam.step(gradients[y.shape[0]](x, y), rate)
                if training.decoupled_decay:
                    for parameter in parameters:
                        parameter.mul_(1 - rate * training.decoupled_decay)
                if training.input_lasso:
                    shrink_inputs(parameters[0], rate * training.input_lasso)
        yield last


def _with_masks(
    trace: Trace, tensors: list[Tensor], bits: np.random.BitGenerator
) -> Callable[[Tensor, Tensor], Floats]:
    """Makes the function from a batch to its gradients, which draws all its masks in one go."""
    sizes = [shape.numel() for shape, _ in trace.masks]
    chances = np.repeat([chance for _, chance in trace.masks], sizes)
    thresholds = np.minimum(chances * 2**32, 2**32 - 1).astype(np.uint32)
    scales = (1 / chances).astype(np.float32)
    masks = np.empty(sum(sizes), np.float32)
    parts = zip(torch.from_numpy(masks).split(sizes), trace.masks, strict=True)
    arguments = [*tensors, *(part.view(shape) for part, (shape, _) in parts)]

    def gradients(x: Tensor, y: Tensor) -> Floats:
        draw_masks(masks, thresholds, scales, bits.random_raw() >> 1)
        return trace.program(x, y, *arguments)[0].numpy()

    return gradients


class _FlatAdam:
    """Adam on one array, into which it moves the parameters. torch's costs as much as a step."""

    def __init__(self, parameters: list[nn.Parameter], training: Training) -> None:
        sizes = [one.numel() for one in parameters]
        flat = torch.cat([one.detach().flatten() for one in parameters])
        for parameter, part in zip(parameters, flat.split(sizes), strict=True):
            parameter.data = part.view_as(parameter)
        self._values, self._beta2, self._steps = flat.numpy(), training.beta2, 0
        self._state = np.zeros((3, len(flat)), np.float32)
        is_matrix = np.repeat([one.ndim > 1 for one in parameters], sizes)
        self._state[0] = 2 * training.weight_decay * is_matrix

    def step(self, gradient: Floats, rate: float) -> None:
        self._steps += 1
        adam_step(self._values, gradient, self._state, rate, self._beta2, self._steps)
