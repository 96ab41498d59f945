"""The options of the commands that read a table."""

import argparse
import os
from dataclasses import fields
from pathlib import Path

from mcd.errors import InputError
from mcd.schema import parse
from mcd.tables.options import ReadOptions


def add_reading_options(parser: argparse.ArgumentParser, *, dates_and_gaps: bool = False) -> None:
    add = parser.add_argument_group("reading the file, where the guess is wrong").add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet (default: the largest)")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1251 or shift_jis")
    add("--separator", metavar="MARK", help="one character, tab or space")
    add("--header", type=int, metavar="LINE", help="the header's line, or 0 if there is none")
    add("--decimal", choices=[".", ","], metavar="MARK", help="a point or a comma")
    if not dates_and_gaps:
        return
    add("--date-order", choices=["day-first", "month-first"], help="how to read 01/02/2024")
    add(
        "--missing",
        action="append",
        default=[],
        metavar="[COLUMN=]VALUE",
        help="a value that stands for a gap, such as -999; may be repeated",
    )


def reading_options(options: argparse.Namespace) -> ReadOptions:
    keys = {key.name for key in fields(ReadOptions)}
    return parse(ReadOptions, {key: value for key, value in vars(options).items() if key in keys})


def check_output(path: Path, suffixes: tuple[str, ...], *others: Path | None) -> None:
    """Refuses, before any work, an output that could not be written or would destroy a file."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path} must end in {' or '.join(suffixes)}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path} cannot be written, as {folder} is not a folder open to you.")
    if any(_same_file(path, other) for other in others if other):
        raise InputError(f"writing {path} would overwrite a file of this command. Name another.")


def _same_file(one: Path, other: Path) -> bool:
    # On macOS, Piles.csv is piles.csv, and only the file system can tell.
    both_exist = one.exists() and other.exists()
    return one.samefile(other) if both_exist else one.resolve() == other.resolve()
