"""Finds the table in a grid: its header and its rows, without titles, units, totals and notes."""

import re
from itertools import chain, count

import numpy as np
import pandas as pd

from mcd.errors import InputError
from mcd.tables.sources import SAMPLE_ROWS, Grid
from mcd.tables.spelling import fold, is_value, is_word

_TOTAL = re.compile(
    r"(grand |sub)?(total[se]?|totaal|sum|summ?[ae]|somme|gesamt|итого|合計|合计)( ?\(.*\))?"
)
_STATISTIC = re.compile(
    r"average|avg\.?|mean|median|(min|max)(imum|\.)?|st(d|andard)?[. ]*dev(iation|\.)?|std|count"
    r"|mittelwert|moyenne"
)
_FOOTER_ROWS = 10
_FEW_ROWS = 20  # Among so few, a lone "Average" may well be a category.


def find_table(grid: Grid, header_line: int | None) -> tuple[pd.DataFrame, int | None, list[int]]:
    """The data under its column names, the header's line, and the lines that were left out."""
    cells = grid.cells
    if grid.named:
        return cells.set_axis(_names(list(cells.columns)), axis="columns"), None, []
    if header_line and header_line not in cells.index:
        raise InputError(f"line {header_line} is empty, so it cannot be the header.")
    sample = cells.loc[header_line or 0 :].head(SAMPLE_ROWS)
    values, words = sample.map(is_value), sample.map(is_word)
    # Only columns that end up holding values can tell a header from data.
    lower = slice(len(sample) // 2, None)
    numeric = values.iloc[lower].sum() > words.iloc[lower].sum()
    values, words = values.loc[:, numeric], words.loc[:, numeric]
    if header_line is None:
        header_line = _find_header(sample, values, words)

    # Data starts below the header, and below any title or row of units.
    preamble = ~values.any(axis=1) & words.any(axis=1)
    if not header_line:
        preamble |= words.sum(axis=1) >= values.sum(axis=1).clip(lower=1)
    body = cells.loc[header_line + 1 :]
    body = body.iloc[int(preamble.loc[header_line + 1 :].cummin().sum()) :]
    body = body.iloc[: len(body) - _footer_rows(body, grid.lengths)]
    header = list(cells.loc[header_line]) if header_line else [""] * cells.shape[1]
    if header_line and (body[0] == header[0]).any():  # as when files are joined end to end
        body = body[(body != header).any(axis=1)]
    if body.empty:
        raise InputError("it has no rows of data.")

    width = cells.shape[1]
    if grid.lengths is not None:
        width = _even_width(grid.lengths, body, header, header_line)
    while header_line and not header[width - 1].strip() and (body[width - 1] == "").all():
        width -= 1
    body = body.iloc[:, :width].set_axis(_names(header[:width]), axis="columns")
    skipped = cells.index.difference(body.index).difference([header_line])
    return body, header_line or None, list(skipped)


def _find_header(sample: pd.DataFrame, values: pd.DataFrame, words: pd.DataFrame) -> int:
    """The line above the data that names the most columns, or 0."""
    filled = (sample != "").sum(axis=1)
    full = filled > filled.iloc[len(sample) // 2 :].median() / 2
    first = int(full.idxmax())
    if values.empty or list(sample.loc[first]) == [str(at) for at in range(sample.shape[1])]:
        return first  # All is text, or pandas numbered the columns.
    data = full & (values.sum(axis=1) > values.shape[1] / 2) & ~words.any(axis=1)
    above = full & ~data.cummax() & words.any(axis=1)
    if not above.any():
        return 0
    names = sample[above].where(words[above].reindex(columns=sample.columns, fill_value=True))
    return int(names.replace("", None).nunique(axis=1).idxmax())


def _footer_rows(body: pd.DataFrame, lengths: pd.Series | None) -> int:
    """How many of the last rows are totals or notes."""
    for below, line in enumerate(body.index[:-_FOOTER_ROWS:-1]):
        filled = {at: cell for at, cell in body.loc[line].items() if cell.strip()}
        at, first = next(iter(filled.items()))
        label = fold(first)
        total = _TOTAL.fullmatch(label) or (len(body) > _FEW_ROWS and _STATISTIC.fullmatch(label))
        unsplit = lengths is not None and lengths[line] == 1 < body.shape[1]
        remark = len(filled) == 1 and body.shape[1] > 2 and " " in first.strip()
        note = label.endswith(":") or (is_word(first) and (unsplit or remark))
        if not (total or note) or (body[at] == first).sum() > 1:
            return below
    return 0


def _even_width(lengths: pd.Series, body: pd.DataFrame, header: list[str], line: int) -> int:
    """In text, a row of another length has cells under the wrong names, so it is refused."""
    counts = lengths[body.index]
    width = int(counts.mode().iloc[0])
    advice = "Look for a stray or missing separator, or give --separator and --header."
    if line:
        named = 1 + max(at for at, name in enumerate(header) if name.strip())
        beyond = body.iloc[:, lengths[line] : width]
        if named > width or (beyond != "").any(axis=None):
            row = (counts == width).idxmax()
            raise InputError(
                f"the header on line {line} names {named} columns, "
                f"but line {row} has {width} cells. {advice}"
            )
    if len(uneven := np.flatnonzero(counts != width)):
        raise InputError(
            f"line {counts.index[uneven[0]]} has {counts.iloc[uneven[0]]} cells "
            f"where other rows have {width}. {advice}"
        )
    return width


def _names(header: list[str]) -> list[str]:
    """A distinct name for every column. A repeat's name does not depend on the other columns."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {number}"
        choices = chain([name], (f"{name} ({repeat})" for repeat in count(2)))
        names[next(choice for choice in choices if choice not in names)] = None
    return list(names)
