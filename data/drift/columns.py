"""A table's columns by name, as numbers on a clock, in order of time."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...filtering import InputError
from ...filtering.drift.observations import MOST_ROWS, time_text
from ...filtering.priors import Floats
from ..formats import parts_of
from ..formats.sheet import Sheet, compute
from ..header import Head, likeliest_head, words_of
from ..layouts.plain import PLAIN
from ..naming import errors_of
from ..numerals import decimal_mark, read_numbers
from ..questions import Option, Question
from ..report import counted
from ..source import WHOLE, Source
from ..table import Column, Table, without_data
from ..times import read_times
from ..unpack import read_table_file
from .months import FIRST_DAYS, first_days, is_period

File = str | Path | bytes | pd.DataFrame

_LISTED, _GLIMPSE = 30, 2000
_NUMERAL = re.compile(r"[-+−]?[\d.,\s'’]*\d[.,]?([eE][-+]?\d+)?")
_COMPACT_DATE = r"^(1[89]|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])$"


class TableFile:
    """A path, bytes or a DataFrame. Of `source`, the sheet, day_first and decimal_comma count."""

    def __init__(self, file: File, name: str | None = None, source: Source = WHOLE) -> None:
        if isinstance(file, str | Path):
            name, file = name or Path(file).name, read_table_file(Path(file))
        self.name, self._source = name or "", source
        with errors_of(self.name):
            self._sheets = _sheets_of(file, self.name, source.sheet)

    def head(self, names: Sequence[str] = ()) -> Head:
        """Under the row that has most of these names, or else the likeliest header."""
        heads = [likeliest_head(self._sheets[0], {})] + [
            Head(sheet, PLAIN, {}, tuple(row), at + 1)
            for sheet in self._sheets
            for at, row in enumerate(sheet.top[:1] if sheet.named else sheet.top)
        ]
        words = [name for name in names if not name.isdecimal()] or names  # 2 may be a cell.
        return max(heads, key=lambda head: sum(bool(_places(head.header, n)) for n in words))

    def has(self, name: str, beside: Sequence[str] = ()) -> bool:
        return bool(_places(self.head([name, *beside]).header, name))

    def read(self, time: str, names: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
        """One row for each time, with NaN in blank cells, and notes on what was done."""
        with errors_of(self.name):
            head = self.head([time, *names])
            places = [_place(head, name) for name in (time, *names)]
            if len(set(places)) < len(places):
                twice = column_names(head)[Counter(places).most_common(1)[0][0]]
                raise InputError(f"the column {twice} is named twice; each can have one role")
            clock, *columns = _load(head, places)
            mark = _decimal_mark([*columns, clock], head.sheet.separator, self._source)
            times = periods = _periods(clock)
            if times is None:
                times = _times(clock, replace(head, roles={"time": places[0]}), mark, self._source)
            values = {n: _numbers(c, mark) for n, c in zip(names, columns, strict=True)}
            frame, notes = _in_order(pd.DataFrame(values, times), clock)
            return frame, notes + [FIRST_DAYS] * (periods is not None)


def _sheets_of(file: bytes | pd.DataFrame, name: str, wanted: str | None) -> list[Sheet]:
    parts = parts_of(file, name)
    if len(chosen := [part for part in parts if wanted in (None, part.label)]) == 1:
        return chosen[0].sheets()
    filled = {}
    for part in parts:
        with suppress(InputError):
            filled[part.label] = part.sheets()
    if len(filled) == 1 and wanted is None:
        return filled.popitem()[1]
    if not any(filled):
        raise InputError(f"there is no sheet {wanted!r:.60}" if wanted else "no sheet has a table")
    options = [Option(label, label) for label in filled]
    raise Question(f"say which sheet to read: {', '.join(filled):.300}", "sheet", options)


def column_names(head: Head) -> list[str]:
    """A column with no header goes by its position."""
    return [name or str(at) for at, name in enumerate(head.header, 1)]


def _places(header: Sequence[str], name: str) -> list[int]:
    exact = [at for at, cell in enumerate(header) if cell and cell == name]
    loose = name.strip().casefold()
    return exact or [at for at, cell in enumerate(header) if cell and cell.casefold() == loose]


def _place(head: Head, name: str) -> int:
    places, known = _places(head.header, name), column_names(head)
    if len(places) > 1:
        raise InputError(f"{len(places)} columns are called {name}; rename all but one")
    if places or name in known:
        return places[0] if places else known.index(name)
    near = get_close_matches(name, known, n=1)
    listed = ", ".join(f"{each:.40}" for each in known[:_LISTED]) + ", …" * (len(known) > _LISTED)
    hint = f" (did you mean {near[0]!r}?)" if near else ""
    if all(_places(head.header, part) for part in name.split(",")):
        hint = " (give the names one by one, with no commas)"
    found = "the columns are" if any(head.header) else "with no header, the columns are"
    raise InputError(f"there is no column {name!r:.60}{hint}; {found} {listed}")


def _load(head: Head, places: Sequence[int]) -> list[Column]:
    """Less the blank rows, units, repeated headers and totals."""
    cells, names = head.sheet.load(head.first, len(head.header), places), column_names(head)
    if len(cells.lines) > MOST_ROWS + 100:
        raise InputError(f"there are {len(cells.lines):,} rows, and the limit is {MOST_ROWS:,}")
    clock, *columns = (
        Column(names[at], column, cells.lines, head.sheet.unit)
        for at, column in zip(places, cells.columns, strict=True)
    )
    kept = np.zeros(0, bool)
    if len(cells.lines):
        texts = [each.cells.cast(pa.string()).fill_null("") for each in columns]
        # A header that is repeated may have digits, as z1 does.
        texts = [
            compute.if_else(compute.equal(t, c.name), "", t)
            for t, c in zip(texts, columns, strict=True)
        ]
        values = replace(clock, cells=compute.binary_join_element_wise(*texts, ""))
        kept = ~np.logical_or(*without_data({"time": clock, "price": values}))
    if not kept.any():
        raise InputError("there are too few rows: none under the header holds a number")
    return [each.take(kept) for each in (clock, *columns)]


def _decimal_mark(columns: Sequence[Column], separator: str, source: Source) -> str:
    """One for the whole file, so that a clear column settles a doubtful one."""
    texts = [each for each in columns if each.is_text]
    texts = [each.take(np.arange(len(each.lines)) < _GLIMPSE) for each in texts]
    if not texts:
        return "."
    cells = pa.chunked_array([chunk for each in texts for chunk in each.cells.chunks], pa.string())
    lines = np.concatenate([each.lines for each in texts])
    pooled = Column("the number", cells, lines, texts[0].unit)
    return decimal_mark(pooled, separator, source.decimal_comma)


def _numbers(column: Column, mark: str) -> Floats:
    """NaN for a blank cell. A percentage keeps its figure, and (2) is −2."""
    numbers = read_numbers(column, mark)
    if (unread := np.isnan(numbers)).any() and column.is_text:
        rest = column.take(unread)
        cells = compute.replace_substring_regex(rest.cells, r"(\d)\s*%", r"\1")
        cells = compute.replace_substring_regex(cells, r"^\((.*\d)\)$", r"-\1")
        numbers = numbers.copy()
        numbers[unread] = read_numbers(replace(rest, cells=cells), mark)
        unread = np.isnan(numbers)
    if unread.any():
        rest = column.take(unread)
        rest.require(rest.decode(lambda word: word in ("", "-", "--"), bool), "is not a number")
    return numbers


def _periods(column: Column) -> pd.DatetimeIndex | None:
    text = compute.utf8_trim_whitespace(column.cells.cast(pa.string())).fill_null("")
    if not is_period(text[0].as_py()):
        return None
    texts = text.to_pylist()
    if (fits := np.array([is_period(each) for each in texts])).mean() > 0.9:
        column.require(fits, "is not a month or a quarter, as the other times are")
    return first_days(texts)


def _times(column: Column, head: Head, mark: str, source: Source) -> "pd.Index[Any]":
    column.require(~column.lacks_digits(), "is not a number or a date")
    if not pa.types.is_timestamp(column.cells.type):
        text = compute.utf8_trim_whitespace(column.cells.cast(pa.string()))
        if compute.all(compute.match_substring_regex(text, _COMPACT_DATE)).as_py():
            text = compute.replace_substring_regex(text, r"^(....)(..)(..)$", r"\1-\2-\3")
        elif _NUMERAL.fullmatch(column.text(0)):
            numbers = read_numbers(column, mark)
            if not np.isnan(numbers[0]):  # As 05.08.2013 would be.
                column.require(~np.isnan(numbers), "is not a number, as the first time is")
                if not _are_day_numbers(column.name, numbers):
                    return pd.Index(numbers)
                source = source.replace(time_unit="days")
        column = replace(column, cells=text)
        with suppress(pa.ArrowInvalid):  # The usual dates, and by far the fastest.
            return pd.DatetimeIndex(text.cast(pa.date32()).cast(pa.timestamp("us")).to_numpy())
    stamps = read_times(Table(head, {"time": column}, Counter(), None), source, mark)
    return pd.DatetimeIndex(stamps.time.view("datetime64[ns]"))


def _are_day_numbers(header: str, numbers: Floats) -> bool:
    """Dates that a spreadsheet saved as days since 1900: those of 1954 to 2064."""
    return "date" in words_of(header) and numbers.min() > 20_000 and numbers.max() < 60_000


def _in_order(frame: pd.DataFrame, clock: Column) -> tuple[pd.DataFrame, list[str]]:
    """Rows with one time become one, unless they disagree."""
    notes, times = [], frame.index
    if not times.is_monotonic_increasing:
        notes.append("The rows are put in order of time.")
    if times.is_unique:
        return frame.sort_index(), notes
    groups = frame.groupby(level=0)
    lowest = groups.min()
    if (differs := (lowest < groups.max()).to_numpy()).any():
        row, column = np.argwhere(differs)[0]
        first, *_, last = clock.lines[times == lowest.index[row]]
        raise InputError(
            f"{clock.unit}s {first} and {last} have the same time, {time_text(lowest.index[row])}, "
            f"but different values of {frame.columns[column]}; each time needs one row, and each "
            "series its own column"
        )
    notes.append(f"Repeated times are merged: {counted(len(frame) - len(lowest), 'row')}.")
    return lowest, notes
