"""The trades so far, in the kernel's units. Kept because a moved grid is filtered again."""

import numpy as np

from .errors import InputError
from .plan import Lattice, in_ticks
from .settings import SECONDS_PER_YEAR, Factor
from .trades import Trades


class History:
    """The arrays have spare room at the end; only the first `length` rows count."""

    def __init__(self, lattice: Lattice) -> None:
        self._lattice = lattice
        self._last_time: np.datetime64 | None = None
        self.length = 0
        self.ticks = np.empty(0, np.int64)
        self.years = np.empty(0)  # Negative where the value starts afresh.
        self.factors = np.empty((0, len(lattice.factors)))
        self.first_active: dict[Factor, int] = {}

    @classmethod
    def of(cls, trades: Trades, lattice: Lattice) -> "History":
        history = cls(lattice)
        history.extend(trades)
        return history

    def part(self, start: int, stop: int) -> "History":
        """A copy of some rows, to be changed and filtered but not extended."""
        part = History(self._lattice)
        part.ticks, part.years = self.ticks[start:stop].copy(), self.years[start:stop].copy()
        part.factors, part.length = self.factors[start:stop].copy(), stop - start
        return part

    def extend(self, trades: Trades) -> None:
        if missing := [name for name in self._lattice.factors if name not in trades.factors]:
            raise InputError(f"these trades lack the factor {missing[0]!r}")
        waits = trades.waits(self._lattice.break_minutes, self._last_time)
        if waits[0] < 0:
            raise InputError(f"trade {self.length + 1} is earlier than the trade before")
        start, stop = self.length, self.length + len(trades)
        if stop > len(self.ticks):
            room = max(stop, 2 * start)
            self.ticks, self.years = np.resize(self.ticks, room), np.resize(self.years, room)
            self.factors = np.resize(self.factors, (room, self.factors.shape[1]))
        fresh = np.isnan(waits)
        self.ticks[start:stop] = in_ticks(trades.price, self._lattice.tick)
        self.years[start:stop] = np.where(fresh, -1.0, waits / SECONDS_PER_YEAR)
        for column, name in enumerate(self._lattice.factors):
            # A factor acts on the move to its trade, so at a fresh start it does nothing.
            values = np.where(fresh, 0.0, trades.factors[name])
            self.factors[start:stop, column] = values
            if values.any():
                self.first_active.setdefault(name, start + int(np.argmax(values != 0)))
        self.length, self._last_time = stop, trades.time[-1]
