"""Keep a browser's source filled up to the playhead, sending only the rows that it lacks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource

from ..thinning import Indices
from .wire import Wire

Rows = Callable[[Indices], Mapping[str, Any]]


class Feed:
    def __init__(self, wire: Wire, columns: Sequence[str] = ()) -> None:
        """The source has `x` and these `columns` even when empty, and any others that rows have."""
        self._wire, self._blank = wire, {name: [] for name in ("x", *columns)}
        self.source = ColumnDataSource(dict(self._blank))
        self._buckets = self._rows = 0  # How many the browser has.
        self._stale = False
        wire.on_reset.append(self.invalidate)

    def invalidate(self) -> None:
        self._stale = True

    def show(self, edges: Indices, position: int, rows: Rows) -> None:
        """Show the buckets that end by `position`. `rows` gives the data between some edges."""
        count, sent = max(0, int(np.searchsorted(edges, position, side="right")) - 1), self._buckets
        if not self._stale and 0 < sent - count < count:
            # A small step back cuts rows off, as working out a million trades again is slow.
            self._send(self._rows - len(rows(edges[count : sent + 1])["x"]), {})
        elif self._stale or count < sent or not sent:
            if count or sent:
                self._send(0, rows(edges[: count + 1]) if count else self._blank)
        elif count > sent:
            self._send(self._rows, rows(edges[sent : count + 1]))
        self._buckets, self._stale = count, False

    def _send(self, keep: int, rows: Mapping[str, Any]) -> None:
        self._wire.edit(self.source, keep, rows)
        self._rows = keep + len(rows.get("x", ()))
