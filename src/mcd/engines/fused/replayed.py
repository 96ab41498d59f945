"""The parts of a replayed step that torch does not do: its dropout masks, and Adam."""

import math

import numpy as np
from numpy.typing import NDArray

from mcd.engines.fused.compilation import entry_point, inline
from mcd.engines.interface import ADAM_BETAS, ADAM_EPSILON
from mcd.predictive import Floats

_WEYL_STEP = np.uint32(0x9E3779B9)


@entry_point
def draw_masks(masks: Floats, thresholds: NDArray[np.uint32], scales: Floats, key: int) -> None:
    """Sets each of `masks` to its scale if a random 32-bit number is under its threshold, or to 0.

    The numbers are MurmurHash3's finaliser of a counter, so a whole vector is drawn at once.
    """
    start, flips = np.uint32(key), np.uint32(key >> 31)
    for at in range(len(masks)):
        lot = np.uint32(np.uint32(start + np.uint32(at) * _WEYL_STEP) ^ flips)
        lot = np.uint32(np.uint32(lot ^ (lot >> np.uint32(16))) * np.uint32(0x85EBCA6B))
        lot = np.uint32(np.uint32(lot ^ (lot >> np.uint32(13))) * np.uint32(0xC2B2AE35))
        masks[at] = scales[at] * np.float32(lot < thresholds[at])


@entry_point
def adam_step(
    values: Floats, gradient: Floats, state: Floats, rate: float, beta2: float, step: int
) -> None:
    """Moves `values` in place. The three rows of `state` are their decays, means and squares."""
    root = math.sqrt(1 - beta2**step)
    size = np.float32(rate * root / (1 - ADAM_BETAS[0] ** step))
    first, second = np.float32(1 - ADAM_BETAS[0]), np.float32(1 - beta2)
    for at in range(len(values)):
        slope = gradient[at] + state[0, at] * values[at]
        mean = state[1, at] + first * (slope - state[1, at])
        square = state[2, at] + second * (slope * slope - state[2, at])
        value = values[at] - size * mean / (np.sqrt(square) + np.float32(ADAM_EPSILON * root))
        # A dead unit's numbers would decay into denormals, which are slow.
        state[1, at], state[2, at] = _flushed(mean, 1e-24), _flushed(square, 1e-32)
        values[at] = _flushed(value, 1e-12)


@inline
def _flushed(value: np.float32, least: float) -> np.float32:
    return np.float32(0) if abs(value) < np.float32(least) else value
