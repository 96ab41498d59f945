"""Scores, as pure functions of a prediction and the targets, in the target's own units."""

from collections.abc import Mapping

import numpy as np
from scipy.special import erf

from mcd.predictive import Array, Mixture

LEVEL = 0.9


def score(prediction: Mixture, y: Array) -> dict[str, float]:
    return summarise(score_rows(prediction, y))


def score_rows(prediction: Mixture, y: Array) -> dict[str, Array]:
    """All that the scores and the figures need, a few numbers for each row."""
    lower, upper = prediction.interval(LEVEL)
    return {
        "target": y,
        "mean": prediction.mean,
        "std": prediction.std,
        "model_std": np.sqrt(prediction.model_variance),
        "lower": lower,
        "upper": upper,
        "cdf": prediction.cdf(y),
        "log_density": prediction.log_density(y),
        "crps": crps(prediction, y),
    }


def summarise(rows: Mapping[str, Array]) -> dict[str, float]:
    """Averages `score_rows`. `ll` is the mixture's; `ll_gaussian` uses its two moments alone."""
    y = rows["target"]
    return {
        "rmse": rmse(rows["mean"], y),
        "ll": float(rows["log_density"].mean()),
        "ll_gaussian": float(Mixture(rows["mean"], rows["std"]).log_density(y).mean()),
        "crps": float(rows["crps"].mean()),
        "coverage_90": float(np.mean((rows["lower"] <= y) & (y <= rows["upper"]))),
        "width_90": float(np.mean(rows["upper"] - rows["lower"])),
    }


def rmse(mean: Array, y: Array) -> float:
    return float(np.sqrt(np.mean(np.square(mean - y))))


def crps(prediction: Mixture, y: Array) -> Array:
    """The continuous ranked probability score of each row: E|X - y| - E|X - X'| / 2."""
    mixture = prediction.coarse
    means, variances, weights = np.broadcast_arrays(mixture.means, mixture.stds**2, mixture.weights)
    spread = np.zeros(mixture.rows)
    for one in range(mixture.components):
        gaps = _mean_absolute(means - means[:, [one]], variances + variances[:, [one]])
        spread += weights[:, one] * mixture.average(gaps)
    return mixture.average(_mean_absolute(means - y[:, None], variances)) - spread / 2


def _mean_absolute(mean: Array, variance: Array) -> Array:
    """E|X| for a Gaussian X."""
    scale = np.sqrt(2 * variance)
    z = mean / scale
    expectation: Array = scale * (z * erf(z) + np.exp(-z * z) / np.sqrt(np.pi))
    return expectation
