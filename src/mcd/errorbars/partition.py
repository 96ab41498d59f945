"""Keeps apart the rows that train, the rows that calibrate and the rows that check."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mcd.datasets.splits import Rows
from mcd.errorbars.calibration import rows_needed
from mcd.errors import InputError
from mcd.predictive import Array

HELD_SHARE = 0.15  # for calibrating, and as much again for checking
MOST_HELD = 20_000
_FEWEST_TRAINING = 20
_TIME_BLOCKS = 10


@dataclass(frozen=True, eq=False)
class Partition:
    training: Rows  # ordered so that the tuner's validation rows are held out in the same way
    calibration: Rows
    checking: Rows
    clusters: Rows  # for each checking row; rows of one cluster may err together


def table_rows_needed(level: float) -> int:
    return math.ceil(max(rows_needed(level), 5) / HELD_SHARE)


def by_group(groups: Rows, level: float, seed: int) -> Partition:
    """Whole groups, numbered from 0, go to one part or another at random."""
    ranks = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    training, calibration, checking = _cut(ranks, level, "groups")
    return Partition(training, calibration, checking, groups[checking])


def by_time(times: Array, level: float) -> Partition:
    """The latest rows check, and those just before them calibrate."""
    training, calibration, checking = _cut(times, level, "times")
    blocks = np.arange(len(checking)) * _TIME_BLOCKS // len(checking)
    return Partition(training, calibration, checking, blocks)


def copies(inputs: pd.DataFrame, y: Array) -> Rows:
    """Groups each row with its exact copies, which would otherwise check what was memorised.

    Where most rows have a copy, that is the nature of the data, and every row stands alone.
    """
    hashes = pd.util.hash_pandas_object(inputs, index=False).to_numpy() ^ pd.util.hash_array(y)
    groups, distinct = pd.factorize(hashes)
    return groups if len(distinct) >= len(y) / 3 else np.arange(len(y))


def _cut(ranks: Rows | Array, level: float, what: str) -> list[Rows]:
    """Three parts in order of rank, with no rank in two of them."""
    rows = len(ranks)
    if rows < table_rows_needed(level):
        raise InputError(
            f"checked {100 * level:g}% intervals need at least {table_rows_needed(level):,} rows "
            f"with a target, and there are {rows:,}."
        )
    order = np.argsort(ranks, kind="stable")
    ranks = ranks[order]
    held = min(int(HELD_SHARE * rows + 1e-9), max(MOST_HELD, rows_needed(level)))
    second = int(np.searchsorted(ranks, ranks[rows - held]))
    first = int(np.searchsorted(ranks, ranks[max(second - held, 0)]))
    if first < _FEWEST_TRAINING:
        raise InputError(
            f"the {len(np.unique(ranks)):,} different {what} are too few, or too unequal, "
            "to share out among training, calibration and checking."
        )
    return np.split(order, [first, second])
