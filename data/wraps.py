"""Clocks that start again within one date. Sorting their rows would turn the day inside out."""

import numpy as np

from ..filtering import InputError
from .header import Head, words_of
from .rows import Nanoseconds
from .stamps import DAY, HOUR

_TRADING_DAY = {"trade", "trading", "t", "business", "settlement", "clearing"}


def unwrapped(time: Nanoseconds, lines: np.ndarray, head: Head) -> tuple[Nanoseconds, list[str]]:
    """The times that were meant, and a note if they are not those written."""
    steps = np.diff(time)
    back = np.flatnonzero(steps < -HOUR) + 1
    if not len(back):
        return time, []
    day, clock = np.divmod(time, DAY)
    starts = np.flatnonzero(np.diff(day, prepend=day[0] - 1))
    # Rows that are shuffled, or in blocks by venue, fall back in other ways too.
    if (np.diff(day) < 0).any() or len(back) > 2 * len(starts):
        return time, []
    lengths = np.diff(starts, append=len(time))
    wrapped = np.searchsorted(starts, back, "right") - 1
    opens, closes = clock[starts[wrapped]], clock[(starts + lengths - 1)[wrapped]]
    once = len(set(wrapped)) == len(wrapped)
    falls = np.full(len(starts), len(time))
    falls[wrapped] = back
    after = np.arange(len(time)) >= np.repeat(falls, lengths)
    where = f"{head.sheet.unit} {lines[back[0]]}"

    is_short = clock.min() >= HOUR and clock.max() < 13 * HOUR
    if is_short and (steps[back - 1] < -9 * HOUR).all() and (clock[back] < opens - HOUR).any():
        if not once or opens.max() >= 12 * HOUR or clock[starts].min() < opens.min() - 3 * HOUR:
            raise InputError(
                f"{where}: the clock has 12 hours, and the rows' order does not say which are "
                "after noon; add AM or PM to the times, or in a column"
            )
        return time + after * (12 * HOUR), ["The clock has 12 hours: times after 12:59 are PM."]

    if "date" in head.roles and once and (opens >= 15 * HOUR).all() and (closes <= opens).all():
        if _TRADING_DAY.isdisjoint(words_of(head.header[head.roles["date"]])):
            raise head.ask(
                f"{where}: the times pass midnight but the date stays. If it is the day on which "
                "the session ends, head its column 'trade date'. Or choose no date column "
                "(date=0) and give the date of the first row"
            )
        evening = np.repeat(clock[starts] >= opens.min() - HOUR, lengths) & ~after
        evening &= clock > closes.max() - HOUR
        return time - evening * DAY, ["Each trade date's evening is put on the day before."]
    return time, []
