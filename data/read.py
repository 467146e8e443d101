"""Read a file of trades into a tape, with a note for everything that was done to its rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..filtering import InputError, Trades
from ..filtering.priors import Floats
from ..filtering.trades import side_signs
from . import unpack
from .merge import Prints, fill_by_tick_rule, merge_equal_times
from .numerals import decimal_mark, read_numbers
from .rows import Rows
from .source import Source
from .table import Column, Table, table_of_csv, table_of_frame
from .tape import Tape, counted, flagged_periods
from .times import Times, read_times

_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "yes"], 1.0),
    **dict.fromkeys(["0", "0.0", "false", "no", ""], 0.0),
}


def read_trades(source: str | Path | bytes | pd.DataFrame, name: str | None = None) -> Tape:
    """From a CSV file (gzipped or not), its bytes, or a DataFrame. `name` is the tape's title."""
    if isinstance(source, str | Path):
        name = name or Path(source).name
        source = unpack.read_bytes(Path(source), unpack.MAX_BYTES)
    try:
        if isinstance(source, pd.DataFrame):
            return _tape(table_of_frame(source), name or "Trades")
        return _tape(table_of_csv(unpack.unpack(source)), name or "Trades")
    except InputError as error:
        raise InputError(f"{name}: {error}" if name else str(error)) from None


def read_rows(
    file: str | Path | bytes | pd.DataFrame,
    name: str | None = None,
    source: Source = Source(),  # noqa: B008
    quotes: str | Path | bytes | None = None,
    quotes_name: str | None = None,
) -> Rows:
    """One symbol's prints, oldest first. Errors start with the file's name."""
    if isinstance(file, str | Path):
        name = name or Path(file).name
        file = unpack.read_bytes(Path(file), unpack.MAX_BYTES)
    try:
        is_frame = isinstance(file, pd.DataFrame)
        table = table_of_frame(file) if is_frame else table_of_csv(unpack.unpack(file))
        columns, notes = table.columns, []
        _check_one_symbol(columns.get("symbol"))
        times = read_times(columns["time"], columns.get("date"))
        rows = _oldest_first(_prints(table, times), columns["time"], times.dated, notes)
    except InputError as error:
        raise InputError(f"{name}: {error}" if name else str(error)) from None
    return Rows(
        rows.time,
        rows.price,
        np.asarray(columns["time"].cells.index, np.int64),
        rows.size if rows.size.any() else None,
        rows.sign if rows.sign.any() else None,
        rows.news if "news" in columns else None,
        zone=times.clock.tz,
        dated=times.dated,
        notes=(*times.notes, *notes),
    )


def _tape(table: Table, title: str) -> Tape:
    columns = table.columns
    _check_one_symbol(columns.get("symbol"))
    times = read_times(columns["time"], columns.get("date"))
    rows = _prints(table, times)
    notes = [f"Read {counted(len(rows.time), 'row')}.", *times.notes]
    merged = merge_equal_times(_oldest_first(rows, columns["time"], times.dated, notes))
    if len(merged.time) < 2:
        found = "only one" if len(rows.time) == 1 else "only one time, shared by every row"
        raise InputError(f"at least 2 trades are needed, and there is {found}")
    if lost := len(rows.time) - len(merged.time):
        notes.append(
            f"Merged {counted(lost, 'row')} into others with the same timestamp, which leaves "
            f"{counted(len(merged.time), 'trade')}."
        )
    sides = _sides(merged, columns.get("side"), notes)
    stamps = merged.time.view("datetime64[ns]")
    trades = Trades.from_arrays(stamps, merged.price, sides, merged.news)
    trades = replace(trades, zone=times.clock.tz)
    return Tape(title, trades, flagged_periods(trades), tuple(notes))


def _prints(table: Table, times: Times) -> Prints:
    columns = table.columns
    mark = decimal_mark(columns["price"], table.separator)
    price = read_numbers(columns["price"], mark)
    columns["price"].require(price > 0, "is not above zero")
    size = sign = news = np.zeros(len(price))
    if "side" in columns:
        sign = _signs(columns["side"])
    if "size" in columns and sign.any():  # Sizes only weigh the sides.
        size = read_numbers(columns["size"], mark, blank=0)
        columns["size"].require(size >= 0, "is negative")
    if "news" in columns:
        codes, words = _words(columns["news"])
        news = np.asarray(words.map(_FLAGS), np.float64)[codes]
        columns["news"].require(~np.isnan(news), "is not 0 or 1")
    return Prints(times.clock.asi8, price, size, sign, news)


def _words(column: Column) -> "tuple[np.ndarray, pd.Series[str]]":
    """As `Column.distinct`, in lower case, and with 1.00 or 1,0 as 1 and a typeset minus as -."""
    codes, text = column.distinct()
    words = text.str.lower().str.replace("−", "-")
    return codes, words.str.replace(r"(?<=\d)[.,]0*$", "", regex=True)


def _signs(side: Column) -> Floats:
    codes, words = _words(side)
    if words.isin(["", "0"]).all():  # With no buy beside them, zeros are not sells.
        return np.zeros(len(codes))
    signs = side_signs(words)[codes]
    side.require(~np.isnan(signs), "is not buy or sell, B or S, 1 or -1, or blank for unknown")
    return signs


def _check_one_symbol(symbol: Column | None) -> None:
    if symbol is None:
        return
    codes, names = symbol.distinct()
    counts = (
        pd.Series(np.bincount(codes)).groupby(names.str.upper()).sum().drop("", errors="ignore")
    )
    if len(counts) > 1:
        listed = [f"{name} ({counted(n, 'row')})" for name, n in counts.nlargest(5).items()]
        raise InputError(
            f"there are {len(counts):,} symbols, such as {', '.join(listed)}; keep the rows of one"
        )


def _oldest_first(rows: Prints, time: Column, dated: bool, notes: list[str]) -> Prints:
    steps = np.diff(rows.time)
    if (steps < 0).sum() > (steps > 0).sum():
        # Reversed, not sorted: rows that share a timestamp are newest first too.
        rows, steps = rows.take(slice(None, None, -1)), -steps
        notes.append("The newest row came first, so the rows are reversed.")
    if not (steps < 0).any():
        return rows
    if not dated:  # Sorting would shuffle two days together.
        time.require(np.r_[True, steps >= 0], "is out of order, and has no date to place it by")
    notes.append(f"The rows are sorted: time went backwards {counted((steps < 0).sum(), 'time')}.")
    return rows.take(np.argsort(rows.time, kind="stable"))


def _sides(trades: Prints, side: Column | None, notes: list[str]) -> Floats | None:
    if side is None or not trades.sign.any():
        notes.append("No sides are given, so they are left unset: saved results show all as sells.")
        return None
    if set(_words(side)[1]) - {""} == {"0", "1"}:
        notes.append("The sides are ones and zeros: 1 is read as a buy and 0 as a sell.")
    if unknown := int((trades.sign == 0).sum()):
        notes.append(f"The tick rule gave the side of {counted(unknown, 'trade')} that had none.")
    return fill_by_tick_rule(trades.sign, trades.price)
