"""Time zones: reads them, and puts times with and without one on a single clock."""

import logging
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from mcd.errors import InputError
from mcd.predictive import Array

logger = logging.getLogger(__name__)

# Neither pandas nor dateutil knows abbreviations other than UTC's and the computer's own.
_NAMES_BY_HOURS = {
    -10: "hst", -9: "akst", -8: "pst akdt", -7: "mst pdt", -6: "cst mdt", -5: "est cdt",
    -4: "edt ast", -3: "adt brt", 0: "z utc gmt wet", 1: "cet bst west wat", 2: "eet cest sast cat",
    3: "eest msk eat", 5: "pkt", 5.5: "ist", 8: "hkt sgt awst", 9: "jst kst", 9.5: "acst",
    10: "aest", 10.5: "acdt", 11: "aedt", 12: "nzst", 13: "nzdt",
}  # fmt: skip
_MINUTES = {name: hours * 60 for hours, names in _NAMES_BY_HOURS.items() for name in names.split()}
_SHARED_NAMES = ("ast", "bst", "cst", "ist")  # CST is Chicago's, and China's too.
_MINUTES_PER_DAY = 1440

Locate = Callable[[pd.Series], str]


def offset_minutes(zone: str) -> float:
    """How far a zone such as "+09:00", "gmt-5" or "edt" is ahead of UTC; NaN if it is unknown."""
    if parts := re.fullmatch(r"(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?", zone):
        sign, hours, minutes = parts.groups("0")
        return int(f"{sign}1") * (60 * int(hours) + int(minutes)) if int(hours) < 24 else np.nan
    return _MINUTES.get(zone, np.nan)


def show_offset(minutes: float) -> str:
    """As ISO 8601 writes it, such as +09:00."""
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02.0f}:{abs(minutes) % 60:02.0f}"


def on_one_clock(
    cells: pd.Series, days: Array, offsets: Array, learnt: tuple[int, ...] | None, locate: Locate
) -> tuple[Array, tuple[int, ...]]:
    """Makes times comparable with each other and with a model's training times.

    Args:
        cells: the times as they were typed, for messages.
        days: those times since 1970, in UTC where a zone was given.
        offsets: each time's minutes ahead of UTC, or NaN where it has no zone.
        learnt: the offsets in the training file, or None if there is none or they are not known.
        locate: names the first of some cells.

    Returns:
        The days, in UTC unless the training times had no zone, and the offsets that were seen.
    """
    zoned = np.isfinite(offsets)
    seen = tuple(int(offset) for offset in np.unique(offsets[zoned]))
    if seen and learnt == ():
        logger.warning(
            f"Warning: {locate(cells[zoned])} has a time zone, and the training times had none. "
            "The zone is ignored, which is right if the training file kept the same local time."
        )
        return days + np.nan_to_num(offsets) / _MINUTES_PER_DAY, seen
    if seen and len(shared := cells[cells.str.lower().str.endswith(_SHARED_NAMES)]):
        names = shared[shared.str.contains(r"(?i)[^a-z][a-z]st$")]
        for name in names.str[-3:].str.lower().unique()[:1]:
            logger.warning(
                f"Warning: {locate(names)} is read as UTC{show_offset(_MINUTES[name])}, though "
                "several zones share that name. If yours is another, write its offset instead."
            )
    known, whose = (learnt, "the training times") if learnt else (seen, "other rows")
    if zoned.all() or not known:
        return days, seen
    listed = ", ".join(map(show_offset, known))
    if len(known) > 1:
        raise InputError(
            f"{locate(cells[~zoned])} has no time zone, and {whose} have several ({listed}). "
            f"Write its offset after the time, as in 14:00{show_offset(known[0])}"
        )
    logger.warning(
        f"Warning: {locate(cells[~zoned])} has no time zone, so it is read at {listed}, "
        f"like {whose}."
    )
    return np.where(zoned, days, days - known[0] / _MINUTES_PER_DAY), seen
