"""Rows that share a timestamp are one order, or one tick of the clock: one trade."""

from typing import NamedTuple

import numpy as np

from ..filtering.priors import Floats
from .arrays import Indices, latest
from .rows import Nanoseconds


class Groups(NamedTuple):
    """The first and the last print of each trade. A trade has its last print's price."""

    first: Indices
    last: Indices

    @classmethod
    def of(cls, time: Nanoseconds) -> "Groups":
        last = np.flatnonzero(np.r_[time[1:] != time[:-1], True])
        return cls(np.r_[0, last[:-1] + 1], last)

    def total(self, values: Floats) -> Floats:
        return values if len(values) == len(self.first) else np.add.reduceat(values, self.first)

    def side(self, sign: Floats, size: Floats | None) -> Floats:
        """The side with more volume, then the one with more prints, then the later one."""
        side = np.zeros(len(self.first))
        if size is not None:
            side = np.sign(self.total(sign * np.nan_to_num(np.abs(size))))
        if not side.all():
            side = np.where(side != 0, side, np.sign(self.total(sign)))
        if not side.all():
            known = latest(sign != 0)[self.last]
            side = np.where((side == 0) & (known >= self.first), sign[known], side)
        return side
