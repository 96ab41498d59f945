"""Writes a table's own cells with the answers beside them. A user's text stays text."""

import io
import logging
from itertools import chain
from tempfile import TemporaryDirectory
from traceback import clear_frames
from typing import BinaryIO

import numpy as np
import pandas as pd

from mcd.errors import InputError
from mcd.tables.table import Table

logger = logging.getLogger(__name__)

MAX_XLSX_CELLS = 5_000_000
_XLSX_ROWS = 2**20 - 1
_CHUNK_ROWS = 20_000
_FORMULA = r"\s*[=@+-]"
# A signed quantity such as -$5 or -3,5 °C, or a dash for a gap, which can compute nothing.
_HARMLESS = r"\s*(?:[+-][$€£¥₹]?[\d.,][\d.,'’ ]*(?:[eE][+-]?\d+)?[a-zA-Z%°€ ]*|-+\s*)"


def write_csv(table: Table, answers: pd.DataFrame, file: BinaryIO) -> None:
    """UTF-8 with commas, whatever the table was read from."""
    header = list(defuse(pd.Series(_header(table, answers))))
    for start in range(0, len(answers), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        cells = table.cells.iloc[rows].reset_index(drop=True)
        chunk = pd.concat([cells, answers.iloc[rows].reset_index(drop=True)], axis=1).apply(defuse)
        text = chunk.to_csv(header=False if start else header, index=False, lineterminator="\n")
        file.write(text.encode())


def check_xlsx_size(table: Table) -> None:
    if table.cells.size > MAX_XLSX_CELLS or len(table.cells) > _XLSX_ROWS:
        raise InputError(
            f"a workbook takes up to {MAX_XLSX_CELLS:,} cells in {_XLSX_ROWS:,} rows. "
            "Write a .csv file instead."
        )


def write_xlsx(table: Table, answers: pd.DataFrame, file: BinaryIO) -> None:
    from xlsxwriter.exceptions import FileCreateError

    # After a failure XlsxWriter leaves its scratch files behind, and its zip open.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            file.write(_workbook(table, answers, scratch))
        except FileCreateError as error:
            cause: OSError = error.args[0]
            clear_frames(cause.__traceback__)  # closes the zip, which would complain at exit
            raise cause from None


def _workbook(table: Table, answers: pd.DataFrame, scratch: str) -> bytes:
    from xlsxwriter import Workbook

    columns = [_typed(table, name) for name in table.names] + [answers[name] for name in answers]
    zipped = io.BytesIO()
    options = {"constant_memory": True, "tmpdir": scratch, "nan_inf_to_errors": True}
    with Workbook(zipped, options) as book:
        sheet = book.add_worksheet("predictions")
        sheet.freeze_panes(1, 0)
        rows = chain([_header(table, answers)], zip(*columns, strict=True))
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                # Plain `write` would turn some text into formulas and links.
                if not isinstance(cell, str):
                    sheet.write_number(row, column, cell)
                elif cell:
                    sheet.write_string(row, column, cell)
    return zipped.getvalue()


def _header(table: Table, answers: pd.DataFrame) -> list[str]:
    prefix = ""
    while any(prefix + name in table.cells for name in answers):
        prefix += "predicted_"
    if prefix:
        logger.warning(f"Warning: a name such as 'mean' is taken, so new columns begin '{prefix}'.")
    return table.names + [prefix + name for name in answers]


def defuse(cells: pd.Series) -> pd.Series:
    """An apostrophe stops a spreadsheet from running a cell as a formula."""
    if cells.dtype == float:
        return cells
    # The writer quotes a cell that holds \n, but a lone \r would start a row of its own.
    cells = cells.str.replace(r"\r\n?", "\n", regex=True)
    return cells.mask(cells.str.match(_FORMULA) & ~cells.str.fullmatch(_HARMLESS), "'" + cells)


def _typed(table: Table, name: str) -> pd.Series:
    """Numbers become numbers, unless that would lose a unit, a leading zero or an id's digits."""
    cells, filled = table.cells[name], table.filled(name)
    if filled.empty or filled.str.fullmatch(r"0\d+|\+\d+|\d{16,}").any():
        return cells
    numbers = table.try_numbers(filled)
    unread = np.isnan(numbers.values).any() or numbers.ambiguous.str.contains(",").any()
    if numbers.unit or numbers.marked or unread:
        return cells
    typed = cells.astype(object)
    typed[filled.index] = numbers.values
    return typed
