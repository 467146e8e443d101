"""Find typed times among the trades, and mark news there."""

from dataclasses import replace
from datetime import date, tzinfo

import numpy as np
import pandas as pd

from ..filtering import InputError, Trades
from .settings import News
from .spelling import Spelled, read_date, read_zone, split_time
from .tape import NewsPeriod, Tape

_EXAMPLES = "14:00, 2:00 pm or 2013-10-09 14:00"


def mark_news(tape: Tape, news: News) -> Tape:
    """Add a period for each time: the trades from that time until `minutes` later, excluded."""
    trades, length = tape.trades, pd.Timedelta(minutes=news.minutes).to_timedelta64()
    periods = {(period.first, period.last, period.kind): period for period in tape.periods}
    flags = trades.factors["news"].copy()
    for text in news.times:
        start = _moment(trades, text, _split(text), length)
        first, stop = np.searchsorted(trades.time, [start, start + length]).tolist()
        if first == stop:
            raise InputError(
                f"no trade falls in the {news.minutes:g} minutes from {text!r}, so that news "
                f"cannot be tested; {_span(trades)}"
            )
        flags[first:stop] = 1
        period = NewsPeriod(first, stop - 1, "Marked", f"News at {text.strip()}")
        periods.setdefault(period[:3], period)
    if not news.times:
        return tape
    marked = replace(trades, factors={**trades.factors, "news": flags})
    return replace(tape, trades=marked, periods=tuple(sorted(periods.values())))


def find_trade(trades: Trades, text: str) -> int:
    """The index, from 0, of the first trade at or after a typed time or date."""
    is_date = any(read_date(text, day_first) for day_first in (True, False))
    spelled = split_time(text) or (Spelled(text, 0, "") if is_date else _split(text))
    index = int(np.searchsorted(trades.time, _moment(trades, text, spelled, np.timedelta64(0))))
    if index == len(trades):
        raise InputError(f"there is no trade at or after {text!r}; {_span(trades)}")
    return index


def _split(text: str) -> Spelled:
    if spelled := split_time(text):
        return spelled
    raise InputError(f"{text!r:.60} is not a time such as {_EXAMPLES}")


def _moment(trades: Trades, text: str, spelled: Spelled, length: np.timedelta64) -> np.datetime64:
    """The typed time, on the scale of `trades.time`."""
    zone = _zone(trades, text, spelled.zone)
    if spelled.date:
        moment = _on_days(pd.DatetimeIndex([_date(text, spelled.date)]), spelled, zone)[0]
    else:
        moment = _on_the_only_day(trades, text, spelled, zone, length)
    if np.isnat(moment):
        raise InputError(f"{text!r} falls in a change of the clocks; add its offset from UTC")
    return moment


def _on_the_only_day(
    trades: Trades, text: str, spelled: Spelled, zone: tzinfo | None, length: np.timedelta64
) -> np.datetime64:
    """The time on the one day whose trading it touches, or on the first day if there is none."""
    dates = replace(trades, zone=zone).clock.tz_localize(None).normalize()
    days = pd.Series(trades.time).groupby(dates).agg(["first", "last"])
    moments = _on_days(pd.DatetimeIndex(days.index), spelled, zone)
    touching = (moments + length >= days["first"].to_numpy()) & (moments <= days["last"].to_numpy())
    if touching.sum() > 1:
        example = f"{days.index[touching.argmax()]:%Y-%m-%d} {text.strip()}"
        raise InputError(
            f"{text!r} falls on {touching.sum():,} days of these trades; add the date, as in "
            f"{example!r}"
        )
    return moments[touching.argmax() if touching.any() else np.isnat(moments).argmax()]


def _on_days(days: pd.DatetimeIndex, spelled: Spelled, zone: tzinfo | None) -> np.ndarray:
    """NaT on a day when the clocks skip or repeat that time."""
    local = days.as_unit("ns") + pd.Timedelta(spelled.nanoseconds)
    if zone:
        local = local.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").tz_convert(None)
    return local.to_numpy()


def _zone(trades: Trades, text: str, name: str) -> tzinfo | None:
    if not name:
        return trades.zone
    zone = read_zone(name)
    if zone is None:
        raise InputError(f"{text!r} has no zone that is known, such as UTC, -04:00 or Asia/Tokyo")
    if trades.zone is None:
        raise InputError(
            f"{text!r} has a time zone, but the trades have none; give the time on their own "
            f"clock, with no zone ({_span(trades)})"
        )
    return zone


def _date(text: str, written: str) -> date:
    readings = {day for day_first in (True, False) if (day := read_date(written, day_first))}
    if not readings:
        raise InputError(f"{text!r:.60} is not a time such as {_EXAMPLES}")
    if len(readings) > 1:
        options = " or ".join(map(str, sorted(readings)))
        raise InputError(f"{text!r} could have the day or the month first; write {options}")
    return readings.pop()


def _span(trades: Trades) -> str:
    first, last = trades[np.array([0, -1])].clock.strftime("%Y-%m-%d %H:%M:%S")
    return f"the trades run from {first} to {last} {trades.zone or ''}".rstrip()
