"""Words a remedy so that it works when typed."""

import re
import shlex


def option(flag: str, value: str) -> str:
    """A flag and its value, as a shell and argparse need them.

    Example:
        >>> option("--drop", "wind speed"), option("--missing", "-9,5")
        ("--drop 'wind speed'", '--missing=-9,5')
    """
    # argparse takes anything else that starts with a dash for another flag.
    plain = not value.startswith("-") or re.fullmatch(r"-\d*\.?\d+", value)
    return f"{flag}{' ' if plain else '='}{shlex.quote(value)}"
