"""The best bid and ask that stood just before each print."""

import numpy as np

from ..filtering.priors import Floats
from .arrays import Indices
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
    best = np.full(len(last), np.nan)
    for setters in _by_venue(np.flatnonzero(~np.isnan(side)), quotes.venue):
        place = last if len(setters) == len(side) else np.searchsorted(setters, last, "right") - 1
        setter = setters[place]
        level = side[setter]
        stands = (place >= 0) & (level > 0) & (time - quotes.time[setter] <= _LIFE)
        better(best, level, out=best, where=stands)
    return best


def _by_venue(rows: Indices, venue: Indices | None) -> list[Indices]:
    parts = [rows]
    if venue is not None:
        codes = venue[rows].astype(np.min_scalar_type(venue.max()))  # Small codes sort faster.
        parts = np.split(rows[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes)))
    return [part for part in parts if len(part)]
