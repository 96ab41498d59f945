"""Runs each GPU run's splits side by side in this process, so that their networks share stacks."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from itertools import groupby

from mcd.benchmark.tasks import Report, Task, one_thread, perform
from mcd.datasets.dataset import Dataset
from mcd.engines import weight_bytes
from mcd.engines.lockstep import together
from mcd.methods.dropout import MCDropout


def is_stacked(task: Task) -> bool:
    """Only MC dropout has this key: another method's settings are under `method`."""
    return task.run.config.get("device") == "cuda"


def in_stacks(tasks: Mapping[Task, Dataset], report: Report) -> None:
    def perform_and_report(task: Task) -> None:
        report(task, perform(task, tasks[task]))

    for _, run in groupby(tasks, key=lambda task: task.path.parent):
        splits = list(run)
        method, x = splits[0].plan.build(), tasks[splits[0]].x
        assert isinstance(method, MCDropout)
        nbytes = x.nbytes + weight_bytes(method.settings.model, x.shape[1])
        # `perform` sets these too, but splits do not end in the reverse of the order they began.
        with one_thread(), redirect_stdout(sys.stderr):
            together(perform_and_report, splits, nbytes)
