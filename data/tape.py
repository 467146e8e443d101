"""A tape: trades, with all that a reader should be told about them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..filtering import Candidate, InputError, Trades
from ..filtering.priors import Floats
from ..filtering.settings import EFFECT_NAMES, NEWS_KIND, Factor
from .prints import Prints
from .ready_made import READY_MADE
from .report import Report
from .settings import Event
from .simulation import Simulation

_LONGEST_NAME = 60


class NewsPeriod(NamedTuple):
    first: int  # Trade indices from 0, both included.
    last: int
    kind: str  # Periods of one kind share a shade.
    label: str
    events: tuple[Event, ...] = ()  # The calendar's releases that start it.

    @property
    def factors(self) -> list[Factor]:
        """One for its kind, or for each of its events where several came at once."""
        return [kind_factor(kind) for kind in [each.name for each in self.events] or [self.kind]]


def kind_factor(kind: str) -> Factor:
    """Cut to the length that a factor's name may have."""
    return f"{NEWS_KIND}{kind}"[:_LONGEST_NAME].strip()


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
    prints: Prints | None = None

    @property
    def has_sides(self) -> bool:
        """If not, the side factor is 0 throughout and means nothing."""
        return not (self.report and self.report.sides["unknown"])

    @property
    def available_factors(self) -> dict[Factor, str]:
        """The factors that these trades can be given, each with a few words on it."""
        found = {"news": "A news period of any kind"}
        if self.has_sides:
            found["side"] = "The buyer started the trade"
        kinds = (factor for period in self.periods for factor in period.factors)
        found |= dict.fromkeys(kinds, "A news period of this kind")
        if prints := self.prints:
            found |= {name: f.description for name, f in READY_MADE.items() if f.fits(prints)}
            if prints.rows.size is not None:
                found["size"] = "The trade's size"
            if columns := prints.rows.columns:
                found |= {name: "A column of the file" for name in columns.numeric if _fits(name)}
        return found

    def periods_of(self, factor: Factor) -> list[NewsPeriod]:
        """Those of the kind that a factor such as "news:Fed" names, in any case."""
        return [
            period
            for period in self.periods
            if factor.casefold() in map(str.casefold, [kind_factor(period.kind), *period.factors])
        ]


def _fits(header: str) -> bool:
    """Whether a factor may have it as its name."""
    try:
        Candidate(name="any", factors=(header,))
    except InputError:
        return False
    return header not in EFFECT_NAMES


def flags_of(periods: Iterable[NewsPeriod], count: int) -> Floats:
    flags = np.zeros(count)
    for period in periods:
        flags[period.first : period.last + 1] = 1
    return flags


def flagged_periods(trades: Trades) -> tuple[NewsPeriod, ...]:
    """One period for each run of trades whose news factor is 1."""
    edges = np.flatnonzero(np.diff(trades.factors["news"], prepend=0, append=0))
    return tuple(
        NewsPeriod(first, stop - 1, "News", f"News from trade {first + 1:,}")
        for first, stop in edges.reshape(-1, 2).tolist()
    )
