"""The paper's Figure 4.1 for any run: probabilities trade by trade, with news shaded."""

from pathlib import Path
from textwrap import shorten

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..data import NewsPeriod, Tape
from ..data.news import MARKED
from ..filtering import InputError, Result
from .files import writing
from .palette import curve_style, shade

_SUFFIXES = (".png", ".svg", ".pdf")
_MOST_LABELS, _LABEL_LENGTH = 60, 45
_POINTS_PER_PIXEL = 0.6  # The palette's widths are the page's.


def check_figure_name(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"--figure must end in one of {', '.join(_SUFFIXES)}, not {path.name!r}")


def write_figure(tape: Tape, result: Result, path: Path) -> None:
    figure = draw_figure(tape, result)
    with writing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)


def draw_figure(tape: Tape, result: Result) -> Figure:
    figure = Figure(figsize=(10, 5), layout="constrained")
    axes, probability = figure.add_subplot(), result.probability
    for index, candidate in enumerate(result.candidates):
        color, width, dash = curve_style(index)
        dashes = (0, [length / width for length in dash]) if dash else "solid"
        axes.plot(
            probability[candidate.name],
            color=color,
            linewidth=width * _POINTS_PER_PIXEL,
            linestyle=dashes,
            label=_plain(candidate.label),
        )
    _shade_news(axes, tape.periods)
    _label_news(axes, tape.periods, len(probability))
    axes.set(xlabel="Trade", ylabel="Posterior probability")
    axes.set(xlim=(1, len(probability)), ylim=(-0.02, 1.02))
    axes.set_title(_plain(tape.title), loc="left")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _shade_news(axes: Axes, periods: tuple[NewsPeriod, ...]) -> None:
    for index, kind in enumerate(dict.fromkeys(period.kind for period in periods)):
        # News holds over the wait that ends at each of its trades, which are numbered from 1.
        spans = [(p.first, p.last + 1 - p.first) for p in periods if p.kind == kind]
        axes.broken_barh(
            spans,
            (0, 1),
            transform=axes.get_xaxis_transform(),
            color=shade(index),  # The edge too, so that a short period still shows.
            alpha=0.3,
            label="Marked news" if kind == MARKED else _plain(shorten(kind, _LABEL_LENGTH)),
        )


def _label_news(axes: Axes, periods: tuple[NewsPeriod, ...], trades: int) -> None:
    """Beside each period's start, unless the label would lie on the one before."""
    taken = -trades
    for period in periods:
        if period.first - taken >= trades / _MOST_LABELS:
            taken = period.first
            axes.text(
                period.first,
                0.5,
                _plain(shorten(period.label, 2 * _LABEL_LENGTH)),
                transform=axes.get_xaxis_transform(),
                rotation=90,
                horizontalalignment="right",
                verticalalignment="center",
                fontsize="x-small",
                color="dimgray",
                in_layout=False,
            )


def _plain(text: str) -> str:
    """Matplotlib reads text between dollar signs as mathematics."""
    return text.replace("$", r"\$")
