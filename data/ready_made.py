"""The factors that are worked out from sizes, quotes and the clock."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..filtering.priors import Floats
from .arrays import Mask
from .prints import Prints
from .rows import Nanoseconds
from .settings import FactorRules
from .stamps import DAY, MINUTE, to_clock

_SLACK = 1.001  # Equal spreads differ by rounding, as they are differences of prices.


class ReadyMade(NamedTuple):
    description: str
    find: Callable[[Prints, FactorRules], Mask]
    needs: str = ""  # "sizes" or "quotes".

    def fits(self, prints: Prints) -> bool:
        rows = prints.rows
        return {"sizes": rows.size, "quotes": rows.quotes, "": rows}[self.needs] is not None


def is_large(size: Floats, rules: FactorRules) -> Mask:
    """Equal sizes go together, so a size that straddles the limit is out, unless it is the top."""
    limit = np.quantile(size, 1 - rules.large_share)
    return size > limit if limit < size.max() else (size == limit) & (size > size.min())


def follows_wide_spread(spread: Floats) -> Mask:
    """By the quote that the trade before met: a trade's own may already show its move."""
    known = spread[~np.isnan(spread)]
    usual = np.quantile(known, 0.5, method="lower") if len(known) else np.inf
    return np.r_[False, spread[:-1] > usual * _SLACK]


def in_opening(since_open: Nanoseconds, rules: FactorRules) -> Mask:
    return (since_open >= 0) & (since_open < rules.opening_minutes * MINUTE)


def in_closing(until_close: Nanoseconds, rules: FactorRules) -> Mask:
    return (until_close >= 0) & (until_close < rules.closing_minutes * MINUTE)


def from_days_ends(clock: Nanoseconds) -> tuple[Nanoseconds, Nanoseconds]:
    """The time since each day's first trade, and until its last."""
    firsts = np.r_[0, np.flatnonzero(np.diff(clock // DAY)) + 1]
    counts = np.diff(firsts, append=len(clock))
    opens, closes = (np.repeat(clock[ends], counts) for ends in (firsts, firsts + counts - 1))
    return clock - opens, closes - clock


def _from_ends(prints: Prints) -> tuple[Nanoseconds, Nanoseconds]:
    clock = to_clock(prints.time, prints.rows.zone)
    if prints.session is None:
        return from_days_ends(clock)
    opens, closes = (pd.Timedelta(end.isoformat()).value for end in prints.session)
    return (clock - opens) % DAY, (closes - clock) % DAY


READY_MADE = {
    "large_trade": ReadyMade(
        "The trade's size is among the largest",
        lambda prints, rules: is_large(prints.size, rules),
        "sizes",
    ),
    "wide_spread": ReadyMade(
        "The spread was wider than usual at the trade before",
        lambda prints, _: follows_wide_spread(prints.spread),
        "quotes",
    ),
    "opening": ReadyMade(
        "The first minutes of each day",
        lambda prints, rules: in_opening(_from_ends(prints)[0], rules),
    ),
    "closing": ReadyMade(
        "The last minutes of each day",
        lambda prints, rules: in_closing(_from_ends(prints)[1], rules),
    ),
}
