"""Feed the figures from a replay."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import panel as pn
from bokeh import events, models
from bokeh.core.property.descriptors import UnsetValueError

from ..answers import Answers
from ..overlays import dropped_points, news_labels, news_strips
from ..palette import CurveStyle
from ..replay import Replay
from ..thinning import Indices, bucket_edges, thin
from .feed import Feed
from .figures import Sources, build_figures, drag_marks, hover_over, magnify, place_labels, squeeze

# Shares of the window's height, and the fewest pixels.
_HEIGHTS = ((0.44, 170), (0.17, 80), (0.39, 175))
_HEIGHTS_WITH_DROPPED = ((0.36, 170), (0.33, 160), (0.31, 175))
_LEAST_PIXELS, _USUAL_PIXELS = 200, 900
# What the header, verdict, transport and tabs take, and any lesson. The browser sets the variables.
_ABOVE = "205px - 180px * var(--type, 1) - var(--card, 0px)"


class Plots:
    def __init__(self, replay: Replay, styles: Mapping[str, CurveStyle]) -> None:
        self._replay = replay
        exact = dict.fromkeys(["x", "price", "value", "low", "high"], np.empty(0))

        def each(*prefixes: str) -> dict[str, Any]:
            return {f"{p}_{name}": np.empty(0, np.float32) for p in prefixes for name in styles}

        self._lines = Feed(exact | each("probability", "height"))
        self._ghosts = Feed({"x": np.empty(0)} | each("probability", "height"))
        self._hover = Feed(
            exact | each("probability", "factor") | {"trade": np.empty(0), "time": []}
        )
        self._news, self._labels, self._dropped = (
            models.ColumnDataSource({name: [] for name in names.split()})
            for names in ("left right color", "x y text", "x y marker")
        )
        self._marker = models.ColumnDataSource({"x": [], "price": []})
        self._range = models.Range1d(start=0, end=1)
        lines, ghosts, hover = self._lines.source, self._ghosts.source, self._hover.source
        sources = Sources(
            lines, ghosts, hover, self._news, self._labels, self._dropped, self._marker
        )
        self._figures = build_figures(styles, sources, self._range)
        self._ticker = self._figures[-1].xaxis.ticker = models.FixedTicker(ticks=[])
        self._figures[-1].xaxis.major_label_policy = models.NoOverlap()
        for figure in self._figures:
            figure.xgrid.ticker = self._ticker
            figure.on_event(events.RangesUpdate, self._zoomed)
            figure.on_event(events.SelectionGeometry, self._dragged)
            figure.on_event(events.DoubleTap, lambda _: self.show_all())
        self._drawn: dict[str, Any] = {}
        self.type_scale = 1.0
        self._edges = np.zeros(1, np.intp)
        self._whole, self.is_zoomed = (0.0, 1.0), False
        # Gets the first and last trade, from 0, of a drag that marks news.
        self.on_drag: Callable[[int, int], None] = lambda first, last: None
        self.panes = [pn.pane.Bokeh(figure, margin=0) for figure in self._figures]

    def refresh(self) -> None:
        replay, answers = self._replay, self._replay.answers
        if self._differs(axis=(replay.timeline, replay.axis)):
            self._figures[-1].xaxis.axis_label = replay.timeline.title(replay.axis)
            self.show_all()
        shows_dropped = replay.shows_dropped and replay.tape.report is not None
        if self._differs(heights=shows_dropped):
            self._share_height(_HEIGHTS_WITH_DROPPED if shows_dropped else _HEIGHTS)
        if self._differs(type_scale=self.type_scale):
            magnify(self._figures, self.type_scale)
        pixels = round(self._pixels / self.type_scale)  # Larger labels have less room.
        if self._differs(overlays=(replay.tape, self._drawn["view"], shows_dropped, pixels)):
            self._draw_overlays(self._drawn["view"][0], self._drawn["view"][1], pixels)
        if self._differs(marking=replay.marking):
            drag_marks(self._figures, replay.marking)
        names = [candidate.name for candidate in replay.settings.candidates]
        if self._differs(hovered=(names, replay.against)):
            hover_over(self._figures, names, replay.against)
        factor = "Factor" if self.type_scale > 1 else "Bayes factor"  # Large type needs the room.
        if self._differs(factor_label=(label := f"{factor} to {replay.against}")):
            self._figures[-1].yaxis.axis_label = label
        if self._differs(against=replay.against):
            self._invalidate()
        if not (answers and answers.continues(self._drawn.get("answers"))):
            self._lines.invalidate()
            self._hover.invalidate()
        self._drawn["answers"] = answers
        if self._differs(ghost=replay.ghost):
            self._ghosts.invalidate()

        position = replay.playhead.position
        for feed, shown, rows in (
            (self._lines, answers, self._thinned),
            (self._hover, answers, self._sampled),
            (self._ghosts, replay.ghost, self._thinned),
        ):
            feed.show(self._edges, min(position, len(shown or ())), partial(rows, shown))
        # The dot stays among the prices in view, or it would stretch their axis.
        in_view = min(max(position, self._edges[0] + 1), self._edges[-1]) - 1
        marker: dict[str, Any] = {
            "x": [self._positions[position - 1]],
            "price": [replay.tape.trades.price[in_view]],
        }
        if self._differs(marker=marker):
            self._marker.data = marker

    def show_all(self) -> None:
        first, last = self._positions[[0, -1]].tolist()
        margin = 0.004 * (last - first) or 1.0
        self._whole = low, high = first - margin, last + margin
        self._range.update(start=low, end=high)
        self._look_at(low, high)

    @property
    def _positions(self) -> np.ndarray:
        return self._replay.timeline.positions(self._replay.axis)

    def _differs(self, **part: Any) -> bool:
        """Whether this part of the picture is not as last drawn. It counts as drawn from now."""
        ((name, state),) = part.items()
        before, self._drawn[name] = self._drawn.get(name), state
        return before != state

    def _zoomed(self, event: Any) -> None:
        if event.x0 is None or event.x1 is None:
            return
        # Not Bokeh's own bounds, which go on clamping to the old axis when it changes.
        low, high = max(event.x0, self._whole[0]), min(event.x1, self._whole[1])
        if low >= high:
            self.show_all()
            return
        if (low, high) != (event.x0, event.x1):
            self._range.update(start=low, end=high)
        self._look_at(low, high)

    def _look_at(self, low: float, high: float) -> None:
        if not self._differs(view=(low, high, self._replay.timeline, self._replay.axis)):
            return
        self.is_zoomed = bool(low > self._positions[0] or high < self._positions[-1])
        self._edges = bucket_edges(self._positions, low, high)
        ticks = self._replay.timeline.ticks(self._replay.axis, low, high)
        self._ticker.ticks = list(ticks)
        self._figures[-1].xaxis.major_label_overrides = ticks
        self._invalidate()

    def _invalidate(self) -> None:
        for feed in (self._lines, self._hover, self._ghosts):
            feed.invalidate()

    def _share_height(self, heights: tuple[tuple[float, int], ...]) -> None:
        for figure, (share, least) in zip(self._figures, heights, strict=True):
            height = f"max({least}px, (100vh - {_ABOVE}) * {share})"
            figure.stylesheets = [
                f":host {{ height: {height} !important; flex: none !important; }}"
            ]

    @property
    def _pixels(self) -> int:
        """The width of the plotting area, once the browser has told it."""
        try:
            return max(self._figures[0].inner_width, _LEAST_PIXELS)
        except UnsetValueError:
            return _USUAL_PIXELS

    def _draw_overlays(self, low: float, high: float, pixels: int) -> None:
        replay, periods = self._replay, self._replay.tape.periods
        self._news.data = news_strips(periods, self._positions)
        labels = news_labels(periods, self._positions, low, high, pixels)
        place_labels(self._figures[0], self._labels, labels)
        report, price = (
            replay.tape.report if replay.shows_dropped else None,
            replay.tape.trades.price,
        )
        self._dropped.data = dropped_points(report, price, replay.timeline, replay.axis, low, high)

    def _dragged(self, event: Any) -> None:
        if event.final and self._replay.marking:
            low, high = sorted((event.geometry["x0"], event.geometry["x1"]))
            first = int(np.searchsorted(self._positions, low))
            self.on_drag(first, int(np.searchsorted(self._positions, high, side="right")) - 1)

    def _columns(self, answers: Answers | None, trades: slice | Indices) -> dict[str, Any]:
        assert answers is not None  # With none, no trade is ready, and nothing is asked for.
        price = self._replay.tape.trades.price[trades]
        columns = answers.columns(trades, self._replay.against)
        return {"x": self._positions[trades], "price": price, **columns}

    def _thinned(self, answers: Answers | None, edges: Indices) -> dict[str, Any]:
        rows = thin(self._columns(answers, slice(edges[0], edges[-1])), edges - edges[0])
        factors = [name for name in rows if name.startswith("factor_")]
        return rows | {name.replace("factor", "height", 1): squeeze(rows[name]) for name in factors}

    def _sampled(self, answers: Answers | None, edges: Indices) -> dict[str, Any]:
        trades = edges[1:] - 1
        when = {"trade": trades + 1, "time": self._replay.timeline.stamps(trades)}
        return self._columns(answers, trades) | when
