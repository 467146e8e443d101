"""What is drawn over the curves: news periods, their labels, and the dropped prints."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..data import RULES, NewsPeriod, Report
from ..filtering.priors import Floats
from .labels import shortened
from .palette import shade
from .timeline import AxisKind, Timeline

Columns = dict[str, Any]
_LABEL_LENGTH, _LABEL_ROWS = 44, 3
_LETTER_PIXELS = 6.2
_ROOM = 0.3  # For dropped prints above and below the trades, as a share of their range.
_CELLS = (300, 24)  # Across and up. One dropped print is drawn in each.


def news_shades(periods: Sequence[NewsPeriod]) -> dict[str, str]:
    return {kind: shade(k) for k, kind in enumerate(dict.fromkeys(p.kind for p in periods))}


def news_strips(periods: Sequence[NewsPeriod], positions: Floats) -> Columns:
    shades = news_shades(periods)
    return {
        "left": [_left(period, positions) for period in periods],
        "right": [positions[period.last] for period in periods],
        "color": [shades[period.kind] for period in periods],
    }


def news_labels(
    periods: Sequence[NewsPeriod], positions: Floats, low: float, high: float, pixels: float
) -> Columns:
    """In rows from 0. One with no room is counted on the label before it, until a closer view."""
    letter = _LETTER_PIXELS * (high - low) / pixels
    ends, placed = [-np.inf] * _LABEL_ROWS, []
    for period in periods:
        start = max(_left(period, positions), low)
        if positions[period.last] < low or start > high:
            continue
        width = letter * (min(len(period.label), _LABEL_LENGTH) + 1)
        x = max(low, min(start, high - width))
        row = next((row for row, end in enumerate(ends) if end <= x), None)
        if row is None:
            placed[-1][2].append(period.label)
        else:
            placed.append((x, row, [period.label]))
            ends[row] = x + width
    return {
        "x": [x for x, _, _ in placed],
        "row": [row for _, row, _ in placed],
        "text": [_shared_label(labels) for _, _, labels in placed],
    }


def dropped_points(
    report: Report | None,
    price: Floats,
    timeline: Timeline,
    axis: AxisKind,
    low: float,
    high: float,
) -> Columns:
    """Those in view. One far from the trades' `price` becomes an arrow at the edge of the scale."""
    if report is None:
        return {name: [] for name in ("x", "y", "marker", "price", "time", "line", "rule")}
    dropped, x = report.dropped, timeline.place(axis, report.dropped.time)
    first, stop = np.searchsorted(timeline.positions(axis), [low, high])
    near = price[max(0, first - 1) : stop + 1]
    room = _ROOM * (np.ptp(near) or 1e-3 * near[0])
    floor, ceiling = near.min() - room, near.max() + room
    y = np.nan_to_num(dropped.price).clip(floor, ceiling)

    shown = np.flatnonzero((x >= low) & (x <= high))
    across = ((x[shown] - low) / (high - low) * _CELLS[0]).astype(int)
    up = ((y[shown] - floor) / (ceiling - floor) * _CELLS[1]).astype(int)
    shown = shown[~pd.Index(across * (_CELLS[1] + 1) + up).duplicated()]
    true, rules = dropped.price[shown], list(RULES.values())
    markers = np.select([true > ceiling, true < floor], ["triangle", "inverted_triangle"], "x")
    return {
        "x": x[shown],
        "y": y[shown],
        "marker": markers.tolist(),
        "price": [f"{each:.9g}" for each in true],
        "time": timeline.written(dropped.time[shown]),
        "line": dropped.line[shown].astype(float),
        "rule": [rules[rule] for rule in dropped.rule[shown]],
    }


def _left(period: NewsPeriod, positions: Floats) -> float:
    """News holds over the wait that ends at each of its trades."""
    return positions[max(0, period.first - 1)]


def _shared_label(labels: list[str]) -> str:
    """No longer than the first alone."""
    more = f" +{len(labels) - 1}" * (len(labels) > 1)
    first, room = labels[0], min(len(labels[0]), _LABEL_LENGTH) - len(more)
    return shortened(first, max(2, room)) + more
