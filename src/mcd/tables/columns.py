"""Decides what each column of a table is, and reads it as that."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from mcd.errors import InputError
from mcd.predictive import Array
from mcd.schema import checked
from mcd.tables.dates import parse_dates, parse_times
from mcd.tables.options import DateOrder
from mcd.tables.spelling import fold
from mcd.tables.table import Table, UnreadCellError

Kind = Literal["number", "date", "time", "category"]

MAX_CATEGORIES = 1000
_FEW_LABELS = 10
_SAMPLE_CELLS = 2000
_ID_NAME = re.compile(r"(^|[ _.-])(id|idx|index|key)$|#$|^(no\.?|nr\.?|row|unnamed: 0)$")
_CAMEL_ID = re.compile(r"[a-z]I[Dd]$")
_DATE_NAME = re.compile(r"(^|[ _.-])(date|datum|fecha)($|[ _.-])")


@checked
class Column:
    """How a column was read, so that a later file's can be read alike."""

    name: str
    kind: Kind
    unit: str = ""
    date_order: DateOrder | None = None
    missing: tuple[str, ...] = ()

    def read(self, table: Table, name: str) -> tuple["Column", pd.Series]:
        """The table's column `name`, as floats or labels, and how it was spelled there."""
        unit, order = "", None
        values: Array | pd.Series
        try:
            match self.kind:
                case "number":
                    values, unit = table.numbers_and_unit(name)
                case "date":
                    values, order = table.dates(name, self.date_order)
                case "time":
                    values = table.times(name)
                case "category":
                    values = table.labels(name).astype("category")
        except UnreadCellError as error:
            raise InputError(
                f"{error} Correct it or, if it stands for a gap, declare it with --missing."
            ) from None
        if unit and self.unit and fold(unit) != fold(self.unit):
            raise InputError(f"'{name}' is in {unit} here, but the model learnt it in {self.unit}.")
        spelled = replace(
            self, unit=unit, date_order=order, missing=(*table.declared_missing(name),)
        )
        return spelled, pd.Series(values, table.cells.index)


def guess_kind(table: Table, name: str) -> Kind:
    """What most cells are. Reading the column then refuses those that are not."""
    cells = table.filled(name)
    cells = cells.iloc[:: max(1, len(cells) // _SAMPLE_CELLS)]
    if cells.empty:
        return "number"

    def mostly(values: Array) -> bool:
        return bool(np.isfinite(values).mean() > 0.5)

    numbers = table.try_numbers(cells)
    if numbers.unit and np.isnan(numbers.values).any() and cells.nunique() <= _FEW_LABELS:
        return "category"  # such as 2WD, 4WD and AWD
    # Only its name tells a column of 45296 or 20240105 from ordinary numbers.
    numeric = mostly(numbers.values)
    if numeric and not _DATE_NAME.search(fold(name)):
        return "number"
    if mostly(parse_dates(cells, "day-first")) or mostly(parse_dates(cells, "month-first")):
        return "date"
    if numeric:
        return "number"
    return "time" if mostly(parse_times(cells)) else "category"


def names_rows(column: Column, values: pd.Series) -> str | None:
    """Why a column identifies rows rather than describes them, if it does."""
    if column.kind == "category":
        labels = values[values != ""]
        distinct = labels.nunique()
        most = max(_FEW_LABELS, min(MAX_CATEGORIES, len(labels) / 2))
        if distinct > most or distinct == len(labels):
            return f"ids or free text, with {distinct:,} different value{'s' * (distinct > 1)}"
    elif column.kind == "number" and (values % 1 == 0).all():
        counts_rows = values.min() in (0, 1) and values.max() - values.min() == len(values) - 1
        named = _ID_NAME.search(fold(column.name)) or _CAMEL_ID.search(column.name)
        if (counts_rows or named) and values.is_unique:
            return "a row number or id"
    return None
