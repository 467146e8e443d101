"""Run one of the paper's simulation studies, with a progress bar and a way to cancel."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh import models
from bokeh.plotting import figure as new_figure

from ....data.drift import STUDIES, Study
from ...analyses import Outcome
from ...drift import work
from ...drift.summary import study_summary
from ...palette import curve_style
from ...tables import write_table
from ..courier import Courier
from ..fields import NumberField
from ..figures import size_text
from ..parts import SMALL, Problem, afterwards, column, heading, markup_pane, sentence, update
from .findings import summary_markup

_TITLES = {
    "Section 7.1: 1,000 replications": "section-7.1",
    "Section 7.2: fifteen series": "section-7.2",
    "Settling at −δ as n and T grow": "convergence",
}


class Studies:
    def __init__(self) -> None:
        self._asked: tuple[str, int] | None = None  # The study and its seed, while it runs.
        self._outcome, self._study = Outcome(), None
        self._choice = pmui.Select(label="Study", options=_TITLES, width=290, **SMALL)
        self._seed = NumberField(label="Study's seed", value="1", width=110, **SMALL)
        self._run = pmui.Button(label="Run", width=96, **SMALL)
        self._run.on_click(lambda _: self._start_or_cancel())
        self._save = pmui.Button(label="Save as CSV", variant="outlined", visible=False, **SMALL)
        self._save.on_click(lambda _: afterwards(self._send))
        self._bar = pmui.LinearProgress(
            value=0, variant="determinate", visible=False, sizing_mode="stretch_width", margin=4
        )
        self._problem, self._table, self._plot = Problem(), markup_pane(), column()
        self._courier = Courier()
        controls = pn.FlexBox(self._choice, self._seed, self._run, self._save, align_items="center")
        shown = self._bar, self._problem.pane, self._plot, self._table, self._courier
        self.layout = column(heading("The paper's studies, on simulated series"), controls, *shown)

    def ask(self) -> None:
        """At every tick, since work that nobody asks for is cancelled."""
        if self._asked:
            name, seed = self._asked
            self._outcome = work.STUDIES.ask(self._asked, work.gauged(partial(STUDIES[name], seed)))

    def refresh(self) -> None:
        value, _, finished, error = self._outcome
        if self._asked and finished:
            self._asked = None
            self._problem.show([sentence(error)] if error else [])
            self._show(value)
        share = value.share if isinstance(value, work.Gauge) else 0
        update(self._bar, value=round(100 * share), visible=bool(self._asked))
        update(self._run, label="Cancel" if self._asked else "Run")

    def _start_or_cancel(self) -> None:
        with self._problem.catching():
            self._asked = None if self._asked else (self._choice.value, self._seed.read_whole())
        self._outcome = Outcome()

    def _show(self, study: Study | None) -> None:
        self._study, self._save.visible = study, study is not None
        self._table.object = summary_markup(study_summary(study)) if study else ""
        has_limits = study and "minus_delta" in study.table
        self._plot.objects = [_convergence_plot(study)] if study and has_limits else []

    async def _send(self) -> None:
        if self._study:
            await self._courier.make(partial(write_table, self._study.table), "simulated-study.csv")


def _convergence_plot(study: Study) -> Any:
    figure: Any = new_figure(x_axis_type="log", height=420, sizing_mode="stretch_width", tools="")
    items = []
    for index, (name, rows) in enumerate(study.table.groupby("covariates", sort=False)):
        color, _, dash = curve_style(index)
        line = figure.line(rows["T"], rows["rate"], color=color, width=2.5, line_dash=list(dash))
        figure.line(rows["T"], rows["minus_delta"], color=color, width=1.2, line_dash=[2, 3])
        items.append(models.LegendItem(label=str(name), renderers=[line]))
    stages = study.table.drop_duplicates("T")
    labels = {span: f"{span}\n{n}" for n, span in zip(stages["n"], stages["T"], strict=True)}
    figure.xaxis[0].update(
        ticker=models.FixedTicker(ticks=list(labels)), major_label_overrides=labels
    )
    figure.xaxis.axis_label, figure.toolbar_location = "T, and under it n", None
    figure.yaxis.axis_label = "(1/nT) log Bayes factor; dotted: −δ"
    legend = models.Legend(items=items, ncols=4, location="center", border_line_color=None)
    figure.add_layout(legend, "below")
    size_text(figure, 1)
    return pn.pane.Bokeh(figure, margin=0)
