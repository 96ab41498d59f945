"""A person's table, as they saved it. `read_table` is the way in."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from mcd.errors import InputError, suggest
from mcd.predictive import Array
from mcd.tables import sources
from mcd.tables.dates import parse_dates, parse_times
from mcd.tables.layout import find_table
from mcd.tables.numbers import Numbers, decimal_mark, parse_numbers
from mcd.tables.options import DateOrder, ReadOptions
from mcd.tables.spelling import GAPS, fold, is_value

logger = logging.getLogger(__name__)

_MARK_SAMPLE_CELLS = 50_000


class UnreadCellError(InputError):
    """A cell is not of its column's kind. What can be done about it depends on the command."""


def read_table(path: Path, options: ReadOptions | None = None) -> "Table":
    """Reads delimited text, a workbook or Parquet: `read_table(path).numbers("Load")`."""
    options = options or ReadOptions()
    try:
        grid = sources.load(path, options)
        cells, header, skipped = find_table(grid, options.header)
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    notes = [grid.description]
    if not grid.named:
        notes.append(f"header on line {header}" if header else "no header")
    if skipped:
        lines = ", ".join(map(str, skipped[:8])) + (", ..." if len(skipped) > 8 else "")
        notes.append(f"left out as titles, units, totals or notes: line {lines}")
    return Table(
        path,
        cells,
        options,
        has_header=grid.named or bool(header),
        separator=grid.separator,
        stored_numbers={name for at, name in enumerate(cells) if at in grid.stored_numbers},
        description="; ".join(notes),
    )


@dataclass(frozen=True, eq=False)
class Table:
    """Cells stay as they were typed. Each method reads one column, by its name or number."""

    path: Path
    cells: pd.DataFrame  # text under distinct names, indexed by line from 1
    options: ReadOptions
    has_header: bool
    separator: str | None  # None unless the file is text
    stored_numbers: set[str]  # columns whose decimal points we wrote, and nobody typed
    description: str  # how the file was read

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    @property
    def summary(self) -> str:
        rows, columns = self.cells.shape
        comma = "; decimal commas" if self.decimal == "," else ""
        size = f"{rows:,} row{'s' * (rows > 1)} by {columns:,} column{'s' * (columns > 1)}"
        return f"{self.path}: {size}; {self.description}{comma}."

    def match(self, name: str) -> str | None:
        """The one column of this name, forgiving case and spacing."""
        if name in self.cells:
            return name
        matches = [known for known in self.names if fold(known) == fold(name)]
        return matches[0] if len(matches) == 1 else None

    def find(self, column: str) -> str:
        """The name of a column that a user gave by name, or by number from 1."""
        if name := self.match(column):
            return name
        count = len(self.names)
        if (number := fold(column).removeprefix("column ")).isdecimal():
            if 1 <= int(number) <= count:
                return self.names[int(number) - 1]
            advice = f"Its columns are numbered from 1 to {count}."
        elif self.has_header:
            advice = suggest(column, self.names) + self.encoding_advice(column)
        else:
            advice = f"No header was found: give a number from 1 to {count}, or --header LINE."
        raise InputError(f"{self.path} has no column '{column}'. {advice}")

    def encoding_advice(self, name: str) -> str:
        """For a name that was not found. A few accents cannot always tell encodings apart."""
        garbled = self.separator and not name.isascii() and not "".join(self.names).isascii()
        return " If its letters were misread, give --encoding, such as cp1252." if garbled else ""

    def filled(self, column: str, gaps: frozenset[str] = GAPS) -> pd.Series:
        """A column's cells, trimmed, without the gaps and those declared missing."""
        name = self.find(column)
        cells = self.cells[name].str.strip()
        declared = {value.lower() for value in self.declared_missing(name)}
        return cells[~cells.str.lower().isin(gaps | declared)]

    def numbers(self, column: str) -> Array:
        """[rows], exact, with NaN for a gap. A cell that is not a number is refused."""
        return self.numbers_and_unit(column)[0]

    def numbers_and_unit(self, column: str) -> tuple[Array, str]:
        cells = self.filled(column)
        numbers = self.try_numbers(cells)
        self._refuse_unread(
            cells, numbers.values, f"a number in {numbers.unit}".removesuffix(" in ")
        )
        if len(doubtful := numbers.ambiguous):
            with_comma = doubtful[doubtful.str.contains(",")]
            if len(with_comma):
                raise InputError(
                    f"{self.locate(with_comma)} has either a decimal comma or a thousands comma. "
                    "Say which mark is the decimal one: --decimal , or --decimal ."
                )
            if self.separator in (";", "\t", None):
                logger.warning(
                    f"Warning: {self.locate(doubtful)} is read with a decimal point. "
                    "If the point marks thousands, give --decimal ,"
                )
        # -200 stands for -200,0 too.
        spelled = filter(is_value, self.declared_missing(str(cells.name)))
        declared = pd.Series(list(spelled), dtype="str", name=cells.name)
        missing = np.isin(numbers.values, self.try_numbers(declared).values)
        return self._with_gaps(cells, np.where(missing, np.nan, numbers.values)), numbers.unit

    def try_numbers(self, cells: pd.Series) -> Numbers:
        if cells.name in self.stored_numbers:
            return parse_numbers(cells, ".", None)
        return parse_numbers(cells, self.decimal, self.options.decimal)

    def dates(self, column: str, usual: DateOrder | None = None) -> tuple[Array, DateOrder | None]:
        """Days since 1970, and the order of day and month if it mattered.

        `usual` settles a column that could be read either way.
        """
        cells = self.filled(column)
        orders = [self.options.date_order] if self.options.date_order else get_args(DateOrder)
        readings = {order: parse_dates(cells, order) for order in orders}
        unread = {order: np.isnan(days).sum() for order, days in readings.items()}
        order = min(orders, key=lambda order: (unread[order], order != usual))
        days = readings[order]
        self._refuse_unread(cells, days, "a date")
        rivals = [other for other in readings.values() if (other != days).any()]
        if rivals and not usual and not np.isnan(rivals[0]).any():
            raise InputError(
                f"{self.locate(cells[rivals[0] != days])} may have the day or the month first. "
                "Say which: --date-order day-first or --date-order month-first."
            )
        return self._with_gaps(cells, days), order if rivals else self.options.date_order

    def times(self, column: str) -> Array:
        """Times of day, from 0 to 1."""
        cells = self.filled(column)
        times = parse_times(cells)
        self._refuse_unread(cells, times, "a time of day")
        return self._with_gaps(cells, times)

    def labels(self, column: str) -> pd.Series:
        """Categories, with "" for a gap. "North", " north." are one, and so are 2 and 2.0."""
        cells = self.filled(column, gaps=frozenset())
        codes, distinct = cells.factorize()
        labels = pd.Series([fold(cell).rstrip(".") or cell for cell in distinct], dtype="str")
        labels = labels.str.replace(r"^(-?\d+)[.,]00?$", r"\1", regex=True)
        return labels.iloc[codes].set_axis(cells.index).reindex(self.cells.index, fill_value="")

    def locate(self, cells: pd.Series) -> str:
        """The first of these cells, for a message."""
        return (
            f"'{cells.iloc[0][:60]}' (line {cells.index[0]} of {self.path}, column '{cells.name}')"
        )

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the table as a whole was typed with, if that is clear."""
        sample = self.cells.head(_MARK_SAMPLE_CELLS // len(self.names))
        typed = [sample[name] for name in self.names if name not in self.stored_numbers]
        if self.options.decimal or not typed:
            return self.options.decimal
        return decimal_mark(pd.concat(typed).str.strip())

    def declared_missing(self, name: str) -> list[str]:
        pairs = (entry.rpartition("=") for entry in self.options.missing)
        return [value.strip() for of, _, value in pairs if not of or self.find(of) == name]

    def _with_gaps(self, cells: pd.Series, values: Array) -> Array:
        return np.asarray(pd.Series(values, cells.index).reindex(self.cells.index), dtype=float)

    def _refuse_unread(self, cells: pd.Series, values: Array, kind: str) -> None:
        if len(unread := cells[np.isnan(values)]):
            others = f", nor are {len(unread) - 1:,} more" if len(unread) > 1 else ""
            raise UnreadCellError(f"{self.locate(unread)} is not {kind}{others}.")
