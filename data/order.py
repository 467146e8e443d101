"""Put one symbol's rows in order, on a date and on a clock."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, tzinfo
from typing import Any

import numpy as np
import pandas as pd

from ..filtering import InputError
from .questions import Question
from .records import Fields, Records
from .report import counted
from .rows import Nanoseconds
from .spelling import read_date, read_zone
from .stamps import DAY, HOUR, MINUTE, NO_TIME, to_utc
from .wraps import unwrapped

DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")


@dataclass
class Ordered:
    """One symbol's trades and quotes. Once built, oldest first, and in UTC if there is a zone."""

    fields: Fields
    unit: str  # "line" or "row".
    dated: bool
    zone: tzinfo | None = None
    written_in: tzinfo | None = None  # The zone of the file's own clock; `zone` is the one shown.
    zone_from: str | None = None  # "file", "layout" or "user".
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    @property
    def time(self) -> Nanoseconds:
        return self.fields["time"]

    def keep(self, rows: Any) -> None:
        self.fields = {name: values[rows] for name, values in self.fields.items()}

    def skip(self, rows: np.ndarray, reason: str) -> None:
        if count := int(np.count_nonzero(rows)):
            self.skipped[reason] += count
            self.keep(~rows)

    def blame(self, row: int, complaint: str) -> str:
        shown = pd.Timestamp(self.time[row])
        return (
            f"{self.unit} {self.fields['line'][row]}: time "
            f"{shown if self.dated else shown.time()} {complaint}"
        )


def date_in(names: Sequence[str]) -> date | None:
    """The date in the nearest name that has just one."""
    for name in names:
        days = {read_date(f"{y}-{m}-{d}", False) for y, _, m, d in DATE_IN_NAME.findall(name)}
        # Lean's futures also name their expiry, which is later.
        if len(days := days - {None}) == 1 or (days and re.match(r"\d{8}_\w+_tick_", name)):
            return min(filter(None, days))
    return None


def put_in_order(records: Records, symbol: str, day: date | None, zone: tzinfo | None) -> Ordered:
    """`day` and `zone` are for times that have none of their own."""
    stamps = records.stamps
    rows = Ordered(records.fields | {"time": stamps.time}, records.head.sheet.unit, stamps.dated)
    rows.skipped.update(records.skipped)
    rows.notes += [*stamps.notes, *records.notes]
    if "symbol" in rows.fields:
        rows.skip(rows.fields.pop("symbol") != records.symbols.index(symbol), "other symbols")
    if "unpriced" in rows.fields:
        rows.skip(rows.fields.pop("unpriced"), "trades with no price")
    if "id" in rows.fields:
        _order_by_id(rows)
    in_order = bool((rows.time[1:] >= rows.time[:-1]).all())
    if not in_order:
        _oldest_first(rows)
    if not in_order and rows.dated and not stamps.in_utc:
        rows.fields["time"], notes = unwrapped(rows.time, rows.fields["line"], records.head)
        rows.notes += notes
    if not rows.dated:
        _pass_midnights(rows)
        if day is not None:
            rows.fields["time"], rows.dated = rows.time + pd.Timestamp(day).value, True

    vendors = read_zone(records.head.layout.zone or "") if rows.dated else None
    zones = {"file": stamps.zone, "layout": vendors, "user": zone}
    rows.zone_from = next((origin for origin, each in zones.items() if each), None)
    rows.zone = rows.written_in = stamps.zone or vendors or zone
    if rows.zone is None and not in_order:
        _check_no_repeated_hour(rows)
    if not in_order and not stamps.dated:
        _check_no_fall(rows, None if stamps.in_utc else rows.zone)
    if rows.zone and not stamps.in_utc:
        rows.fields["time"] = _in_utc(rows, rows.zone)
    if backwards := int(np.count_nonzero(rows.time[1:] < rows.time[:-1])):
        rows.notes.append(f"The rows are sorted: time went backwards {counted(backwards, 'time')}.")
        rows.keep(np.argsort(rows.time, kind="stable"))
    return rows


def _order_by_id(rows: Ordered) -> None:
    ids = rows.fields.pop("id")
    if (ids[1:] > ids[:-1]).all():
        return
    order = np.lexsort((ids, rows.time))
    if (order[1:] < order[:-1]).any():
        rows.notes.append("The rows are sorted by time and id.")
    rows.keep(order)
    repeats = [np.diff(each) == 0 for each in (ids[order], rows.time, rows.fields["price"])]
    rows.skip(np.r_[False, np.all(repeats, 0)], "repeats")


def _oldest_first(rows: Ordered) -> None:
    steps = np.diff(rows.time)
    if not rows.dated:
        steps = np.where(np.abs(steps) > DAY // 2, -steps, steps)  # Over midnight.
    if (steps < 0).sum() > (steps > 0).sum():
        rows.keep(slice(None, None, -1))  # Not sorted: rows that share a time are reversed too.
        rows.notes.append("The newest row came first, so the rows are reversed.")


def _pass_midnights(rows: Ordered) -> None:
    """Times with no date go on into the next day."""
    steps = np.diff(rows.time, prepend=rows.time[0])
    if steps.min() >= 0 or rows.time.max() >= DAY:
        return
    # A late print just after midnight belongs to the day before.
    days = np.cumsum((steps < -DAY // 2).astype(int) - (steps > DAY - MINUTE))
    if days.any():
        rows.notes.append("The times pass midnight, so the later ones are on the next day.")
        rows.fields["time"] = rows.time + DAY * days


def _check_no_fall(rows: Ordered, zone: tzinfo | None) -> None:
    """Of times with no date of their own: sorting them could shuffle two days together."""
    falls = np.flatnonzero(np.diff(rows.time) < -MINUTE) + 1
    if zone and rows.dated and len(falls):
        early, late = to_utc(rows.time[falls], zone)
        falls = falls[(early == late) | (late < to_utc(rows.time[falls - 1], zone)[0])]
    if len(falls):
        raise InputError(rows.blame(falls[0], "is out of order, and has no date to place it by"))


def _check_no_repeated_hour(rows: Ordered) -> None:
    """Clocks go back early on a Sunday in spring or autumn. Sorting would mix the two hours."""
    back = np.flatnonzero(rows.time[1:] < rows.time[:-1] - 10 * MINUTE) + 1
    if rows.dated and len(back) == 1 and rows.time[back[0] - 1] - rows.time[back[0]] <= HOUR:
        when = pd.Timestamp(int(rows.time[back[0]]))
        if when.day_name() == "Sunday" and when.hour < 4 and when.month in (3, 4, 10, 11):
            complaint = "goes back, as when summer time ends; give the time zone"
            raise Question(rows.blame(back[0], complaint), "zone")


def _in_utc(rows: Ordered, zone: tzinfo) -> Nanoseconds:
    """In the hour that the clocks repeat, the rows' order says which time round it is."""
    early, late = to_utc(rows.time, zone)
    if early.min() == NO_TIME:
        complaint = f"is skipped by the clocks in {zone}; is that the right zone?"
        raise InputError(rows.blame(int(early.argmin()), complaint))
    repeated = np.flatnonzero(early != late)
    for day in np.unique(rows.time[repeated] // DAY):
        hour = repeated[rows.time[repeated] // DAY == day]
        steps = np.diff(rows.time[hour], prepend=rows.time[hour[0]])
        if steps.min() > -MINUTE:
            complaint = f"comes twice in {zone}, and the rows' order does not say which this is"
            raise InputError(rows.blame(hour[0], f"{complaint}; give an offset as the zone"))
        again = hour[steps.argmin() :]
        early[again] = late[again]
    return early
