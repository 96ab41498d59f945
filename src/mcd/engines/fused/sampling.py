"""Many stochastic passes in one compiled call, for any network. A lane is a pass."""

import numpy as np

from mcd.engines.fused.layout import LANES_AT_ONCE, STRIP, Workspace
from mcd.engines.fused.masks import draw_pass_keys
from mcd.engines.fused.passes import forward
from mcd.engines.fused.processor import LANES
from mcd.engines.fused.simd import broadcast, entry_point, kernel, load, store
from mcd.predictive import Floats


@entry_point
def sample_passes(space: Workspace, x: Floats, out: Floats, state: np.uint64) -> None:
    """Fills out[outputs, rows, passes]. Passes are a multiple of STRIP, or 1 with no dropout."""
    if out.shape[2] == 1:
        _one_pass(space, x, out)
        return
    first_output = space.first_line[-2] + 1
    for start in range(0, out.shape[2], LANES_AT_ONCE):
        lanes = min(LANES_AT_ONCE, out.shape[2] - start)
        state = draw_pass_keys(space, lanes, state)
        for row in range(len(x)):
            for column in range(x.shape[1]):
                for lane in range(0, lanes, LANES):
                    store(space.values, 1 + column, lane, broadcast(x, row, column))
            forward(space, lanes)
            for output in range(len(out)):
                for lane in range(0, lanes, LANES):
                    values = load(space.values, first_output + output, lane)
                    store(out[output], row, start + lane, values)


@kernel
def _one_pass(space: Workspace, x: Floats, out: Floats) -> None:
    """With no masks to draw, a lane can be a row."""
    first_output = space.first_line[-2] + 1
    for first in range(0, len(x), LANES_AT_ONCE):
        rows = x[first : first + LANES_AT_ONCE]
        for column in range(x.shape[1]):
            for lane in range(len(rows)):
                space.values[1 + column, lane] = rows[lane, column]
        forward(space, (len(rows) + STRIP - 1) // STRIP * STRIP)
        for output in range(len(out)):
            for lane in range(len(rows)):
                out[output, first + lane, 0] = space.values[first_output + output, lane]
