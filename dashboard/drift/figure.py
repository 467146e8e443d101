"""The drift model's figures for print."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure, SubFigure

from ...data.drift import Study
from ...filtering.drift import DriftResult
from ..figure import NotebookFigure, line_style, plain_text
from ..labels import shortened
from ..palette import PRINT_COLOR

_DRAWN, _MOST_POINTS, _MOST_MAPPED = 7, 5000, 40
_LABEL_LENGTH = 36


def draw_drift(result: DriftResult, curves: pd.DataFrame, series: str | None) -> Figure:
    """`curves` is the series' log evidence through time."""
    series, several = series or result.clearest(), len(result.fits) > 1
    figure = NotebookFigure(figsize=(13 if several else 10, 8.5), layout="constrained")
    figure.suptitle(plain_text(result.observations.title), x=0.01, horizontalalignment="left")
    left, *right = figure.subfigures(1, 1 + several, False, width_ratios=(2, 1)[: 1 + several])[0]
    top, middle, bottom = left.subplots(3, sharex=True, height_ratios=(3, 1.8, 1.8))
    _draw_probabilities(left, top, result, curves)
    top.set_title(plain_text(f"Which covariates drive the drift of {series}"), loc="left")

    rows = result.fit(series).rows
    rows = rows[:: 1 + len(rows) // _MOST_POINTS]
    clock = result.observations.clock
    middle.plot(
        clock[rows], result.observations.series[series][rows], color=PRINT_COLOR, linewidth=0.9
    )
    middle.set(ylabel=_label(series))
    band = result.drift(series)
    band = band.iloc[:: 1 + len(band) // _MOST_POINTS]
    bottom.fill_between(
        band.index, band["low"], band["high"], color=PRINT_COLOR, alpha=0.2, linewidth=0
    )
    bottom.plot(band.index, band["mean"], color=PRINT_COLOR, linewidth=0.9)
    bottom.axhline(0, color="gray", linewidth=0.6, linestyle=":")
    bottom.set(ylabel="Leader's drift, 90% band", xlabel="Time")
    if result.observations.dated:
        bottom.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    for axes in (top, middle, bottom):
        axes.spines[["top", "right"]].set_visible(False)
    if several and result.candidates.covariates:
        _draw_map(right[0].add_subplot(), result)
    return figure


def _draw_probabilities(
    figure: SubFigure, axes: Axes, result: DriftResult, curves: pd.DataFrame
) -> None:
    chances = result.candidates.probability(curves.to_numpy())
    order = np.argsort(-(chances[-1] + chances.max(axis=0)), kind="stable")
    drawn, rest = np.split(order, [len(order) if len(order) <= _DRAWN + 1 else _DRAWN - 1])
    for index, k in enumerate(drawn):
        axes.plot(curves.index, chances[:, k], label=_label(curves.columns[k]), **line_style(index))
    if len(rest):
        pooled = chances[:, rest].sum(axis=1)
        axes.plot(curves.index, pooled, label=f"{len(rest):,} others", **line_style(len(drawn)))
    axes.set(ylabel="Posterior probability", ylim=(-0.02, 1.02))
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )


def _draw_map(axes: Axes, result: DriftResult) -> None:
    chances = result.inclusion()
    title = "Probability that a covariate acts"
    if len(chances) > _MOST_MAPPED:
        chances = chances.loc[chances.sum(axis=1).nlargest(_MOST_MAPPED).index]
        title += f"\n(the {_MOST_MAPPED} series with most)"
    axes.imshow(chances.to_numpy(), cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_title(title, loc="left")
    axes.set_yticks(range(len(chances)), map(_label, chances.index), fontsize="small")
    names = map(_label, chances.columns)
    axes.set_xticks(range(chances.shape[1]), names, rotation=45, ha="right", fontsize="small")
    for (row, column), chance in np.ndenumerate(chances.to_numpy()):
        color, size = "white" if chance > 0.6 else "black", min(9, 70 / chances.shape[1])
        axes.text(column, row, f"{chance:.2f}", ha="center", va="center", color=color, size=size)


def draw_convergence(study: Study) -> Figure:
    figure = NotebookFigure(figsize=(10, 5.5), layout="constrained")
    axes = figure.add_subplot(xscale="log", ylabel="(1/nT) log Bayes factor; dotted: −δ")
    for index, (name, rows) in enumerate(study.table.groupby("covariates", sort=False)):
        style = line_style(index)
        axes.plot(rows["T"], rows["rate"], label=name, **style)
        axes.axhline(rows["minus_delta"].iloc[0], color=style["color"], linewidth=1, linestyle=":")
    stages = study.table.drop_duplicates("T")
    labels = [f"T = {span}\nn = {n}" for n, span in zip(stages["n"], stages["T"], strict=True)]
    axes.set_xticks(stages["T"], labels)
    axes.set_xticks([], minor=True)
    axes.set_title(study.title, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def _label(name: object) -> str:
    return plain_text(shortened(str(name), _LABEL_LENGTH))
