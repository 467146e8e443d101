"""The best bid and ask that stood just before each print."""

import numpy as np

from ..filtering.priors import Floats
from .arrays import Indices
from .rows import Nanoseconds, Quotes, Rows

_LIFE = 3600 * 10**9  # A side that nobody has renewed for this long is no longer in the market.
_GLIMPSE, _ASTRAY = 1000, 1.05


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


def scale_to(quotes: Quotes, time: Nanoseconds, price: Floats) -> float | None:
    """The power of ten to divide quotes by so that most prints lie near them, if there is one."""
    step = 1 + len(time) // _GLIMPSE
    time, price = time[::step], price[::step]
    last = np.searchsorted(quotes.time, time, "right") - 1
    # A row may set only one side, so a few are looked at.
    near = (last - np.arange(3)[:, None]).clip(0)
    is_fresh = (np.abs(time - quotes.time[near]) <= _LIFE) & (price > 0)
    ratios = [(side[near] / np.where(is_fresh, price, np.nan)) for side in (quotes.bid, quotes.ask)]
    bids, asks = (each[each > 0] for each in ratios)
    if not (len(bids) and len(asks)):
        return 1
    bid, ask = float(np.median(bids)), float(np.median(asks))
    scales = (1, 10.0 ** round(np.log10(bid * ask) / 2))
    return next((each for each in scales if bid / _ASTRAY <= each <= ask * _ASTRAY), None)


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
