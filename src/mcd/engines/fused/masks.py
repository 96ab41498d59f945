"""Dropout masks for one multiplication and one comparison each.

Every step draws a random odd 32-bit key for each lane and each unit. A unit's random number in a
lane is the product of the two keys, modulo 2^32. An odd factor permutes the odd numbers, so within
a lane all units are independent and uniform, and so are all lanes of a unit.
"""

import numpy as np

from mcd.engines.fused.compilation import inline
from mcd.engines.fused.layout import Layer, Workspace
from mcd.engines.fused.simd import Vector, broadcast, load, splat, where

KEEP_ALL = -(2**31)  # a threshold that every odd number is above
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inline
def next_bits(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """SplitMix64: the next state, and 64 random bits."""
    state += _GOLDEN
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))


@inline
def as_key(bits: np.uint64) -> np.int32:
    return np.int32(bits | np.uint64(1))


@inline
def draw_unit_keys(space: Workspace, state: np.uint64) -> np.uint64:
    for line in range(0, space.first_line[-2], 2):
        state, bits = next_bits(state)
        space.unit_keys[line, 0] = as_key(bits)
        space.unit_keys[line + 1, 0] = as_key(bits >> np.uint64(32))
    return state


@inline
def draw_pass_keys(space: Workspace, lanes: int, state: np.uint64) -> np.uint64:
    state = draw_unit_keys(space, state)
    for lane in range(lanes):
        state, bits = next_bits(state)
        space.lane_keys[0, lane] = as_key(bits)
    return state


@inline
def is_kept(layer: Layer, line: int, lane: int) -> bool:
    return bool(np.int32(layer.lane_keys[0, lane] * layer.unit_keys[line, 0]) > layer.threshold)


@inline
def drop(layer: Layer, line: int, lane: int, values: Vector) -> Vector:
    random = load(layer.lane_keys, 0, lane) * broadcast(layer.unit_keys, line, 0)
    return where(random > layer.threshold, values * layer.scale, splat(0.0))
