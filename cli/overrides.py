"""Reads `key=value` arguments as people type them, and respells them in Hydra's grammar."""

import re
from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from mcd.errors import InputError

# Their values are text, whatever they look like: 2020, true, or "Größe (m²)".
LABELS = {"name", "out", "dataset.name"}
SWEPT_TEXT = {"dataset.path", "dataset.target", "dataset.sheet"}


def read_overrides(arguments: Sequence[str]) -> dict[str, str]:
    """Each key with its one value. The last of a repeated key wins."""
    return {key: values[0] for key, values in read_choices(arguments, sweep=False).items()}


def read_choices(arguments: Sequence[str], sweep: bool) -> dict[str, list[str]]:
    """Each key with the values to run, of which there are several only in a sweep."""
    choices = {}
    for argument in arguments:
        # A leading + means nothing here: the schema alone decides which keys exist.
        match = re.fullmatch(r"\+{0,2}([^\W\d][\w./]*)=(.*)", argument, re.DOTALL | re.ASCII)
        if not match:
            raise InputError(f"'{argument}' is not key=value, such as seed=1.")
        key, value = match.groups()
        if not value:
            raise InputError(f"'{argument}' needs a value after the = sign.")
        choices[key] = _values(key, value, sweep)
    return choices


def quote(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _values(key: str, value: str, sweep: bool) -> list[str]:
    override = _parse(key, value)
    is_quoted = override is not None and value[0] in "'\""
    if key in LABELS | SWEPT_TEXT and not is_quoted:
        is_list = sweep and key in SWEPT_TEXT and not Path(value).expanduser().is_file()
        return [quote(text) for text in (value.split(",") if is_list else [value])]
    if override is None:
        if value[0] in "[{" or re.match(r"\w+\(", value):
            raise InputError(
                f"cannot read {key}={value}. A list looks like [0,1] and a range like range(0,5), "
                "with no spaces; put quotes around text inside a list."
            )
        return [quote(value)]
    if not override.is_sweep_override():
        return [value]
    if not sweep:
        raise InputError(
            f"{key}={value} gives several values. Write a list as {key}=[{value}], "
            "or sweep with `mcd run -m`."
        )
    if not override.is_discrete_sweep() or value.startswith("glob"):
        raise InputError(f"cannot sweep {key}={value}. List its values, or use range(start,stop).")
    return list(override.sweep_string_iterator())


def _parse(key: str, value: str) -> Override | None:
    try:
        return OverridesParser.create().parse_overrides([f"{key}={value}"])[0]
    except HydraException:
        return None
