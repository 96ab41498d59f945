"""Reads cells as dates and as times of day, both counted in days."""

import numpy as np
import pandas as pd

from mcd.predictive import Array
from mcd.tables.options import DateOrder
from mcd.tables.spelling import DATE, TIME

_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
_SERIAL_OF_EPOCH = 25569  # Spreadsheets count days from the end of 1899.
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b"


def parse_dates(cells: pd.Series, order: DateOrder) -> Array:
    """Days since 1970, in UTC where a zone is given; NaN where a cell is not a date."""
    cells = cells.str.lower()
    serial = cells.where(cells.str.fullmatch(r"\d{5}(\.\d+)?")).astype(float) - _SERIAL_OF_EPOCH
    text = cells.where(cells.str.fullmatch(rf"{DATE}|\d{{8}}"))
    # Rewritten with the year first, since pandas takes `dayfirst` only as a hint.
    for century, years in (("19", "69|[7-9][0-9]"), ("20", "[0-9][0-9]")):
        short = rf"^(\d\d?[-/.]\d\d?[-/.])({years})\b"
        text = text.str.replace(short, rf"\1~{century}\2", regex=True).str.replace("~", "")
    iso = r"\3-\2-\1" if order == "day-first" else r"\3-\1-\2"
    text = text.str.replace(_YEAR_LAST, iso, regex=True).str.upper()
    text = text.str.replace(r" (\d\d?)\.(\d\d)\.(\d\d)$", r" \1:\2:\3", regex=True)
    days = _days(text, "ISO8601")
    worded = days.isna() & text.str.contains("[A-SU-Y]")  # a month's name, AM or UTC
    days[worded] = _days(text[worded], "mixed")
    return np.asarray(days.fillna(serial), dtype=float)


def parse_times(cells: pd.Series) -> Array:
    """The share of the day that has passed; NaN where a cell is not a time."""
    cells = cells.str.lower()
    text = cells.where(cells.str.fullmatch(TIME))
    text = text.str.replace(r"^(\d+)\.(\d+)\.", r"\1:\2:", regex=True)
    return np.asarray(_days("1970-01-01 " + text, "mixed"), dtype=float)


def _days(text: pd.Series, spelling: str) -> pd.Series:
    codes, distinct = text.factorize()
    moments = pd.to_datetime(distinct, format=spelling, errors="coerce", utc=True)
    days = (moments - _EPOCH) / pd.Timedelta(days=1)
    return pd.Series(np.append(days, np.nan)[codes], text.index)


def show_date(days: float) -> str:
    return str(np.datetime64(round(days * 1440), "m")).replace("T", " ").removesuffix(" 00:00")
