"""Read a table's times, and say what had to be assumed."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, tzinfo
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from .counts import read_counts
from .formats.sheet import compute
from .header import words_of
from .numerals import read_numbers
from .questions import Option, Question
from .rows import Nanoseconds
from .seconds import split_seconds
from .source import Source
from .spelling import COMPACT, Spelled, read_date, read_zone, split_time
from .stamps import DAY, HOUR, MINUTE, NO_TIME, SECOND, Stamps, to_utc
from .table import Column, Table

_NUMBER = re.compile(
    r"(?!(19|20)\d{12}(\d{3}|\d{6}|[.,]\d+)?$)"  # Not 20131009093000.
    r"-?(\d+|\d{1,3}([.,\s]\d{3})+)([.,]\d*)?([eE][+-]?\d+)?"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:[\d:.]+(?P<zone>Z|[+-][\d:]+)?")
_EARLIEST, _LATEST = pd.Timestamp("1701"), pd.Timestamp("2250")  # What nanoseconds can hold.
# Programs with no type for a time of day put it on their first day, such as 1 January 1900.
_FIRST_DAYS = (-25_569, -25_568, -25_567, 0)
_NOT_A_TIME = "is not a time such as 2013-10-09 14:00:00.123"


def read_times(table: Table, source: Source, mark: str) -> Stamps:
    columns, head = table.columns, table.head
    time, header = columns["time"], head.header[head.roles["time"]]
    words, day_first = words_of(header), source.day_first
    if day_first is None:
        day_first = _order_in(head.header[head.roles.get("date", head.roles["time"])])
    if "minute" in columns and "second" in columns:
        stamps = _from_parts(time, columns["minute"], columns["second"])
    elif pa.types.is_timestamp(time.cells.type):
        stamps = _from_timestamps(time)
    elif _NUMBER.fullmatch(time.text(0)):
        unit = next((word for word in words if word in ("ms", "us", "ns")), None)
        unit = source.time_unit or head.layout.time_unit or unit
        stamps = read_counts(time, unit, "date" in columns, mark)
    else:
        time = time if time.is_text else _as_text(time)
        stamps = _from_iso(time) or _from_spellings(_with_colons(time), day_first)
    if ("date" in columns or not time.is_text) and _is_time_of_day(stamps):
        stamps = stamps._replace(time=stamps.time % DAY, dated=False)
    if not stamps.dated and "date" in columns:
        days = _date_column(columns["date"], day_first)
        stamps = stamps._replace(time=stamps.time + days, dated=True)
    if "millisecond" in columns and not (stamps.time % SECOND).any():
        stamps = stamps._replace(time=stamps.time + _part(columns["millisecond"], 1000, 10**6))
    return stamps._replace(zone=stamps.zone or _zone_in(header, words))


def _is_time_of_day(stamps: Stamps) -> bool:
    day = stamps.time[0] // DAY
    return not stamps.zone and day in _FIRST_DAYS and bool((stamps.time // DAY == day).all())


def _as_text(column: Column) -> Column:
    return replace(column, cells=column.cells.cast(pa.string()).fill_null(""))


def _order_in(header: str) -> bool | None:
    """Whether the day is first, as in Date (dd/mm/yyyy)."""
    found = re.search(r"\b(dd\Wmm|mm\Wdd)\Wyy", header.lower())
    return found[1].startswith("dd") if found else None


def _zone_in(header: str, words: list[str]) -> tzinfo | None:
    """As in Time (UTC+2), time_utc, or LSEG's Time[G]."""
    if re.search(r"(utc|gmt)\s*[+-]\s*\d", header, re.IGNORECASE):
        words = []
    bracketed = re.findall(r"[(\[](.+?)[)\]]", header.replace("[G]", "[GMT]"))
    names = [*bracketed, *(word for word in words if word in ("utc", "gmt", "et", "est"))]
    return next(filter(None, map(read_zone, names)), None)


def _part(column: Column, limit: int, size: int) -> Nanoseconds:
    numbers = read_numbers(column)
    if np.isnan(numbers).any():  # Too small to have thousands.
        numbers = read_numbers(column, ",")
    column.require((numbers >= 0) & (numbers < limit), f"is not a number below {limit}")
    return np.round(numbers * size).astype(np.int64)


def _from_parts(hour: Column, minute: Column, second: Column) -> Stamps:
    clock = _part(hour, 24, HOUR) + _part(minute, 60, MINUTE) + _part(second, 60, SECOND)
    return Stamps(clock, dated=False)


def _from_timestamps(time: Column) -> Stamps:
    clock = pd.DatetimeIndex(time.cells.to_pandas())
    naive = clock.tz_convert(None) if clock.tz else clock
    time.require(np.asarray((naive > _EARLIEST) & (naive < _LATEST)), "is out of range")
    return Stamps(clock.as_unit("ns").asi8, zone=clock.tz, in_utc=clock.tz is not None)


def _from_iso(time: Column) -> Stamps | None:
    """The usual case, and the fastest: ISO 8601 with one offset or none."""
    found = _ISO.fullmatch(time.text(0))
    if not found:
        return None
    zone = read_zone(found["zone"] or "")
    if zone and not compute.all(compute.ends_with(time.cells, found["zone"])).as_py():
        return None
    with suppress(pa.ArrowInvalid):
        stamps = time.cells.cast(pa.timestamp("ns", "UTC" if zone else None))
        return Stamps(stamps.cast(pa.int64()).to_numpy(), zone=zone, in_utc=zone is not None)


def _with_colons(time: Column) -> Column:
    """Times of one width such as 20131009 093000 are read sooner as 20131009 09:30:00."""
    found = COMPACT.match(time.cells[0].as_py())
    if not found or len(compute.binary_length(time.cells).unique()) > 1:
        return time
    cells = time.cells
    for group, mark in ((5, "."), (4, ":"), (3, ":"), (2, " ")):
        if found[group]:
            cells = compute.utf8_replace_slice(
                cells, found.end(group - 1), found.start(group), mark
            )
    return replace(time, cells=cells)


def _from_spellings(time: Column, day_first: bool | None) -> Stamps:
    fresh, seconds = split_seconds(time.cells)
    starts = time.take(fresh)
    codes, text = starts.distinct
    parts = [split_time(cell) or _midnight(cell) for cell in text.tolist()]
    starts.require(np.array([part is not None for part in parts])[codes], _NOT_A_TIME)
    dates, clock, zones = (
        np.array(each, kind)[codes]
        for each, kind in zip(
            zip(*filter(None, parts), strict=True), (object, np.int64, object), strict=True
        )
    )
    dated = bool(dates.any())
    if dated:
        clock += _days(starts, *pd.factorize(dates), day_first)
    lengths = np.diff(np.flatnonzero(fresh), append=len(fresh))
    stamps = Stamps(np.repeat(clock - seconds[fresh], lengths) + seconds, dated)
    if not zones.any():
        return stamps

    codes, names = pd.factorize(zones)
    found = [read_zone(name) for name in names]
    complaint = "has no zone that is known, such as Z, -04:00 or America/New_York"
    starts.require(np.array([zone is not None for zone in found])[codes], complaint)
    if len(set(found)) == 1:
        return stamps._replace(zone=found[0])
    offset = np.empty(len(clock), np.int64)
    for code, zone in enumerate(filter(None, found)):
        rows = codes == code
        early, late = to_utc(clock[rows], zone)
        complaint = "falls in a change of the clocks; write its offset from UTC"
        starts.take(rows).require((early == late) & (early != NO_TIME), complaint)
        offset[rows] = clock[rows] - early
    offset = np.repeat(offset, lengths)
    return Stamps(stamps.time - offset, dated, UTC, in_utc=True, offset=offset)


def _midnight(cell: str) -> Spelled | None:
    """Spreadsheets leave out a time of 00:00."""
    is_date = re.fullmatch(r"[\w ,./-]{6,20}", cell) and _dates(cell) != (None, None)
    return Spelled(cell, 0, "") if is_date else None


@lru_cache(4096)
def _dates(text: str) -> tuple[date | None, date | None]:
    """With the day first, and with the month first."""
    return read_date(text, True), read_date(text, False)


def _date_column(column: Column, day_first: bool | None) -> Nanoseconds:
    codes, text = column.distinct
    cells = text.str.replace(r"^(\d{8})\.0$", r"\1", regex=True).tolist()
    dates = [spelled.date if (spelled := split_time(cell)) else cell for cell in cells]
    places, distinct = pd.factorize(np.array(dates, object))
    return _days(column, places[codes], distinct, day_first)


def _days(
    column: Column, codes: NDArray[np.intp], dates: np.ndarray, day_first: bool | None
) -> Nanoseconds:
    """Midnights, in whichever order of day and month the whole column allows."""
    both = []
    for code, text in enumerate(dates):
        both.append(_dates(text))
        if both[-1] == (None, None):
            column.require(codes != code, "has no date that can be read, such as 2013-10-09")
    readings = list(np.array(both, "datetime64[ns]").T)
    if day_first is not None:
        readings = [readings[0 if day_first else 1]]
    best, *others = sorted(readings, key=lambda days: np.isnat(days).sum())
    if np.isnat(best).any():
        column.require(~np.isnat(best)[codes], "has its day and month the other way round")
    if others and not np.isnat(others[0]).any() and (differs := best != others[0]).any():
        row = int(np.argmax(differs[codes]))
        days = both[codes[row]]
        raise Question(
            column.blame(row, "could have the day or the month first; say which comes first"),
            "day_first",
            [
                Option(first, f"{day:%d %B %Y}")
                for first, day in zip((True, False), days, strict=True)
            ],
        )
    return best.view(np.int64)[codes]
