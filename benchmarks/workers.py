"""Shares a benchmark's untimed runs among the cores."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

Score = TypeVar("Score")


def on_all_cores(score: Callable[..., Score], runs: Sequence[tuple[Any, ...]]) -> list[Score]:
    """`score(*run)` for each run, in order, without mcd's warnings."""

    def quietly(run: tuple[Any, ...]) -> Score:
        logging.disable(logging.WARNING)
        return score(*run)

    scores = Parallel(n_jobs=-1, return_as="generator")(map(delayed(quietly), runs))
    return list(tqdm(scores, total=len(runs)))
