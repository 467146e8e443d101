"""A tape: trades, with all that a reader should be told about them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..filtering import Trades
from .report import Report
from .settings import Event
from .simulation import Simulation


class NewsPeriod(NamedTuple):
    first: int  # Trade indices from 0, both included.
    last: int
    kind: str  # Periods of one kind share a shade.
    label: str
    events: tuple[Event, ...] = ()  # The calendar's releases that start it.


@dataclass(frozen=True, eq=False)
class Tape:
    """The trades' news factor is 1 exactly on the periods, which may overlap."""

    title: str
    trades: Trades
    periods: tuple[NewsPeriod, ...] = ()
    notes: tuple[str, ...] = ()  # Plain sentences on where the trades came from.
    simulated: bool = False
    truth: Simulation | None = None
    report: Report | None = None  # For a file.
    dated: bool = True  # If not, the times fall on 1 January 1970.

    @property
    def has_sides(self) -> bool:
        """If not, the side factor is 0 throughout and means nothing."""
        return not (self.report and self.report.sides["unknown"])


def flagged_periods(trades: Trades) -> tuple[NewsPeriod, ...]:
    """One period for each run of trades whose news factor is 1."""
    edges = np.flatnonzero(np.diff(trades.factors["news"], prepend=0, append=0))
    return tuple(
        NewsPeriod(first, stop - 1, "News", f"News from trade {first + 1:,}")
        for first, stop in edges.reshape(-1, 2).tolist()
    )
