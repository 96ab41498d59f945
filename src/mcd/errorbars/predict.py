"""Applies a model to a table's rows."""

import logging
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from mcd.errorbars.model import Description, TableModel
from mcd.errorbars.verdict import Verdict
from mcd.errors import InputError
from mcd.tables.columns import Column
from mcd.tables.table import Table

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Prediction:
    answers: pd.DataFrame  # a row for each of the table's, in its order
    verdict: Verdict | None  # on the rows that have a target


def predict_table(model: TableModel, table: Table, level: float) -> Prediction:
    description = model.description
    model.calibration.reach(level)  # A level out of reach is refused before any work.
    found = _match_columns(description, table)
    columns = [encoding.column for encoding in description.encodings]
    # What stood for a gap in the training file does so here too.
    missing = [
        f"{found[column.name]}={value}"
        for column in (*columns, description.target)
        if column.name in found
        for value in column.missing
    ]
    table = replace(
        table, options=replace(table.options, missing=(*table.options.missing, *missing))
    )
    inputs = pd.DataFrame(
        {column.name: _read(column, table, found[column.name]) for column in columns}, copy=False
    )
    answers = model.answers(model.moments(inputs), level)
    answers["outside"] = _flags(description, inputs)
    if flagged := int((answers["outside"] != "").sum()):
        logger.warning(
            f"Warning: {flagged:,} of {len(answers):,} rows lie outside the training rows, where "
            "intervals are unchecked. The column 'outside' says how."
        )
    verdict = None
    if name := found.get(description.target.name):
        try:
            y = _read(description.target, table, name).to_numpy()
        except InputError as error:
            logger.warning(f"Warning: the predictions were not scored, since {error}")
        else:
            if len(known := np.flatnonzero(np.isfinite(y))):
                verdict = Verdict.judge(answers.iloc[known], y[known], level, clusters=known)
    return Prediction(answers, verdict)


def _read(column: Column, table: Table, name: str) -> pd.Series:
    spelled, values = column.read(table, name)
    if bool(spelled.unit) != bool(column.unit) and values.notna().any():
        logger.warning(
            f"Warning: '{name}' is written with {spelled.unit or 'no unit'} here, and was with "
            f"{column.unit or 'no unit'} in training. Nothing is converted: 50% is 50, and not 0.5."
        )
    return values


def _match_columns(description: Description, table: Table) -> dict[str, str]:
    """The table's name for each input, and for the target if it is there."""
    target = description.target.name
    inputs = [encoding.column.name for encoding in description.encodings]
    found = {
        name: match
        for name in (*inputs, target)
        # Case is forgiven, unless it told two of the training file's columns apart, as T and t.
        if (match := table.match(name)) and (match == name or match not in description.names)
    }
    for name in found.values():
        if (repeat := f"{name} (2)") in table.cells and repeat not in description.names:
            logger.warning(f"Warning: several columns are named '{name}', and the first is used.")
    absent = [name for name in inputs if name not in found]
    if table.has_header and description.has_header:
        if absent:
            spare = [name for name in table.names if name not in found.values()]
            near = get_close_matches(absent[0], spare, n=1)
            raise InputError(
                f"{table.path} lacks {', '.join(map(repr, absent[:10]))}"
                f"{' and more' if len(absent) > 10 else ''}, which the model needs."
                + (f" Should '{near[0]}' be named '{absent[0]}'?" if near else "")
                + table.encoding_advice(absent[0])
            )
        return found
    if table.has_header and not absent:
        return found
    if description.has_header and set(inputs) <= set(table.cells.iloc[0]):
        line = table.cells.index[0]
        raise InputError(f"line {line} of {table.path} holds column names. Give --header {line}.")
    for names in (description.names, [name for name in description.names if name != target]):
        if len(names) == len(table.names):
            logger.info(
                "With no header to match, columns are taken in the training file's order, "
                f"{'with' if target in names else 'without'} the target."
            )
            return dict(zip(names, table.names, strict=True))
    raise InputError(
        f"with no header to match, {table.path} must have the training file's "
        f"{len(description.names)} columns, or all but the target, and it has {len(table.names)}."
    )


def _flags(description: Description, inputs: pd.DataFrame) -> list[str]:
    flags = np.full(len(inputs), "", dtype=object)
    for encoding in description.encodings:
        for rows, reason in encoding.surprises(inputs[encoding.column.name]):
            flags[rows.to_numpy()] += f"; {reason}"
    return [flag.removeprefix("; ") for flag in flags]
