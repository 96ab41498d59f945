"""The error that stands for bad input, as opposed to a fault in mcd."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user can put right. The command line prints its message and no traceback."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word or, failing that, the choices."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    names = list(by_folded.values())
    return f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else '.'}"
