"""The three linked plots of a replay: probabilities, prices and Bayes factors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import panel as pn
from bokeh import events, models
from bokeh.core.property.descriptors import UnsetValueError

from ...filtering.result import bayes_factor_name
from ..answers import Answers, factor_slots
from ..overlays import dropped_points, news_labels, news_strips
from ..replay import Replay
from ..thinning import Indices
from .chances import ChancePlot, Columns, Paths
from .figures import (
    drag_marks,
    factor_figure,
    list_in_tooltip,
    magnify,
    name_axis,
    place_labels,
    price_figure,
    share_height,
    show_news,
    squeeze,
)
from .parts import Drawn
from .viewport import Viewport
from .wire import Wire

# Shares of the window's height, and the fewest pixels.
_HEIGHTS = ((0.44, 170), (0.17, 80), (0.39, 175))
_HEIGHTS_WITH_DROPPED = ((0.36, 170), (0.33, 160), (0.31, 175))
_LEAST_PIXELS, _USUAL_PIXELS = 200, 900
# What the header, verdict, transport and tabs take, and any lesson. The browser sets the variables.
_ABOVE = "157px - 228px * var(--type, 1) - var(--card, 0px)"


class Plots:
    def __init__(self, wire: Wire, replay: Replay) -> None:
        self._replay, self._drawn = replay, Drawn()
        self.viewport = Viewport(replay.timeline.axis(replay.axis))
        self._drawn.differs(axis=(replay.timeline, replay.axis))
        more = "price", "value", "low", "high"
        self.chances = ChancePlot(wire, self.viewport, replay.leaders, more, _with_heights)
        self._news, self._labels, self._dropped = (
            models.ColumnDataSource({name: [] for name in names.split()})
            for names in ("left right color", "x y text", "x y marker")
        )
        sources = self.chances.sources
        # Bokeh warns of an axis with nothing on it.
        sources.playhead.data = {"x": self._positions[:1], "y": replay.tape.trades.price[:1]}
        prices, factors = price_figure(sources, self._dropped), factor_figure(sources)
        self._figures = [self.chances.figure, prices, factors]
        show_news(self._figures, self._news, self._labels)
        self.viewport.link(*self._figures)
        for figure in self._figures:
            figure.on_event(events.SelectionGeometry, self._dragged)
        self.type_scale = 1.0
        # Gets the first and last trade, from 0, of a drag that marks news.
        self.on_drag: Callable[[int, int], None] = lambda first, last: None
        self.panes = [pn.pane.Bokeh(figure, margin=0) for figure in self._figures]

    def refresh(self) -> None:
        replay, viewport, differs = self._replay, self.viewport, self._drawn.differs
        if differs(axis=(axis := (replay.timeline, replay.axis))):
            viewport.lay_out(replay.timeline.axis(replay.axis))
        shows_dropped = replay.shows_dropped and replay.tape.report is not None
        if differs(heights=shows_dropped):
            heights = _HEIGHTS_WITH_DROPPED if shows_dropped else _HEIGHTS
            share_height(self._figures, heights, _ABOVE)
        if differs(type_scale=self.type_scale):
            magnify(self._figures, self.type_scale)
        pixels = round(self._pixels / self.type_scale)  # Larger labels have less room.
        if differs(overlays=(replay.tape, axis, viewport.span, shows_dropped, pixels)):
            self._draw_overlays(*viewport.span, pixels)
        if differs(marking=replay.marking):
            drag_marks(self._figures, replay.marking)
        names, against = replay.names, replay.against
        if differs(factors=(names, against, replay.leaders.held, self.type_scale)):
            self._name_factors(names, against)

        # The dot stays among the prices in view, or it would stretch their axis.
        position, edges = replay.playhead.position, viewport.edges
        dot = float(replay.tape.trades.price[min(max(position, edges[0] + 1), edges[-1]) - 1])
        paths, ghost = self._paths(replay.answers), self._paths(replay.ghost)
        self.chances.show(position, names, paths, ghost, dot)

    @property
    def _positions(self) -> np.ndarray:
        return self.viewport.axis.positions

    def _name_factors(self, names: list[str], against: str) -> None:
        rows = [
            (f"ln {bayes_factor_name(names[k], against)}", f"@factor_{number}{{0.00}}")
            for number, k in factor_slots(self._replay.leaders, names, against).items()
        ]
        list_in_tooltip(self._figures[-1], "Trade", rows)
        factor = "Factor" if self.type_scale > 1 else "Bayes factor"  # Large type needs the room.
        name_axis(self._figures[-1], against, f"{factor} to ")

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
        report = replay.tape.report if replay.shows_dropped else None
        price = replay.tape.trades.price
        self._dropped.data = dropped_points(report, price, replay.timeline, replay.axis, low, high)

    def _dragged(self, event: Any) -> None:
        if event.final and self._replay.marking:
            low, high = sorted((event.geometry["x0"], event.geometry["x1"]))
            first = int(np.searchsorted(self._positions, low))
            self.on_drag(first, int(np.searchsorted(self._positions, high, side="right")) - 1)

    def _paths(self, answers: Answers | None) -> Paths | None:
        if answers is None:
            return None
        key = answers.key, self._replay.against
        return Paths(key, len(answers), partial(self._columns, answers))

    def _columns(self, answers: Answers, trades: slice | Indices) -> Columns:
        replay = self._replay
        columns = answers.columns(trades, replay.against, replay.leaders)
        return {"price": replay.tape.trades.price[trades], **columns}


def _with_heights(columns: Columns) -> Columns:
    """In place of the log Bayes factors."""
    return {
        name.replace("factor_", "height_"): squeeze(values) if "factor_" in name else values
        for name, values in columns.items()
    }
