"""A market's regular hours, and the prints that fall outside them."""

import datetime
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .arrays import Mask
from .moments import first_moments
from .rows import Nanoseconds, Rows
from .spelling import split_time
from .stamps import DAY


class Hours(NamedTuple):
    """On the trades' clock, both ends included. If they close first, they run through midnight."""

    opens: datetime.time
    closes: datetime.time

    def __str__(self) -> str:
        return "-".join(end.isoformat("seconds" if end.second else "minutes") for end in self)


def read_hours(text: str) -> Hours:
    ends = [split_time(part) for part in re.split(r"\s*(?:[-–—]|\bto\b)\s*", text.strip())]
    plain = [end.nanoseconds for end in ends if end and not end.date and not end.zone]
    if len(ends) != 2 or len(set(plain)) != 2:
        raise ValueError(f'{text!r:.60} is not "auto", "all" or hours such as 09:30-16:00')
    return Hours(*(pd.Timestamp(end).time() for end in plain))


def outside_hours(rows: Rows, hours: Hours, spared: Sequence[int]) -> tuple[Mask, int]:
    """The prints outside the hours, and how many such prints are not counted among them.

    Those are the ones in a morning before the open, or an evening after the close, that holds one
    of the `spared` moments or a print that the file flags as news.
    """
    edges, is_open = _stretches(rows, hours)
    counts = np.diff(np.searchsorted(rows.time, edges), append=len(rows.time))
    flagged = rows.time[:0] if rows.news is None else rows.time[rows.news > 0]
    moments = np.r_[np.array(spared, np.int64), flagged]
    has_news = np.zeros(len(edges), bool)
    has_news[np.searchsorted(edges, moments[moments >= edges[0]], "right") - 1] = True
    return np.repeat(~is_open & ~has_news, counts), int(counts[~is_open & has_news].sum())


def _stretches(rows: Rows, hours: Hours) -> tuple[Nanoseconds, Mask]:
    """When each part of each day starts, and whether the market is open in it."""
    days = np.arange(rows.time[0] // DAY - 1, rows.time[-1] // DAY + 3) * DAY
    opens, closes = (pd.Timedelta(end.isoformat()).value for end in hours)
    parts = sorted([(0, closes < opens), (opens, True), (closes + 1, False)])
    local = (days[:, None] + [start for start, _ in parts]).ravel()
    edges = np.maximum.accumulate(first_moments(local, rows.zone))
    return edges, np.tile([is_open for _, is_open in parts], len(days))
