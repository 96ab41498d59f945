"""Applies a model to a table's rows."""

import logging
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from mcd.errorbars.model import Description, TableModel
from mcd.errorbars.verdict import Verdict
from mcd.errors import InputError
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
        {column.name: column.read(table, found[column.name])[1] for column in columns}, copy=False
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
            y = description.target.read(table, name)[1].to_numpy()
        except InputError as error:
            logger.warning(f"Warning: the predictions were not scored, since {error}")
        else:
            if len(known := np.flatnonzero(np.isfinite(y))):
                verdict = Verdict.judge(answers.iloc[known], y[known], level, clusters=known)
    return Prediction(answers, verdict)


def _match_columns(description: Description, table: Table) -> dict[str, str]:
    """The table's name for each input, and for the target if it is there."""
    target = description.target.name
    inputs = [encoding.column.name for encoding in description.encodings]
    found = {name: match for name in (*inputs, target) if (match := table.match(name))}
    absent = [name for name in inputs if name not in found]
    if table.has_header and description.has_header:
        if absent:
            spare = [name for name in table.names if name not in found.values()]
            near = get_close_matches(absent[0], spare, n=1)
            raise InputError(
                f"{table.path} lacks {', '.join(map(repr, absent[:10]))}"
                f"{' and more' if len(absent) > 10 else ''}, which the model needs."
                + (f" Should '{near[0]}' be named '{absent[0]}'?" if near else "")
            )
        return found
    if table.has_header and not absent:
        return found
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
