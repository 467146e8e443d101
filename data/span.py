"""Pick a day, part of a day or a run of days."""

from datetime import tzinfo

import numpy as np
import pandas as pd

from ..filtering import InputError
from .arrays import Mask
from .order import Ordered
from .questions import Option, Question, listed
from .rows import Nanoseconds
from .source import Source
from .spelling import Bound, read_bound
from .stamps import DAY, to_clock


def days_of(rows: Ordered) -> tuple[Option, ...]:
    if not rows.dated:
        return ()
    days, counts = np.unique(_clock(rows)[rows.fields["is_trade"]] // DAY, return_counts=True)
    names = days.astype("datetime64[D]").astype(str).tolist()
    return tuple(map(Option, names, names, counts.tolist()))


def within_span(rows: Ordered, source: Source) -> Mask:
    """Two times alone hold on every day. Beside a date, a time alone is on that day."""
    start, end = (read_bound(text) if text else None for text in (source.start, source.end))
    bounds = [bound for bound in (start, end) if bound]
    days = [pd.Timestamp(bound.day).value for bound in bounds if bound.day]
    if days and not rows.dated:
        raise Question("the times have no date, so no day can be picked; give their date", "date")
    if rows.zone is None and any(bound.zone for bound in bounds):
        raise Question("the start or end has a time zone; give that of the trades too", "zone")

    low = (start and start.nanoseconds) or 0
    high = DAY if end is None or end.nanoseconds is None else end.nanoseconds
    after, before = (_clock(rows, bound and bound.zone) for bound in (start, end))
    if not days:
        after, before = after % DAY >= low, before % DAY < high
        overnight = (
            _in_utc(rows, start, low) >= _in_utc(rows, end, high) if start and end else False
        )
        inside = after | before if overnight else after & before
    else:
        low, high = low + days[0], high + days[-1]
        if start and end and low >= high:
            if not end.day:
                high += DAY
            elif not start.day:
                low -= DAY
            elif start.zone == end.zone:
                raise InputError(f"the start, {source.start}, is not before the end, {source.end}")
        inside = ((after >= low) | (start is None)) & ((before < high) | (end is None))
    if not (inside & rows.fields["is_trade"]).any():
        raise _nothing_there(rows, source)
    return inside


def _in_utc(rows: Ordered, bound: Bound | None, time: int) -> int:
    """A time of day, less its zone's offset at the first row, so that two can be compared."""
    first = rows.time[:1]
    return time - int((to_clock(first, (bound and bound.zone) or rows.zone) - first)[0])


def _clock(rows: Ordered, zone: tzinfo | None = None) -> Nanoseconds:
    """What a zone's clock showed; by default, what the file shows."""
    if zone is None and "offset" in rows.fields:
        return rows.time + rows.fields["offset"]
    return to_clock(rows.time, zone or rows.zone)


def _nothing_there(rows: Ordered, source: Source) -> Question:
    ends = (("from", source.start), ("to", source.end))
    span = " ".join(f"{word} {text}" for word, text in ends if text)
    days = days_of(rows)
    clock = _clock(rows)[rows.fields["is_trade"]]
    first, last = (f"{pd.Timestamp(clock[at]):%H:%M:%S}" for at in (0, -1))
    there = f"{listed(days)}, " if days else ""
    message = f"there is no trade {span}; the file has {there}from {first} to {last}"
    return Question(message, "start", days)
