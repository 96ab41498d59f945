"""Stochastic passes in one compiled call, for any network. Both ways give the same bits."""

import numpy as np

from mcd.engines.fused.compilation import entry_point, inline
from mcd.engines.fused.layout import LANES_AT_ONCE, ROWS_AT_ONCE, Workspace, layer_of
from mcd.engines.fused.masks import (
    KEEP_ALL,
    as_key,
    draw_pass_keys,
    draw_unit_keys,
    drop,
    next_bits,
)
from mcd.engines.fused.passes import forward, propagate
from mcd.engines.fused.processor import LANES
from mcd.engines.fused.simd import broadcast, load, store
from mcd.predictive import Floats


@entry_point
def sample_passes(space: Workspace, x: Floats, out: Floats, state: np.uint64) -> None:
    """Fills out[outputs, rows, passes]. A lane is a pass, and passes are a multiple of STRIP."""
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


@entry_point
def sample_rows(space: Workspace, x: Floats, out: Floats, state: np.uint64) -> None:
    """Fills out[outputs, passes, rows]. A lane is a row, and out's rows are a multiple of STRIP.

    Where no input is dropped, the passes share the first hidden layer up to its mask.
    """
    first_output, last = space.first_line[-2] + 1, len(space.sizes) - 1
    depth = 1 if space.thresholds[0] == KEEP_ALL and last > 1 else 0
    shared, first_key = layer_of(space, depth), draw_unit_keys(space, state)
    for first in range(0, len(x), ROWS_AT_ONCE):
        rows, lanes = x[first : first + ROWS_AT_ONCE], min(ROWS_AT_ONCE, out.shape[2] - first)
        for lane in range(len(rows)):
            for column in range(x.shape[1]):
                space.values[1 + column, lane] = rows[lane, column]
        _keep_unmasked(space, depth, lanes)
        state = first_key
        for index in range(out.shape[1]):
            state, bits = next_bits(state)
            for lane in range(lanes):
                space.lane_keys[0, lane] = as_key(bits)
            for line in range(1, 1 + shared.size):
                for lane in range(0, lanes, LANES):
                    masked = drop(shared, line, lane, load(shared.slopes, line, lane))
                    store(shared.values, line, lane, masked)
            propagate(space, depth, last, lanes)
            for output in range(len(out)):
                for lane in range(0, lanes, LANES):
                    values = load(space.values, first_output + output, lane)
                    store(out[output], index, first + lane, values)


@inline
def _keep_unmasked(space: Workspace, depth: int, lanes: int) -> None:
    """Works out a layer with every unit kept, into its slopes, which sampling has no use for."""
    layer = layer_of(space, depth)
    space.thresholds[depth], space.scales[depth] = KEEP_ALL, 1
    propagate(space, 0, depth, lanes)
    space.thresholds[depth], space.scales[depth] = layer.threshold, layer.scale
    for line in range(1, 1 + layer.size):
        for lane in range(0, lanes, LANES):
            store(layer.slopes, line, lane, load(layer.values, line, lane))
