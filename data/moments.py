"""Place typed times on the clock of some trades."""

from datetime import tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..filtering import InputError, Trades
from .questions import Question
from .rows import Nanoseconds
from .spelling import Bound, read_bound, split_time
from .stamps import DAY, NO_TIME, to_utc


class Clock(NamedTuple):
    """The times of trades or prints. A moment is a number on the same scale."""

    time: Nanoseconds
    zone: tzinfo | None
    dated: bool = True

    @classmethod
    def of(cls, trades: Trades, dated: bool = True) -> "Clock":
        return cls(
            trades.time.astype("datetime64[ns]", copy=False).view(np.int64), trades.zone, dated
        )

    def moment(self, text: str, reach: int = 0) -> int:
        """A time with no date is on the one day whose trades come within `reach` after it."""
        bound = self._bound(text)
        zone = bound.zone or self.zone
        if bound.day:
            days = pd.DatetimeIndex([bound.day])
        else:
            ends = _shown(self.time[[0, -1]], zone).tz_localize(None).normalize()
            days = pd.date_range(ends[0], ends[1])
        readings = _readings(days, bound.nanoseconds or 0, zone)
        touching = self._touching(days, readings, reach, zone)
        touched = np.flatnonzero(touching.any(axis=1))
        if (count := len(touched)) > 1:
            example = f"{days[int(touched[0])]:%Y-%m-%d} {text.strip()}"
            raise InputError(
                f"{text!r} falls on {count:,} days of these trades; add the date, as in {example!r}"
            )
        found = set((readings[touching] if count else readings[0]).tolist())
        if len(found) > 1 or NO_TIME in found:
            raise InputError(f"{text!r} falls in a change of the clocks; add its offset from UTC")
        return found.pop()

    def interval(self, start: str, end: str) -> tuple[int, int]:
        """An end with no date is on the start's day, or just past its midnight."""
        opens, closes = self._bound(start), self._bound(end)
        length = ((closes.nanoseconds or 0) - (opens.nanoseconds or 0)) % DAY
        first = self.moment(start, length)
        if closes.day:
            stop = self.moment(end)
        else:
            day = _shown(np.array([first]), closes.zone or self.zone)[0].date()
            stop = self.moment(f"{day} {end}")
            if stop < first and length < DAY / 2:
                stop = self.moment(f"{day + pd.Timedelta(days=1)} {end}")
        if stop <= first:
            raise InputError(f"the news from {start!r} to {end!r} must end after it starts")
        return first, stop

    def text(self, moment: int) -> str:
        """As `moment` reads it back: to the nanosecond, and with its offset if there is a zone."""
        return _shown(np.array([moment]), self.zone)[0].isoformat(" ")

    def label(self, moment: int) -> str:
        """Short, with the date only if the trades cover several."""
        first, at, last = _shown(np.array([self.time[0], moment, self.time[-1]]), self.zone)
        time = f"{at:%H:%M:%S}".removesuffix(":00")
        return time if first.date() == at.date() == last.date() else f"{at:%Y-%m-%d} {time}"

    @property
    def extent(self) -> str:
        form = "%Y-%m-%d %H:%M:%S" if self.dated else "%H:%M:%S"
        first, last = _shown(self.time[[0, -1]], self.zone).strftime(form)
        return f"the trades run from {first} to {last} {self.zone or ''}".rstrip()

    def require(self, what: str, has_zone: bool, has_date: bool) -> None:
        """Ask for whatever the trades lack to be set beside news that has it."""
        if not self.dated and (has_date or has_zone):
            why = "a date" if has_date else "a time zone, whose offset depends on the date"
            raise Question(f"{what} has {why}, but the trades have no date; give theirs", "date")
        if has_zone and self.zone is None:
            cause = f"{what} has a time zone, but the trades have none ({self.extent})"
            raise Question(f"{cause}; give theirs, such as America/New_York", "zone")

    def _bound(self, text: str) -> Bound:
        bound = read_bound(text)
        is_real_day = bound.day is not None and bound.day.year != 1970
        self.require(repr(text), bound.zone is not None and not self._is_own(bound), is_real_day)
        return bound

    def _is_own(self, bound: Bound) -> bool:
        """Whether this is how `text` writes a time of trades that have a zone but no date."""
        return self.zone is not None and bound.day is not None and bound.day.year == 1970

    def _touching(
        self, days: pd.DatetimeIndex, readings: Nanoseconds, reach: int, zone: tzinfo | None
    ) -> np.ndarray:
        """Whether each reading lies among its day's trades, or within `reach` before them."""
        midnights = (first_moments(days.as_unit("ns").asi8 + n * DAY, zone) for n in (0, 1))
        first, stop = (np.searchsorted(self.time, each)[:, None] for each in midnights)
        earliest, latest = self.time[first.clip(max=len(self.time) - 1)], self.time[stop - 1]
        return (first < stop) & (readings >= earliest - reach) & (readings <= latest)


def require_time(text: str) -> str:
    if not split_time(text):
        raise InputError(f"{text!r:.60} is not a time such as 14:00, 2:00 pm or 2013-10-09 14:00")
    return text


def find_trade(trades: Trades, text: str) -> int:
    """The index, from 0, of the first trade at or after a typed time or date."""
    clock = Clock.of(trades)
    index = int(np.searchsorted(clock.time, clock.moment(text)))
    if index == len(trades):
        raise InputError(f"there is no trade at or after {text!r}; {clock.extent}")
    return index


def _shown(moments: Nanoseconds, zone: tzinfo | None) -> pd.DatetimeIndex:
    index = pd.DatetimeIndex(moments.view("datetime64[ns]"))
    return index.tz_localize("UTC").tz_convert(zone) if zone else index


def _readings(days: pd.DatetimeIndex, nanoseconds: int, zone: tzinfo | None) -> Nanoseconds:
    """Two for each day. They differ in a repeated hour, and are NaT in one that is skipped."""
    local = days.as_unit("ns").asi8 + nanoseconds
    return np.column_stack(to_utc(local, zone) if zone else (local, local))


def first_moments(local: Nanoseconds, zone: tzinfo | None) -> Nanoseconds:
    """When the clock first showed each time, or went past it."""
    index, summer = pd.DatetimeIndex(local.view("datetime64[ns]")), np.ones(len(local), bool)
    return index.tz_localize(zone, ambiguous=summer, nonexistent="shift_forward").asi8
