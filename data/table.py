"""Find the columns that matter in a CSV file or a DataFrame. Cells are not interpreted here."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..filtering import InputError

MAX_ROWS = 10_000_000
# Each role's headers, best first, in lower case and without spaces, punctuation or units.
HEADERS = {
    "time": ("time", "timestamp", "datetime", "tradetime"),
    "date": ("date", "tradedate"),
    "price": ("price", "tradeprice", "last", "lastprice"),
    "side": ("side",),
    "size": ("size", "volume", "quantity", "qty", "amount"),
    "news": ("news",),
    "symbol": ("symbol", "ticker", "sym"),
}
_SEPARATORS = ",;\t|"
_TOP_LINES, _TOP_BYTES = 100, 1 << 16  # Where the header is looked for.


@dataclass(frozen=True, eq=False)
class Column:
    """Cells, indexed by the number under which a user would look for them."""

    name: str
    cells: "pd.Series[Any]"
    unit: str  # "line" or "row".

    def require(self, good: NDArray[np.bool_], complaint: str) -> None:
        """Refuse the first cell that is not good."""
        if not good.all():
            bad = int(np.argmin(good))
            cell = self.cells.iloc[bad]
            blank = pd.isna(cell) or not str(cell).strip()
            what = "is missing" if blank else f"{str(cell)[:60]!r} {complaint}"
            raise InputError(f"{self.unit} {self.cells.index[bad]}: {self.name} {what}")

    def distinct(self) -> "tuple[NDArray[np.intp], pd.Series[str]]":
        """The distinct cells as trimmed text, after each row's place among them."""
        codes, values = pd.factorize(self.cells, use_na_sentinel=False)
        return codes, pd.Series(np.asarray(values, object), dtype=str).fillna("").str.strip()


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Column]  # By role. There is always a time and a price.
    separator: str = ","


def table_of_frame(frame: pd.DataFrame) -> Table:
    if isinstance(frame.index, pd.DatetimeIndex) and "time" not in _roles(frame.columns):
        frame = frame.reset_index(names="time")
    _check_rows(len(frame))
    roles = _roles(frame.columns)
    if not _suffices(roles):
        raise _no_header(frame.columns)
    return _table(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), roles, "row", ",")


def table_of_csv(content: bytes) -> Table:
    _check_is_text(content[:_TOP_BYTES])
    _check_rows(content.count(b"\n") or content.count(b"\r"))
    top = list(islice(_text(content[:_TOP_BYTES]), _TOP_LINES))
    above, separator, header = _find_header(top)
    roles = _roles(header)
    _check_ending(content, separator, header)
    width = max(len(_split(line, separator)) for line in top[above:])
    # Cells stay text, since 1.150 may be a thousand. Of the unused columns, one byte is kept.
    types: dict[Any, Any] = dict.fromkeys(range(width), "S1")
    types |= dict.fromkeys([*roles.values(), *range(len(header), width)], str)
    text = _text(content)
    for _ in range(above + 1):
        text.readline()
    try:
        frame = pd.read_csv(
            text,
            sep=separator,
            names=range(width),
            dtype=types,
            skip_blank_lines=False,  # So that rows keep their line numbers.
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise _malformed(str(error), above + 1) from None
    frame.index += above + 2
    if len(wide := frame.iloc[:, len(header) :].dropna(how="all")):
        raise _too_wide(wide.index[0])
    return _table(frame, roles, "line", separator)


def _text(content: bytes) -> TextIOWrapper:
    return TextIOWrapper(BytesIO(content), encoding="utf-8-sig", errors="replace")


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _roles(header: Iterable[object]) -> dict[str, int]:
    """The position of each role's column."""
    names = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", str(name).lower()) for name in header]
    roles = {}
    for role, spellings in HEADERS.items():
        if name := next((name for name in spellings if name in names), None):
            if names.count(name) > 1:
                raise InputError(f"{names.count(name)} columns are called {name}; keep one")
            roles[role] = names.index(name)
    if "time" not in roles and "date" in roles:
        roles["time"] = roles.pop("date")
    return roles


def _suffices(roles: dict[str, int]) -> bool:
    return "time" in roles and "price" in roles


def _find_header(top: list[str]) -> tuple[int, str, list[str]]:
    """How many lines lie above the header, its separator, and its names."""
    splits = [(n, mark, _split(line, mark)) for n, line in enumerate(top) for mark in _SEPARATORS]
    for above, separator, header in splits:
        if _suffices(_roles(header)):
            return above, separator, header
    raise _no_header(max((cells for _, _, cells in splits), key=len))


def _table(frame: pd.DataFrame, roles: dict[str, int], unit: str, separator: str) -> Table:
    used = frame.iloc[:, list(roles.values())].set_axis(list(roles), axis=1).dropna(how="all")
    if used.empty:
        raise InputError("there is a header but no trades")
    return Table({role: Column(role, used[role], unit) for role in roles}, separator)


def _check_is_text(start: bytes) -> None:
    if not start.strip():
        raise InputError("the file is empty")
    if re.search(rb"[\x00-\x08]", start):
        raise InputError(
            "this is not UTF-8 text (is it a workbook, a zip archive or UTF-16?); "
            "save it as CSV in UTF-8, gzipped or not"
        )


def _check_rows(rows: int) -> None:
    if rows > MAX_ROWS + 1:  # One may be the header.
        raise InputError(f"there are {rows:,} rows, and the limit is {MAX_ROWS:,}")


def _check_ending(content: bytes, separator: str, header: list[str]) -> None:
    """A last line that is cut inside its price would otherwise read as a crash in the price."""
    *_, last = _text(content[-_TOP_BYTES:])
    cells = _split(last, separator)
    if not last.endswith("\n") and last.strip() and len(cells) < len(header):
        raise InputError(
            f"the file looks cut short: its last line, {last[:60]!r}, has {len(cells)} of "
            f"{len(header)} fields"
        )


def _no_header(found: Iterable[object]) -> InputError:
    names = ", ".join(map(str, found))
    return InputError(f"no header names both a time and a price column; found {names[:200]!r}")


def _too_wide(line: int) -> InputError:
    return InputError(f"line {line}: more fields than the header has; is a comma left unquoted?")


def _malformed(cause: str, skipped: int) -> InputError:
    if found := re.search(r"fields in line (\d+)", cause):
        return _too_wide(int(found[1]) + skipped)
    if found := re.search(r"inside string starting at row (\d+)", cause):
        line = int(found[1]) + skipped + 1
        return InputError(f"line {line}: a quote is never closed; is the file cut short?")
    return InputError(f"this is not a CSV table: {cause.strip()}")
