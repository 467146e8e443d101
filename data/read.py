"""Read one symbol's prints from a file, with the quotes that go with them."""

from datetime import date, time, timedelta, timezone, tzinfo
from pathlib import Path

import numpy as np
import pandas as pd

from ..filtering import InputError
from .columns import Origin, OtherColumns
from .header import Head
from .naming import errors_of
from .order import Ordered, put_in_order
from .questions import Question
from .quotes import scale_to
from .rows import Quotes, Rows
from .source import WHOLE, Source
from .span import days_of, within_span
from .spelling import read_zone
from .stamps import HOUR, to_clock
from .trade_file import Found, TradeFile, pick, pick_rows

File = str | Path | bytes | pd.DataFrame | TradeFile

_OPTIONAL = ("size", "sign", "news", "corrected", "irregular")


def read_rows(
    file: File,
    name: str | None = None,
    source: Source = WHOLE,
    quotes: File | None = None,
    quotes_name: str | None = None,
) -> Rows:
    """A file's name starts its errors, and may hold its date. A `Question` asks for an option."""
    trades = _opened(file, name)
    with errors_of(trades.name):
        (found, *others), symbol, rows = pick_rows(trades.tables(source), source)
        _check_date(found, rows, source)
    book = _own_quotes(rows)
    if quotes is not None:
        book = _second_file(_opened(quotes, quotes_name), rows, symbol, source)
    rows.skip(~rows.fields["is_trade"], "not trades" if book is None else "quotes")
    own_quotes = book is not None and book.time is rows.time
    if source.start or source.end:
        with errors_of(trades.name):
            rows.skip(~within_span(rows, source), "outside the chosen span")
        book = _own_quotes(rows) if own_quotes else book
    if book is not None:
        with errors_of(trades.name):
            book = _on_scale(book, rows, found.records.head if quotes is None else None)

    layout, fields = found.records.head.layout, rows.fields
    zone = _shared_offset(rows) or rows.zone
    notes = [] if layout.name == "plain" else [f"The layout is that of {layout.title}."]
    if len(trades.parts) > 1:
        which = f"{len(others) + 1:,} are" if others else f"{found.part.label} is"
        notes.append(f"Of {len(trades.parts):,} sheets or files, {which} read.")
    if "offset" in fields and np.ptp(fields["offset"]):
        notes.append("The times have several offsets, so they are put in UTC.")
    optional = {name: fields.get(name) for name in _OPTIONAL}
    if "sign" in fields and not fields["sign"].any():
        optional["sign"] = None
    return Rows(
        rows.time,
        fields["price"],
        fields["line"],
        **optional,
        quotes=book,
        zone=zone,
        dated=rows.dated,
        session=_session(layout.session, rows, read_zone(layout.zone or ""), zone),
        skipped=dict(rows.skipped),
        notes=(*notes, *rows.notes),
        symbol=symbol or None,
        layout=layout.name,
        zone_from=rows.zone_from,
        columns=OtherColumns(
            [_origin(trades, each) for each in (found, *others)],
            fields["line"],
            fields.get("table"),
        ),
    )


def _origin(file: TradeFile, found: Found) -> Origin:
    label = ": ".join(filter(None, [file.name, found.part.label * (len(file.parts) > 1)]))
    return Origin(found.records.head, label, found.records.mark)


def _opened(file: File, name: str | None) -> TradeFile:
    return file if isinstance(file, TradeFile) else TradeFile(file, name)


def _check_date(found: Found, rows: Ordered, source: Source) -> None:
    """Someone who means to pick a day should not silently get them all."""
    given = source.date and found.records.stamps.dated
    if given and [day.value for day in days_of(rows)] != [source.date]:
        raise InputError("the times have dates of their own; pick a day with start and end")


def _own_quotes(rows: Ordered) -> Quotes | None:
    fields = rows.fields
    if "bid" not in fields or np.isnan(fields["bid"]).all():
        return None
    bid, ask = fields["bid"], fields["ask"]
    if fields["is_trade"].all():  # Each print has the quote that it met, or none.
        bid, ask = np.nan_to_num(bid), np.nan_to_num(ask)
    return Quotes(rows.time, bid, ask, fields.get("venue"))


def _on_scale(book: Quotes, rows: Ordered, own: Head | None) -> Quotes | None:
    """Quotes far from the prices would give every trade the same side."""
    scale = scale_to(book, rows.time, rows.fields["price"])
    if scale is None:
        cause = "the quotes are over 5% away from most prices, as if of another symbol or unit"
        if own is None or "bid" not in own.roles:
            raise InputError(f"{cause}; give other quotes, or none")
        if "sign" not in rows.fields:
            raise own.ask(f"{cause}. To do without them, choose no bid column (bid=0)")
        rows.notes.append(f"The quotes are left out ({cause}).")  # The sides are known anyway.
        return None
    if scale == 1:
        return book
    rows.notes.append(f"The quotes are in another unit, so they are divided by {scale:g}.")
    return book._replace(bid=book.bid / scale, ask=book.ask / scale)


def _second_file(file: TradeFile, trades: Ordered, symbol: str, source: Source) -> Quotes:
    """What the quotes leave unsaid of their symbol, date and zone is as for the trades."""
    shared = Source(symbol=symbol, day_first=source.day_first, decimal_comma=source.decimal_comma)
    with errors_of(file.name):
        try:
            (found, *_), symbol = pick(file.tables(shared, quotes=True), shared, quotes=True)
        except Question as question:
            if question.field in ("day_first", "decimal_comma"):
                raise
            # The other fields of the settings speak of the trades.
            raise InputError(f"{question} (these quotes must be readable as they are)") from None
        first = pd.Timestamp(to_clock(trades.time[:1], trades.written_in)[0]).date()
        day = (found.named_date or first) if trades.dated else None
        rows = put_in_order(found.records, symbol, day, trades.written_in)
        if rows.dated and not trades.dated:
            raise Question("the quotes have a date and the trades have none; give it", "date")
        if rows.zone and not trades.zone:
            raise Question("the quotes have a time zone and the trades have none; give it", "zone")
        if rows.zone_from == "user":
            trades.notes.append("The quotes have no zone, so they are taken on the trades' clock.")
        quotes = _own_quotes(rows)
        if quotes is None:
            raise InputError("every quote is blank")
        if quotes.time[0] > trades.time[-1] or quotes.time[-1] < trades.time[0] - HOUR:
            raise InputError(f"the quotes run {_extent(rows)}, but the trades {_extent(trades)}")
    return quotes


def _extent(rows: Ordered) -> str:
    first, last = (pd.Timestamp(end) for end in to_clock(rows.time[[0, -1]], rows.zone))
    return f"from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}"


def _shared_offset(rows: Ordered) -> tzinfo | None:
    """A file may have several offsets, and the rows picked from it only one."""
    offset = rows.fields.get("offset")
    if offset is None or np.ptp(offset):
        return None
    return timezone(timedelta(microseconds=int(offset[0]) // 1000))


def _session(
    hours: tuple[time, time] | None, rows: Ordered, market: tzinfo | None, shown: tzinfo | None
) -> tuple[time, time] | None:
    """The market's hours on the clock that is shown, unless they move on it."""
    if hours is None or shown is None or shown == market:
        return hours
    shift = to_clock(rows.time, shown) - to_clock(rows.time, market)
    if np.ptp(shift):
        rows.notes.append(f"The session's hours are not the same on every day in {shown}.")
        return None
    opens, closes = (
        (pd.Timestamp.combine(date(2000, 1, 1), end) + pd.Timedelta(shift[0])).time()
        for end in hours
    )
    return opens, closes
