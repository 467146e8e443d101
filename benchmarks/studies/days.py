"""The real days. They come with no licence to pass on, so they are read from a folder."""

from functools import cache
from typing import NamedTuple

import pandas as pd

from tickbayes.data import News, mark_news, read_trades


def read_lobster(path):
    columns = ["seconds", "type", "order", "size", "price", "direction"]
    rows = pd.read_csv(path, names=columns).query("type in (4, 5)")
    time = pd.Timestamp(path.name.split("_")[1]) + pd.to_timedelta(rows["seconds"], unit="s")
    # The direction is the resting order's, so the trade's side is its opposite.
    return rows[["size"]].assign(time=time, price=rows["price"] / 1e4, side=-rows["direction"])


def read_lean(path):
    """Regular hours, less the rows flagged as suspicious and the late prints far off the market.

    A print is far off if it is over 0.15% (27 ticks of IBM) from the median of its 50 neighbours.
    """
    rows = pd.read_csv(path, names=["ms", "price", "size", "exchange", "condition", "suspicious"])
    rows = rows[rows["ms"].between(9.5 * 3.6e6, 16 * 3.6e6, "left") & (rows["suspicious"] == 0)]
    usual = rows["price"].rolling(51, center=True, min_periods=1).median()
    rows = rows[(rows["price"] / usual - 1).abs() <= 0.0015]
    time = pd.Timestamp(path.name[:8]) + pd.to_timedelta(rows["ms"], unit="ms")
    return rows[["size"]].assign(time=time, price=rows["price"] / 1e4)


def read_binance(path):
    columns = ["id", "price", "size", "first", "last", "us", "buyer_is_maker", "best"]
    rows = pd.read_csv(path, names=columns).dropna().drop_duplicates("id").sort_values("id")
    time = pd.to_datetime(rows["us"], unit="us", utc=True)
    side = rows["buyer_is_maker"].map({True: "sell", False: "buy"})
    return rows[["price", "size"]].assign(time=time, side=side)


class Day(NamedTuple):
    file: str
    parse: object = None
    release: str | None = None  # A real one, on the file's clock.
    opens: str = "09:30"  # When New York does, on the file's clock.


DAYS = {
    "ibm": Day("days/ibm_2013-10-09_signed.csv.gz", release="14:00"),
    "ibm-7": Day("days/lean-ibm/20131007_trade.zip", read_lean),
    "ibm-8": Day("days/lean-ibm/20131008_trade.zip", read_lean),
    "bac": Day("days/bac_2013-10-09_signed.csv.gz", release="14:00"),
    "aapl": Day("days/AAPL_2012-06-21_34200000_37800000_message_50.csv.gz", read_lobster, "10:00"),
    "gold": Day("days/gold_2013-10-09.csv.gz", release="18:00", opens="13:30"),
    "bitcoin": Day("layouts/BTCUSDT-aggTrades-2026-01-01.csv", read_binance),
}


@cache
def _tape(folder, name):
    day = DAYS[name]
    return read_trades(day.parse(folder / day.file) if day.parse else folder / day.file)


def load(folder, name, news=None, first=None):
    """A day's trades, or its first so many, with five minutes of news from the given time."""
    return mark_news(_tape(folder, name), News(times=[news] if news else [])).trades[:first]


def chosen(options, *names):
    return [name for name in names if not options.days or name in options.days]


def describe(options, names):
    return ", ".join(names) + (f" (first {options.trades:,} trades)" if options.trades else "")
