"""The drift page's linked plots: probabilities, the series, its fitted drift and the covariates."""

from functools import partial
from typing import Any

import numpy as np
import panel as pn
from bokeh import models

from ....filtering.drift.observations import MOST_COVARIATES
from ...drift.axis import time_axis
from ...drift.replay import DriftReplay
from ...drift.work import Trace
from ...palette import GREY, VALUE_COLOR, covariate_style
from ...thinning import Indices
from ..chances import ChancePlot, Columns, Paths
from ..figures import (
    add_hover,
    blank_figure,
    bundle,
    list_in_tooltip,
    name_axis,
    renderer,
    share_height,
    size_text,
)
from ..parts import Drawn
from ..viewport import Viewport
from ..wire import Wire

_HEIGHTS = ((0.4, 160), (0.19, 90), (0.19, 90), (0.22, 130))  # Shares, and the fewest pixels.
_ABOVE = "340px"  # What the header, the transport and the words take.


class Plots:
    def __init__(self, wire: Wire, replay: DriftReplay) -> None:
        self._replay, self._drawn = replay, Drawn()
        self.viewport = Viewport(time_axis(replay.data.observations))
        self._drawn.differs(data=replay.data.key)
        more = "value", "drift", "low", "high", "truth"
        self._chances = ChancePlot(wire, self.viewport, replay.leaders, more)
        self._series, self._drift, self._covariates = self._figures()
        figures = self._chances.figure, self._series, self._drift, self._covariates
        self.viewport.link(*figures)
        share_height(figures, _HEIGHTS, _ABOVE)
        self.panes = [pn.pane.Bokeh(figure, margin=0) for figure in figures]

    def refresh(self) -> None:
        replay, differs = self._replay, self._drawn.differs
        if differs(data=replay.data.key):
            self.viewport.lay_out(time_axis(replay.data.observations))
        if differs(series=(replay.data.key, replay.series)):
            self._name(replay.series, replay.candidates.covariates)
        names, position = replay.candidates.labels, replay.playhead.position
        replay.leaders.follow(names, replay.chances)
        paths, ghost = self._paths(replay.trace, self._all), self._paths(replay.ghost, self._own)
        self._chances.show(position, names, paths, ghost, self._dot())

    def _dot(self) -> float:
        """The series at the playhead, but among the values in view, or it would stretch them."""
        replay, edges = self._replay, self.viewport.edges
        values = replay.data.observations.series[replay.series]
        row = min(max(replay.playhead.position, edges[0] + 1), max(edges[-1], 1)) - 1
        if np.isnan(values[row]):
            known = np.flatnonzero(~np.isnan(values))
            row = known[max(np.searchsorted(known, row) - 1, 0)]
        return float(values[row])

    def _figures(self) -> list[Any]:
        sources = self._chances.sources
        line = partial(models.Line, x="x", line_join="round")
        band = models.VArea(x="x", y1="low", y2="high", fill_color=VALUE_COLOR, fill_alpha=0.25)
        dot: dict[str, Any] = {"fill_color": GREY, "line_color": None}
        # Bokeh warns of an axis with nothing on it.
        sources.playhead.data = {"x": self.viewport.axis.positions[:1], "y": [self._dot()]}
        drawn: dict[str, list[Any]] = {
            "Series": [
                renderer(sources.lines, line(y="value", line_color=GREY, line_width=1.5)),
                renderer(sources.playhead, models.Scatter(x="x", y="y", size=5, **dot)),
            ],
            "Drift": [
                _in_view(0),
                renderer(sources.lines, band),
                renderer(sources.lines, line(y="drift", line_color=VALUE_COLOR, line_width=1.5)),
                renderer(sources.lines, line(y="truth", line_color=GREY, line_dash=[3, 3])),
            ],
            "Covariates": [
                _in_view(-2, 2),
                bundle(sources.lines, "covariate", map(covariate_style, range(MOST_COVARIATES))),
            ],
        }
        figures = []
        for (label, renderers), y in zip(drawn.items(), ("value", "drift", 0), strict=True):
            figures.append(figure := blank_figure(label, sources))
            figure.renderers += renderers
            figure.y_range = models.DataRange1d(renderers=renderers)
            figure.yaxis.ticker.desired_num_ticks = 4
            figure.yaxis.formatter = models.BasicTickFormatter(power_limit_high=6)
            add_hover(figure, sources, y)
            size_text(figure, 1)
        return figures

    def _name(self, series: str, covariates: tuple[str, ...]) -> None:
        name_axis(self._series, series)
        list_in_tooltip(self._series, "Row", [(series, "@value{%.7g}")])
        fitted = ("Drift, with a 90% band", "@drift{%.4g} (@low{%.4g} to @high{%.4g})")
        list_in_tooltip(self._drift, "Row", [fitted])
        for figure in (self._series, self._drift):
            fields = "@value", "@drift", "@low", "@high"
            figure.hover[0].formatters = dict.fromkeys(fields, "printf")
        rows = [(name, f"@covariate_{k}{{0.00}}") for k, name in enumerate(covariates)]
        list_in_tooltip(self._covariates, "Row", rows)

    def _paths(self, trace: Trace | None, columns: Any) -> Paths | None:
        return Paths(trace.key, trace.ready, partial(columns, trace)) if trace else None

    def _own(self, trace: Trace, rows: slice | Indices) -> Columns:
        chosen = trace.at(_numbers(rows))
        columns = self._replay.leaders.columns(trace.candidates.labels, trace.probability)
        return {name: column[chosen] for name, column in columns.items()}

    def _all(self, trace: Trace, rows: slice | Indices) -> Columns:
        return {**self._own(trace, rows), **self._replay.path_columns(trace, _numbers(rows))}


def _in_view(*heights: float) -> models.GlyphRenderer:
    unseen = models.Scatter(x=0, y="y", fill_alpha=0, line_alpha=0)
    return renderer(models.ColumnDataSource({"y": list(heights)}), unseen)


def _numbers(rows: slice | Indices) -> Indices:
    return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
