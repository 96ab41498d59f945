"""Reads a long file a block of rows at a time, so that memory does not grow with its length.

Reading decides some things from a whole column, such as whether days or months come first. So the
blocks are read once beforehand, and unless they all decide alike, the file is read whole instead.
"""

import io
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mcd.errors import InputError
from mcd.progress import holding_notes
from mcd.tables import arff, batches, sources
from mcd.tables.comments import may_be_comments
from mcd.tables.footer import FEW_ROWS, looks_like_footer
from mcd.tables.options import ReadOptions
from mcd.tables.table import Table, read_table, table_of

logger = logging.getLogger(__name__)

BLOCK_ROWS = 25_000
_SCAN_BYTES = 2**20


class _Irregular(Exception):
    """The file must be read whole."""


@dataclass(frozen=True)
class Blocks:
    """A table's rows in order, as smaller tables. It can be gone through more than once."""

    tables: Callable[[], Iterable[Table]]
    rows: int
    summary: str

    @classmethod
    def whole(cls, table: Table) -> "Blocks":
        return cls(lambda: [table], len(table.cells), table.summary)

    def __iter__(self) -> Iterator[Table]:
        return iter(self.tables())


def read_blocks(path: Path, options: ReadOptions, read: Callable[[Table], object]) -> Blocks:
    """The rows of `read_table`, in blocks that `read` takes just as it would take them together.

    Args:
        path: a file, as for `read_table`.
        options: likewise.
        read: reads the columns that will be needed. If it refuses a block, the file is read whole,
            so that the refusal can count the faults of all the rows.

    Example:
        >>> _ = Path("piles.csv").write_text("Depth;Load\\n2;410\\n4;385\\n")
        >>> blocks = read_blocks(Path("piles.csv"), ReadOptions(), lambda one: one.numbers("Load"))
        >>> [len(block.cells) for block in blocks]
        [2]
    """
    with suppress(_Irregular, InputError, LookupError, UnicodeError, OSError, pa.ArrowException):
        with holding_notes() as warnings:
            tables = _block_reader(path, options)
        rows, readings = 0, set()
        for table in tables():
            with holding_notes() as notes:
                read(table)
            rows += len(table.cells)
            readings.add((*notes, *table.decisions.items()))
            if len(readings) > 1:
                raise _Irregular
        for warning in warnings:
            logger.warning(warning)
        return Blocks(tables, rows, table.summary_of(rows))
    return Blocks.whole(read_table(path, options))


def _block_reader(path: Path, options: ReadOptions) -> Callable[[], Iterator[Table]]:
    # A pipe can be read only once.
    if not path.is_file() or path.stat().st_size > sources.MAX_BYTES:
        raise _Irregular
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith(sources.WORKBOOK_SIGNATURES):
        raise _Irregular
    if start == sources.PARQUET_SIGNATURE:
        return lambda: _parquet_blocks(path, options)
    lines, sample = _scan(path)
    if lines <= BLOCK_ROWS:
        raise _Irregular
    encoding = options.encoding or sources.guess_encoding(sample)
    sources.warn_of_guess(path, options, encoding)
    return lambda: _text_blocks(path, options, encoding, lines)


def _scan(path: Path) -> tuple[int, bytes]:
    """The number of lines, and enough of them to show the encoding."""
    lines, sample, is_ascii = 0, b"", True
    with path.open("rb") as file:
        while data := file.read(_SCAN_BYTES) + file.readline(_SCAN_BYTES):
            lines += data.count(b"\n") or data.count(b"\r")
            if is_ascii and not ((is_ascii := data.isascii()) and sample):
                sample += data
    return lines, sample


def _parquet_blocks(path: Path, options: ReadOptions) -> Iterator[Table]:
    with path.open("rb") as file:
        grids = sources.parquet_grids(file, BLOCK_ROWS)
        first = table_of(path, next(grids), options)
        yield first
        for grid in grids:
            yield replace(table_of(path, grid, options), decimal=first.decimal)


def _text_blocks(path: Path, options: ReadOptions, encoding: str, lines: int) -> Iterator[Table]:
    """The first block shows the layout, and every later row must be like its rows."""
    with io.TextIOWrapper(path.open("rb"), encoding) as text:
        if arff.is_arff(text):
            raise _Irregular
        separator = sources.find_separator(text, options, lines)
        parts = batches.of_text(text, separator)
        grids = (
            sources.text_grid(chain([part], _until_full(parts, part)), encoding, separator)
            for part in parts
        )
        if (grid := next(grids, None)) is None:
            raise _Irregular
        first = table_of(path, grid, options)
        assert grid.lengths is not None
        start, width = first.cells.index[0], len(first.names)
        head, length = grid.cells.loc[: start - 1].copy(), grid.lengths[start]
        if len(first.cells) < len(grid.cells) - len(head) or len(first.cells) <= FEW_ROWS:
            raise _Irregular
        _check_plain(grid, start, head, length, width)
        yield first
        end = first.cells.tail(FEW_ROWS)
        first = replace(first, cells=first.cells.iloc[:0].copy())
        for grid in grids:
            _check_plain(grid, start, head, length, width)
            cells = grid.cells.iloc[:, :width].set_axis(first.names, axis="columns")
            yield replace(first, cells=cells, decisions={})
            end = pd.concat([end.tail(FEW_ROWS), cells.tail(FEW_ROWS)])
        if looks_like_footer(end, len(end) - 1, None):
            raise _Irregular


def _until_full(parts: Iterator[batches.Batch], first: batches.Batch) -> Iterator[batches.Batch]:
    rows = len(first.lengths)
    while rows < BLOCK_ROWS and (part := next(parts, None)):
        rows += len(part.lengths)
        yield part


def _check_plain(
    grid: sources.Grid, start: int, head: pd.DataFrame, length: int, width: int
) -> None:
    """Rows of one length, with no comment, no remark and no second header among them."""
    assert grid.lengths is not None
    cells, lengths = grid.cells.loc[start:], grid.lengths.loc[start:]
    if (lengths != length).any() or (cells.iloc[:, width:] != "").any(axis=None):
        raise _Irregular
    starts_alike = cells[cells[0].isin(head[0])].iloc[:, :length]
    is_header = len(starts_alike) and len(starts_alike.merge(head.iloc[:, :length]))
    if is_header or may_be_comments(cells[0], grid.aligned):
        raise _Irregular
