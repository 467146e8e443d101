"""An opened file. It is parsed once, however many symbols or days are then picked from it."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date, tzinfo
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..filtering import InputError
from .days import joined
from .formats import Part, parts_of
from .header import find_head, is_data, symbol_in
from .layouts.plain import PLAIN
from .naming import errors_of
from .order import Ordered, date_in, put_in_order
from .questions import Option, Preview, Question, listed
from .records import Records, read_records
from .source import WHOLE, Source
from .span import days_of
from .spelling import read_zone
from .table import load_table
from .unpack import check_rows, read_table_file

# These choose among a file's rows, or place them in time, once it is parsed.
_PICKS = dict.fromkeys(["symbol", "start", "end", "zone", "date", "sheet"])
ALL_SHEETS = "all"  # As a sheet: every one, as a run of days.


@dataclass(frozen=True)
class Contents:
    """What a file holds. Until a symbol is chosen, the days and zone are those of the busiest."""

    layout: str  # Its name in the settings.
    title: str  # The layout's, for people.
    sheets: tuple[Option, ...]  # Empty unless there are several with trades.
    symbols: tuple[Option, ...]  # The busiest first. Empty if the file names none.
    days: tuple[Option, ...]  # Empty if the times have no date.
    zone: tzinfo | None
    zone_from: str | None  # "file", "layout" or "user".
    preview: Preview


class Found(NamedTuple):
    part: Part
    records: Records

    @property
    def named_date(self) -> date | None:
        return date_in(self.part.names)

    @property
    def first_day(self) -> date | None:
        stamps = self.records.stamps
        return pd.Timestamp(stamps.time.min()).date() if stamps.dated else self.named_date


class _Failure(NamedTuple):
    label: str
    error: InputError
    is_table: bool  # Its header is known, and the fault lies in its rows.

    def likeness(self) -> tuple[bool, float]:
        """How likely this part is to be the one with the trades."""
        preview = self.error.preview if isinstance(self.error, Question) else None
        return self.is_table, sum(map(is_data, preview.rows)) if preview else 0.5


class TradeFile:
    """A path, bytes or a DataFrame. Errors start with the file's name."""

    def __init__(self, file: str | Path | bytes | pd.DataFrame, name: str | None = None) -> None:
        self.name, self._stored_as = name, name or ""
        if isinstance(file, str | Path):
            self.name, self._stored_as = name or Path(file).name, Path(file).name
            file = read_table_file(Path(file))
        self._file = file
        self._parsed: dict[tuple[Source, str], Records] = {}

    def contents(self, source: Source = WHOLE) -> Contents:
        with errors_of(self.name):
            tables = self.tables(source)
            sheets = _sheets(tables) if len(tables) > 1 and not _by_symbol(tables) else ()
            if sheets:
                source = source.replace(sheet=source.sheet or str(sheets[0].value))
                tables = _pick_sheets(tables, source.sheet or "")
            symbols = _symbols(tables)
            symbol = source.symbol or (str(symbols[0].value) if symbols else None)
            (found, *_), _, rows = pick_rows(
                tables, source.replace(symbol=symbol, sheet=source.sheet if sheets else None)
            )
        head = found.records.head
        return Contents(
            head.layout.name,
            head.layout.title,
            sheets,
            symbols,
            days_of(rows),
            rows.zone,
            rows.zone_from,
            head.preview,
        )

    def tables(self, source: Source, quotes: bool = False) -> list[Found]:
        """The parts of the file that hold trades, or quotes."""
        reading = source.replace(**_PICKS)
        self._parsed = {key: kept for key, kept in self._parsed.items() if key[0] == reading}
        found: list[Found] = []
        failures: list[_Failure] = []
        for part in self.parts:
            key, is_table = (reading, part.label), False
            try:
                if key not in self._parsed:
                    head = find_head(part.sheets(), part.names, reading)
                    is_table, symbol = bool(head.rows), symbol_in(part.names, head.layout)
                    self._parsed[key] = read_records(load_table(head), reading, symbol)
                    is_table = False
                _check_holds(self._parsed[key], quotes)
                found.append(Found(part, self._parsed[key]))
            except InputError as error:
                failures.append(_Failure(part.label, error, is_table))
            check_rows(sum(len(records.stamps.time) for records in self._parsed.values()))
        # A sheet of notes is passed over, but a table with a fault only if another was asked for.
        wants_all = not source.sheet or _same(source.sheet, ALL_SHEETS)
        fatal = [each for each in failures if _same(each.label, source.sheet or "")] or [
            each for each in failures if not found or (each.is_table and wants_all)
        ]
        if fatal:
            label, error, _ = max(fatal, key=_Failure.likeness)
            if len(self.parts) > 1:
                error.args = (f"{label}: {error}",)
            raise error
        return found

    @cached_property
    def parts(self) -> list[Part]:
        return parts_of(self._file, self._stored_as)


def _check_holds(records: Records, quotes: bool) -> None:
    if quotes and "bid" not in records.fields:
        raise InputError("there are no quotes: no header names a bid and an ask column")
    if not quotes and not records.fields["is_trade"].any():
        cause = "there are quotes but no trades (quotes go in a second file, beside the trades)"
        cause = cause if "bid" in records.fields else "no trade has a price"
        raise records.head.ask(cause) if records.head.layout is PLAIN else InputError(cause)


def pick_rows(tables: list[Found], source: Source) -> tuple[list[Found], str, Ordered]:
    """The tables and the symbol that are meant, and their rows."""
    tables, symbol = pick(tables, source)
    parts = [(found.part.label, _ordered(found, symbol, source)) for found in tables]
    if len(parts) == 1:
        return tables, symbol, parts[0][1]
    for number, (_, rows) in enumerate(parts):
        rows.fields["table"] = np.full(len(rows.time), number, np.min_scalar_type(len(parts)))
    return tables, symbol, joined(parts)


def pick(tables: list[Found], source: Source, quotes: bool = False) -> tuple[list[Found], str]:
    """There are several tables only if a run of days is asked for."""
    is_chosen = bool(source.sheet) and any(part.label for part, _ in tables)
    if is_chosen:
        tables = _pick_sheets(tables, source.sheet or "")
    symbols = _symbols(tables, quotes)
    if len(tables) > 1 and not is_chosen and not _by_symbol(tables):
        sheets = _sheets(tables)
        message = f"{len(tables):,} sheets or files hold data; choose one: {listed(sheets)}"
        raise Question(message, "sheet", sheets)
    names = [str(option.value) for option in symbols]
    if source.symbol and names:
        exact = [name for name in names if name == source.symbol.upper()]
        names = exact or [name for name in names if _same(name, source.symbol)]
        if not names:
            message = f"there is no symbol {source.symbol!r}; the file has {listed(symbols)}"
            raise Question(message, "symbol", symbols)
    if len(names) > 1:
        message = f"there are {len(symbols):,} symbols; choose one: {listed(symbols)}"
        raise Question(message, "symbol", symbols)
    symbol = names[0] if names else ""
    return [table for table in tables if symbol in table.records.symbols], symbol


def _ordered(found: Found, symbol: str, source: Source) -> Ordered:
    """On the user's clock, if one is given."""
    named, zone = found.named_date, read_zone(source.zone or "")
    given = date.fromisoformat(source.date) if source.date else None
    rows = put_in_order(found.records, symbol, given or named, zone)
    if not rows.dated:
        if zone:
            raise Question("the times have no date, which a time zone needs; give it", "date")
        rows.notes.append("The times have no date, so they are shown on 1 January 1970.")
    elif not found.records.stamps.dated and not given:
        rows.notes.append(f"The date, {named}, is taken from the file's name.")
    if zone:
        rows.zone, rows.zone_from = zone, "user"
        rows.fields.pop("offset", None)
    return rows


def _same(one: str, other: str) -> bool:
    """BRK.A is BRK A."""
    return bool(one) and re.findall(r"[^\W_]+", one.upper()) == re.findall(
        r"[^\W_]+", other.upper()
    )


def _by_symbol(tables: list[Found]) -> bool:
    """Whether a symbol is enough to pick a table, as where each contract has its own file."""
    names = [name for table in tables for name in table.records.symbols]
    return all(names) and len(set(names)) == len(names)


def _symbols(tables: list[Found], quotes: bool = False) -> tuple[Option, ...]:
    counts: Counter[str] = Counter()
    for _, records in tables:
        counts.update({name: count for name, count in records.trades_by_symbol().items() if name})
    busiest = sorted(counts, key=lambda name: (-counts[name], name))
    return tuple(
        Option(name, name, None if quotes else counts[name])
        for name in busiest
        if quotes or counts[name]
    )


def _are_days(tables: list[Found]) -> bool:
    days = {table.first_day for table in tables}
    named = {any(table.records.symbols) for table in tables}
    return len(days - {None}) == len(tables) > 1 and len(named) == 1


def _sheets(tables: list[Found]) -> tuple[Option, ...]:
    each = [
        Option(part.label, part.label, int(records.fields["is_trade"].sum()))
        for part, records in tables
    ]
    whole = Option(ALL_SHEETS, ALL_SHEETS, sum(option.trades or 0 for option in each))
    return (whole, *each) if _are_days(tables) else tuple(each)


def _pick_sheets(tables: list[Found], label: str) -> list[Found]:
    exact = [table for table in tables if table.part.label == label]
    for table in exact or [table for table in tables if _same(table.part.label, label)]:
        return [table]
    if _same(label, ALL_SHEETS) and _are_days(tables):
        return tables
    sheets = _sheets(tables)
    raise Question(
        f"there is no sheet or file {label!r}; choose from {listed(sheets)}", "sheet", sheets
    )
