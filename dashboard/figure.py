"""Figures for print: the paper's Figure 4.1 for any run, and with it prices and Bayes factors."""

import re
import threading
import warnings
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from ..data import NewsPeriod, Tape
from ..data.news import MARKED
from ..data.tape import flagged_periods
from ..filtering import InputError, Result
from ..filtering.priors import Floats
from ..filtering.verdict import DECISIVE, STRONG
from .labels import shortened
from .leaders import Slot, still_slots
from .overlays import news_shades
from .palette import PRINT_COLOR, CurveStyle, curve_style
from .thinning import bucket_edges, thin

_MOST_LABELS, _LABEL_LENGTH = 60, 45
_LETTER_HEIGHT = 0.018  # Of an upright label, as a share of the plot.
_POINTS_PER_PIXEL = 0.6  # The palette's widths are the page's.
_PRINT_DPI, _SCREEN_DPI = 300, 100
_BARS, _POWERS = (STRONG, DECISIVE), (5, 20, 100, 1000, -5, -20, -100, -1000)
_PRINT_BUCKETS = 3000  # One for each dot across the page.
# No date and no random names, so that a run always gives the same file.
_UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_saving = threading.Lock()  # Matplotlib's settings are the whole process's.


class NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has been set up."""
        return figure_bytes(self, "png", _SCREEN_DPI)


def figure_bytes(figure: Figure, kind: str, dpi: int = _PRINT_DPI) -> bytes:
    file = BytesIO()
    # Journals refuse the default fonts, of type 3.
    with (
        _saving,
        rc_context({"svg.hashsalt": "tickbayes", "pdf.fonttype": 42}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # See `lacking_letters`.
        figure.savefig(file, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return file.getvalue()


def lacking_letters(text: str) -> str:
    """Those that would be drawn as boxes."""
    known = get_font(findfont(FontProperties())).get_charmap()
    return "".join(c for c in dict.fromkeys(text) if c.isprintable() and ord(c) not in known)


def draw_figure(tape: Tape, result: Result) -> Figure:
    figure = Figure(figsize=(10, 5), layout="constrained")
    _draw_probabilities(figure, figure.add_subplot(xlabel="Trade"), tape, result)
    return figure


def draw_plots(tape: Tape | None, result: Result) -> Figure:
    if not (isinstance(result, Result) and isinstance(tape, Tape | None)):
        raise InputError("plot takes a result of compare, and then optionally its tape")
    if tape and not np.array_equal(tape.trades.price, result.trades.price):
        raise InputError("this tape does not hold the trades of that result")
    tape = tape or Tape("", result.trades, flagged_periods(result.trades))
    figure = NotebookFigure(figsize=(10, 8.5), layout="constrained")
    top, middle, bottom = figure.subplots(3, sharex=True, height_ratios=(3, 1.6, 2.2))
    _draw_probabilities(figure, top, tape, result)
    _draw_prices(middle, result)
    _draw_factors(bottom, result)
    for axes in (middle, bottom):
        _shade_news(axes, tape.periods)
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_probabilities(figure: Figure, axes: Axes, tape: Tape, result: Result) -> None:
    probability, slots = result.probability.to_numpy(), _slots(result)
    drawn = np.column_stack([probability[:, slot.members].sum(axis=1) for slot in slots])
    for slot, chances in zip(slots, drawn.T, strict=True):
        _draw_curve(axes, slot, chances, result)
    _shade_news(axes, tape.periods)
    _label_news(axes, tape.periods, drawn)
    axes.set(ylabel="Posterior probability", ylim=(-0.02, 1.02))
    axes.set(xlim=(1, max(2, len(result.trades))))
    axes.set_title(plain_text(tape.title), loc="left")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )


def _draw_prices(axes: Axes, result: Result) -> None:
    axes.plot(*_thinned(result.trades.price), ".", color="darkgray", markersize=2)
    axes.plot(*_thinned(result.value["mean"].to_numpy()), color=PRINT_COLOR, linewidth=0.8)
    axes.set(ylabel="Price and filtered value")
    axes.ticklabel_format(axis="y", useOffset=False)


def _draw_factors(axes: Axes, result: Result) -> None:
    evidence = result.curves.log_evidence
    for slot in _slots(result):
        if len(slot.members) == 1 and (k := slot.members[0]):
            _draw_curve(axes, slot, evidence[:, k] - evidence[:, 0], result)
    bars = {sign * np.log(bar): f"{'1/' * (sign < 0)}{bar}" for bar in _BARS for sign in (1, -1)}
    for height in bars:
        axes.axhline(height, color="gray", linewidth=0.6, linestyle=":")
    axes.set(xlabel="Trade", ylabel=f"Bayes factor to {plain_text(result.candidates[0].name)}")
    axes.set_yscale("asinh", linear_width=2.5)  # So that 20 and 1e400 fit on one axis.
    low, high = axes.get_ylim()
    ticks = {0: "1"} | bars | {power * np.log(10): f"1e{power}" for power in _POWERS}
    shown = [height for height in ticks if low <= height <= high]
    axes.set_yticks(shown, [ticks[height] for height in shown], fontsize="small")
    axes.set_yticks([], minor=True)


def _slots(result: Result) -> list[Slot]:
    last = result.curves.take(-1).probability(result.candidates)
    return still_slots([candidate.name for candidate in result.candidates], last)


def _draw_curve(axes: Axes, slot: Slot, values: Floats, result: Result) -> None:
    label = slot.label if slot.members[1:] else result.candidates[slot.members[0]].label
    axes.plot(
        *_thinned(values), label=plain_text(shortened(label, _LABEL_LENGTH)), **_stroke(slot.style)
    )


def line_style(index: int) -> dict[str, Any]:
    return _stroke(curve_style(index))


def _stroke(style: CurveStyle) -> dict[str, Any]:
    color, width, dash = style
    return {
        "color": color,
        "linewidth": width * _POINTS_PER_PIXEL,
        "linestyle": (0, [length / width for length in dash]) if dash else "solid",
    }


def _thinned(values: Floats) -> tuple[Floats, Floats]:
    trades = np.arange(1.0, len(values) + 1)
    rows = thin({"x": trades, "y": values}, bucket_edges(trades, 1, len(values), _PRINT_BUCKETS))
    return rows["x"], rows["y"]


def _shade_news(axes: Axes, periods: tuple[NewsPeriod, ...]) -> None:
    for kind, color in news_shades(periods).items():
        # News holds over the wait that ends at each of its trades, which are numbered from 1.
        spans = [(p.first, p.last + 1 - p.first) for p in periods if p.kind == kind]
        axes.broken_barh(
            spans,
            (0, 1),
            transform=axes.get_xaxis_transform(),
            color=color,  # The edge too, so that a short period still shows.
            alpha=0.3,
            label="Marked news" if kind == MARKED else plain_text(shortened(kind, _LABEL_LENGTH)),
        )


def _label_news(axes: Axes, periods: tuple[NewsPeriod, ...], chances: Floats) -> None:
    """Beside each period's start, unless the label would lie on the one before."""
    trades = len(chances)
    taken = -trades
    for period in periods:
        if period.first - taken >= trades / _MOST_LABELS:
            taken = period.first
            beside = chances[max(0, period.first - trades // _MOST_LABELS) : period.first + 1]
            label = shortened(period.label, _LABEL_LENGTH)
            axes.text(
                period.first,
                _clearest(beside, len(label) * _LETTER_HEIGHT),
                plain_text(label),
                transform=axes.get_xaxis_transform(),
                rotation=90,
                horizontalalignment="right",
                verticalalignment="center",
                fontsize="x-small",
                color="dimgray",
                bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0},
                in_layout=False,
            )


def _clearest(chances: Floats, length: float) -> float:
    """The height at which an upright label of this length is furthest from the curves."""
    middles = np.linspace(length / 2 + 0.02, 0.98 - length / 2, 25)
    return float(middles[np.abs(np.subtract.outer(middles, chances.ravel())).min(axis=1).argmax()])


def plain_text(text: str) -> str:
    """Matplotlib reads $a$ as mathematics, and drops a label that starts with an underscore."""
    text = re.sub("[\\x00-\\x1f\\ud800-\\udfff]", " ", text)  # SVG cannot hold these.
    return " " * text.startswith("_") + text.replace("$", r"\$")
