"""Who started each trade: from the file, else by Lee and Ready (1991), else by the tick rule."""

from collections.abc import Callable, Iterator

import numpy as np

from ..filtering.priors import Floats
from ..filtering.ticks import is_fraction
from .arrays import Indices, filled, moves_of, tick_of
from .merge import Groups
from .quotes import prevailing
from .report import METHODS
from .rows import Rows
from .settings import Cleaning
from .trend import with_the_trend

_CENT = 0.01
_SLACK = 0.02  # Of a tick or a cent: prices this close are the same price.


def find_sides(
    rows: Rows, kept: Indices | slice, groups: Groups, cleaning: Cleaning
) -> tuple[Floats, dict[str, int]]:
    """Each trade's sign, and how many each method gave. All signs are 0 if none is known."""
    sign, counts = np.zeros(len(groups.last)), dict.fromkeys(METHODS, 0)
    unknown = len(sign)
    for method, find in _methods(rows, kept, groups, cleaning):
        np.copyto(sign, find(sign), where=sign == 0)
        counts[method] = unknown - (unknown := int(np.count_nonzero(sign == 0)))
        if not unknown:
            break
    return sign, counts | {"unknown": unknown}


def _methods(
    rows: Rows, kept: Indices | slice, groups: Groups, cleaning: Cleaning
) -> Iterator[tuple[str, Callable[[Floats], Floats]]]:
    """Best first. Each is given the signs so far."""
    size = None if rows.size is None else rows.size[kept]
    if (given := rows.sign) is not None:
        yield "file", lambda _: groups.side(given[kept], size)
    price = rows.price[kept]
    tick = tick_of(price)
    if rows.quotes is not None and len(rows.quotes.time) and cleaning.quote_rule:
        bid, ask = prevailing(rows, rows.quotes, kept, cleaning.stale_seconds)
        yield "quotes", lambda _: groups.side(quote_rule(price, bid, ask, tick), size)
    if cleaning.tick_rule:
        traded = price[groups.last]
        ticked = tick_rule(traded, tick)
        if cleaning.trend_rule:
            yield "trend", lambda sign: with_the_trend(traded, np.where(sign == 0, ticked, 0))
        yield "tick", lambda _: ticked
    yield "neighbour", _of_neighbour


def quote_rule(price: Floats, bid: Floats, ask: Floats, tick: float) -> Floats:
    """+1 above the midpoint and -1 below. 0 at it, and where the quote is missing or crossed."""
    price, bid, ask = (restored(prices, tick) for prices in (price, bid, ask))
    return np.where(bid <= ask, _direction(price - (bid + ask) / 2, tick), 0.0)


def tick_rule(price: Floats, tick: float) -> Floats:
    """+1 if the price last moved up, -1 if down, and 0 before its first move."""
    return filled(_direction(moves_of(price), tick))


def _of_neighbour(sign: Floats) -> Floats:
    """The last known side, or at the start the first."""
    sign, first = filled(sign), np.argmax(sign != 0)
    sign[:first] = sign[first]
    return sign


def _direction(change: Floats, tick: float) -> Floats:
    slack = _SLACK * min(tick, _CENT)
    return np.subtract(change > slack, change < -slack, dtype=np.float64)


def restored(price: Floats, tick: float) -> Floats:
    """Whole ticks for fractions that were cut short, as 127.37 is for 127 3/8."""
    if not is_fraction(tick) or round(tick, 2) == tick:
        return price
    whole = np.rint(price / tick) * tick
    return np.where(np.abs(price - whole) < min(_CENT, 0.45 * tick), whole, price)
