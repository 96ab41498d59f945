"""The noise level that best explains held-out rows. It needs passes, but no more training."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from mcd.predictive import Array, Floats, Mixture, Undefined
from mcd.search.objectives import Chunks, trial_score

_SCALES = (1e-5, 1e2)
_MOST_BY_CHANCE = 1.5  # the ratio of two fits' spreads, if they share most of their rows
_LEAST_WILD_SCALE = 3.0  # the factor that a fold's own held-out rows ask for


class NoiseProfile:
    """Mean log-likelihood as a function of one factor on every component's standard deviation.

    This is `Mixture.log_density` with all that the factor leaves alone worked out beforehand.
    """

    def __init__(self, chunks: Iterable[tuple[Mixture, Array]]) -> None:
        self._chunks: list[tuple[Floats, Floats, Array, Array]] = []
        for prediction, y in chunks:
            exponents = np.square((y[:, None] - prediction.means) / prediction.stds)
            exponents *= -0.5
            heights = prediction.weights / (prediction.stds * math.sqrt(2 * math.pi))
            peak, tallest = exponents.max(axis=1), heights.max(axis=1)
            below_peak = (exponents - peak[:, None]).astype(np.float32)
            relative = (heights / tallest[:, None]).astype(np.float32)
            self._chunks.append((below_peak, relative, peak, np.log(tallest)))

    @classmethod
    def join(cls, profiles: Iterable["NoiseProfile"]) -> "NoiseProfile":
        """Joins profiles into one of all their rows."""
        joined = cls([])
        joined._chunks = [chunk for profile in profiles for chunk in profile._chunks]
        return joined

    def log_likelihood(self, scale: float) -> float:
        sharpness = float(scale) ** -2
        densities = []
        for below_peak, heights, peak, log_tallest in self._chunks:
            terms = below_peak * sharpness
            # The clip keeps exp away from denormal numbers, which are slow.
            np.exp(terms.clip(-50, 0, out=terms), out=terms)
            if heights.shape[1] > 1:  # a single one is 1
                terms *= heights
            densities.append(np.log(terms.sum(axis=1)) + peak * sharpness + log_tallest)
        return float(np.concatenate(densities).mean() - math.log(scale))

    def best_scale(self) -> float:
        return _maximise(self.log_likelihood)


class SpreadProfile:
    """The same for any other prediction, which the factor stretches about its centre.

    It is scored by its log-likelihood if it has a density, and else by its CRPS or pinball loss.
    """

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = list(chunks)

    @classmethod
    def join(cls, profiles: Iterable["SpreadProfile"]) -> "SpreadProfile":
        return cls(chunk for profile in profiles for chunk in profile._chunks)

    def best_scale(self) -> float:
        def gain(scale: float) -> float:
            score = trial_score((found.stretched(scale), y) for found, y in self._chunks)
            # Narrowing may leave a target outside the support. Wider is then always better.
            return score.gain(unit=1.0) if math.isfinite(score.value) else -1e100 / scale

        return _maximise(gain)


Profile = NoiseProfile | SpreadProfile


def profile_of(chunks: Chunks) -> Profile:
    """Makes the profile that suits these predictions, without holding all of them at once."""
    first = next(rest := iter(chunks))
    return (NoiseProfile if isinstance(first[0], Mixture) else SpreadProfile)(chain([first], rest))


def join_profiles(profiles: Sequence[Any]) -> Profile:
    joined: Profile = profiles[0].join(profiles)
    return joined


def carried_scale(profile: Profile, of_fold: Any, of_final: Any) -> float:
    """Gives the factor that brings a fold's spread up to the final fit's, after a wild target.

    A wild target widens every fit that trains on it. Against the one fold that holds it out, it
    would also raise the factor on the final fit's noise, and so count twice. A wider final fit
    is no sign of that alone, since it knows the rows that the fold held out.

    Example:
        >>> narrow, wide = Mixture([0.0], 1.0), Mixture([0.0], 8.0)
        >>> wild, tame = (NoiseProfile([(narrow, np.array([y]))]) for y in (20.0, 1.0))
        >>> round(carried_scale(wild, narrow, wide), 6), carried_scale(tame, narrow, wide)
        (8.0, 1.0)
    """
    try:
        fold, final = (float(np.median(_spread(one))) for one in (of_fold, of_final))
    except Undefined:
        return 1.0
    is_wild = 0 < _MOST_BY_CHANCE * fold < final and profile.best_scale() > _LEAST_WILD_SCALE
    return final / fold if is_wild else 1.0


def _spread(prediction: Any) -> Array:
    """Measures, for each row, the part of its width that the factor scales."""
    if isinstance(prediction, Mixture):  # by logarithms, so that one wide component cannot decide
        return np.exp(prediction.average(np.log(prediction.stds)))
    widths: Array = np.ptp(prediction.interval(0.9), axis=0)
    return widths


def _maximise(score: Callable[[float], float]) -> float:
    from scipy.optimize import minimize_scalar  # which predicting does not need

    best = minimize_scalar(
        lambda log_scale: -score(math.exp(log_scale)),
        bounds=np.log(_SCALES),
        options={"xatol": 0.005},
    )
    return math.exp(best.x)
