"""Read a column of times, and say what had to be assumed."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from .spelling import read_date, read_zone, split_time
from .table import Column

_NUMBER = re.compile(r"\d+([.,]\d*)?([eE]\+?\d+)?")
# Epoch seconds from 1979 to 2096. No two units overlap, nor does any with 20131009093000.
_EPOCH_LOW, _EPOCH_HIGH = 3e8, 4e9
_UNITS = {"seconds": 10**9, "milliseconds": 10**6, "microseconds": 10**3, "nanoseconds": 1}
_MOST_SECONDS = 1e6  # Beyond this, a count with no date is more likely to be milliseconds.
_NO_DATE = "The times have no date, so they are shown on 1 January 1970."


class Times(NamedTuple):
    clock: pd.DatetimeIndex
    notes: tuple[str, ...] = ()
    dated: bool = True


def read_times(time: Column, date: Column | None = None) -> Times:
    """`date` is used where the times have none of their own."""
    time.require(time.cells.notna().to_numpy(), "is missing")
    if pd.api.types.is_datetime64_any_dtype(time.cells):
        return _in_nanoseconds(time, pd.DatetimeIndex(time.cells))
    text = time.cells.astype(str)
    first = text.iloc[0].strip()
    if _NUMBER.fullmatch(first) and not re.fullmatch(r"(19|20)\d{12}(\d{3})?", first):
        return _from_numbers(time, text, date)
    spelled = split_time(first)
    if date is not None and spelled and not spelled.date:
        date.require(date.cells.notna().to_numpy(), "is missing")
        days = date.cells.astype(str).str.replace(r"[ T]0?0:00(:00)?$", "", regex=True)
        text = days + " " + text
        time = replace(time, cells=text)
    with suppress(ValueError):  # The usual case, and by far the fastest.
        clock = pd.DatetimeIndex(pd.to_datetime(text, format="ISO8601"))
        if not clock.hasnans and 1700 < clock.min().year <= clock.max().year < 2250:
            return Times(clock.as_unit("ns"))
    return _from_spellings(time, text)


def _in_nanoseconds(time: Column, clock: pd.DatetimeIndex) -> Times:
    time.require(np.asarray((clock.year > 1700) & (clock.year < 2250)), "is out of range")
    return Times(clock.as_unit("ns"))


def _from_numbers(time: Column, text: "pd.Series[str]", date: Column | None) -> Times:
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy()
    time.require(np.isfinite(numbers), "is not a number, as the first time is")
    middle = float(np.median(numbers))
    for unit, nanoseconds in _UNITS.items():
        if _EPOCH_LOW < middle * nanoseconds / 1e9 < _EPOCH_HIGH:
            seconds = numbers * (nanoseconds / 1e9)
            time.require((seconds > _EPOCH_LOW) & (seconds < _EPOCH_HIGH), f"is not in {unit}")
            note = f"The times are read as {unit} since 1970, in UTC."
            return Times(_since_1970(numbers, nanoseconds).tz_localize("UTC"), (note,))

    advice = "write times as 2013-10-09 14:00:00.123"
    unclear = (numbers < 0) | (numbers > _MOST_SECONDS) | (date is not None)
    time.require(~unclear, f"is a number in no known unit; {advice}")
    # A spreadsheet counts days from 1900, so its times lie close together, around 40,000.
    if 25_000 < middle < 60_000 and np.ptp(numbers) < 100:
        time.require(numbers % 1 == 0, f"may be seconds or a spreadsheet's day number; {advice}")
    notes = ("The times are read as seconds.", _NO_DATE)
    return Times(_since_1970(numbers, 10**9), notes, dated=False)


def _since_1970(numbers: np.ndarray, nanoseconds: int) -> pd.DatetimeIndex:
    whole, fraction = np.divmod(numbers, 1)
    # A float holds today's time to about a microsecond; further digits are rounding error.
    stamps = whole.astype(np.int64) * nanoseconds
    stamps += np.round(fraction * float(nanoseconds), -3).astype(np.int64)
    return pd.DatetimeIndex(stamps.view("datetime64[ns]"))


def _from_spellings(time: Column, text: "pd.Series[str]") -> Times:
    parts = [split_time(cell) for cell in text.tolist()]
    complaint = "is not a time such as 2013-10-09 14:00:00.123"
    time.require(np.array([part is not None for part in parts]), complaint)
    dates, nanoseconds, zones = zip(*filter(None, parts), strict=True)
    dated = bool(dates[0])
    days = _days(time, dates) if any(dates) else np.datetime64("1970-01-01")
    clock = pd.DatetimeIndex(days + np.array(nanoseconds, "timedelta64[ns]"))
    notes = () if dated else (_NO_DATE,)
    if not any(zones):
        return Times(clock, notes, dated)

    codes, names = pd.factorize(np.array(zones, object))
    found = [read_zone(name) for name in names]
    complaint = "has no zone that is known, such as Z, -04:00 or America/New_York"
    time.require(np.array([zone is not None for zone in found])[codes], complaint)
    stamps = np.empty(len(clock), "datetime64[ns]")
    for code, zone in enumerate(found):
        local = clock[codes == code].tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        stamps[codes == code] = local.tz_convert(None)
    time.require(~np.isnat(stamps), "falls in a change of the clocks; write its offset from UTC")
    in_utc = pd.DatetimeIndex(stamps).tz_localize("UTC")
    if len(set(found)) > 1:
        return Times(in_utc, (*notes, "The times have several offsets, so they are put in UTC."))
    return Times(in_utc.tz_convert(found[0]), notes, dated)


def _days(time: Column, dates: tuple[str, ...]) -> np.ndarray:
    """The dates, in whichever order of day and month the whole column allows."""
    codes, distinct = pd.factorize(np.array(dates, object))
    readings = [
        np.array([read_date(text, day_first) for text in distinct], "datetime64[D]")[codes]
        for day_first in (True, False)
    ]
    best, other = sorted(readings, key=lambda days: np.isnat(days).sum())
    time.require(~np.isnat(best), "has no date that can be read, such as 2013-10-09")
    if not np.isnat(other).any():
        complaint = "could have the day or the month first; write dates year first, as 2013-10-09"
        time.require(best == other, complaint)
    return best
