"""Rows that share a timestamp are one order, or one tick of the clock: one trade."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..filtering.priors import Floats
from .arrays import Indices
from .rows import Nanoseconds


@dataclass(frozen=True, eq=False)
class Groups:
    """The prints of each trade. A trade has its last print's price."""

    time: Nanoseconds

    @cached_property
    def last(self) -> Indices:
        return np.flatnonzero(np.r_[self.time[1:] != self.time[:-1], True])

    @cached_property
    def _trade(self) -> Indices:
        """Of each print."""
        trade = np.zeros(len(self.time), np.intp)
        trade[self.last[:-1] + 1] = 1
        return np.cumsum(trade, out=trade)

    def total(self, values: Floats) -> Floats:
        if len(values) == len(self.last):
            return values
        return np.asarray(np.bincount(self._trade, values), np.float64)

    def side(self, sign: Floats, size: Floats | None) -> Floats:
        """The side with more volume, then the one with more prints, then the later one."""
        if len(sign) == len(self.last):
            return sign
        side = np.sign(self.total(sign if size is None else sign * np.fmax(np.abs(size), 0)))
        tied = np.flatnonzero((side == 0)[self._trade] & (sign != 0))
        if len(tied):
            ties, votes = Groups(self.time[tied]), sign[tied]
            # The later print's half a vote more settles an even count, and changes no other.
            balance = ties.total(votes) + votes[ties.last] / 2
            side[self._trade[tied[ties.last]]] = np.sign(balance)
        return side
