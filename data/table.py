"""The columns that matter, less the rows that hold no data. Cells are not interpreted here."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..filtering import InputError
from .arrays import Mask
from .formats.sheet import Arrow, compute
from .header import Head
from .layouts.layout import Role

_MISSING = ["na", "n/a", "#n/a", "nan", "null", "none", "<na>", "nat", "."]
_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean|count)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Arrow  # Text, numbers or timestamps.
    lines: NDArray[np.int64]  # The number under which a user would look for each cell.
    unit: str  # "line" or "row".

    @property
    def is_text(self) -> bool:
        return pa.types.is_string(self.cells.type)

    def text(self, row: int) -> str:
        cell = self.cells[row].cast(pa.string()).as_py()
        return (cell or "").strip()

    def blame(self, row: int, complaint: str) -> str:
        cell = self.text(row)
        what = f"{cell[:60]!r} {complaint}" if cell else "is missing"
        return f"{self.unit} {self.lines[row]}: {self.name} {what}"

    def require(self, good: Mask, complaint: str) -> None:
        """Refuse the first cell that is not good."""
        if not good.all():
            raise InputError(self.blame(int(np.argmin(good)), complaint))

    def take(self, rows: Mask) -> "Column":
        if rows.all():
            return self
        return replace(self, cells=self.cells.filter(rows), lines=self.lines[rows])

    @cached_property
    def distinct(self) -> "tuple[NDArray[np.int32], pd.Series[str]]":
        """The distinct cells as trimmed text, after each row's place among them."""
        coded = self.cells.dictionary_encode("encode").combine_chunks()
        text = compute.utf8_trim(coded.dictionary.cast(pa.string()).fill_null(""), ' \t\u00a0"')
        cells = pd.Series(text, dtype=str)
        if not cells.str.isascii().all():  # Without a space, 3¼ would become 31/4.
            cells = cells.str.replace(r"(\d)([¼-¾⅛-⅞])", r"\1 \2", regex=True).str.normalize("NFKC")
        return coded.indices.to_numpy(), cells

    @cached_property
    def words(self) -> "pd.Series[str]":
        """The distinct cells in lower case, with 1.0 as 1, (1) as -1, and NA as blank."""
        words = self.distinct[1].str.lower().str.replace("−", "-")
        words = words.mask(words.isin(_MISSING), "").replace(["(1)", "1-"], "-1")
        return words.str.replace(r"(\d)[.,]0?0$|(\b[01])[.,]0*$|\.$", r"\1\2", regex=True)

    def decode(self, meaning: Callable[[str], Any], kind: type) -> NDArray[Any]:
        """What each row's word means."""
        return np.array([meaning(word) for word in self.words], kind)[self.distinct[0]]

    def lacks_digits(self) -> Mask:
        if not self.is_text:
            return self.cells.is_null(nan_is_null=True).to_numpy()
        codes, text = self.distinct
        lacking = ~text.str.contains(r"\d").to_numpy(bool)
        return lacking[codes] if lacking.any() else np.zeros(len(codes), bool)


@dataclass(frozen=True, eq=False)
class Table:
    head: Head
    columns: dict[Role, Column]
    skipped: Counter[str]
    open_ended: Role | None  # The column whose last cell may be cut, having no line end after it.


def load_table(head: Head) -> Table:
    cells = head.sheet.load(head.first, len(head.header), list(head.roles.values()))
    columns: dict[Role, Column] = {
        role: Column(role, column, cells.lines, head.sheet.unit)
        for role, column in zip(head.roles, cells.columns, strict=True)
    }
    blank, text = without_data(columns) if len(cells.lines) else (np.ones(0, bool),) * 2
    data = ~(blank | text)
    if not data.any():
        if text.sum() > 1:
            columns["time"].require(blank, "is not a time such as 2013-10-09 14:00:00.123")
        raise InputError("there is a header but no trades")
    titles = 0 if head.sheet.named else head.first - any(head.header)
    skipped = Counter({"blank": int(blank.sum()), "titles and totals": titles + int(text.sum())})
    last: Role | None = None
    if cells.open_ended and data[-1]:
        last = next((r for r, at in head.roles.items() if at == len(head.header) - 1), None)
    return Table(head, {role: each.take(data) for role, each in columns.items()}, +skipped, last)


def without_data(columns: dict[Role, Column]) -> tuple[Mask, Mask]:
    """Blank rows, and rows of words: units, a header repeated, a footer or the totals."""
    time = columns["time"]
    wordy = columns["price" if "price" in columns else "bid"].lacks_digits()
    blank = np.zeros(len(wordy), bool)
    if wordy.any():
        wordy[wordy] = ~_matches(time.take(wordy), r"^\W*\d|\d:\d")
        blank[wordy] = np.all([~_matches(each.take(wordy), r"\S") for each in columns.values()], 0)
    last = len(wordy) - 1 - int(np.argmin(wordy[::-1]))
    if any(
        _SUMMARY.match(columns[role].text(last)) for role in ("time", "date") if role in columns
    ):
        wordy[last] = True
    return blank, wordy & ~blank


def _matches(column: Column, pattern: str) -> Mask:
    text = column.cells.cast(pa.string()).fill_null("")
    return compute.match_substring_regex(text, pattern).to_numpy()
