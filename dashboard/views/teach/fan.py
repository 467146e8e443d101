"""The fan of probability paths from other seeds: one small plot for each candidate."""

from typing import Any

import numpy as np
import panel as pn
from bokeh import models, plotting

from ...leaders import styles_of
from ...overlays import news_strips
from ...palette import GREY
from ...repeats import Repeats
from ..figures import size_text
from ..parts import Notes, button, column, row, sentence
from ..tab import Tab

_HEIGHT = 180


class Fan:
    def __init__(self, tab: Tab) -> None:
        self._tab, self._repeats = tab, None
        self.layout = column()
        tab.replay.param.watch(lambda _: self.close(), "opened")
        tab.leaving.append(self._stop)

    def start(self) -> None:
        """Raises `InputError` if these trades cannot be repeated."""
        repeats = Repeats(self._tab.store, self._tab.replay.loaded)
        self.close()
        self._repeats, self._sent, self._scale = repeats, 0, None
        names = [candidate.name for candidate in repeats.settings.candidates]
        styles, columns = styles_of(names), [f"y{k}" for k in range(len(names))]
        self._paths = models.ColumnDataSource({name: [] for name in ("x", *columns)})
        self._figures = [
            self._figure(name, column, styles[name].color)
            for name, column in zip(names, columns, strict=True)
        ]
        self._status = Notes()
        look = {"variant": "text", "sizing_mode": "fixed", "width": 140, "margin": 0}
        self._button = button("Stop repeating", self._pressed, **look)
        plots = column(*(pn.pane.Bokeh(figure, margin=0) for figure in self._figures))
        tracks = f"repeat(auto-fill, minmax(max(170px, 99% / {len(names)}), 1fr))"
        plots.styles = {"display": "grid", "grid-template-columns": tracks}
        self.layout.objects = [row(self._status.pane, self._button), plots]

    def close(self) -> None:
        self._stop()
        self._repeats = None
        self.layout.clear()

    def refresh(self) -> None:
        if (repeats := self._repeats) is None:
            return
        repeats.tick()
        candidates, done = repeats.settings.candidates, len(repeats.paths)
        if new := repeats.paths[self._sent :]:
            lines = {f"y{k}": [p[:, k].round(3) for p in new] for k in range(len(candidates))}
            self._paths.stream({"x": [repeats.trades.astype(np.int32)] * len(new), **lines})
            self._sent = done
            for figure, candidate, wins in zip(
                self._figures, candidates, repeats.wins, strict=True
            ):
                figure.title.text = f"{candidate.name} wins {wins}"
        if self._scale != (scale := self._tab.plots.type_scale):
            self._scale = scale
            for figure in self._figures:
                size_text(figure, scale, tick_pixels=10)
                figure.height = round(_HEIGHT * scale)
        self._status.show([self._about(repeats)])
        self._button.label = "Stop repeating" if repeats.is_running else "Close the fan"

    def _about(self, repeats: Repeats) -> str:
        said = [
            f"{len(repeats.paths)} of {repeats.seeds} other simulated seeds: each model's "
            "probability by trade. To win is to lead at the end."
        ]
        if failures := repeats.failures:
            said.append(f"{len(failures)} failed. {sentence(failures[-1])}")
        if repeats.settings != self._tab.replay.settings:
            said.append("These are for the earlier settings.")
        return " ".join(said)

    def _figure(self, name: str, column: str, color: str) -> Any:
        tape = self._tab.replay.tape
        figure: Any = plotting.figure(title=name, tools="", toolbar_location=None)
        figure.update(sizing_mode="stretch_width", width=None, height=_HEIGHT, min_border_right=16)
        figure.title.text_color = GREY  # The theme leaves titles black.
        figure.x_range = models.Range1d(start=0, end=len(tape.trades))
        figure.y_range = models.Range1d(start=-0.03, end=1.03)
        figure.xaxis.ticker.desired_num_ticks = 3
        figure.xaxis.formatter = models.NumeralTickFormatter(format="0,0")
        figure.yaxis.ticker = [0, 0.5, 1]
        figure.yaxis.formatter = models.NumeralTickFormatter(format="0%")
        figure.xgrid.visible, figure.axis.minor_tick_line_color = False, None
        figure.xaxis.major_label_policy = models.NoOverlap()
        if self._repeats and self._repeats.has_fixed_news:
            strips = news_strips(tape.periods, np.arange(1.0, len(tape.trades) + 1))
            figure.vstrip(x0=strips["left"], x1=strips["right"], color=GREY, alpha=0.25)
        figure.multi_line("x", column, source=self._paths, color=color, alpha=0.5, line_width=1.5)
        return figure

    def _pressed(self) -> None:
        if self._repeats and self._repeats.is_running:
            self._stop()
        else:
            self.close()

    def _stop(self) -> None:
        if self._repeats:
            self._repeats.cancel()
