"""Spreads tasks over worker processes that neither outlive the command nor fail together.

The standard pools give up on every task when one worker is killed, say for its memory.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from types import ModuleType

from mcd.benchmark.stacks import in_teams, perform_team
from mcd.benchmark.tasks import Report, Task, one_thread
from mcd.datasets.dataset import Dataset
from mcd.plugins import targets


def in_workers(tasks: Mapping[Task, Dataset], report: Report, jobs: int) -> None:
    """One job or team runs in this process: a debugger can reach it, and no table is copied."""
    # No other process can import a class of a notebook or of the main script.
    is_local = any(name.startswith("__main__.") for t in tasks for name in targets(t.run.config))
    waiting = deque((team, tasks[team[0]]) for team in in_teams(tasks))
    if min(jobs, len(waiting)) == 1 or is_local:
        for team, dataset in waiting:
            perform_team(team, dataset, report)
        return
    workers = [_Worker() for _ in range(min(jobs, len(waiting)))]
    try:
        for worker in workers:
            worker.give(*waiting.popleft())
        while workers:
            ready = wait([worker.pipe for worker in workers])
            worker = next(worker for worker in workers if worker.pipe in ready)
            report(*worker.collect())
            if worker.unfinished:
                continue
            if waiting:
                worker.give(*waiting.popleft())
            else:
                worker.stop()
                workers.remove(worker)
    finally:
        for worker in workers:
            worker.stop()


def exit_with_parent(parent: int) -> None:
    """Ends this process soon after its parent, which `kill -9` gives no chance to tidy up."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class _Worker:
    unfinished: dict[int, Task]  # by split
    _dataset: Dataset | None  # the one that the process holds

    def __init__(self) -> None:
        self._start()

    def give(self, team: list[Task], dataset: Dataset) -> None:
        if not self._process.is_alive():
            self._start()
        # A table is sent once, and the worker keeps it for the following splits.
        with suppress(ConnectionError):  # collect() will report the death
            self.pipe.send((team, None if dataset is self._dataset else dataset))
        self.unfinished, self._dataset = {task.split: task for task in team}, dataset

    def collect(self) -> tuple[Task, str | None]:
        """The next task to end, with the reason if it failed."""
        try:
            answer: tuple[int, str | None] | OSError = self.pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            death = f"its worker died with status {self._process.exitcode}, perhaps out of memory."
            answer = next(iter(self.unfinished)), death
        if isinstance(answer, OSError):
            raise answer
        return self.unfinished.pop(answer[0]), answer[1]

    def stop(self) -> None:
        self._process.kill()
        self._process.join()

    def _start(self) -> None:
        # Not fork, which CUDA, macOS and threads all rule out.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, os.getpid()))
        self._dataset = None
        with one_thread(), _ignoring_interrupts(), _hiding_main():
            self._process.start()
        theirs.close()


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """A new process inherits this, so Ctrl-C reaches only the parent, which stops the workers."""
    if threading.current_thread() is not threading.main_thread():  # which alone may set handlers
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def _hiding_main() -> Iterator[None]:
    """A new process would run the main script again, and with it an unguarded `mcd.run`."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _serve(pipe: Connection, parent: int) -> None:
    exit_with_parent(parent)
    gc.set_threshold(300_000)  # Imports make many objects and little garbage.
    # Once it has freed so large a block, glibc reuses smaller ones, and does not map each afresh.
    bytes(30_000_000)
    with suppress(EOFError, ConnectionError):
        while True:
            team, sent = pipe.recv()
            if sent is not None:
                dataset = sent
            try:
                perform_team(team, dataset, lambda task, failure: pipe.send((task.split, failure)))
            except OSError as error:
                pipe.send(error)
