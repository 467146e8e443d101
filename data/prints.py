"""The prints behind a tape's trades, for the factors that need more than a time and a price."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..filtering.priors import Floats
from .arrays import Indices
from .merge import Groups
from .quotes import prevailing
from .rows import Nanoseconds, Rows
from .session import Hours


@dataclass(frozen=True, eq=False)
class Prints:
    """Each array has a value for each trade, and is worked out only when a factor needs it."""

    rows: Rows
    kept: Indices | slice
    stale_seconds: float
    session: Hours | None = None

    @cached_property
    def last(self) -> Indices:
        """The place among the rows of each trade's last print."""
        return np.arange(len(self.rows.time))[self.kept][self._groups().last]

    @property
    def time(self) -> Nanoseconds:
        return self.rows.time[self.last]

    @property
    def size(self) -> Floats:
        assert self.rows.size is not None
        return self.total(self.rows.size)

    @property
    def spread(self) -> Floats:
        """Of the quote that each trade met. NaN if that is missing, stale or crossed."""
        assert self.rows.quotes is not None
        bid, ask = prevailing(self.rows, self.rows.quotes, self.last, self.stale_seconds)
        return np.where(bid <= ask, ask - bid, np.nan)

    def total(self, values: Floats) -> Floats:
        return self._groups().total(values[self.kept])

    def _groups(self) -> Groups:
        return Groups(self.rows.time[self.kept])
