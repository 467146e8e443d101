"""The prints behind a tape's trades, for the factors that need more than a time and a price."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..filtering.priors import Floats
from .arrays import Indices, tick_of
from .merge import Groups
from .quotes import prevailing
from .rows import Nanoseconds, Rows
from .session import Hours
from .sides import restored


@dataclass(frozen=True, eq=False)
class Prints:
    """Each array has a value for each trade, and is worked out only when a factor needs it."""

    rows: Rows
    kept: Indices | slice
    stale_seconds: float
    session: Hours | None = None
    _read: dict[str, Floats] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def last(self) -> Indices:
        """The place among the rows of each trade's last print."""
        return self._places()[self._groups().last]

    @property
    def time(self) -> Nanoseconds:
        return self.rows.time[self.last]

    @property
    def size(self) -> Floats:
        assert self.rows.size is not None
        return self._groups().total(self.rows.size[self.kept])

    @property
    def spread(self) -> Floats:
        """Of the quote that each trade met. NaN if that is missing, stale or crossed."""
        assert self.rows.quotes is not None
        quote = prevailing(self.rows, self.rows.quotes, self.last, self.stale_seconds)
        tick = tick_of(self.rows.price[self.last])
        bid, ask = (restored(side, tick) for side in quote)
        return np.where(bid <= ask, ask - bid, np.nan)

    def column(self, name: str) -> Floats | None:
        """A trade has the sum of its prints' sizes, and of any other column the last value."""
        columns = self.rows.columns
        if columns is None or not columns.has(name):
            return self.size if name == "size" and self.rows.size is not None else None
        if name not in self._read:
            self._read[name] = (
                self._groups().total(np.abs(columns.read(name, self._places())))
                if columns.holds_sizes(name)
                else columns.read(name, self.last)
            )
        return self._read[name]

    def _places(self) -> Indices:
        return np.arange(len(self.rows.time))[self.kept]

    def _groups(self) -> Groups:
        return Groups(self.rows.time[self.kept])
