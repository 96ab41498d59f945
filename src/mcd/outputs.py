"""Refuses an output that would destroy a file. Every command asks here before it does any work.

A suffix cannot tell a report from somebody's data, so each kind of output is known by its content.
"""

import csv
import io
import os
import re
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcd.errors import InputError

_MOST_BYTES = 2**24
_LAST = rb"(?:median|p_above|p_below|q_[\d.e-]+)"  # of the columns that `mcd predict` adds
PARQUET_MARK = b"mcd-predictions"  # a key of the schema's metadata
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".arff"}
_SHEET = "xl/worksheets/sheet{}.xml"


class Kind(NamedTuple):
    """A kind of output. Its patterns must go on matching what earlier releases wrote."""

    name: str
    patterns: Sequence[bytes]  # such a file begins with one of these


REPORT = Kind(
    "a report of `mcd report`",
    [
        rb"(?:### .*\n\n(?:\|.*\|\n)++\n.+\n+)++\Z",  # tables and captions, and no other prose
        rb"% Needs \\usepackage\{booktabs\}\.\n",
        rb"(?s)<!doctype html>.*<p>Made by mcd [^<]*</p>\n</body>",
        rb"dataset,method,(?:splits?,.*,protocol,comparable|metric,ours,ours_se,quoted)\b",
    ],
)
FIGURE = Kind(
    "a figure that Matplotlib drew",
    [
        rb"(?s)\x89PNG.{,200}Software\0Matplotlib",
        rb"%PDF-1\.\d\n%\xac\xdc \xab\xba",  # its name is also in a paper that includes a figure
        rb"(?s)<\?xml.{,2000}<dc:title>Matplotlib",
    ],
)
MODEL = Kind("a model of `mcd fit`", [rb"(?s)PK\x03\x04.{26}mcd-model\.json"])
PREDICTIONS = Kind(
    "an output of `mcd predict`",
    [
        # A column after the last of ours was added by the user, and exists nowhere else.
        # All of ours that end a line have one prefix, such as a target's name.
        rb'(?:[^"\n]|"[^"]*")*?,("?)([^"\n]{,300}?)'
        rb"(?:model_std\1,\1\2noise_std|set_size\1,\1\2mutual_information)\1,\1\2outside\1"
        rb"(?:,\1\2%b\1)*\n" % _LAST,
        rb"(?s)<\?xml(?:(?!</row>).)*?<t>([^<]*)(?:noise_std|mutual_information)"
        rb"</t></is></c><c [^>]*><is><t>\1outside"
        rb"(?:</t></is></c><c [^>]*><is><t>\1%b)*</t></is></c></row>" % _LAST,
    ],
)
FIT_REPORT = Kind(
    "a report of `mcd fit`", [rb"(?s)<!doctype html>.{,200}<title>Model of .*<p>Made by mcd "]
)
SPLIT_ROWS = Kind("an output of `mcd splits`", [rb"row,(?:x\d+,)+y\n"])
SPLITS_LABEL = Kind("an output of `mcd splits`", [rb'\{\s*"format": \d+,\s*"dataset":'])
RECORD = Kind("a record", [rb'\{"format": \d+, "'])
EXPERIMENT = Kind("an output of `mcd experiment`", [rb'\{\s*"format": \d+,\s*"mcd":'])


def check_output(
    path: Path, kind: Kind, others: Iterable[Path] = (), suffixes: Sequence[str] = ()
) -> None:
    """Raises an InputError unless `path` is new, empty or an earlier output of this kind.

    `others` are the command's inputs and its other outputs, which are never replaced.
    `suffixes`, if there are any, are the only endings that `path` may have.
    """
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path} must end in {' or '.join(suffixes)}.")
    # Writing makes the missing folders, after which new/../data.csv is data.csv.
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    check_folder(path.parent)
    if any(_same_file(target, other) for other in others):
        raise InputError(f"writing {path} would overwrite a file of this command. Name another.")
    if target.exists() and not (target.is_file() and _is_replaceable(target, kind)):
        raise InputError(
            f"writing {path} would overwrite a file that is not {kind.name}. "
            "Write elsewhere, or move that file away."
        )


def check_model_output(path: Path, others: Iterable[Path]) -> None:
    check_output(path, MODEL, others)
    if path.suffix.lower() in _TABLE_SUFFIXES:
        raise InputError(f"--out names the model, such as model.mcd; {path} is a table's name.")


def check_folder(path: Path) -> None:
    """Raises an InputError unless files can be written in `path`, which need not exist yet."""
    folder = next(one for one in (path.absolute(), *path.absolute().parents) if one.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path} cannot be written, as {folder} is not a folder open to you.")


def _same_file(one: Path, other: Path) -> bool:
    # On macOS, Piles.csv is piles.csv, and only the file system can tell.
    both_exist = one.exists() and other.exists()
    return one.samefile(other) if both_exist else one == other.resolve()


def _is_replaceable(path: Path, kind: Kind) -> bool:
    start = _start(path).replace(b"\r\n", b"\n")
    return not path.stat().st_size or any(re.match(pattern, start) for pattern in kind.patterns)


def _start(path: Path) -> bytes:
    """The first bytes of a file or, if it is a workbook of one sheet, of that sheet."""
    try:
        with zipfile.ZipFile(path) as book, book.open(_SHEET.format(1)) as sheet:
            if _SHEET.format(2) not in book.namelist():
                return sheet.read(_MOST_BYTES)
    # Between them, zipfile and zlib raise nearly every kind of error on other files.
    except Exception:
        pass
    with path.open("rb") as file:
        start = file.read(_MOST_BYTES)
    return _parquet_header(path) if start.startswith(b"PAR1") else start


def _parquet_header(path: Path) -> bytes:
    """The names of the columns as a line of CSV, if mcd wrote the file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    line = io.StringIO()
    with suppress(pa.ArrowException, OSError), path.open("rb") as file:
        if PARQUET_MARK in ((schema := pq.read_schema(file)).metadata or {}):
            csv.writer(line).writerow(schema.names)
    return line.getvalue().encode()
