"""The horizontal axis: trade numbers, or a clock on which breaks in trading take no room."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ..filtering import Trades
from ..filtering.priors import Floats
from .thinning import Indices

AxisKind = Literal["trade", "clock"]
_TICKS = 7
_CLOCK_STEPS = [0.001, 0.01, 0.1, 0.5, 1, 2, 5, 15, 30] + [
    60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360)
]


class Axis(NamedTuple):
    """All that the plots and the transport need to know of the rows that they play."""

    row: str  # What one is called, such as "Trade".
    title: str
    positions: Floats  # Of each row. They never fall.
    ticks: Callable[[float, float], dict[float, str]]  # Labelled positions between two others.
    stamps: Callable[[Indices], list[str]]  # These rows' times.


class Timeline:
    def __init__(self, trades: Trades, break_minutes: float) -> None:
        self._trades = trades
        waits = trades.waits(break_minutes)
        self._sessions = np.flatnonzero(np.isnan(waits))
        self.seconds = np.cumsum(np.nan_to_num(waits, nan=np.nan_to_num(waits).mean()))
        self._numbers = np.arange(1.0, len(trades) + 1)

    def axis(self, kind: AxisKind) -> Axis:
        ticks = partial(self.ticks, kind)
        return Axis("Trade", self.title(kind), self.positions(kind), ticks, self.stamps)

    def positions(self, kind: AxisKind) -> Floats:
        return self._numbers if kind == "trade" else self.seconds

    def place(self, kind: AxisKind, times: np.ndarray) -> Floats:
        """Where other moments lie: between the trades around them, or at the nearer end."""
        own, second = self._trades.time, np.timedelta64(1, "s")
        after = np.searchsorted(own, times).clip(1, len(own) - 1)
        gaps = np.maximum((own[after] - own[after - 1]) / second, 1e-9)
        share = ((times - own[after - 1]) / second / gaps).clip(0, 1)
        positions = self.positions(kind)
        return positions[after - 1] + share * (positions[after] - positions[after - 1])

    def title(self, kind: AxisKind) -> str:
        if kind == "trade":
            return "Trade"
        zone = f" ({self._trades.zone})" if self._trades.zone else ""
        return f"Time{zone}" + (", without breaks in trading" if len(self._sessions) > 1 else "")

    def stamps(self, indices: np.ndarray) -> list[str]:
        """Times on the data's own clock, to the millisecond."""
        return self.written(self._trades.time[indices])

    def written(self, times: np.ndarray) -> list[str]:
        clock = pd.DatetimeIndex(times, tz="UTC").tz_convert(self._trades.zone)
        local = clock.tz_localize(None).to_numpy()
        return [text.replace("T", " ") for text in np.datetime_as_string(local, "ms").tolist()]

    def ticks(self, kind: AxisKind, low: float, high: float) -> dict[float, str]:
        """Round positions between low and high, with their labels."""
        rough = (high - low) / _TICKS
        if kind == "trade":
            decade = 10 ** max(0, int(np.floor(np.log10(max(rough, 1)))))
            step = next(decade * m for m in (1, 2, 5, 10) if decade * m >= rough)
            return {
                float(n): f"{n:,}" for n in range(int(low // step + 1) * step, int(high) + 1, step)
            }

        starts = self.seconds[self._sessions]
        ends = self.seconds[np.append(self._sessions[1:], len(self.seconds)) - 1]
        shown = np.flatnonzero((ends >= low) & (starts <= high))
        opens = self._trades[self._sessions[shown]].clock.tz_localize(None)
        if len(shown) > _TICKS // 2:
            every = -(-len(shown) // _TICKS)
            days = zip(starts[shown][::every].tolist(), opens[::every], strict=True)
            return {at: f"{time.day} {time:%b %Y}" for at, time in days}

        day = 86_400
        step = next((s for s in _CLOCK_STEPS if s >= rough), np.ceil(rough / day) * day)
        ticks, last_date = {}, None
        for session, opened in zip(shown, opens, strict=True):
            midnight = starts[session] - (opened - opened.normalize()).total_seconds()
            first, last = max(low, starts[session]) - midnight, min(high, ends[session]) - midnight
            for multiple in range(int(np.ceil(first / step)), int(last // step) + 1):
                time = opened.normalize() + pd.Timedelta(milliseconds=round(1000 * multiple * step))
                label = f"{time:%H:%M:%S.%f}"[: 5 if step >= 60 else 8 if step >= 1 else 12]
                if time.date() != last_date:
                    label, last_date = f"{label}\n{time.day} {time:%b %Y}", time.date()
                ticks[float(midnight + multiple * step)] = label
        return ticks
