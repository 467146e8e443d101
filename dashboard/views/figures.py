"""The figures. HoloViews builds their frames; the lines read shared Bokeh sources."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
from bokeh import models

from ...filtering.verdict import DECISIVE, STRONG
from ..labels import shortened
from ..leaders import STYLES
from ..palette import DROPPED_COLOR, GREY, VALUE_COLOR, CurveStyle

_LEFT_BORDER = 72  # The same for all, so that their plotting areas line up.
_TOP, _LABEL_HEIGHT = 1.03, 0.09  # On the scale of probabilities.
_LONGEST_NAME = 12  # In the label of an axis.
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
    playhead: models.ColumnDataSource


def squeeze(log_factor: Any) -> Any:
    """The height of a log Bayes factor: linear near 1, so that 20 and 1e400 fit on one axis."""
    return np.arcsinh(log_factor / 2.5)


def chance_figure(sources: Sources) -> Any:
    figure = blank_figure(_CHANCES, sources)
    figure.renderers += _bundles(sources, "probability")
    figure.y_range = models.Range1d(start=-0.03, end=_TOP)
    figure.yaxis.formatter = models.NumeralTickFormatter(format="0%")
    figure.yaxis.ticker = figure.ygrid.ticker = models.FixedTicker(ticks=[k / 5 for k in range(6)])
    add_hover(figure, sources, 0.5)
    size_text(figure, 1)
    return figure


def price_figure(sources: Sources, dropped: models.ColumnDataSource) -> Any:
    figure = blank_figure("Price", sources)
    dot = {"x": "x", "fill_color": GREY, "line_color": None}
    band = models.VArea(x="x", y1="low", y2="high", fill_color=VALUE_COLOR, fill_alpha=0.25)
    value = models.Line(x="x", y="value", line_color=VALUE_COLOR, line_width=1.2, line_join="round")
    red = {"fill_color": DROPPED_COLOR, "line_color": DROPPED_COLOR, "line_width": 1.8}
    drawn: list[Any] = [
        renderer(sources.lines, band),
        renderer(sources.lines, models.Scatter(y="price", size=3.5, **dot)),
        renderer(sources.lines, value),
        renderer(sources.playhead, models.Scatter(y="y", size=6, **dot)),
        renderer(dropped, models.Scatter(x="x", y="y", marker="marker", size=7, **red)),
    ]
    figure.renderers += drawn
    figure.y_range = models.DataRange1d(renderers=drawn)
    figure.yaxis.formatter = models.BasicTickFormatter(use_scientific=False)
    figure.yaxis.ticker.desired_num_ticks = 4
    add_hover(figure, sources, "value")
    rows = [("Price", "@price{%.9g}"), ("Value ± 2 sd", "@value{%.7g} (@low{%.7g} to @high{%.7g})")]
    list_in_tooltip(figure, "Trade", rows)
    figure.hover[0].formatters = dict.fromkeys(("@price", "@value", "@low", "@high"), "printf")
    about = [("Dropped", "@rule"), ("Price", "@price"), ("Time", "@time"), ("Line", "@line{0,0}")]
    figure.add_tools(
        models.HoverTool(renderers=drawn[-1:], tooltips=about, attachment="above", limit=1)
    )
    return figure


def factor_figure(sources: Sources) -> Any:
    figure = blank_figure("Bayes factor", sources)
    figure.renderers += _bundles(sources, "height")
    figure.y_range = models.DataRange1d()
    _mark_factor_axis(figure)
    add_hover(figure, sources, 0)
    return figure


def show_news(
    figures: Sequence[Any], strips: models.ColumnDataSource, labels: models.ColumnDataSource
) -> None:
    """Strips on every figure, which a drag can mark, and labels on the first."""
    # The outline keeps a few minutes of news in sight among months of trades.
    shading = {"fill_alpha": 0.28, "line_alpha": 0.55, "line_width": 2}
    strip = models.VStrip(x0="left", x1="right", fill_color="color", line_color="color", **shading)
    for figure in figures:
        figure.renderers.insert(0, renderer(strips, strip, level="underlay"))
        figure.add_tools(models.BoxSelectTool(dimensions="width", renderers=[]))
    font: dict[str, Any] = {
        "text_color": GREY,
        "text_baseline": "middle",
        "text_font_style": "bold",
    }
    text = models.Text(x="x", y="y", text="text", x_offset=3, **font)
    figures[0].renderers.append(renderer(labels, text, name="labels"))


def list_in_tooltip(figure: Any, row: str, values: Sequence[tuple[str, str]]) -> None:
    """Each value has a label, which stays text, and a field in Bokeh's syntax."""
    figure.hover[0].tooltips = [(row, "@number{0,0}"), ("Time", "@time"), *values]


def name_axis(figure: Any, name: str, prefix: str = "") -> None:
    """The name stays text."""
    figure.yaxis.axis_label = models.PlainText(text=prefix + shortened(name, _LONGEST_NAME))


def share_height(figures: Sequence[Any], heights: Sequence[tuple[float, int]], taken: str) -> None:
    """Each has its share of the window less the CSS length `taken`, or else its fewest pixels."""
    for figure, (share, least) in zip(figures, heights, strict=True):
        height = f"max({least}px, (100vh - {taken}) * {share})"
        figure.stylesheets = [f":host {{ height: {height} !important; flex: none !important; }}"]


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
    labels = next(each for each in chances.renderers if each.name == "labels")
    labels.glyph.text_font_size = f"{round(11 * scale)}px"
    chances.yaxis.axis_label = "Probability" if scale > 1 else _CHANCES


def drag_marks(figures: Sequence[Any], marks: bool) -> None:
    """Whether a drag selects trades, or zooms."""
    kind = models.BoxSelectTool if marks else models.BoxZoomTool
    for toolbar in (figure.toolbar for figure in figures):
        toolbar.active_drag = next(tool for tool in toolbar.tools if isinstance(tool, kind))


def blank_figure(label: str, sources: Sources) -> Any:
    # HoloViews takes as long over each curve as over the frame, and a class builds thirty pages.
    frame = hv.Curve([], "x").opts(backend="bokeh", ylabel=label, show_grid=True, default_tools=[])
    figure: Any = hv.render(frame, backend="bokeh")
    playhead = models.VSpan(x="x", line_color=GREY, line_alpha=0.8)
    figure.renderers = [renderer(sources.playhead, playhead, level="annotation")]
    figure.update(sizing_mode="stretch_width", width=None, height=None, toolbar_location=None)
    figure.update(
        min_border_left=_LEFT_BORDER, min_border_right=16, min_border_top=4, min_border_bottom=4
    )
    figure.output_backend = "canvas"  # WebGL is five times slower without a GPU.
    figure.title.visible = False
    zoom = models.WheelZoomTool(dimensions="width", modifiers={"ctrl": True}, maintain_focus=False)
    box = models.BoxZoomTool(dimensions="width")
    figure.toolbar.update(tools=[box, zoom], active_drag=box, active_scroll=zoom)
    return figure


def renderer(source: models.ColumnDataSource, glyph: Any, **more: Any) -> models.GlyphRenderer:
    """A figure's own methods would make two more glyphs for each."""
    return models.GlyphRenderer(
        data_source=source, glyph=glyph, selection_glyph=None, nonselection_glyph=None, **more
    )


def bundle(
    source: models.ColumnDataSource, prefix: str, styles: Iterable[CurveStyle], alpha: float = 1.0
) -> models.GlyphRenderer:
    """A line for each style. The tags tell wire.js to fill them from columns such as `prefix_0`."""
    colors, widths, dashes = zip(*styles, strict=True)
    rows = {"color": colors, "width": widths, "dash": map(list, dashes)}
    rows |= {name: [[] for _ in colors] for name in ("xs", "ys")}
    data: Any = {name: list(column) for name, column in rows.items()}
    look = {"line_color": "color", "line_width": "width", "line_dash": {"field": "dash"}}
    glyph = models.MultiLine(xs="xs", ys="ys", line_join="round", line_alpha=alpha, **look)
    return renderer(models.ColumnDataSource(data, tags=[source.id, prefix]), glyph)


def _bundles(sources: Sources, prefix: str) -> list[models.GlyphRenderer]:
    """The ghosts and lines of all slots."""
    thinner = (style._replace(width=style.width / 2 + 0.5) for style in STYLES)
    return [bundle(sources.ghosts, prefix, thinner, 0.35), bundle(sources.lines, prefix, STYLES)]


def add_hover(figure: Any, sources: Sources, y: float | str) -> None:
    """One tooltip for the nearest trade, at any height. It points at `y`, which must be in view."""
    unseen = renderer(sources.hover, models.Line(x="x", y=y, line_alpha=0))
    figure.renderers.append(unseen)
    figure.add_tools(models.HoverTool(renderers=[unseen], mode="vline", line_policy="nearest"))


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
    dotted = models.HSpan(y="y", line_color=GREY, line_dash=[2, 3])
    even = models.HSpan(y="y", line_color=GREY, line_alpha=0.5)
    unseen = models.Scatter(x=0, y="y", fill_alpha=0, line_alpha=0)  # Keeps the marks in view.
    for glyph, y in ((dotted, [*marks, *-marks]), (even, [0]), (unseen, [-1, 1.2] * marks[1:])):
        source = models.ColumnDataSource({"y": list(y)})
        figure.renderers.append(renderer(source, glyph, level="underlay"))
