"""Writes tables as Markdown and LaTeX. Names are the user's text, so all of it is escaped."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from mcd.report.tables import Cell, ReportTable

# An underscore inside a word is inert in Markdown, and keys such as weight_decay read better bare.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|~$#]|&(?=\S)|(?<![^\W_])_|_(?![^\W_])")

_LINE_CHARACTERS = 77  # of small type, across the narrowest common page
_COLUMN_CHARACTERS = 50  # across one column of two
_PAGE_LINES = 46
_BLOCK_LINES = 3  # for a header and its rules
_FLOATS_AT_ONCE = 10  # LaTeX stops when too many wait for a place


def markdown(tables: Sequence[ReportTable]) -> str:
    return "\n".join(map(_markdown_table, tables))


def _markdown_table(table: ReportTable) -> str:
    rows = [[_markdown_cell(cell) for cell in row] for row in table.rows]
    first, *others = (max(3, *map(len, column)) for column in zip(*rows, strict=True))
    rows.insert(1, ["-" * first, *(":".rjust(width, "-") for width in others)])
    lines = [" | ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows]
    grid = "".join(f"| {line} |\n" for line in lines)
    return f"### {_markdown_text(table.title)}\n\n{grid}\n{_markdown_text(table.caption)}\n"


def _markdown_cell(cell: Cell) -> str:
    return f"**{_markdown_text(cell.text)}**" if cell.bold else _markdown_text(cell.text)


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def latex(tables: Sequence[ReportTable]) -> str:
    """`table` environments to paste into a paper. They need booktabs and nothing else."""
    lines = [r"% Needs \usepackage{booktabs}."]
    floats = [lines for table in tables for lines in _latex_floats(table)]
    for index, one in enumerate(floats):
        lines += [r"\clearpage"] * (index > 0 and index % _FLOATS_AT_ONCE == 0) + one
    return "\n".join(lines) + "\n"


def _latex_floats(table: ReportTable) -> Iterator[list[str]]:
    """Too wide a table is folded into blocks of columns, and too long a one is continued."""
    header, *body = table.rows
    widths = [
        2 + max(len(cell.text) * (1.15 if cell.bold else 1) for cell in column)
        for column in zip(*table.rows, strict=True)
    ]
    titled = table.caption.startswith(f"{table.title}:")
    caption = table.caption if titled else f"{table.title}. {table.caption}"
    room = _PAGE_LINES - 2 - round(1.3 * len(caption) / _LINE_CHARACTERS)

    blocks = _column_blocks(widths)
    floats: list[list[str]] = [[]]
    for block in blocks:
        left = body
        while left:
            if floats[-1] and room < len(left) + _BLOCK_LINES:
                floats.append([])
                room = _PAGE_LINES - 3
            taken = min(len(left), max(1, room - _BLOCK_LINES))
            floats[-1] += _tabular([header, *left[:taken]], block, stretched=len(blocks) > 1)
            left, room = left[taken:], room - taken - _BLOCK_LINES

    kind = "table*" if sum(widths) > _COLUMN_CHARACTERS else "table"
    for tabulars in floats:
        lines = [rf"\begin{{{kind}}}[htbp]", r"\centering\small\setlength{\tabcolsep}{4pt}"]
        yield [*lines, rf"\caption{{{_latex_text(caption)}}}", *tabulars, rf"\end{{{kind}}}"]
        caption = f"{table.title}, continued."


def _tabular(rows: Sequence[Sequence[Cell]], block: range, stretched: bool) -> list[str]:
    """The blocks of one table are stretched to one width, so that they read as a whole."""
    head, *body = (" & ".join(_latex_cell(row[i]) for i in (0, *block)) + r" \\" for row in rows)
    kind, first = "tabular", "{l"
    if stretched:
        kind, first = "tabular*", r"{\linewidth}{l@{\extracolsep{\fill}}"
    opening = [r"\par\medskip", rf"\begin{{{kind}}}{first}{'r' * len(block)}}}", r"\toprule"]
    return [*opening, head, r"\midrule", *body, r"\bottomrule", rf"\end{{{kind}}}"]


def _column_blocks(widths: Sequence[float]) -> list[range]:
    """The fewest even blocks that fit the page, each beside the first column."""
    columns = len(widths) - 1
    for count in range(1, columns):
        edges = [1 + columns * part // count for part in range(count + 1)]
        blocks = [range(*pair) for pair in pairwise(edges)]
        if all(widths[0] + sum(widths[i] for i in block) <= _LINE_CHARACTERS for block in blocks):
            return blocks
    return [range(column, column + 1) for column in range(1, columns + 1)] or [range(0)]


def _latex_cell(cell: Cell) -> str:
    return (
        rf"{{\bfseries\boldmath {_latex_text(cell.text)}}}" if cell.bold else _latex_text(cell.text)
    )


def _latex_text(text: str) -> str:
    escaped = " ".join(text.split()).translate(_LATEX_ESCAPES)
    return re.sub(r"(?<![^\s=])-(?=\d)", "$-$", escaped)


def _greek() -> dict[str, str]:
    """pdfLaTeX has these only in mathematics, and runs here get names such as `τ = 1`."""
    lower = {letter: unicodedata.name(letter).split()[-1] for letter in "αβγδεζηθικλμνξπρστυφχψω"}
    names = {letter: name.lower().replace("lamda", "lambda") for letter, name in lower.items()}
    names |= {letter: names[letter.lower()].capitalize() for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"}
    return {letter: f"$\\{name}$" for letter, name in names.items()}


_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"${character}$" for character in "<>|"}
    | {character: f"{{{character}}}" for character in "[]*"}  # or \\ would take them as its own
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"±": r"$\pm$", "–": "--", "†": r"$^\dagger$", "‡": r"$^\ddagger$", "§": r"$^\mathsection$"}
    | _greek()
)
