"""The rows of a table that can be learnt from: typed inputs, and a target."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from mcd.errors import InputError
from mcd.predictive import Array
from mcd.tables.columns import Column, Kind, guess_kind, names_rows
from mcd.tables.encoder import ENCODED_LABELS
from mcd.tables.options import ColumnOptions
from mcd.tables.spelling import fold
from mcd.tables.table import Table

_SMALLEST_RANGE = 1e-100  # Squares of anything smaller could vanish.


@dataclass(frozen=True, eq=False)
class Examples:
    target: Column
    y: Array  # [rows], with no gaps
    columns: tuple[Column, ...]
    inputs: pd.DataFrame  # floats and labels under the columns' names, indexed by line
    fates: dict[str, str]  # what became of each of the table's columns

    def account(self, table: Table) -> str:
        """How the file was read, and what became of each column."""
        width = min(max(map(len, self.fates)), 40)
        return "\n".join(
            [f"Read {table.summary}"]
            + [
                f"  {number:>3}  {name:<{width}}  {fate}"
                for number, (name, fate) in enumerate(self.fates.items(), 1)
            ]
        )


def make_examples(table: Table, options: ColumnOptions, group: str | None = None) -> Examples:
    """Rows with no target are left out. A `group` column is an input only if it is given a kind."""
    name = table.find(options.target)
    target, y = Column(name=name, kind="number").read(table, name)
    known = y.notna().to_numpy()
    if y.nunique() < 2:
        raise InputError(
            f"the target '{name}' {'never varies' if known.any() else 'is empty'}, "
            "so there is nothing to learn."
        )
    _refuse_faint(name, y)
    wishes = _wishes(table, options)
    fates = dict.fromkeys(table.names, "")
    fates[name] = "the target" + _gaps(y, "left out")
    read = {}
    for name in table.names:
        wish = wishes.get(name)
        if name == target.name:
            continue
        if wish == "drop" or (name == group and not wish):
            fates[name] = f"set aside: {'as asked' if wish else 'it names the groups'}"
            continue
        if not wish and _holds_notes(table, name):
            fates[name] = "set aside: unnamed and mostly empty (--number or --category keeps it)"
            continue
        column, values = _read(table, name, wish)
        if (distinct := values[known].nunique(dropna=False)) < 2:
            fates[name] = "set aside: empty" if values.isna().all() else "set aside: never varies"
        elif not wish and len(table.names) > 2 and (reason := names_rows(column, values)):
            override = "--number" if column.kind == "number" else "--category"
            fates[name] = f"set aside: {reason} ({override} keeps it)"
        else:
            read[column] = values[known]
            _refuse_faint(name, read[column])
            fates[name] = _describe(column, read[column], distinct)
    if not read:
        reasons = "".join(f" '{name}' is {fate}." for name, fate in list(fates.items())[:10])
        raise InputError(f"{table.path} has no column left to predict from.{reasons}")
    # In order of name, so that a file's order of columns cannot change the model.
    columns = tuple(sorted(read, key=lambda column: fold(column.name)))
    inputs = pd.DataFrame({column.name: read[column] for column in columns}, copy=False)
    return Examples(target, np.array(y[known]), columns, inputs, fates)


def _wishes(table: Table, options: ColumnOptions) -> dict[str, str]:
    wishes = {table.find(options.target): "target"}
    for wish in ("drop", "number", "date", "category"):
        for name in map(table.find, getattr(options, wish)):
            if wishes.setdefault(name, wish) != wish:
                raise InputError(f"'{name}' is given to both --{wishes[name]} and --{wish}.")
    return wishes


def _holds_notes(table: Table, name: str) -> bool:
    """Whether it holds only the sums and remarks that people type beside a table."""
    unnamed = table.has_header and name == f"column {table.names.index(name) + 1}"
    return unnamed and 0 < len(table.filled(name)) < len(table.cells) / 2


def _read(table: Table, name: str, wish: str | None) -> tuple[Column, pd.Series]:
    kind = cast(Kind, wish) if wish else guess_kind(table, name)
    try:
        return Column(name=name, kind=kind).read(table, name)
    except InputError as error:
        raise InputError(
            f"{error} --drop sets a column aside, and --category makes labels of it."
        ) from None


def _refuse_faint(name: str, values: pd.Series) -> None:
    if values.dtype == float and 0 < values.max() - values.min() < _SMALLEST_RANGE:
        raise InputError(f"'{name}' varies by less than {_SMALLEST_RANGE}. Give it a smaller unit.")


def _describe(column: Column, values: pd.Series, distinct: int) -> str:
    if column.kind == "category":
        pooled = f"; all but the {ENCODED_LABELS} commonest count as one"
        gaps = _gaps(values.where(values != ""), "which counts as a value")
        return f"category with {distinct:,} values{gaps}" + pooled * (distinct > ENCODED_LABELS + 1)
    words = ["time of day" if column.kind == "time" else column.kind, column.date_order]
    spelling = ", ".join(filter(None, words)) + (f" in {column.unit}" if column.unit else "")
    return spelling + _gaps(values, "filled with the median and marked")


def _gaps(values: pd.Series, fate: str) -> str:
    count = values.isna().sum()
    return f"; missing in {count:,} row{'s' * int(count > 1)}, {fate}" if count else ""
