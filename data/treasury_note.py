"""Simulated trades on the calendar of the paper's Treasury note: New York, late 2000."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .hidden_states import draw_levels
from .simulate import Streams, describe, draw_trades, draw_waits, elapsed_time, with_true_factors
from .simulation import Simulation
from .tape import NewsPeriod, Tape

TRADING_DAYS = 95  # From 15 August to 29 December 2000.
SESSION_SECONDS = 9 * 3600
_FIRST_DAY, _OPEN = np.datetime64("2000-08-15"), np.timedelta64(8, "h")
# Labor Day, Columbus Day, Thanksgiving and Christmas, when the bond market was shut.
_HOLIDAYS = np.array(["2000-09-04", "2000-10-09", "2000-11-23", "2000-12-25"], "datetime64[D]")


class Release(NamedTuple):
    time: str
    kind: str
    trades: int  # How long its period lasts.
    strength: float  # What the simulation's news effect is multiplied by.


RELEASES = (
    Release("2000-08-22 14:15", "Fed", 3, 0.1),
    Release("2000-09-01 08:30", "Payrolls", 40, 1.0),
    Release("2000-09-15 08:30", "Inflation", 20, 0.8),
    Release("2000-10-03 14:15", "Fed", 15, 0.7),
    Release("2000-10-06 08:30", "Payrolls", 40, 1.0),
    Release("2000-10-18 08:30", "Inflation", 20, 0.8),
    Release("2000-10-27 08:30", "GDP", 20, 0.8),
    Release("2000-11-03 08:30", "Payrolls", 40, 1.0),
    Release("2000-11-15 14:15", "Fed", 15, 0.7),
    Release("2000-11-29 08:30", "GDP", 20, 0.8),
    Release("2000-12-08 08:30", "Payrolls", 40, 1.0),
    Release("2000-12-15 08:30", "Inflation", 20, 0.8),
    Release("2000-12-19 14:15", "Fed", 15, 0.7),
)


def simulate_releases(simulation: Simulation) -> Tape:
    """Like `simulate`, but in trading hours only, and `RELEASES` say where the news is."""
    streams = Streams.seeded(simulation.seed)
    levels = draw_levels(simulation, streams.background)
    waits = draw_waits(simulation, streams.waits, levels)
    # Stretched a little, so that the last trade falls on the same day for every seed.
    elapsed = elapsed_time(waits * simulation.mean_wait * (len(waits) - 1) / waits.sum())
    time = _in_trading_hours(elapsed)
    strength, periods = np.zeros(len(time)), []
    for release in RELEASES:
        start = pd.Timestamp(release.time)
        first = int(np.searchsorted(time, start.to_datetime64()))
        stop = min(first + release.trades, len(time))
        if first < stop:
            strength[first:stop] = release.strength
            label = f"{release.kind}, {start.day} {start:%B}"
            periods.append(NewsPeriod(first, stop - 1, release.kind, label))
    trades, prints = draw_trades(simulation, streams, levels, elapsed, time, {"news": strength})
    notes = (describe(simulation), "Releases differ in strength, and the first is weak.")
    title = "Simulated Treasury note"
    return with_true_factors(
        Tape(title, trades, tuple(periods), notes, True, simulation, prints=prints)
    )


def _in_trading_hours(elapsed: NDArray[np.timedelta64]) -> NDArray[np.datetime64]:
    """The clock stops at each close and goes on at the next open."""
    day, since_open = np.divmod(elapsed, np.timedelta64(SESSION_SECONDS, "s"))
    return np.busday_offset(_FIRST_DAY, day, holidays=_HOLIDAYS) + _OPEN + since_open
