"""Trains a recipe's networks, for `mcd fit` and for the estimator."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mcd.methods.dropout import MCDropout
from mcd.predictive import Array
from mcd.settings import DropoutSettings

_NEAR_LOWEST_RATE = 5e-4
_FAINT_RATE = 1e-6
_PROBED_ROWS = 200


def train(
    settings: DropoutSettings,
    x: Array,
    y: Array,
    seed: int,
    threads: int,
    progress: Callable[[], object] | None = None,
) -> MCDropout:
    """On nearly exact data, even the lowest drop rate searched drowns the noise, so it is cut.

    Searching so low from the start would waste trials on every ordinary table.
    """
    method = MCDropout(settings, threads).fit(x, y, seed, progress)
    chosen, probe = method.summary.chosen, method.predict(x[:_PROBED_ROWS])
    drowned = np.median(probe.model_variance / probe.noise_variance) > 1
    if not (drowned and chosen["dropout"] < _NEAR_LOWEST_RATE):
        return method
    model = replace(settings.model, dropout=_FAINT_RATE, weight_decay=chosen["weight_decay"])
    return MCDropout(replace(settings, model=model), threads).fit(x, y, seed)
