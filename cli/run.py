"""`mcd run`: benchmarks a protocol on a dataset, or a sweep of them."""

import argparse
import logging
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from functools import partial
from importlib.resources import files
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

from mcd.errors import InputError

if TYPE_CHECKING:
    from mcd.benchmark.runner import Result
    from mcd.benchmark.tasks import Report, Task
    from mcd.datasets.dataset import Dataset

log = logging.getLogger(__name__)

_EXAMPLES = """\
examples:
  mcd run dataset=boston
  mcd run dataset=yacht protocol=paper 'splits=[0,1]'
  mcd run dataset=table dataset.path=houses.csv dataset.target=price
  mcd run -m dataset=boston,concrete model.activation=relu,tanh
  mcd run dataset=boston method._target_=my_module.MyClass
"""


def main(arguments: list[str]) -> int:
    options, unknown = _parser().parse_known_intermixed_args(arguments)
    if unknown:
        raise InputError(
            f"`mcd run` has no option {unknown[0]}. "
            "Its settings are KEY=VALUE, such as dataset=yacht or out=runs."
        )

    from mcd.report.summary import run_summary

    # Standard output is for the table, whatever a launcher or a user's module prints.
    with redirect_stdout(sys.stderr):
        result = _run(options)
    if result.records:
        print(run_summary(result.records))
        folders = dict.fromkeys(str(path.parents[2]) for path in result.records)
        log.info("Records are in %s.", ", ".join(folders))
    if result.missing:
        log.error("Not run, for want of data: %s.", ", ".join(result.missing))
    if result.failed:
        log.error("Failed splits: %d. The same command tries them again.", len(result.failed))
    return 1 if result.missing or result.failed else 0


def _run(options: argparse.Namespace) -> "Result":
    from joblib import cpu_count  # which, unlike os's, heeds a container's or a job's limit

    from mcd.benchmark.runner import run_plans

    from .compose import Composer
    from .launch import check_installed, find_launcher
    from .plan import make_plan
    from .sweep import expand

    runs = expand(options.overrides, options.multirun, options.recipe)
    check_installed(runs[0])
    composer = Composer("config", options.config_dir)
    plans, settings = zip(*(make_plan(composer, overrides) for overrides in runs), strict=True)
    jobs = settings[0].jobs or cpu_count()
    launcher = find_launcher(composer, runs[0] | {"jobs": jobs})
    return run_plans(plans, launcher or partial(_execute_here, jobs=jobs))


def _execute_here(tasks: Mapping["Task", "Dataset"], report: "Report", jobs: int) -> None:
    from mcd.benchmark.stacks import in_stacks, is_stacked
    from mcd.benchmark.workers import in_workers

    in_workers({task: tasks[task] for task in tasks if not is_stacked(task)}, report, jobs)
    in_stacks({task: tasks[task] for task in tasks if is_stacked(task)}, report)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mcd run",
        description="Train and score a method on a dataset's splits, keeping a record of each.\n"
        "The same command resumes where it stopped.",
        epilog=_EXAMPLES + _keys(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="see the keys below")
    parser.add_argument(
        "-m", "--multirun", action="store_true", help="sweep every combination of KEY=A,B,..."
    )
    parser.add_argument("--recipe", type=Path, metavar="FILE", help="a sweep kept in a YAML file")
    parser.add_argument(
        "--config-dir",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of your own configs, such as DIR/protocol/NAME.yaml",
    )
    return parser


def _keys() -> str:
    configs = Path(str(files("mcd.configs")))
    text = "\nchoices:\n"
    for group in ("dataset", "protocol", "model"):
        names = sorted(path.stem for path in (configs / group).glob("*.yaml"))
        text += f"  {group}={'|'.join(names)}\n"
    keys = (configs / "config.yaml").read_text("utf-8").partition("\n\n")[2]
    model = (configs / "model" / "shallow.yaml").read_text("utf-8")
    text += "\nkeys, written with dots as in train.epochs=40, and their defaults:\n"
    return text + indent(f"{keys}\nmodel:\n{indent(model, '  ')}", "  ")
