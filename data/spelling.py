"""Dates, clock times and zones as people write them, in a file or in a box on the page."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from ..filtering import InputError

_TIME = re.compile(
    r"""(?:(?P<date>.*?\d)(?:[TD_-]|,?\s+(?:at\s+)?|(?<=[a-z]\d{4}):))??
    (?P<hour>\d{1,2})(?=:|\s*[ap]\.?m)
    (?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,:](?P<fraction>\d+))?)?)?
    \s*(?:(?P<half>[ap])\.?m\b\.?)?
    \s*(?P<zone>[a-z+-].*)?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
COMPACT = re.compile(r"(\d{8})[T _-]?(\d\d)(\d\d)(\d\d)[., ]?(\d*)(?=\s*(?:[A-Za-z+-].*)?$)")
_OFFSET = re.compile(r"(?:utc|gmt)?\s*([+-])([01]?\d)(?::?([0-5]\d))?")
# People write EST in summer too, so both names mean New York's clock. CST is also China's.
_ZONE_NAMES = {
    name: key
    for key, names in {
        "america/new_york": "et est edt",
        "america/chicago": "ct cdt",
        "america/denver": "mt mdt",
        "america/los_angeles": "pt pst pdt",
        "europe/london": "bst",
        "cet": "cest",
        "asia/tokyo": "jst",
        "asia/hong_kong": "hkt",
        "asia/singapore": "sgt",
    }.items()
    for name in names.split()
}
_WEEKDAY_OR_ORDINAL = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
_NAMED_MONTHS = [
    form.format(month, year)
    for form in ("%d {} {}", "{} %d {}", "%d{}{}")
    for month in ("%b", "%B")
    for year in ("%Y", "%y")
]


class Spelled(NamedTuple):
    """A written time, in parts. The date and the zone may be empty."""

    date: str
    nanoseconds: int  # Since midnight.
    zone: str


class Bound(NamedTuple):
    day: date | None
    nanoseconds: int | None  # Since midnight.
    zone: tzinfo | None


def split_time(text: str) -> Spelled | None:
    """None unless the text holds a time of day."""
    text = " ".join(text.split())
    if compact := COMPACT.match(text):
        text = "{} {}:{}:{}.{}0".format(*compact.groups()) + text[compact.end() :]
    found = _TIME.fullmatch(text)
    if not found:
        return None
    day, hour, minute, second, fraction, half, zone = found.groups("")
    hour = int(hour)
    if hour > (12 if half else 23):
        return None
    if half:
        hour = hour % 12 + 12 * (half.lower() == "p")
    seconds = 3600 * hour + 60 * int(minute or 0) + int(second or 0)
    return Spelled(day, seconds * 10**9 + int(fraction[:9].ljust(9, "0")), zone)


def read_date(text: str, day_first: bool) -> date | None:
    """`day_first` settles 01/02/2024. With dots, as in 01.02.2024, the day always comes first."""
    bare = _WEEKDAY_OR_ORDINAL.sub("", text.strip().lower())
    words = " ".join(re.findall(r"[^\W_]+", bare))
    order = "%d %m" if day_first or "." in text else "%m %d"
    compact = ["%Y%m%d"] if len(words) == 8 else []
    for form in ("%Y %m %d", f"{order} %Y", f"{order} %y", "%Y %b %d", *compact, *_NAMED_MONTHS):
        with suppress(ValueError):
            day = datetime.strptime(words, form).date()
            return day if 1700 < day.year < 2250 else None  # What nanoseconds can hold.
    return None


def read_year_first(text: str) -> date | None:
    """As in 24-03-14, unless that day is yet to come."""
    with suppress(ValueError):
        day = datetime.strptime(re.sub(r"[./]", "-", text.strip()), "%y-%m-%d").date()
        return day if day <= date.today() and text.strip()[:2].isdecimal() else None
    return None


def read_day(text: str) -> date:
    """A typed date, refused unless it can be read in just one way."""
    readings = {day for day_first in (True, False) if (day := read_date(text, day_first))}
    if not readings:
        raise InputError(f"{text!r:.60} is not a date such as 2013-10-09")
    if len(readings) > 1:
        options = " or ".join(map(str, sorted(readings)))
        raise InputError(f"{text!r} could have the day or the month first; write {options}")
    day, other = readings.pop(), read_year_first(text)
    if other and other != day:
        raise InputError(f"{text!r} could have the year first or last; write {other} or {day}")
    return day


def read_bound(text: str) -> Bound:
    """One end of a span: a date, a time of day, or both."""
    spelled = split_time(text)
    if spelled is None:
        if not any(read_date(text, day_first) for day_first in (True, False)):
            raise InputError(
                f"{text!r:.60} is not a time or date such as 14:00, 2013-10-09 or 2013-10-09 14:00"
            )
        return Bound(read_day(text), None, None)
    zone = read_zone(spelled.zone)
    if spelled.zone and zone is None:
        raise InputError(f"{text!r} has no zone that is known, such as UTC, -04:00 or Asia/Tokyo")
    return Bound(read_day(spelled.date) if spelled.date else None, spelled.nanoseconds, zone)


def read_zone(text: str) -> tzinfo | None:
    """From Z, UTC, an offset, ET or a name such as Europe/London; None for anything else."""
    name = text.strip().lower()
    if name in ("z", "utc", "gmt"):
        return UTC
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    key = _zone_keys().get(_ZONE_NAMES.get(name, name))
    return ZoneInfo(key) if key else None


@cache
def _zone_keys() -> dict[str, str]:
    return {key.lower(): key for key in available_timezones()}
