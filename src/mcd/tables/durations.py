"""Reads cells as lengths of time, in seconds."""

import numpy as np
import pandas as pd

from mcd.predictive import Array
from mcd.tables.spelling import CLOCK_DURATION, lower

HOURS_AND_MINUTES = r"-?\d+:[0-5]\d"  # as a spreadsheet reads 26:30
_STOPWATCH = r"^(\d+):([0-5]\d\.\d+)$"  # minutes and seconds, as in 1:23.45
_AMOUNT = r"\d+(?:\.\d+)? ?"
_PART = rf"{_AMOUNT}(?:days?|hours?|hr|h|minutes?|min|seconds?|sec|[mun]?s)"
# A lone "5 m" is more likely metres, so m is minutes only beside another part.
_WORDED = rf"-?(?:{_PART},? ?)+(?:{_AMOUNT}m ?)?(?:{_PART})?|{_AMOUNT}m ?{_PART}"
# pandas misreads a fraction on any part but the seconds, and takes months for minutes.
_ISO_8601 = r"p(?:\d+d)?t(?:\d+h)?(?:\d+m)?(?:\d+(?:\.\d+)?s)?"


def parse_durations(cells: pd.Series) -> Array:
    """Reads lengths of time, as a clock, pandas, Python or ISO 8601 writes them.

    Args:
        cells: trimmed text without gaps.

    Returns:
        Seconds, with NaN where a cell is not a duration.

    Example:
        >>> parse_durations(pd.Series(["26:30:00", "1 days 02:30:00", "26h 30m", "PT26H30M"]))
        array([95400., 95400., 95400., 95400.])
    """
    codes, distinct = cells.factorize()
    text = lower(pd.Series(distinct, dtype="str"))
    iso = text.str.fullmatch(_ISO_8601) & text.str.contains(r"\d")
    iso_text = text[iso].str.upper()
    text = text.str.replace(r"(\d) ?d\b", r"\1 days", regex=True)
    text = text.str.replace(r"(hr|min|sec)s\b", r"\1", regex=True)
    text = text.str.replace(_STOPWATCH, r"\1min \2s", regex=True)
    text = text.str.replace(rf"^({HOURS_AND_MINUTES})$", r"\1:00", regex=True)
    text = text.where(text.str.fullmatch(rf"{CLOCK_DURATION}|{_WORDED}|0")).fillna(iso_text)
    seconds = pd.to_timedelta(text, errors="coerce") / pd.Timedelta(seconds=1)
    return np.asarray(seconds.iloc[codes], dtype=float)


def show_duration(seconds: float) -> str:
    """Hours, minutes and seconds, such as 26:30:00."""
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:09.6f}".rstrip("0").rstrip(".")
    return "-" * (seconds < 0) + clock
