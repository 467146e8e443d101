"""Read a column's dates, in whichever order of day, month and year all of them allow."""

from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .arrays import latest
from .questions import Option, Question
from .rows import Nanoseconds
from .spelling import read_date, read_year_first, split_time
from .table import Column


def is_date(text: str) -> bool:
    return any(_readings(text))


def date_column(column: Column, day_first: bool | None) -> Nanoseconds:
    """A blank date is the one above."""
    codes, text = column.distinct
    text = text.str.replace(r"^(\d{8}|\d{6})\.0$", r"\1", regex=True)
    text = text.str.replace(r"^(\d\d)(\d\d)(\d\d)$", r"\1/\2/\3", regex=True)
    dates = [spelled.date if (spelled := split_time(cell)) else cell for cell in text.tolist()]
    places, distinct = pd.factorize(np.array(dates, object))
    codes = places[codes]
    if (blank := (text == "").to_numpy(bool)).any():
        above = latest(~blank[column.distinct[0]]).clip(0)
        codes, used = pd.factorize(codes[above])
        distinct = distinct[used]
    return midnights(column, codes, distinct, day_first)


def midnights(
    column: Column, codes: NDArray[np.intp], dates: np.ndarray, day_first: bool | None
) -> Nanoseconds:
    """If the day is not first, the month is, or failing that a year of two digits."""
    for code, text in enumerate(dates):
        if not is_date(text):
            column.require(codes != code, "has no date that can be read, such as 2013-10-09")
    by_day, by_month, by_year = np.array(list(map(_readings, dates)), "datetime64[ns]").T
    readings, rival = [by_day, by_month], "the month first; say which comes first"
    if not np.isnat(by_year).any() and (np.isnat(by_month).any() or "." in dates[0]):
        readings[1], rival = by_year, "the year first; say which (a year counts as month first)"
        if day_first is None and not np.isnat(by_day).any():
            # Read the wrong way round, days in a row are years apart.
            near, far = sorted(readings, key=lambda days: np.ptp(days))
            readings = [near] if np.ptp(far) > 10 * np.ptp(near) else readings
    if day_first is not None:
        readings = [readings[0 if day_first else 1]]
    best, *others = sorted(readings, key=lambda days: np.isnat(days).sum())
    if np.isnat(best).any():
        column.require(~np.isnat(best)[codes], "has its day and month the other way round")
    if others and not np.isnat(others[0]).any() and (differs := best != others[0]).any():
        row = int(np.argmax(differs[codes]))
        one, other = (f"{pd.Timestamp(days[codes[row]]):%d %B %Y}" for days in readings)
        raise Question(
            column.blame(row, f"could have the day or {rival}"),
            "day_first",
            [Option(True, one), Option(False, other)],
        )
    return best.view(np.int64)[codes]


@lru_cache(4096)
def _readings(text: str) -> tuple[date | None, date | None, date | None]:
    """With the day, the month and a short year first."""
    return read_date(text, True), read_date(text, False), read_year_first(text)
