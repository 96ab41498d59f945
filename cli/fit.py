"""`mcd fit`: a model with checked error bars, from one's own table."""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from mcd.errors import InputError
from mcd.outputs import FIGURE, MODEL, check_output
from mcd.tables.options import ColumnOptions

from .reading import add_reading_options, parse_with_gaps, reading_options

if TYPE_CHECKING:
    from mcd.errorbars.fit import FitPlan

logger = logging.getLogger(__name__)

_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".arff"}


def main(arguments: list[str]) -> int:
    options = parse_with_gaps(_parser(), arguments)
    if len(options.target) > 1:
        raise InputError("a model has one --target. Fit a model for each column to predict.")
    check_output(options.out, MODEL, [options.file])
    if options.out.suffix.lower() in _TABLE_SUFFIXES:
        raise InputError(
            f"--out names the model, such as model.mcd; {options.out} is a table's name."
        )
    if options.plot:
        check_output(options.plot, FIGURE, [options.file, options.out], (".png", ".svg", ".pdf"))
    if not 0 <= options.seed < 2**32:
        raise InputError(f"a seed is from 0 to {2**32 - 1}.")

    from mcd.errorbars.fit import choose_method, fit_model
    from mcd.errorbars.modelfile import save_model

    method = choose_method(options.protocol, folders=options.config_dir)
    fit = fit_model(_read(options), method)
    save_model(fit.model, options.out)
    print(f"\n{fit.report}\n\nSaved the model as {options.out}.")
    if options.plot:
        from mcd.errorbars.figure import save_figure

        save_figure(fit, options.plot)
        print(f"Saved the plots as {options.plot}.")
    return 0


def _read(options: argparse.Namespace) -> "FitPlan":
    from mcd.errorbars.fit import plan_fit
    from mcd.tables.checks import suspicions
    from mcd.tables.examples import make_examples
    from mcd.tables.table import read_table

    table = read_table(options.file, reading_options(options))
    columns = ColumnOptions(
        target=options.target[0],
        drop=options.drop,
        number=options.number,
        date=options.date,
        category=options.category,
    )
    examples = make_examples(table, columns, options.group and table.find(options.group))
    print(examples.account(table), flush=True)
    for suspicion in suspicions(examples):
        logger.warning(f"Warning: {suspicion}")
    return plan_fit(
        table,
        examples,
        level=options.level,
        log_target=options.log_target,
        group=options.group,
        time=options.time,
        seed=options.seed,
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mcd fit",
        usage="mcd fit FILE --target COLUMN --out MODEL [options]",
        description="Trains and calibrates a model of one column of your table, and says "
        "how well it does on rows that it never saw. A COLUMN is a name, or a number from 1.",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="CSV or other text, a workbook, ARFF or Parquet")
    add("--target", required=True, action="append", metavar="COLUMN", help="the column to predict")
    add("--out", required=True, type=Path, metavar="MODEL", help="the file to save, as model.mcd")
    add("--level", type=float, default=0.9, help="of the intervals checked (default: 0.9)")
    add("--log-target", action="store_true", help="for a positive target with relative errors")
    add("--plot", type=Path, metavar="FILE", help="draw the checks, as .png, .svg or .pdf")
    add("--seed", type=int, default=0, help="for the held-out rows and the training (default: 0)")

    model = parser.add_argument_group("the model")
    add = model.add_mutually_exclusive_group().add_argument
    add(
        "--protocol",
        default="errorbars-pool",
        metavar="NAME",
        help="any protocol of `mcd run`, such as errorbars or gp (default: errorbars-pool)",
    )
    add(
        "--quick",
        action="store_const",
        dest="protocol",
        const="errorbars-quick",
        help="one small untuned network, for a first look",
    )
    model.add_argument(
        "--config-dir",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of your own protocols, as DIR/protocol/NAME.yaml",
    )

    add = parser.add_argument_group("held-out rows").add_mutually_exclusive_group().add_argument
    add("--group", metavar="COLUMN", help="hold out whole groups, such as patients or batches")
    add("--time", metavar="COLUMN", help="hold out the latest rows, by this date or number")

    columns = parser.add_argument_group("columns (each option may be repeated)")
    for flag, purpose in {
        "--drop": "set it aside",
        "--number": "use it as a number, though it looks like an id",
        "--date": "use it as a date, though it looks like numbers",
        "--category": "use it as a category, though it looks like numbers or free text",
    }.items():
        columns.add_argument(flag, action="append", default=[], metavar="COLUMN", help=purpose)
    add_reading_options(parser, dates_and_gaps=True)
    return parser
