"""Fits a kernel by Adam, on the marginal likelihood of one block of rows at each step."""

from collections.abc import Callable

import numpy as np

from mcd.gp.inputs import Observations, Views
from mcd.gp.kernel import Kernel
from mcd.gp.neighbours import places_of
from mcd.predictive import Array
from mcd.splits.split import Rows

Blocks = Callable[[Kernel, int], Rows]  # the rows of each step

_LEARNING_RATES = (0.2, 0.1, 0.03, 0.02)  # for each field of a kernel
_SCALES_WIDTH = 1.2  # of their prior
_MIXING_WIDTH, _TILT_WIDTH = 0.1, 0.2  # of the sum over all inputs, however many there are
_PRIOR_FREEDOM = 3
_BETAS = (0.8, 0.95)
_LOG_VARIANCES = (-18.0, 7.0)
_RANDOM_SHARE = 1 / 6  # of the steps, which find the metric by which rows then count as neighbours
_STEPS_TO_A_METRIC = 50
_MOST_PLACED = 50_000
_SCRATCH_BYTES = 30 * 2**20


def train_kernel(views: Views, rows: Observations, blocks: Blocks, steps: int) -> Kernel:
    """Finds the most probable kernel for these rows, which `views` standardised."""
    # Once glibc has freed so large a block, it keeps each step's arrays for the next (mallopt(3)).
    # Otherwise page faults can take half of the time.
    np.empty(_SCRATCH_BYTES, np.uint8)
    kernel, seen = Kernel.initial(rows.z.shape[1]), views.both(rows.z)
    means, squares = ([np.zeros_like(one) for one in kernel] for _ in range(2))
    for step in range(1, steps + 1):
        block, shared = blocks(kernel, step - 1), max(0, rows.shared_noise(kernel.variances[-1]))
        factors = shared + (1 - shared) / rows.counts[block]
        gradient = kernel.gradient(seen[:, block], rows.y[block], factors)
        of_prior, decay = _prior_gradient(kernel), min(1, 2 - 2 * (step - 1) / steps)
        for at, values in enumerate(kernel):
            slope = gradient[at] / len(block) + of_prior[at] / len(rows.y)
            means[at] += (1 - _BETAS[0]) * (slope - means[at])
            squares[at] += (1 - _BETAS[1]) * (slope**2 - squares[at])
            size = np.sqrt(squares[at] / (1 - _BETAS[1] ** step)) + 1e-8
            values -= decay * _LEARNING_RATES[at] * means[at] / (1 - _BETAS[0] ** step) / size
        np.clip(kernel.log_variances, *_LOG_VARIANCES, out=kernel.log_variances)
    return kernel


def _prior_gradient(kernel: Kernel) -> Kernel:
    """Differentiates the negative log prior, which ties the log length-scales to their mean.

    The mixing and the tilts have enough numbers to fit a small table's noise. A narrow Student's t
    holds most of them near zero, and lets those go that the rows clearly ask for.
    """

    def student(values: Array, width: float) -> Array:
        variance = width**2 / max(len(kernel.tilts), 1)
        return (_PRIOR_FREEDOM + 1) * values / (_PRIOR_FREEDOM * variance + np.square(values))

    return Kernel(
        np.zeros_like(kernel.log_variances),
        (kernel.log_scales - kernel.log_scales.mean(axis=1, keepdims=True)) / _SCALES_WIDTH**2,
        student(kernel.mixing, _MIXING_WIDTH),
        student(kernel.tilts, _TILT_WIDTH),
    )


def random_blocks(rows: int, size: int, rng: np.random.Generator) -> Blocks:
    return lambda kernel, step: rng.choice(rows, min(size, rows), replace=False)


def neighbourhoods(seen: Array, size: int, steps: int, rng: np.random.Generator) -> Blocks:
    """Takes the rows nearest to a random one, since only close rows show a function's detail.

    Args:
        seen: [2, rows, inputs], from `Views.both`, in an arbitrary order.
        size: of a block.
        steps: of the whole training, the first of which get random rows.
        rng: chooses the rows.
    """
    seen, random_steps = seen[:, :_MOST_PLACED], int(_RANDOM_SHARE * steps)
    at_random, places, halves = random_blocks(seen.shape[1], size, rng), np.empty(0), np.empty(0)

    def block(kernel: Kernel, step: int) -> Rows:
        nonlocal places, halves
        if step < random_steps or size >= seen.shape[1]:
            return at_random(kernel, step)
        if (step - random_steps) % _STEPS_TO_A_METRIC == 0:
            places = places_of(kernel, kernel.embed(seen)).astype(np.float32)
            halves = np.square(places).sum(axis=1) / 2
        # Half of the squared distance, less a constant.
        return np.argpartition(halves - places @ places[rng.integers(len(places))], size)[:size]

    return block
