"""Applies a model to a table's rows."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mcd.errorbars.limits import NO_LIMITS, Limits
from mcd.errorbars.matching import read_rows
from mcd.errorbars.model import Description, TableModel
from mcd.errorbars.verdict import Verdict
from mcd.predictive import Array
from mcd.tables.table import Table

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Prediction:
    answers: pd.DataFrame  # a row for each of the table's, in its order
    verdict: Verdict | None  # on the rows that have a target


def predict_table(
    model: TableModel, table: Table, level: float, limits: Limits = NO_LIMITS
) -> Prediction:
    """Predicts every row of a table, and scores those that have a target.

    Args:
        model: from `fit_model` or `load_models`.
        table: new rows, with a column for each of the model's inputs.
        level: the share of targets that the intervals should hold.
        limits: any further questions, whose answers come last.

    Example:
        table = read_table(Path("new-piles.csv"))
        predict_table(*load_models(Path("piles.mcd")), table, 0.9).answers[["lower", "upper"]]
    """
    model.check_level(level)  # A level out of reach is refused before any work.
    inputs, y = read_rows(model.description, table)
    answers = answer_rows(model, inputs, level, limits)
    _warn(model.description, inputs, answers["outside"])
    if not len(known := np.flatnonzero(np.isfinite(y))):
        return Prediction(answers, None)
    return Prediction(answers, Verdict.judge(answers.iloc[known], y[known], level, clusters=known))


def answer_rows(
    model: TableModel, inputs: pd.DataFrame, level: float, limits: Limits = NO_LIMITS
) -> pd.DataFrame:
    """All the new columns, for inputs as `read_rows` gives them."""
    answers, description = model.answers(inputs, level, limits), model.description
    flags = description.familiar.flags(description.encodings, inputs)
    answers.insert(answers.columns.get_loc("median"), "outside", flags)
    return answers


def _warn(description: Description, inputs: pd.DataFrame, flags: pd.Series) -> None:
    counts = description.familiar.counts(description.encodings, inputs)
    warn_if_unfamiliar(description, len(flags), int((flags != "").sum()), counts)


def warn_if_unfamiliar(
    description: Description, rows: int, flagged: int, counts: list[Array]
) -> None:
    """Of so many rows, so many were flagged. `counts` are theirs, from `Familiar.counts`."""
    if flagged:
        logger.warning(
            f"Warning: {flagged:,} of {rows:,} rows lie outside the training rows, where "
            "intervals are unchecked. The column 'outside' says how."
        )
    if drifted := description.familiar.drifted_by(description.encodings, counts):
        logger.warning(
            f"Warning: this file as a whole has drifted from the training rows, in "
            f"{', '.join(map(repr, drifted[:5]))}{' and more' if drifted[5:] else ''}. Its "
            "intervals may not hold their level."
        )
