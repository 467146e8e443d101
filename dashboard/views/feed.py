"""Keep a Bokeh source filled up to the playhead: stream when it moves on, replace otherwise."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource

from ..thinning import Indices

Rows = Callable[[Indices], Mapping[str, Any]]
_FEW_ROWS = 50


class Feed:
    def __init__(self, blank: Mapping[str, Any]) -> None:
        """`blank` has every column, empty, in its type. Columns that rows leave out are NaN."""
        self._blank = dict(blank)
        self.source = ColumnDataSource(self._empty())
        self._sent = 0
        self._stale = False

    def invalidate(self) -> None:
        self._stale = True

    def show(self, edges: Indices, position: int, rows: Rows) -> None:
        """Show the buckets that end by `position`. `rows` gives the data between some edges."""
        count = max(0, int(np.searchsorted(edges, position, side="right")) - 1)
        if not self._stale and 0 < self._sent - count < count:
            # A small step back cuts rows off, as working out a million trades again is slow.
            surplus = len(rows(edges[count : self._sent + 1])["x"])
            held: Any = self.source.data
            self.source.data = {name: held[name][:-surplus] for name in self._blank}
        elif self._stale or count < self._sent:
            if count or self._sent:
                self.source.data = self._typed(rows(edges[: count + 1])) if count else self._empty()
        elif count > self._sent:
            new = self._typed(rows(edges[self._sent : count + 1]))
            self.source.stream(_as_lists(new) if len(new["x"]) <= _FEW_ROWS else new)
        self._sent, self._stale = count, False

    def _empty(self) -> dict[str, Any]:
        return {name: column[:0] for name, column in self._blank.items()}

    def _typed(self, rows: Mapping[str, Any]) -> dict[str, Any]:
        missing = np.full(len(rows["x"]), np.nan)
        return {
            name: rows[name]
            if isinstance(blank, list)
            else rows.get(name, missing).astype(blank.dtype)
            for name, blank in self._blank.items()
        }


def _as_lists(columns: Mapping[str, Any]) -> dict[str, Any]:
    """These travel inside the message, where each array would take two more writes."""
    return {name: np.asarray(column).tolist() for name, column in columns.items()}
