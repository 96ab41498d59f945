"""The options of the commands that read a table."""

import argparse
from dataclasses import fields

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
