"""The three linked figures. HoloViews builds their frames; the lines read shared Bokeh sources."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
from bokeh import models

from ...filtering.result import bayes_factor_name
from ...filtering.verdict import DECISIVE, STRONG
from ..palette import DROPPED_COLOR, CurveStyle

GREY, _VALUE = "#8a8f98", "#2f7ed8"
_LEFT_BORDER = 72  # The same for all, so that their plotting areas line up.
_TOP, _LABEL_HEIGHT = 1.03, 0.09  # On the scale of probabilities.
_CHANCES = "Posterior probability"
_LN10 = np.log(10)
_FACTOR_TICKS = {
    "20": np.log(STRONG),
    "150": np.log(DECISIVE),
    **{f"1e{digits}": digits * _LN10 for digits in (10, 100, 1000, 10_000)},
}


class Sources(NamedTuple):
    lines: models.ColumnDataSource
    ghosts: models.ColumnDataSource
    hover: models.ColumnDataSource  # Real trades only, where `lines` may hold a bucket's extremes.
    news: models.ColumnDataSource
    labels: models.ColumnDataSource
    dropped: models.ColumnDataSource
    playhead: models.ColumnDataSource


class Line(NamedTuple):
    column: str
    source: models.ColumnDataSource
    style: CurveStyle
    alpha: float = 1.0


def squeeze(log_factor: Any) -> Any:
    """The height of a log Bayes factor: linear near 1, so that 20 and 1e400 fit on one axis."""
    return np.arcsinh(log_factor / 2.5)


def build_figures(styles: Mapping[str, CurveStyle], sources: Sources, x_range: Any) -> list[Any]:
    """Probabilities, prices and Bayes factors, for curves with these names."""

    def curves(prefix: str) -> list[Line]:
        ghosts = [
            Line(
                f"{prefix}_{name}",
                sources.ghosts,
                style._replace(width=style.width / 2 + 0.5),
                0.35,
            )
            for name, style in styles.items()
        ]
        return ghosts + [Line(f"{prefix}_{n}", sources.lines, style) for n, style in styles.items()]

    chances = _figure(curves("probability"), _CHANCES, sources, x_range)
    chances.y_range = models.Range1d(start=-0.03, end=_TOP)
    chances.yaxis.formatter = models.NumeralTickFormatter(format="0%")
    _hover(chances, sources, 0.5)
    chances.yaxis.ticker = models.FixedTicker(ticks=[k / 5 for k in range(6)])
    chances.ygrid.ticker = chances.yaxis[0].ticker
    font = {"text_color": GREY, "text_baseline": "middle"}
    chances.text(
        "x",
        "y",
        "text",
        source=sources.labels,
        x_offset=3,
        text_font_style="bold",
        name="labels",
        **font,
    )

    value = Line("value", sources.lines, CurveStyle(_VALUE, 1.2, ()))
    prices = _figure([value], "Price", sources, x_range)
    prices.varea("x", "low", "high", source=sources.lines, color=_VALUE, alpha=0.25)
    prices.scatter("x", "price", source=sources.lines, color=GREY, size=3.5, line_color=None)
    prices.renderers = prices.renderers[1:] + prices.renderers[:1]  # The value goes on top.
    prices.scatter("x", "price", source=sources.playhead, color=GREY, size=5)
    prices.yaxis.formatter = models.BasicTickFormatter(use_scientific=False)
    prices.yaxis.ticker.desired_num_ticks = 4
    dropped = prices.scatter(
        "x",
        "y",
        marker="marker",
        source=sources.dropped,
        color=DROPPED_COLOR,
        size=7,
        line_width=1.8,
    )
    _hover(prices, sources, "value")
    about = [("Dropped", "@rule"), ("Price", "@price"), ("Time", "@time"), ("Line", "@line{0,0}")]
    prices.add_tools(
        models.HoverTool(renderers=[dropped], tooltips=about, attachment="above", limit=1)
    )

    factors = _figure(curves("height"), "Bayes factor", sources, x_range)
    _mark_factor_axis(factors)
    _hover(factors, sources, 0)

    chances.xaxis.visible = prices.xaxis.visible = False
    figures = [chances, prices, factors]
    magnify(figures, 1)
    return figures


def hover_over(figures: Sequence[Any], names: Sequence[str], against: str) -> None:
    """Make the tooltips list these candidates."""
    others = {name: bayes_factor_name(name, against) for name in names if name != against}
    rows = (
        [(f"P({name})", f"@probability_{name}{{0.0000}}") for name in names],
        [("Price", "@price{%.9g}"), ("Value ± 2 sd", "@value{%.7g} (@low{%.7g} to @high{%.7g})")],
        [(f"ln {factor}", f"@factor_{name}{{0.00}}") for name, factor in others.items()],
    )
    for figure, own in zip(figures, rows, strict=True):
        figure.hover[0].tooltips = [("Trade", "@trade{0,0}"), ("Time", "@time"), *own]


def place_labels(chances: Any, source: models.ColumnDataSource, labels: Mapping[str, Any]) -> None:
    """In rows above the curves, where none can cover them."""
    rows = np.array(labels["row"], int)
    source.data = {**labels, "y": _TOP + _LABEL_HEIGHT * (rows + 0.5)}
    chances.y_range.end = _TOP + _LABEL_HEIGHT * (rows.max(initial=-1) + 1)


def size_text(figure: Any, scale: float, tick_pixels: int = 12) -> None:
    """At a scale of 1 it suits a desk."""
    figure.axis.axis_label_text_font_size = f"{round(13 * scale)}px"
    figure.axis.major_label_text_font_size = f"{round(tick_pixels * scale)}px"
    figure.title.text_font_size = f"{round(13 * scale)}px"


def magnify(figures: Sequence[Any], scale: float) -> None:
    chances, _, factors = figures
    for figure in figures:
        size_text(figure, scale)
        figure.min_border_left = round(_LEFT_BORDER * scale)
    factors.yaxis.major_label_text_font_size = f"{round(10 * scale)}px"
    chances.select_one({"name": "labels"}).glyph.text_font_size = f"{round(11 * scale)}px"
    chances.yaxis.axis_label = "Probability" if scale > 1 else _CHANCES


def drag_marks(figures: Sequence[Any], marks: bool) -> None:
    """Whether a drag selects trades, or zooms."""
    for figure in figures:
        figure.toolbar.active_drag = figure.select_one(
            models.BoxSelectTool if marks else models.BoxZoomTool
        )


def _figure(lines: Sequence[Line], label: str, sources: Sources, x_range: Any) -> Any:
    # HoloViews takes as long over each curve as over the frame, and a class builds thirty pages.
    frame = hv.Curve([], "x").opts(backend="bokeh", ylabel=label, show_grid=True, default_tools=[])
    figure: Any = hv.render(frame, backend="bokeh")
    figure.renderers = [_renderer(line) for line in lines]
    figure.update(x_range=x_range, y_range=models.DataRange1d(), toolbar_location=None)
    figure.update(sizing_mode="stretch_width", width=None, height=None)
    figure.update(
        min_border_left=_LEFT_BORDER, min_border_right=16, min_border_top=4, min_border_bottom=4
    )
    figure.output_backend = "canvas"  # WebGL is five times slower without a GPU.
    figure.title.visible = False
    # The outline keeps a few minutes of news in sight among months of trades.
    shading = {"color": "color", "fill_alpha": 0.28, "line_alpha": 0.55, "line_width": 2}
    figure.vstrip(x0="left", x1="right", source=sources.news, level="underlay", **shading)
    figure.vspan(x="x", source=sources.playhead, line_color=GREY, line_alpha=0.8)
    zoom = models.WheelZoomTool(dimensions="width", modifiers={"ctrl": True}, maintain_focus=False)
    box = models.BoxZoomTool(dimensions="width")
    mark = models.BoxSelectTool(dimensions="width", renderers=[])
    figure.toolbar = models.Toolbar(tools=[box, mark, zoom], active_drag=box, active_scroll=zoom)
    return figure


def _renderer(line: Line) -> models.GlyphRenderer:
    color, width, dash = line.style
    look: dict[str, Any] = {"line_color": color, "line_width": width, "line_dash": list(dash)}
    glyph = models.Line(x="x", y=line.column, line_join="round", line_alpha=line.alpha, **look)
    return models.GlyphRenderer(
        data_source=line.source, glyph=glyph, selection_glyph=None, nonselection_glyph=None
    )


def _hover(figure: Any, sources: Sources, y: float | str) -> None:
    """One tooltip for the nearest trade, at any height. It points at `y`, which must be in view."""
    unseen = figure.line("x", y, source=sources.hover, alpha=0)
    if isinstance(figure.y_range, models.DataRange1d):
        figure.y_range.renderers = [r for r in figure.renderers if r is not unseen]
    printf = ("@price", "@value", "@low", "@high")
    tool = models.HoverTool(
        formatters=dict.fromkeys(printf, "printf"),
        renderers=[unseen],
        mode="vline",
        line_policy="nearest",
    )
    figure.add_tools(tool)


def _mark_factor_axis(figure: Any) -> None:
    labels = {0.0: "1"}
    for text, log_factor in _FACTOR_TICKS.items():
        height = round(float(squeeze(log_factor)), 4)
        labels |= {height: text, -height: text.replace("e", "e-") if "e" in text else f"1/{text}"}
    figure.yaxis.ticker = models.FixedTicker(ticks=sorted(labels))
    figure.yaxis.major_label_overrides = labels
    figure.yaxis.major_label_policy = models.NoOverlap(min_distance=-5)  # Boxes have slack.
    figure.ygrid.visible = False
    marks = squeeze(np.log([STRONG, DECISIVE]))
    figure.hspan(y=[*marks, *-marks], line_color=GREY, line_dash=[2, 3], level="underlay")
    figure.scatter(x=0, y=[-marks[1], 1.2 * marks[1]], alpha=0)  # Keeps them in view.
    figure.hspan(y=[0], line_color=GREY, line_alpha=0.5, level="underlay")
