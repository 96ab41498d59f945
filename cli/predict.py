"""`mcd predict`: a table's rows, with predictions and intervals beside them."""

import argparse
import logging
import sys
from pathlib import Path

from mcd.files import atomic_writer
from mcd.outputs import PREDICTIONS, check_output

from .reading import add_reading_options, parse_with_gaps, reading_options

logger = logging.getLogger(__name__)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="mcd predict",
        usage="mcd predict MODEL FILE [options]",
        description="Prints your rows as CSV, followed by mean, std, lower, upper, model_std, "
        "noise_std, outside and median. If the file has the target, also says how the model did.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a file that `mcd fit` saved")
    add("file", type=Path, metavar="FILE", help="a table with the model's input columns")
    add("--level", type=float, default=0.9, help="of the intervals (default: 0.9)")
    add("--above", type=float, metavar="X", help="add p_above, the chance of a target above X")
    add("--below", type=float, metavar="X", help="add p_below, likewise")
    add(
        "--quantile",
        type=float,
        action="append",
        default=[],
        metavar="P",
        help="add q_P, which the target is below with chance P: a one-sided bound; may be repeated",
    )
    add("--out", type=Path, metavar="FILE", help="write a .csv or .xlsx file instead of printing")
    add_reading_options(parser, dates_and_gaps=True)
    options = parse_with_gaps(parser, arguments)
    if options.out:
        check_output(options.out, PREDICTIONS, [options.file, options.model], (".csv", ".xlsx"))

    from mcd.errorbars.api import load
    from mcd.errorbars.output import check_xlsx_size, write_csv, write_xlsx
    from mcd.tables.table import read_table

    model = load(options.model)
    table = read_table(options.file, reading_options(options))
    logger.info(f"Read {table.summary}")
    if as_workbook := options.out and options.out.suffix.lower() == ".xlsx":
        check_xlsx_size(table)
    answers = model.predict(table, options.level, options.above, options.below, options.quantile)
    if options.out:
        with atomic_writer(options.out) as file:
            (write_xlsx if as_workbook else write_csv)(table, answers, file)
        logger.info(f"Saved the predictions as {options.out}.")
    else:
        write_csv(table, answers, sys.stdout.buffer)
        sys.stdout.flush()
    return 0
