"""Reads a file of outside predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mcd.errors import InputError
from mcd.tables.options import ReadOptions
from mcd.tables.table import Table, read_table

COLUMNS = ("split", "row", "mean", "std")


def read_predictions(path: Path, options: ReadOptions | None = None) -> pd.DataFrame:
    """The four `COLUMNS`: two of whole numbers, a finite mean and a deviation above zero."""
    table = read_table(path, options)
    if lacking := [column for column in COLUMNS if not table.match(column)]:
        found = f"has {', '.join(table.names[:10])}" if table.has_header else "has no header"
        raise InputError(
            f"{path} lacks the column '{lacking[0]}'. It needs {','.join(COLUMNS)}, and {found}."
        )
    values = {column: table.numbers(column) for column in COLUMNS}
    for column in COLUMNS:
        _require(table, column, np.isfinite(values[column]), "is no number; every line needs one")
    for column in ("split", "row"):
        is_count = (values[column] % 1 == 0) & (np.abs(values[column]) < 2**53)
        _require(table, column, is_count, f"is no {column} number")
    _require(table, "std", values["std"] > 0, "is not above zero, as a standard deviation must be")
    return pd.DataFrame(values).astype({"split": int, "row": int})


def _require(table: Table, column: str, holds: NDArray[np.bool_], complaint: str) -> None:
    if len(wrong := table.cells[table.find(column)][~holds]):
        others = f" {len(wrong):,} lines have this fault." if len(wrong) > 1 else ""
        raise InputError(f"{table.locate(wrong)} {complaint}.{others}")
