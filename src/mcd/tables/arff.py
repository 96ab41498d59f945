"""Splits Weka's ARFF into cells.

`scipy.io.arff` is not used: it refuses string attributes and labels that are not ASCII, and its
errors name no line.
"""

import re
from collections.abc import Iterable, Iterator

from mcd.errors import InputError
from mcd.tables.options import Kind

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*({_QUOTED}|(?![\s'\"])[^,\t%]*) *([,\t]|%.*|$)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# A string may hold anything, so its kind is left to be worked out.
_KINDS: dict[str, Kind | None] = {
    "numeric": "number", "real": "number", "integer": "number",
    "{": "category", "date": "date", "string": None,
}  # fmt: skip

Attribute = tuple[str, Kind | None]


def is_arff(lines: Iterable[str]) -> bool:
    return next(_statements(lines), (0, ""))[1].lower().startswith(("@relation ", "@relation\t"))


def split(lines: Iterable[str]) -> tuple[list[Attribute], Iterator[tuple[int, list[str]]]]:
    """Each attribute's name and kind, and each row's line number and cells, with "" for a gap."""
    statements = _statements(lines)
    next(statements)  # the relation's name
    attributes: list[Attribute] = []
    for line, text in statements:
        if text.lower().startswith("@data"):
            return attributes, _rows(statements, len(attributes))
        declared = _ATTRIBUTE.match(text)
        if not declared or declared[2].lower() not in _KINDS:
            raise InputError(
                f"line {line} is neither @data nor a numeric, nominal, string or date @attribute."
            )
        attributes.append((_unquoted(declared[1]), _KINDS[declared[2].lower()]))
    raise InputError("it begins as ARFF does, but has no @data line.")


def _statements(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    numbered = enumerate(map(str.strip, lines), 1)
    return ((line, text) for line, text in numbered if text and not text.startswith("%"))


def _rows(statements: Iterable[tuple[int, str]], width: int) -> Iterator[tuple[int, list[str]]]:
    for line, text in statements:
        if text.startswith("{"):
            raise InputError(f"line {line} is a row of sparse ARFF, and only dense rows are read.")
        cells = _cells(line, text) if re.search("['\"%\t]", text) else text.split(",")
        if len(cells) != width:
            raise InputError(f"line {line} has {len(cells)} cells for {width} attributes.")
        yield line, [_unquoted(cell.strip()) for cell in cells]


def _cells(line: int, text: str) -> list[str]:
    cells, start = [], 0
    while cell := _CELL.match(text, start):
        cells.append(cell[1])
        if cell[2] not in (",", "\t"):
            return cells
        start = cell.end()
    raise InputError(f"line {line} has a stray quote.")


def _unquoted(cell: str) -> str:
    if cell.startswith(("'", '"')):
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
    return "" if cell == "?" else cell
