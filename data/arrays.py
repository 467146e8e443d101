"""Names for arrays, and estimates that need only a glimpse of a long one."""

import numpy as np
from numpy.typing import NDArray

from ..filtering.priors import Floats
from ..filtering.ticks import find_tick

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

_BLOCKS, _BLOCK = 100, 500
_FURTHEST = 5


def sample(values: Floats) -> Floats:
    """Evenly spread blocks, in which neighbours stay neighbours."""
    if len(values) <= _BLOCKS * _BLOCK:
        return values
    starts = np.linspace(0, len(values) - _BLOCK, _BLOCKS).astype(np.intp)
    return values[(starts[:, None] + np.arange(_BLOCK)).ravel()]


def tick_of(price: Floats) -> float:
    """Of prices that are not yet clean, so absurd ones and rounding errors are set aside."""
    glimpse = sample(price)
    usual = np.quantile(glimpse, 0.5, method="lower")
    glimpse = glimpse[(glimpse > usual / _FURTHEST) & (glimpse < usual * _FURTHEST)]
    moves = np.diff(glimpse)
    return find_tick(glimpse, moves[np.abs(moves) > 1e-9 * usual])[0]


def moves_of(price: Floats) -> Floats:
    """The move to each print, and 0 for the first. `np.diff` would copy the prices to prepend."""
    moves = np.zeros(len(price))
    np.subtract(price[1:], price[:-1], out=moves[1:])
    return moves


def filled(sign: Floats) -> Floats:
    """Each 0 takes the last sign before it, if there is one."""
    starts = np.r_[0, np.flatnonzero(sign)]
    return np.repeat(sign[starts], np.diff(starts, append=len(sign)))


def latest(known: Mask) -> Indices:
    """For each place, the last one at or before it that is known; -1 if there is none."""
    return np.maximum.accumulate(np.where(known, np.arange(len(known)), -1))
