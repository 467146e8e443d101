"""Names for arrays, and estimates that need only a glimpse of a long one."""

import numpy as np
from numpy.typing import NDArray

from ..filtering.priors import Floats
from ..filtering.ticks import find_tick

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

_BLOCKS, _BLOCK = 100, 500


def sample(values: Floats) -> Floats:
    """Evenly spread blocks, in which neighbours stay neighbours."""
    if len(values) <= _BLOCKS * _BLOCK:
        return values
    starts = np.linspace(0, len(values) - _BLOCK, _BLOCKS).astype(np.intp)
    return values[(starts[:, None] + np.arange(_BLOCK)).ravel()]


def tick_of(price: Floats) -> float:
    glimpse = sample(price)
    return find_tick(glimpse, np.diff(glimpse))[0]


def latest(known: Mask) -> Indices:
    """For each place, the last one at or before it that is known; -1 if there is none."""
    return np.maximum.accumulate(np.where(known, np.arange(len(known)), -1))
