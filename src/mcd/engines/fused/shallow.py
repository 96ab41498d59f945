"""A shortcut for sampling the paper's network, which gives the same numbers to the bit.

At a low drop rate, thousands of passes share a few dozen input masks. The one hidden layer is
worked out once for each of those, and a pass then costs only its output's sum. A lane is a row.
"""

import numpy as np
from numpy.typing import NDArray

from mcd.engines.fused.compilation import entry_point
from mcd.engines.fused.layout import LANES_AT_ONCE, STRIP, WEIGHT, Workspace, layer_of, matrix_of
from mcd.engines.fused.masks import KEEP_ALL, draw_pass_keys, is_kept
from mcd.engines.fused.passes import forward
from mcd.engines.fused.products import lone_output
from mcd.engines.fused.simd import window
from mcd.parts.networks import Perceptron
from mcd.predictive import Floats

Patterns = NDArray[np.int64]  # for each pass, a bit for each input that it keeps

_MOST_WEIGHTS = 2**22  # that the thinned output layers may hold together


def shortcut_pays(network: Perceptron, rows: int, passes: int) -> bool:
    if len(network.sizes) != 3:
        return False
    inputs, width, outputs = network.sizes
    masks_repeat = passes >= LANES_AT_ONCE and (1 - network.rates[0]) ** inputs > 0.4
    fits = outputs == 1 and inputs < 64 and passes * width <= _MOST_WEIGHTS
    return fits and masks_repeat and rows >= STRIP / 2


def sample_shallow(space: Workspace, x: Floats, out: Floats, state: np.uint64) -> None:
    """Does what `sample_passes` does."""
    patterns = np.zeros(out.shape[2], np.int64)
    thinned = np.zeros((out.shape[2], space.first_line[2] - space.first_line[1]), np.float32)
    _thin(space, patterns, thinned, state)
    space.thresholds[:] = KEEP_ALL  # the masks are drawn, so `forward` drops no more
    _sum_outputs(space, x, patterns, np.argsort(patterns), thinned, out[0])


@entry_point
def _thin(space: Workspace, patterns: Patterns, thinned: Floats, state: np.uint64) -> None:
    """Draws each pass's input mask, and its output weights with zeros for the dropped units."""
    inputs, hidden, weights = layer_of(space, 0), layer_of(space, 1), matrix_of(space, WEIGHT, 1)
    thinned[:, 0] = weights[0, 0]
    for start in range(0, len(patterns), LANES_AT_ONCE):
        lanes = min(LANES_AT_ONCE, len(patterns) - start)
        state = draw_pass_keys(space, lanes, state)
        bits, own = patterns[start:], thinned[start:]
        for column in range(inputs.size):
            for lane in range(lanes):
                bits[lane] |= is_kept(inputs, 1 + column, lane) << column
        for lane in range(lanes):
            for unit in range(hidden.size):
                own[lane, 1 + unit] = weights[1 + unit, 0] * is_kept(hidden, 1 + unit, lane)


@entry_point
def _sum_outputs(
    space: Workspace, x: Floats, patterns: Patterns, order: Patterns, thinned: Floats, out: Floats
) -> None:
    inputs, hidden, output = layer_of(space, 0), layer_of(space, 1), layer_of(space, 2)
    for first in range(0, len(x), LANES_AT_ONCE):
        rows, results = x[first : first + LANES_AT_ONCE], out[first:]
        lanes, pattern = (len(rows) + STRIP - 1) // STRIP * STRIP, -1
        for index in order:
            if patterns[index] != pattern:
                pattern = patterns[index]
                for column in range(inputs.size):
                    for lane in range(lanes):
                        kept = lane < len(rows) and pattern >> column & 1
                        inputs.values[1 + column, lane] = rows[lane, column] if kept else 0
                forward(space, lanes)
            weights = window(thinned, index, 0, (thinned.shape[1], 1))
            lone_output(hidden, weights, output, lanes)
            for lane in range(len(rows)):
                results[lane, np.uint64(index)] = output.values[1, lane]
