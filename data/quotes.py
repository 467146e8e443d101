"""The best bid and ask that stood just before each print."""

import numpy as np

from ..filtering.priors import Floats
from .arrays import Indices, latest
from .rows import Nanoseconds, Quotes, Rows

_LIFE = 3600 * 10**9  # A side that nobody has renewed for this long is no longer in the market.


def prevailing(
    rows: Rows, quotes: Quotes, prints: Indices | slice, stale_seconds: float
) -> tuple[Floats, Floats]:
    """NaN where a side is missing, or no quote has come for `stale_seconds`."""
    time = rows.time[prints]
    if np.array_equal(quotes.time, rows.time):  # Each print carries the quote that it met.
        last = np.arange(len(rows.time))[prints]
    else:  # A quote with the print's own timestamp may be the print's effect.
        last = np.searchsorted(quotes.time, time) - 1
    is_fresh = (last >= 0) & (time - quotes.time[last] <= stale_seconds * 1e9)
    last, time = last[is_fresh], time[is_fresh]
    bid, ask = np.full((2, len(is_fresh)), np.nan)
    bid[is_fresh] = _best(quotes, quotes.bid, last, time, np.fmax)
    ask[is_fresh] = _best(quotes, quotes.ask, last, time, np.fmin)
    return bid, ask


def _best(
    quotes: Quotes, side: Floats, last: Indices, time: Nanoseconds, better: np.ufunc
) -> Floats:
    """The best over the venues of one side, as it stood after each of the `last` quotes."""
    best, is_set = np.full(len(last), np.nan), ~np.isnan(side)
    venues = [True] if quotes.venue is None else (quotes.venue == v for v in _used(quotes.venue))
    for is_venue in venues:
        setter = latest(is_set & is_venue)[last]
        stands = (setter >= 0) & (side[setter] > 0) & (time - quotes.time[setter] <= _LIFE)
        best = better(best, np.where(stands, side[setter], np.nan))
    return best


def _used(codes: Indices) -> Indices:
    return np.flatnonzero(np.bincount(codes))
