"""Runs each GPU run's splits side by side in this process, so that their networks share stacks."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from itertools import groupby

from mcd.benchmark.tasks import Report, Task, one_thread, perform
from mcd.datasets.dataset import Dataset
from mcd.engines import fit_bytes
from mcd.engines.lockstep import together
from mcd.settings import ModelSettings


def is_stacked(task: Task) -> bool:
    """Only MC dropout has this key: another method's settings are under `method`."""
    return task.run.config.get("device") == "cuda"


def in_stacks(tasks: Mapping[Task, Dataset], report: Report) -> None:
    def perform_and_report(task: Task) -> None:
        report(task, perform(task, tasks[task]))

    for _, run in groupby(tasks, key=lambda task: task.path.parent):
        splits = list(run)
        nbytes = fit_bytes(ModelSettings(**splits[0].run.config["model"]), tasks[splits[0]].x)
        # `perform` sets these too, but splits do not end in the reverse of the order they began.
        with one_thread(), redirect_stdout(sys.stderr):
            together(perform_and_report, splits, nbytes)
