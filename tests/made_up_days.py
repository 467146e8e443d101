"""Small made-up files for the tests of the page."""

import numpy as np
import pandas as pd

DAYS = ("2024-03-07", "2024-03-08", "2024-03-11")


def prints(days=DAYS[:1], symbol="AAA", level=100.0, minutes=120):
    """One a minute from 08:00, so that 90 come before an open at 09:30."""
    times = [pd.date_range(f"{day} 08:00", periods=minutes, freq="min") for day in days]
    steps = np.random.default_rng(1).integers(-1, 2, minutes * len(days))
    price = (level + 0.01 * steps.cumsum()).round(2)
    return pd.DataFrame({"time": np.concatenate(times), "price": price, "symbol": symbol})


def csv(*frames):
    return pd.concat(frames).to_csv(index=False).encode()


def quotes_below(trades):
    """A second before each trade, and so low that every trade is a buy."""
    bid, time = (trades["price"] - 0.02).round(2), trades["time"] - pd.Timedelta(seconds=1)
    return csv(pd.DataFrame({"time": time, "bid": bid, "ask": trades["price"]}))
