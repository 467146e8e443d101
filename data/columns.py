"""A file's other columns, which are loaded and read only when a factor names one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..filtering import InputError
from ..filtering.priors import Floats
from .arrays import Indices
from .formats.sheet import compute
from .header import Head, columns_called, names_sizes
from .numerals import decimal_mark, read_either, read_prices
from .table import Column

_FLAGS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_NEGATIVE = r"^\s*(?:\(([\d., ]+)\)|([\d.,]+)-)\s*$"  # As accounts write it: (1.5) or 1.5-.
_LOOKS_NUMERIC = re.compile(r"[-+−$€£¥ ]*[.,]?\d[\d.,'’\s]*(e[+-]?\d+)?[$€£¥]?", re.IGNORECASE)


class Origin(NamedTuple):
    """A table that prints come from."""

    head: Head
    label: str  # Starts its errors.
    mark: str | None  # The decimal mark, if the prices or the user settle it.


@dataclass(frozen=True, eq=False)
class OtherColumns:
    origins: Sequence[Origin]
    line: NDArray[np.int64]  # Of each print.
    origin: Indices | None  # Of each print, where there are several.

    @cached_property
    def numeric(self) -> list[str]:
        """The headers that have no other use, and mostly numbers in their first rows."""
        head, found = self.origins[0].head, []
        for at, name in enumerate(head.header):
            cells = [row[at].lower() for row in head.rows if at < len(row) and row[at]]
            numbers = sum(
                bool(c in _FLAGS or _LOOKS_NUMERIC.fullmatch(c.strip("()-"))) for c in cells
            )
            is_free = at not in head.roles.values() and head.header.count(name) == 1
            if name and is_free and 2 * numbers > len(cells):
                found.append(name)
        return found

    def has(self, name: str) -> bool:
        return any(_places(origin.head, name) for origin in self.origins)

    def holds_sizes(self, name: str) -> bool:
        head = self.origins[0].head
        return names_sizes(name) or _places(head, name) == [head.roles.get("size")]

    def read(self, name: str, prints: Indices) -> Floats:
        """Only the cells of these prints must be numbers."""
        values = np.empty(len(prints))
        for number, origin in enumerate(self.origins):
            own = slice(None) if self.origin is None else self.origin[prints] == number
            try:
                if len(lines := self.line[prints][own]):
                    values[own] = _numbers(_load(origin.head, name, lines), origin)
            except InputError as error:
                error.args = (": ".join(filter(None, [origin.label, str(error)])),)
                raise
        return values


def _places(head: Head, name: str) -> list[int]:
    """Whatever a vendor calls its sizes, they are also `size`."""
    sizes = [head.roles["size"]] if name == "size" and "size" in head.roles else []
    return columns_called(head.header, name) or sizes


def _load(head: Head, name: str, lines: NDArray[np.int64]) -> Column:
    if len(places := _places(head, name)) != 1:
        count = f"{len(places)} columns are" if places else "no column is"
        raise InputError(f"{count} called {name!r}, and a factor needs exactly one")
    cells = head.sheet.load(head.first, len(head.header), places)
    wanted = cells.columns[0].take(np.searchsorted(cells.lines, lines))
    return Column(head.header[places[0]] or name, wanted, lines, head.sheet.unit)


def _numbers(column: Column, origin: Origin) -> Floats:
    if column.is_text:
        signed = compute.replace_substring_regex(column.cells, _NEGATIVE, r"-\1\2")
        column = replace(column, cells=signed)
    mark = origin.mark or decimal_mark(column, origin.head.sheet.separator, None)
    numbers = read_either(column, mark)
    if column.is_text and np.isnan(numbers).any():
        flags = column.decode(lambda word: _FLAGS.get(word, np.nan), float)
        numbers = np.where(np.isnan(numbers), flags, numbers)
        if (unread := np.isnan(numbers)).any():  # They may be fractions, such as 99-16.
            numbers[unread] = read_prices(column.take(unread), mark)
    column.require(~np.isnan(numbers), "is not a number")
    return numbers
