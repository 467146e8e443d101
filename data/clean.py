"""Drop the prints that are not the market's, after Barndorff-Nielsen et al. (2009)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .arrays import Indices, Mask, tick_of
from .outliers import less_reactions, off_the_quote, strays, wrong_unit
from .quotes import prevailing
from .report import RULES, Dropped
from .rows import Rows
from .session import Hours, outside_hours, read_hours
from .settings import Cleaning

_KEPT = -1


class Cleaned(NamedTuple):
    kept: Indices | slice
    dropped: Dropped
    session: Hours | None
    extended: int


def clean(rows: Rows, cleaning: Cleaning, news: Sequence[int], break_length: int) -> Cleaned:
    """Each print counts under the first rule that drops it. `news` is when news came."""
    verdicts = np.full(len(rows.time), _KEPT, np.int8)

    def drop(rule: str, found: Mask | None) -> None:
        if found is not None and getattr(cleaning, rule):
            verdicts[found & (verdicts == _KEPT)] = list(RULES).index(rule)

    drop("zero_prices", ~(rows.price > 0))
    drop("corrections", rows.corrected)
    hours, outside, extended = _session(rows, cleaning.session, news)
    drop("session", outside)
    drop("conditions", rows.irregular)

    def judge(rule: str, find: Callable[[Indices | slice], Mask]) -> None:
        judged = (verdicts == _KEPT) & (rows.price > 0)
        if getattr(cleaning, rule) and judged.any():
            part, found = _places(judged), np.zeros(len(judged), bool)
            found[part] = find(part)
            drop(rule, found)

    def in_wrong_unit(part: Indices | slice) -> Mask:
        price = rows.price[part]
        return wrong_unit(rows.time[part], price, tick_of(price), break_length)

    judge("wrong_units", in_wrong_unit)
    judge("outliers", partial(_outliers, rows, news, cleaning.stale_seconds, break_length))

    gone = np.flatnonzero(verdicts != _KEPT)
    time = rows.time[gone].view("datetime64[ns]")
    dropped = Dropped(time, rows.price[gone], rows.line[gone], verdicts[gone])
    return Cleaned(_places(verdicts == _KEPT), dropped, hours, extended)


def _outliers(
    rows: Rows, news: Sequence[int], stale_seconds: float, break_length: int, part: Indices | slice
) -> Mask:
    price, quotes = rows.price[part], rows.quotes
    tick = tick_of(price)
    found = strays(rows.time[part], price, tick, break_length)
    if quotes is not None and len(quotes.time):
        prints = np.arange(len(rows.time))[part]
        found |= off_the_quote(
            price, tick, lambda places: prevailing(rows, quotes, prints[places], stale_seconds)
        )
    return less_reactions(found, rows.time[part], news)


def _session(
    rows: Rows, setting: str, news: Sequence[int]
) -> tuple[Hours | None, Mask | None, int]:
    is_auto = setting == "auto"
    if setting == "all" or (is_auto and not rows.session):
        return None, None, 0
    hours = Hours(*rows.session) if is_auto and rows.session else read_hours(setting)
    outside, extended = outside_hours(rows, hours, news)
    if is_auto and outside.all():  # Whoever brings a file of extended hours wants them.
        return None, None, 0
    return hours, outside, extended


def _places(chosen: Mask) -> Indices | slice:
    """A slice where it can be, which copies nothing."""
    return slice(None) if chosen.all() else np.flatnonzero(chosen)
