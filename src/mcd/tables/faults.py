"""Gathers the faults of several columns into one refusal."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcd.errors import InputError

_FAULTS_LISTED = 20


class Faults:
    """Puts off refusing a table until every column has been read, so one run names all faults."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    @contextmanager
    def gather(self) -> Iterator[None]:
        """Keeps the message of an `InputError` raised inside, and carries on."""
        try:
            yield
        except InputError as error:
            self.messages.append(str(error))

    def refuse(self, advice: str = "") -> None:
        """Raises one `InputError` for all that were gathered, if there are any."""
        lines = self.messages[:_FAULTS_LISTED]
        if (count := len(self.messages)) > 1:
            listed = f" The first {_FAULTS_LISTED} are below." * (count > _FAULTS_LISTED)
            lines = [f"{count:,} columns cannot be read.{listed}", *(f"  {one}" for one in lines)]
        if lines:
            raise InputError("\n".join([*lines, advice]).strip())
