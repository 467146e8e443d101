"""Draw many trades with few points, without hiding a spike."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ..filtering.priors import Floats

Indices = NDArray[np.intp]
_EVERY_TRADE_UP_TO, _BUCKETS = 2500, 900


def bucket_edges(positions: Floats, low: float, high: float, buckets: int = _BUCKETS) -> Indices:
    """Where each bucket of trades starts, and the last ends, for a view from low to high."""
    first = max(0, int(np.searchsorted(positions, low)) - 1)
    stop = min(len(positions), int(np.searchsorted(positions, high, side="right")) + 1)
    if stop - first <= _EVERY_TRADE_UP_TO:
        return np.arange(first, stop + 1)
    inner = np.searchsorted(positions, np.linspace(low, high, buckets))
    return np.unique(np.concatenate([[first], inner, [stop]]))


def thin(columns: Mapping[str, Floats], edges: Indices) -> dict[str, Floats]:
    """Each bucket's lowest and highest value, in the order of its trend; or its only one."""
    if all(len(values) == len(edges) - 1 for values in columns.values()):
        return dict(columns)
    starts, lasts = edges[:-1], edges[1:] - 1
    kept = np.column_stack([lasts > starts, np.ones(len(starts), bool)])
    thinned = {}
    for name, values in columns.items():
        ends = np.column_stack(
            [np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)]
        )
        falling = values[starts] > values[lasts]
        thinned[name] = np.where(falling[:, None], ends[:, ::-1], ends)[kept]
    return thinned
