"""Read a calendar of releases. Formats, cells and times are read as in a trade file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import cache
from pathlib import Path
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa

from ..filtering import InputError
from .calendar import Calendar
from .formats import parts_of
from .formats.sheet import Sheet
from .header import Head
from .layouts.layout import Role
from .layouts.plain import HEADERS, PLAIN
from .questions import Question
from .rows import Nanoseconds
from .source import Source
from .spelling import read_zone, split_time
from .stamps import NO_TIME, to_utc
from .table import Column, Table
from .times import read_times
from .unpack import check_size, read_bytes

MAX_BYTES = 50 * 10**6
# Best first, in lower case and without spaces, punctuation or anything in brackets.
_HEADERS = {
    "name": "event eventname events name title release releasename indicator report headline "
    "description label news",
    "date": f"{HEADERS['date']} releasedate eventdate day",
    "time": f"{HEADERS['time']} releasetime eventtime",
    "zone": "timezone tz zone",
    "actual": "actual actualvalue",
    "forecast": "forecast consensus expected estimate survey survm",
    "country": "currency cur ccy country",
}


def read_calendar(
    file: str | Path | bytes | pd.DataFrame,
    name: str | None = None,
    zone: str | None = None,
    day_first: bool | None = None,
) -> Calendar:
    """`zone` is for times that have none. A `Question` asks for `calendar_day_first`."""
    if isinstance(file, str | Path):
        name, file = name or Path(file).name, read_bytes(Path(file), MAX_BYTES)
    name, source = name or "the calendar", Source(zone=zone, day_first=day_first)
    try:
        check_size(len(file), MAX_BYTES)
        for sheet in (sheet for part in parts_of(file, name) for sheet in part.sheets()):
            # A title can have a header's words, but it is narrower.
            for at in sorted(range(len(sheet.top)), key=lambda at: -sum(map(bool, sheet.top[at]))):
                if places := _find_columns(sheet.top[at], sheet.top[at + 1 :]):
                    return _calendar(name, sheet, at, places, source)
        raise InputError(
            "no header names an event column (event, name or title) beside one of dates and "
            "times, such as 2013-10-09 14:00"
        )
    except InputError as error:
        if isinstance(error, Question) and error.field == "day_first":
            raise Question(f"{name}: {error}", "calendar_day_first", error.options) from None
        raise InputError(f"{name}: {error}") from None


def _find_columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> dict[str, int] | None:
    keys = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell.lower()) for cell in header]
    places = {
        role: keys.index(key)
        for role, spellings in _HEADERS.items()
        if (key := next((key for key in spellings.split() if key in keys), None))
    }
    if "name" not in places or any(split_time(cell[:80]) for cell in header):
        return None
    # Headers such as "utc" say nothing, so the cells decide: best is a time with a date and a zone.
    scores = {}
    for at in set(range(len(header))) - {places["name"]}:
        cells = [row[at] for row in rows if at < len(row) and row[at]]
        times = [spelled for cell in cells if (spelled := split_time(cell[:80]))]
        if 2 * len(times) > len(cells) and (times[0].date or "date" in places):
            has_zone = bool(times[0].zone or _zone_named(header[at]))
            is_clock = any(time.nanoseconds for time in times)
            scores[at] = (is_clock, has_zone, at == places.get("time"), -at)
    if scores:
        places["time"] = max(scores, key=lambda at: scores[at])
    if "date" in places and places.setdefault("time", places["date"]) == places["date"]:
        del places["date"]
    return places if "time" in places else None


def _zone_named(header: str) -> tzinfo | None:
    """As in utc, new_york or "Time, London"."""
    words = re.sub(r"date|time(stamp)?|[^a-z]", "", header.lower())
    return None if re.search(r"\d", header) else read_zone(_cities().get(words, words))


@cache
def _cities() -> dict[str, str]:
    keys = sorted(key for key in available_timezones() if "/" in key and "Etc/" not in key)
    return {key.split("/")[-1].replace("_", "").lower(): key for key in keys}


def _calendar(
    title: str, sheet: Sheet, at: int, places: dict[str, int], source: Source
) -> Calendar:
    header = tuple(sheet.top[at])
    loaded = sheet.load(at + 1, len(header), list(places.values()))
    columns = {
        role: Column(role, column, loaded.lines, sheet.unit)
        for role, column in zip(places, loaded.columns, strict=True)
    }
    cells = pd.DataFrame({role: _texts(column) for role, column in columns.items()})
    is_event = cells["name"].ne("") & cells["name"].ne(header[places["name"]])
    if "date" in cells:  # Printed calendars give a date, and a time, only when it changes.
        is_ditto = cells["date"].eq("")
        cells["date"] = cells["date"].mask(is_ditto).ffill().fillna("")
        cells["time"] = cells["time"].mask(is_ditto & cells["time"].eq("")).ffill().fillna("")
    is_timed = cells["time"].str.contains(r"(?i)\d:\d|\d\s*[ap]\.?m|\d\d?[.h]\d\d$|^\d{9}|^\d+\.\d")
    kept = (is_event & is_timed).to_numpy(bool)
    if not kept.any():
        raise InputError("no event has a time of day, such as 2013-10-09 14:00")
    cells = cells[kept]
    if "zone" in cells:
        cells["time"] = (cells["time"] + " " + cells["zone"]).str.strip()

    roles: dict[Role, int] = {role: places[role] for role in ("time", "date") if role in places}
    when: dict[Role, Column] = {
        role: replace(columns[role].take(kept), cells=pa.chunked_array([list(cells[role])]))
        for role in roles
    }
    table = Table(Head(sheet, PLAIN, roles, header, at + 1), when, Counter(), None)
    time, zone = _moments(table, source)
    if "country" in cells and cells["country"].nunique() > 1:
        cells["name"] = (cells["country"] + " " + cells["name"]).str.strip()
    order = np.argsort(time, kind="stable")
    cells = cells.iloc[order].reindex(columns=["name", "actual", "forecast"], fill_value="")
    names, actual, forecast = (tuple(cells[role]) for role in cells)
    untimed = int((is_event & ~is_timed).sum())
    return Calendar(title, time[order], zone, names, actual, forecast, untimed)


def _texts(column: Column) -> "pd.Series[str]":
    codes, text = column.distinct
    return text.str.replace("[\\s\u00a0]+", " ", regex=True).take(codes).reset_index(drop=True)


def _moments(table: Table, source: Source) -> tuple[Nanoseconds, tzinfo | None]:
    column = table.columns["time"]
    stamps = read_times(table, source, "," if table.head.sheet.separator == ";" else ".")
    if not stamps.dated:
        raise InputError(column.blame(0, "has no date"))
    header = table.head.header[table.head.roles["time"]]
    zone = stamps.zone or read_zone(source.zone or "") or _zone_named(header)
    if stamps.in_utc or zone is None:
        return stamps.time, zone
    early, late = to_utc(stamps.time, zone)
    complaint = "falls in a change of the clocks; write its offset from UTC"
    column.require((early == late) & (early != NO_TIME), complaint)
    return early, zone
