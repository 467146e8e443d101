"""The real days. They come with no licence to pass on, so they are read from a folder."""

from functools import cache
from typing import NamedTuple

from tickbayes.data import News, mark_news, read_trades


class Day(NamedTuple):
    file: str
    release: str | None = None  # A real one, on the file's clock.
    opens: str = "09:30"  # When New York does, on the file's clock.


DAYS = {
    "ibm": Day("days/ibm_2013-10-09_signed.csv.gz", release="14:00"),
    "ibm-7": Day("days/lean-ibm/20131007_trade.zip"),
    "ibm-8": Day("days/lean-ibm/20131008_trade.zip"),
    "bac": Day("days/bac_2013-10-09_signed.csv.gz", release="14:00"),
    "aapl": Day("days/AAPL_2012-06-21_34200000_37800000_message_50.csv.gz", release="10:00"),
    "gold": Day("days/gold_2013-10-09.csv.gz", release="18:00", opens="13:30"),
    "bitcoin": Day("layouts/BTCUSDT-aggTrades-2026-01-01.csv"),
}


@cache
def _tape(folder, name):
    return read_trades(folder / DAYS[name].file)


def load(folder, name, news=None, first=None):
    """A day's trades, or its first so many, with five minutes of news from the given time."""
    return mark_news(_tape(folder, name), News(times=[news] if news else [])).trades[:first]


def chosen(options, *names):
    return [name for name in names if not options.days or name in options.days]


def describe(options, names):
    return ", ".join(names) + (f" (first {options.trades:,} trades)" if options.trades else "")
