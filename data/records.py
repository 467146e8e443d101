"""Interpret a table's cells, for all its symbols and days at once."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..filtering import InputError
from ..filtering.priors import Floats
from .arrays import Mask
from .codes import marked_prints
from .header import Head, names_opposite_sides, signs_of
from .layouts.layout import Layout, Role
from .layouts.plain import PLAIN
from .mixture import hidden_symbol
from .numerals import decimal_mark, read_either, read_numbers, read_prices
from .source import Source
from .stamps import DAY, Stamps
from .table import Column, Table
from .times import read_times
from .truncation import check_last_cell

Fields = dict[
    str, NDArray[Any]
]  # Arrays with a value for each row, named as in `Rows` or `Quotes`.

_FLAGS = {**dict.fromkeys(["1", "true", "yes"], 1), **dict.fromkeys(["0", "false", "no", ""], 0)}
_NO_PRICE = 9e18  # The largest 64-bit integer stands for none.
_INSTRUMENT: tuple[Role, ...] = ("symbol", "contract", "strike", "right")


@dataclass(frozen=True, eq=False)
class Records:
    """Trades and quotes, in the file's order."""

    head: Head
    stamps: Stamps
    fields: Fields  # With "line", "is_trade", and "symbol" if there are several.
    symbols: list[str]
    skipped: Counter[str]
    notes: list[str]
    mark: str | None  # The decimal mark, unless nothing settles it.

    def trades_by_symbol(self) -> dict[str, int]:
        is_trade = self.fields["is_trade"]
        if "symbol" not in self.fields:
            return dict.fromkeys(self.symbols, int(is_trade.sum()))
        counts = np.bincount(self.fields["symbol"][is_trade], minlength=len(self.symbols))
        return dict(zip(self.symbols, counts.tolist(), strict=True))


def read_records(table: Table, source: Source, named_symbol: str) -> Records:
    table, kinds = _trades_and_quotes(table)
    columns, head, notes = table.columns, table.head, []
    lead = columns["price" if "price" in columns else "bid"]
    mark = decimal_mark(lead, head.sheet.separator, source.decimal_comma)
    stamps = read_times(table, source, mark)
    _check_has_times(head, stamps, columns["time"])
    fields = {"line": lead.lines, **_prices(table, kinds, mark, notes)}
    check_last_cell(table, fields.get("price"), stamps.time)
    if "price" in columns:
        fields |= _trade_fields(table, fields["is_trade"], mark, notes)
    elif "condition" in columns and head.layout.is_regular:
        # A quote that cannot be traded on withdraws the one before.
        closed = ~columns["condition"].decode(head.layout.is_regular, bool)
        fields |= {side: np.where(closed, 0, fields[side]) for side in ("bid", "ask")}
    if "venue" in columns:
        fields["venue"] = columns["venue"].distinct[0].astype(np.intp)
    naming = [columns[role] for role in _INSTRUMENT if role in columns]
    symbols, codes = _symbols(naming)
    if "price" in columns and source.columns.symbol is None and not named_symbol:
        hidden = hidden_symbol(table, stamps.time, fields["price"], fields["is_trade"], codes)
        if hidden:
            symbols, codes = _symbols([*naming, hidden[1]])
            notes.append(f"The column {hidden[0]!r} names symbols: they trade at separate prices.")
    if codes is not None:
        fields["symbol"] = codes
    if stamps.offset is not None:
        fields["offset"] = stamps.offset
    shows_mark = lead.is_text and lead.distinct[1].str.contains("[.,]").any()
    known = mark if shows_mark or source.decimal_comma is not None else None
    return Records(head, stamps, fields, symbols or [named_symbol], table.skipped, notes, known)


def _trades_and_quotes(table: Table) -> tuple[Table, dict[str, Mask]]:
    """Drop the other rows, whose cells may mean anything, and say which kind the rest are."""
    if "kind" not in table.columns:
        return table, {}
    known = {"trade": 0, "bid": 1, "ask": 2, "quote": 3 if "bid" in table.columns else -1}
    layout, column = table.head.layout, table.columns["kind"]
    if layout is PLAIN and not _tells_quotes(column):
        return table, {}
    codes = column.decode(lambda word: known.get(layout.kind_of(word) or "", -1), np.int8)
    kept = codes >= 0
    if not kept.any():
        raise InputError(column.blame(0, "is not a trade, and nor is any other row"))
    table = Table(
        table.head,
        {role: each.take(kept) for role, each in table.columns.items() if role != "kind"},
        table.skipped + Counter({"not trades": int((~kept).sum())}),
        table.open_ended if kept[-1] else None,
    )
    codes = codes[kept]
    return table, {kind: codes == known[kind] for kind in ("trade", "bid", "ask")}


def _tells_quotes(column: Column) -> bool:
    """A bare bid and ask, with no trade beside them, may say where each trade took place."""
    kinds = set(map(PLAIN.kind_of, column.words))
    if "trade" in kinds:
        return bool(kinds & {"bid", "ask", "quote"})
    return bool(column.words.str.contains("quote|best|bbo").any())


def _check_has_times(head: Head, stamps: Stamps, time: Column) -> None:
    """Otherwise each day's trades would be merged into one."""
    first = stamps.time[:1000]
    if stamps.dated and not (first % DAY).any() and 2 * len(np.unique(first)) <= len(first):
        raise head.ask(time.blame(0, "has no time of day"))


def _prices(table: Table, kinds: dict[str, Mask], mark: str, notes: list[str]) -> Fields:
    columns, layout = table.columns, table.head.layout
    fields: Fields = {}
    if "price" in columns:
        fields["price"] = _in_currency(read_prices(columns["price"], mark), layout)
    if "bid" in columns and "ask" in columns:
        try:
            fields |= {side: _quotes(columns[side], mark, layout) for side in ("bid", "ask")}
        except InputError as error:
            if "price" not in columns or "side" not in columns:
                raise
            notes.append(f"The quotes are left out ({error}).")  # The sides are known anyway.
    if "price" not in fields:
        return fields | {"is_trade": np.zeros(len(fields["bid"]), bool)}

    price = fields["price"]
    priced = ~np.isnan(price)
    if not kinds:
        quoted = ~np.isnan(np.fmax(fields["bid"], fields["ask"])) if "bid" in fields else False
        # Where most rows have a price, one without it is a fault and not a quote.
        columns["price"].require(priced | (quoted & (priced.mean() < 0.9)), "is not a number")
        return fields | {"is_trade": priced}
    if kinds["bid"].any() or kinds["ask"].any():
        for side in ("bid", "ask"):
            fields[side] = np.where(kinds[side] & priced, price, fields.get(side, np.nan))
    return fields | {"is_trade": kinds["trade"] & priced, "unpriced": kinds["trade"] & ~priced}


def _quotes(column: Column, mark: str, layout: Layout) -> Floats:
    quotes = _in_currency(read_prices(column, mark), layout)
    return quotes if layout.zero_withdraws else np.where(quotes, quotes, np.nan)


def _in_currency(prices: Floats, layout: Layout) -> Floats:
    """Prices that have decimals, or are too small to be scaled, have been converted already."""
    if layout.price_scale == 1:
        return prices
    prices = np.where(prices > _NO_PRICE, np.nan, prices)
    known = np.abs(prices[~np.isnan(prices)])
    scaled = known.max(initial=0) >= layout.price_scale / 1000 and (known == np.floor(known)).all()
    return prices / layout.price_scale if scaled else prices


def _trade_fields(table: Table, is_trade: Mask, mark: str, notes: list[str]) -> Fields:
    columns = table.columns
    fields: Fields = {**marked_prints(table, notes)}
    if "side" in columns:
        fields["sign"] = _signs(columns["side"], is_trade, table.head, notes)
    if "size" in columns:
        fields |= _sizes(table, is_trade, mark, notes)
    if "news" in columns:
        fields["news"] = columns["news"].decode(lambda word: _FLAGS.get(word, np.nan), float)
        columns["news"].require(~np.isnan(fields["news"]), "is not 0 or 1")
    if "id" in columns and not np.isnan(ids := read_numbers(columns["id"])).any():
        fields["id"] = ids
    return fields


def _signs(side: Column, is_trade: Mask, head: Head, notes: list[str]) -> Floats:
    layout, header = head.layout, head.header[head.roles["side"]]
    if layout.sides:
        signs = side.decode(lambda word: {"": 0, **(layout.sides or {})}.get(word, np.nan), float)
        complaint = f"is not one of {layout.title}'s codes: {', '.join(layout.sides)}"
    else:
        words = side.words
        if words.isin(["", "0"]).all():  # With no buy beside them, zeros are not sells.
            return np.zeros(len(is_trade))
        signs = signs_of(words)[side.distinct[0]]
        if names_opposite_sides(header):
            signs = 0 - signs
            notes.append(f"The takers' sides are the opposite of the column {header!r}.")
        elif set(words) - {""} == {"0", "1"}:
            notes.append("The sides are ones and zeros: 1 is read as a buy and 0 as a sell.")
        complaint = "is not buy or sell, B or S, 1 or -1, or blank for unknown"
    if (unread := np.isnan(signs) & is_trade).any():  # Vendors differ on what BID, A or 2 means.
        cause = side.blame(int(unread.argmax()), complaint)
        raise head.ask(f"{cause}. To infer the sides instead, choose no side column (side=0)")
    return signs


def _sizes(table: Table, is_trade: Mask, mark: str, notes: list[str]) -> Fields:
    column, has_sides = table.columns["size"], "side" in table.columns
    size = read_either(column, mark)
    if (unread := np.isnan(size)).any():
        good = ~(unread & is_trade) | column.decode(lambda word: word in ("", "-"), bool)
        if not good.all() and not has_sides:  # Sizes only weigh the sides.
            problem = column.blame(int(np.argmin(good)), "is not a number")
            notes.append(f"The sizes are left out ({problem}).")
            return {}
        column.require(good, "is not a number")
        size = np.where(unread, 0, size)
    if not size.any():
        return {}
    if size.min() >= 0:
        return {"size": size}
    if has_sides or not 0.1 < (size < 0).mean() < 0.9:
        return {"size": np.abs(size)}
    notes.append("The sizes have signs: a negative one is read as a sell.")
    return {"size": np.abs(size), "sign": np.sign(size)}


def _symbols(columns: list[Column]) -> tuple[list[str], NDArray[np.intp] | None]:
    """The instruments' names, and each row's place among them if there are several."""
    names, codes = [""], np.intp(0)
    for column in columns:
        places, text = column.distinct
        parts = text.str.upper().tolist()
        if column.name != "symbol":
            unset = column.words.isin(["", "0"])
            parts = ["" if blank else part for part, blank in zip(parts, unset, strict=True)]
        if len(parts) > 1:
            codes, pairs = pd.factorize(codes * len(parts) + places)
        else:
            pairs = np.arange(len(names))
        names = [
            f"{names[n // len(parts)]} {parts[n % len(parts)]}".strip() for n in pairs.tolist()
        ]
    if len(set(names) - {""}) <= 1:  # Beside one symbol, a blank is that symbol.
        return sorted(set(names) - {""}), None
    places, distinct = pd.factorize(np.array([name or "(BLANK)" for name in names], object))
    return distinct.tolist(), places[codes]
