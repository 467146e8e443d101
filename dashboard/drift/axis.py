"""The drift page's horizontal axis: the data's own times, as numbers or dates."""

from functools import partial

import numpy as np
import pandas as pd

from ...data.spelling import read_bound
from ...filtering import InputError
from ...filtering.drift import Observations
from ...filtering.drift.observations import YEAR, time_text
from ..thinning import Indices
from ..timeline import Axis

_TICKS, _DAY = 8, 86_400
# Steps on a calendar: about how many seconds, pandas' name, and the labels' form.
_STEPS = [
    *((n, f"{n}s", "%H:%M:%S") for n in (1, 5, 15)),
    *((60 * n, f"{n}min", "%H:%M") for n in (1, 5, 15, 60)),
    (21_600, "6h", "%d %b %H:%M"),
    *((_DAY * n, f"{n}D", "%d %b %Y") for n in (1, 2, 7, 14)),
    *((30 * _DAY * n, f"{n}MS", "%b %Y") for n in (1, 2, 3, 6)),
    *((365 * _DAY * n, f"{n}YS", "%Y") for n in (1, 2, 5, 10, 25, 100)),
]


def time_axis(observations: Observations) -> Axis:
    def stamps(rows: Indices) -> list[str]:
        times = observations.clock[rows]
        return [
            time_text(time) if observations.dated else f"t = {time:.{digits}g}" for time in times
        ]

    step = np.diff(observations.time).min()
    digits = min(15, 2 + int(np.ceil(np.log10(np.abs(observations.time).max() / step))))
    ticks = partial(_date_ticks, observations.clock[0]) if observations.dated else _number_ticks
    return Axis("Row", "Date" if observations.dated else "Time", observations.time, ticks, stamps)


def find_row(observations: Observations, text: str) -> int:
    """The first at or after a typed time, or else the last."""
    if observations.dated:
        bound, first = read_bound(text), observations.clock[0].tz_localize(None)
        moment = pd.Timestamp(bound.day or first.date()) + pd.Timedelta(bound.nanoseconds or 0)
        time = (moment - first) / YEAR - 1e-12
    else:
        try:
            time = float(text)
        except ValueError:
            raise InputError(f"{text!r:.40} is not a time such as {observations.when(1)}") from None
    return min(int(np.searchsorted(observations.time, time)), len(observations) - 1)


def _number_ticks(low: float, high: float) -> dict[float, str]:
    rough = (high - low) / _TICKS
    decade = 10 ** np.floor(np.log10(rough))
    step = next(decade * size for size in (1, 2, 5, 10) if decade * size >= rough)
    places = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0
    return {place: f"{place:.12g}" for place in places.tolist()}


def _date_ticks(first: pd.Timestamp, low: float, high: float) -> dict[float, str]:
    rough = (high - low) * YEAR.total_seconds() / _TICKS
    seconds, name, form = next((step for step in _STEPS if step[0] >= rough), _STEPS[-1])
    start, end = (
        first + pd.Timedelta(np.timedelta64(round(at * YEAR.total_seconds()), "s"))
        for at in (low, high)
    )
    times = pd.date_range(start.ceil(name if seconds < _DAY else "D"), end, freq=name)
    return {float((time - first) / YEAR): f"{time:{form}}" for time in times}
