"""The stretch of the horizontal axis that some linked figures show."""

from typing import Any

import numpy as np
from bokeh import events, models

from ..thinning import bucket_edges
from ..timeline import Axis


class Viewport:
    def __init__(self, axis: Axis) -> None:
        self.range = models.Range1d(start=0, end=1)
        self._ticker = models.FixedTicker(ticks=[])
        self._figures: list[Any] = []
        self.axis, self.is_zoomed = axis, False
        self._whole = self.span = (0.0, 0.0)
        self.edges = np.zeros(1, np.intp)  # Of the buckets in view. A new view has a new array.

    def link(self, *figures: Any) -> None:
        """Once, from top to bottom. Only the last shows the axis."""
        self._figures = list(figures)
        for figure in figures:
            figure.x_range, figure.xgrid.ticker = self.range, self._ticker
            figure.xaxis.visible = figure is figures[-1]
            figure.on_event(events.RangesUpdate, self._zoomed)
            figure.on_event(events.DoubleTap, lambda _: self.show_all())
        figures[-1].xaxis[0].update(ticker=self._ticker, major_label_policy=models.NoOverlap())
        self.lay_out(self.axis)

    def lay_out(self, axis: Axis) -> None:
        """Change the axis, and show all of it."""
        self.axis, self.span = axis, (0.0, 0.0)
        self._figures[-1].xaxis.axis_label = axis.title
        first, last = axis.positions[[0, -1]].tolist()
        margin = 0.004 * (last - first) or 1.0
        self._whole = first - margin, last + margin
        self.show_all()

    def show_all(self) -> None:
        low, high = self._whole
        self.range.update(start=low, end=high)
        self._look_at(low, high)

    def _zoomed(self, event: Any) -> None:
        if event.x0 is None or event.x1 is None:
            return
        # Not Bokeh's own bounds, which go on clamping to the old axis when it changes.
        low, high = max(event.x0, self._whole[0]), min(event.x1, self._whole[1])
        if low >= high:
            self.show_all()
            return
        if (low, high) != (event.x0, event.x1):
            self.range.update(start=low, end=high)
        self._look_at(low, high)

    def _look_at(self, low: float, high: float) -> None:
        if (low, high) == self.span:
            return
        self.span, positions = (low, high), self.axis.positions
        self.is_zoomed = bool(low > positions[0] or high < positions[-1])
        self.edges = bucket_edges(positions, low, high)
        ticks = self.axis.ticks(low, high)
        self._ticker.ticks = list(ticks)
        self._figures[-1].xaxis.major_label_overrides = ticks
