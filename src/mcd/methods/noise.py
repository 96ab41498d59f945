"""The noise level that best explains held-out rows. It needs passes, but no more training."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.optimize import minimize_scalar

from mcd.predictive import Array, Mixture

_SCALES = (1e-5, 1e2)
_MOST_GRADES = 20


def grade_floor(y: Array) -> float:
    """The least deviation that learned noise may have on a graded target, and 0 on any other.

    A spike on each grade would score without limit. At half the gap, a Gaussian's densities at the
    grades sum to within 1.5% of 1 / gap wherever it sits, so it scores as probabilities would.
    """
    grades = np.unique(y)
    if not 1 < len(grades) <= min(_MOST_GRADES, len(y) / 2):
        return 0.0
    return float(np.median(np.diff(grades))) / 2


class NoiseProfile:
    """Mean log-likelihood as a function of one factor on every component's deviation.

    This is `Mixture.log_density` with all that the factor leaves alone worked out beforehand.
    """

    def __init__(self, chunks: Iterable[tuple[Mixture, Array]]) -> None:
        self._chunks = []
        for prediction, y in chunks:
            exponents = -np.square((y[:, None] - prediction.means) / prediction.stds) / 2
            heights = prediction.weights / (prediction.stds * math.sqrt(2 * math.pi))
            peak, tallest = exponents.max(axis=1), heights.max(axis=1)
            below_peak = (exponents - peak[:, None]).astype(np.float32)
            relative = (heights / tallest[:, None]).astype(np.float32)
            self._chunks.append((below_peak, relative, peak, np.log(tallest)))

    def log_likelihood(self, scale: float) -> float:
        sharpness = float(scale) ** -2
        densities = []
        for below_peak, heights, peak, log_tallest in self._chunks:
            # The clip keeps exp away from denormal numbers, which are slow.
            terms = np.exp(np.maximum(below_peak * sharpness, -50)) * heights
            densities.append(np.log(terms.sum(axis=1)) + peak * sharpness + log_tallest)
        return float(np.concatenate(densities).mean() - math.log(scale))

    def best_scale(self) -> float:
        best = minimize_scalar(
            lambda log_scale: -self.log_likelihood(math.exp(log_scale)),
            bounds=np.log(_SCALES),
            options={"xatol": 0.005},
        )
        return math.exp(best.x)
