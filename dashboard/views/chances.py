"""The plot of probabilities up to a playhead, for any named curves on any axis."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...filtering.priors import Floats
from ..leaders import Leaders
from ..thinning import Indices, thin
from .feed import Feed
from .figures import Sources, chance_figure, list_in_tooltip
from .parts import Drawn
from .viewport import Viewport
from .wire import Wire

Columns = Mapping[str, Floats]


class Paths(NamedTuple):
    """Curves that may still be growing."""

    key: object  # Equal for as long as the rows that were ready stay the same.
    ready: int  # How many rows.
    columns: Callable[[slice | Indices], Columns]  # `Leaders.columns` for these rows, and any more.


class ChancePlot:
    """Link its `figure` to the viewport. Other figures may draw more columns of its `sources`."""

    def __init__(
        self,
        wire: Wire,
        viewport: Viewport,
        leaders: Leaders,
        more: Sequence[str] = (),
        for_lines: Callable[[Columns], Columns] = lambda columns: columns,
    ) -> None:
        """`more` names the columns besides the slots'. `for_lines` changes the thinned ones."""
        self._wire, self._viewport, self._leaders = wire, viewport, leaders
        self._for_lines, self._drawn = for_lines, Drawn()
        self._lines, self._ghosts, self._hover = Feed(wire, more), Feed(wire), Feed(wire, more)
        feeds = self._lines, self._ghosts, self._hover, Feed(wire, ["y"])
        self.sources = Sources(*(feed.source for feed in feeds))
        self.figure = chance_figure(self.sources)
        self._edges = viewport.edges
        wire.on_reset.append(lambda: self._drawn.forget("playhead"))

    def show(
        self,
        position: int,
        names: Sequence[str],
        paths: Paths | None,
        ghost: Paths | None = None,
        dot: float = np.nan,
    ) -> None:
        """At each frame, after `Leaders.follow`. `dot` is the `y` of the playhead's source."""
        differs, axis, held = self._drawn.differs, self._viewport.axis, self._leaders.held
        if differs(tooltip=(list(names), held, axis.row)):
            rows = [
                (f"P({slot.label})", f"@probability_{slot.number}{{0.0000}}")
                for slot in self._leaders.slots(names)
            ]
            list_in_tooltip(self.figure, axis.row, rows)
        has_moved, self._edges = self._edges is not self._viewport.edges, self._viewport.edges
        if differs(paths=(paths and paths.key, held)) or has_moved:
            self._lines.invalidate()
            self._hover.invalidate()
        if differs(ghost=(ghost and ghost.key, held)) or has_moved:
            self._ghosts.invalidate()
        for feed, shown, rows in (
            (self._lines, paths, self._thinned),
            (self._hover, paths, self._sampled),
            (self._ghosts, ghost, self._thinned),
        ):
            feed.show(self._edges, min(position, shown.ready if shown else 0), partial(rows, shown))
        if differs(playhead=(x := float(axis.positions[position - 1]), dot)):
            self._wire.edit(self.sources.playhead, 0, {"x": np.array([x]), "y": np.array([dot])})

    def _columns(self, paths: Paths | None, rows: slice | Indices) -> Columns:
        assert paths is not None  # With none, no row is ready, and nothing is asked for.
        return {"x": self._viewport.axis.positions[rows], **paths.columns(rows)}

    def _thinned(self, paths: Paths | None, edges: Indices) -> dict[str, Any]:
        columns = self._columns(paths, slice(edges[0], edges[-1]))
        return _compact(self._for_lines(thin(columns, edges - edges[0])))

    def _sampled(self, paths: Paths | None, edges: Indices) -> dict[str, Any]:
        rows = edges[1:] - 1
        when = {"number": rows + 1.0, "time": self._viewport.axis.stamps(rows)}
        return _compact(self._columns(paths, rows)) | when


def _compact(columns: Columns) -> dict[str, Any]:
    """The slots' columns, whose names end in a number, need few digits."""
    return {
        name: column.astype(np.float32 if name[-1].isdigit() else float, copy=False)
        for name, column in columns.items()
    }
