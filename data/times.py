"""Read a table's times, and say what had to be assumed."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, timezone, tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..filtering import InputError
from .counts import read_counts
from .dates import date_column, is_date, midnights
from .formats.sheet import compute
from .header import words_of
from .layouts.layout import Role
from .numerals import read_numbers
from .rows import Nanoseconds
from .seconds import split_seconds
from .source import Source
from .spelling import COMPACT, Spelled, read_zone, split_time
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

# Columns that go on where the time stops: the unit that it stops at, and theirs.
_FINER: dict[Role, tuple[int, int]] = {
    "second": (MINUTE, SECOND),
    "millisecond": (SECOND, 10**6),
    "microsecond": (SECOND, 10**3),
    "nanosecond": (SECOND, 1),
}


class _Zones(NamedTuple):
    column: Column
    codes: NDArray[np.integer]  # Each row's place among the names.
    names: list[str]


def read_times(table: Table, source: Source, mark: str) -> Stamps:
    columns, head = table.columns, table.head
    time, header = columns["time"], head.header[head.roles["time"]]
    words, day_first = words_of(header), source.day_first
    if day_first is None:
        day_first = _order_in(head.header[head.roles.get("date", head.roles["time"])])
    zones = None
    finer: list[Role] = [role for role in _FINER if role in columns]
    if "minute" in columns and "second" in columns:
        stamps = _from_parts(time, columns["minute"], columns["second"])
        finer.remove("second")
    elif pa.types.is_timestamp(time.cells.type):
        stamps = _from_timestamps(time)
    elif _NUMBER.fullmatch(time.text(0)):
        unit = next((word for word in words if word in ("ms", "us", "ns")), None)
        unit = source.time_unit or head.layout.time_unit or unit
        stamps = read_counts(time, unit, "date" in columns, mark)
    else:
        time = time if time.is_text else _as_text(time)
        iso = _from_iso(time)
        stamps, zones = (iso, None) if iso else _from_spellings(_with_colons(time), day_first)
    if ("date" in columns or not time.is_text) and not zones and _is_time_of_day(stamps):
        stamps = stamps._replace(time=stamps.time % DAY, dated=False)
    if not stamps.dated and "date" in columns:
        days = date_column(columns["date"], day_first)
        stamps = stamps._replace(time=stamps.time + days, dated=True)
    for role in finer:
        stamps = _refined(stamps, columns[role], *_FINER[role])
    if "half" in columns and not stamps.in_utc:
        stamps = _in_halves(stamps, columns["half"])
    zone = stamps.zone or _zone_in(header, words)
    if not (zones or zone) and "zone" in columns:
        codes, names = columns["zone"].distinct
        if len(names) > 1 or read_zone(names[0]):
            zones = _Zones(columns["zone"], codes, names.tolist())
    # Last, as a zone's offset depends on the date.
    return _in_zones(stamps, time, zones) if zones else stamps._replace(zone=zone)


def _refined(stamps: Stamps, column: Column, whole: int, size: int) -> Stamps:
    # A column that is mostly past the limit counts from elsewhere, such as midnight.
    if (stamps.time % whole).any() or (read_numbers(column) >= whole // size).mean() > 0.5:
        return stamps
    return stamps._replace(time=stamps.time + _part(column, whole // size, size))


def _in_halves(stamps: Stamps, half: Column) -> Stamps:
    hour = stamps.time % DAY // HOUR
    if hour.min() < 1 or hour.max() > 12:  # The clock has 24 hours, and needs no AM or PM.
        return stamps
    start = half.decode(lambda word: {"a": 0, "p": 12}.get(word[:1], -1), np.int64)
    half.require(start >= 0, "is not AM or PM")
    return stamps._replace(time=stamps.time + (start + hour % 12 - hour) * HOUR)


def _in_zones(stamps: Stamps, time: Column, zones: _Zones) -> Stamps:
    found = [read_zone(name) for name in zones.names]
    if None in found:
        complaint = "has no zone that is known, such as Z, -04:00 or America/New_York"
        zones.column.require(np.array([each is not None for each in found])[zones.codes], complaint)
    if len(set(found)) == 1:
        return stamps._replace(zone=found[0])
    offset = np.empty(len(stamps.time), np.int64)
    for code, zone in enumerate(filter(None, found)):
        rows = zones.codes == code
        if isinstance(zone, timezone):
            offset[rows] = pd.Timedelta(zone.utcoffset(None)).value
            continue
        if not stamps.dated:
            complaint = "has no date, which each row needs when zones differ; add a date column"
            raise InputError(time.blame(int(rows.argmax()), complaint))
        early, late = to_utc(stamps.time[rows], zone)
        if not (clear := (early == late) & (early != NO_TIME)).all():
            complaint = "falls in a change of the clocks; write its offset from UTC"
            time.take(rows).require(clear, complaint)
        offset[rows] = stamps.time[rows] - early
    return stamps._replace(time=stamps.time - offset, zone=UTC, in_utc=True, offset=offset)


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


def _from_spellings(time: Column, day_first: bool | None) -> tuple[Stamps, _Zones | None]:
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
        clock += midnights(starts, *pd.factorize(dates), day_first)
    lengths = np.diff(np.flatnonzero(fresh), append=len(fresh))
    stamps = Stamps(np.repeat(clock - seconds[fresh], lengths) + seconds, dated)
    if not zones.any():
        return stamps, None
    codes, names = pd.factorize(zones)
    return stamps, _Zones(time, np.repeat(codes, lengths), names.tolist())


def _midnight(cell: str) -> Spelled | None:
    """Spreadsheets leave out a time of 00:00."""
    return (
        Spelled(cell, 0, "") if re.fullmatch(r"[\w ,./-]{6,20}", cell) and is_date(cell) else None
    )
