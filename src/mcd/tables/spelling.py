"""How people spell numbers, dates and gaps. The patterns suit both `re` and Arrow."""

import re
import unicodedata

# Gaps in a column of numbers or dates. In a category, "None" and "NA" may be real labels.
GAPS = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "<na>"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
    | {"#nv", "#wert!", "#n/d", "#n/b", "#valeur!", "#valore!", "#¡valor!", "#¡div/0!", "#н/д"}
)


def _number(mark: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}  # by decimal mark

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
TIME = r"\d{1,2}(?::\d\d(?::\d\d(?:\.\d+)?)?|\.\d\d\.\d\d)(?: ?[ap]m)?"
DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-\d\d|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?"
    rf"|\d\d?[- ]{_MONTH}[- ]\d\d(?:\d\d)?|{_MONTH} (?:\d\d?,? )?\d{{4}})"
    rf"(?:(?:t|,? ){TIME}(?: ?(?:z|utc|[+-]\d\d:?\d\d))?)?"
)

_VALUE = re.compile("|".join([*NUMBER.values(), DATE, TIME]), re.ASCII)


def fold(text: str) -> str:
    """The same for all spellings of a name that differ in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_value(cell: str) -> bool:
    """Whether it is a number, a date or a time."""
    return _VALUE.fullmatch(fold(cell).replace("−", "-").strip("$€£¥% ")) is not None


def is_word(cell: str) -> bool:
    """Whether it is neither a value nor a gap."""
    return fold(cell) not in GAPS and not is_value(cell)
