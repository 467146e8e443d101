"""Months and quarters, as statistical offices and spreadsheets write them."""

import re
from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: at for at, name in enumerate(_NAMES.split(), 1) for size in (3, 4, None)}
_YEAR, _NAME = r"(?P<year>(1[89]|20)\d\d)", r"(?P<name>[a-z]{3,9})\.?"
_SPELLINGS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"{_YEAR}([-/]|[- ]?m)(?P<month>0?[1-9]|1[0-2])",
        rf"{_YEAR}(?P<month>0[1-9]|1[0-2])",
        rf"(?P<month>0?[1-9]|1[0-2])[-/]{_YEAR}",
        rf"{_NAME}[-/ ]?{_YEAR}",
        rf"{_YEAR}[-/ ]?{_NAME}",
        rf"{_NAME}-(?P<short>\d\d)",
        rf"{_YEAR}[- ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[- ]?{_YEAR}",
    )
]
FIRST_DAYS = (
    "Months and quarters are dated to their first day. A figure for the whole period is not known "
    "until later, so give it a lag."
)


def is_period(text: str) -> bool:
    return any(each.fullmatch(text.lower()) for each in _SPELLINGS)


def first_days(texts: Sequence[str]) -> pd.DatetimeIndex | None:
    """None, unless all are months or quarters in one spelling."""
    for spelling in _SPELLINGS:
        found = [m.groupdict() for text in texts if (m := spelling.fullmatch(text.lower()))]
        if len(found) < len(texts) or not all(months := [_month(parts) for parts in found]):
            continue
        if "short" in spelling.groupindex and any(a == b for a, b in pairwise(months)):
            return None  # Feb-19 before Feb-20 are more likely days with no year.
        days = [f"{_year(parts)}-{month:02}-01" for parts, month in zip(found, months, strict=True)]
        return pd.DatetimeIndex(days)
    return None


def _month(parts: dict[str, str]) -> int:
    """0 for a word that is no month."""
    if "quarter" in parts:
        return 3 * int(parts["quarter"]) - 2
    return _MONTHS.get(parts["name"], 0) if "name" in parts else int(parts["month"])


def _year(parts: dict[str, str]) -> int:
    if "year" in parts:
        return int(parts["year"])
    return 1950 + (int(parts["short"]) + 50) % 100  # 1950 to 2049.
