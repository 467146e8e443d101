"""Split a file into the runs that it holds: one for each sheet, symbol and day."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from ..filtering import InputError
from .order import Ordered
from .questions import Question
from .source import Source
from .span import days_of, within_span
from .spelling import read_bound
from .trade_file import ALL_SHEETS, TradeFile, pick_rows


class Piece(NamedTuple):
    source: Source  # Picks just this piece from its file.
    symbol: str = ""  # Each is blank if the file does not say.
    date: str = ""
    error: InputError | None = None  # Why this part of the file cannot be split further.


def pieces_of(file: TradeFile, source: Source) -> Iterator[Piece]:
    """None if the file has no trades of the source's symbol or span."""
    try:
        _, symbol, rows = pick_rows(file.tables(source), source)
        days = _days(rows, source)
    except InputError as error:
        field = error.field if isinstance(error, Question) else ""
        if isinstance(error, Question) and field in ("sheet", "symbol") and not dict(source)[field]:
            for option in error.options:
                if (field, option.value) != ("sheet", ALL_SHEETS):
                    yield from pieces_of(file, source.replace(**{field: option.value}))
        elif field not in ("symbol", "start"):
            yield Piece(source, source.symbol or "", error=error)
        return
    for day, own in days.items():
        yield Piece(own if len(days) > 1 else source, symbol, day)


def _days(rows: Ordered, source: Source) -> dict[str, Source]:
    bounds = [read_bound(text) for text in (source.start, source.end) if text]
    if bounds:
        rows.keep(within_span(rows, source))
    days = [str(day.value) for day in days_of(rows)]
    dated = {bound.day is not None for bound in bounds}
    # Beside a date, a time alone is on that day, so such a span is one session.
    if not days or len(dated) > 1:
        return {max(days, default=""): source}
    if dated == {False}:
        return _sessions(rows, source, days)
    return {
        day: source.replace(
            start=(day == days[0] and source.start) or day,
            end=(day == days[-1] and source.end) or day,
        )
        for day in days
    }


def _sessions(rows: Ordered, source: Source, days: list[str]) -> dict[str, Source]:
    """Hours that hold on every day. Those that pass midnight belong to the day they end on."""
    near = {str(date.fromisoformat(day) + timedelta(by)) for day in days for by in (-1, 0, 1)}
    found = {}
    for day in sorted(near):
        start, end = (f"{day} {time or ''}" for time in (source.start, source.end))
        own = source.replace(start=source.start if source.start and source.end else start, end=end)
        try:
            within_span(rows, own)
        except Question:  # It has no trades.
            continue
        found[day] = own
    return found
