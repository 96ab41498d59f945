"""What is shown while work goes on: a progress bar, and notes."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

from tqdm import tqdm


class _Bar(tqdm):  # type: ignore[misc]
    """tqdm's own lock is a semaphore between processes, which a stopped worker would leak."""

    _lock = RLock()


def progress_bar(
    is_wanted: bool, title: str, items: Iterable[Any] | None = None, total: float | None = None
) -> Any:
    """Drawn only on a terminal, and erased at the end."""
    return _Bar(items, title, total, leave=False, disable=None if is_wanted else True)


@contextmanager
def showing_notes() -> Iterator[None]:
    """As the commands do, on standard error, unless the caller has set up logging."""
    logger, handler = logging.getLogger("mcd"), logging.StreamHandler()
    level = logger.level
    if not logger.hasHandlers():
        logger.addHandler(handler)
        logger.setLevel(level or logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def holding_notes() -> Iterator[list[str]]:
    """Keeps mcd's notes and warnings in a list, rather than show them."""
    logger, notes = logging.getLogger("mcd"), list[str]()

    class Holder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            notes.append(record.getMessage())

    before = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [Holder()], False
    try:
        yield notes
    finally:
        logger.handlers, logger.propagate = before
