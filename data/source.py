"""The [source] table of the settings: which trades of a file to take, and what it leaves unsaid."""

import datetime
from typing import Any, Literal

from pydantic import field_validator

from ..filtering.schema import Schema
from .layouts import LAYOUTS
from .spelling import read_bound, read_day, read_zone

Place = int | str  # A column's position from 1, or its header. 0 leaves the column out.


class Columns(Schema):
    """Which column is which. Those left out are found by their headers."""

    time: Place | None = None
    date: Place | None = None
    price: Place | None = None
    size: Place | None = None
    side: Place | None = None
    bid: Place | None = None
    ask: Place | None = None
    symbol: Place | None = None
    news: Place | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _check_place(cls, given: Any) -> Any:
        if given == "0":
            return 0
        if given is None or isinstance(given, str) or (type(given) is int and given >= 0):
            return None if given == "" else given
        raise ValueError(f"{given!r:.60} is not a header, a position from 1, or 0 for none")


class Source(Schema):
    symbol: str | None = None
    # A date, a time of each day, or both. An end date is included, and an end time is not.
    start: str | None = None
    end: str | None = None
    zone: str | None = None  # The clock to show, and that of times which have no zone.
    date: str | None = None  # For times that have none.
    day_first: bool | None = None  # Whether 01/02/2024 is in February.
    decimal_comma: bool | None = None  # Whether 1,234 is less than 2.
    time_unit: Literal["s", "ms", "us", "ns", "hhmmss", "days"] | None = None  # For numbers.
    sheet: str | None = None  # Of a workbook, or the file to take from a zip archive.
    layout: str | None = None
    columns: Columns = Columns()

    @field_validator("symbol", "start", "end", "date", "sheet", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        """Allow TOML's unquoted dates, times and numbers. A blank box gives nothing."""
        if isinstance(given, datetime.date | datetime.time | int | str):
            return str(given).strip() or None
        return given

    @field_validator("start", "end")
    @classmethod
    def _check_bound(cls, text: str | None) -> str | None:
        if text is not None:
            read_bound(text)
        return text

    @field_validator("date")
    @classmethod
    def _check_date(cls, text: str | None) -> str | None:
        return text and read_day(text).isoformat()

    @field_validator("layout")
    @classmethod
    def _check_layout(cls, name: str | None) -> str | None:
        if name and name.lower() not in LAYOUTS:
            raise ValueError(f"{name!r:.60} is not one of {', '.join(sorted(LAYOUTS))}")
        return name.lower() if name else None

    @field_validator("zone")
    @classmethod
    def _check_zone(cls, text: str | None) -> str | None:
        if text and read_zone(text) is None:
            raise ValueError(f"{text!r:.60} is not a zone such as UTC, -04:00 or America/New_York")
        return text or None


WHOLE = Source()  # All of a file, as it describes itself.
