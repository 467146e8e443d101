"""Rows that share a timestamp are one order, or one tick of the clock: one trade."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..filtering.priors import Floats


class Prints(NamedTuple):
    """Arrays with a value for each row."""

    time: NDArray[np.int64]  # In nanoseconds.
    price: Floats
    size: Floats
    sign: Floats  # +1 for a buy, -1 for a sell, 0 for unknown.
    news: Floats

    def take(self, rows: NDArray[np.intp] | slice) -> "Prints":
        return Prints._make(column[rows] for column in self)


def merge_equal_times(prints: Prints) -> Prints:
    """Keep the last price, the summed size and the side with more volume.

    Between equal volumes the side with more prints wins, and then the later one.
    """
    first = np.flatnonzero(np.r_[True, np.diff(prints.time) != 0])
    last = np.r_[first[1:], len(prints.time)] - 1
    latest_known = np.maximum.reduceat(np.arange(len(prints.sign)) * (prints.sign != 0), first)
    sign = np.where(latest_known >= first, prints.sign[latest_known], 0)
    for weight in (1, prints.size):
        balance = np.add.reduceat(prints.sign * weight, first)
        sign = np.where(balance != 0, np.sign(balance), sign)
    size, news = np.add.reduceat(prints.size, first), np.maximum.reduceat(prints.news, first)
    return Prints(prints.time[last], prints.price[last], size, sign, news)


def fill_by_tick_rule(sign: Floats, price: Floats) -> Floats:
    """An unknown side is a buy if the price last moved up, and a sell if it last moved down.

    Before the first move, it is the nearest side that is known.
    """
    moves = pd.Series(np.sign(np.diff(price, prepend=price[0])))
    filled = pd.Series(sign).where(sign != 0, moves.where(moves != 0).ffill())
    return np.asarray(filled.ffill().bfill(), np.float64)
