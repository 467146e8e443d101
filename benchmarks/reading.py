"""Time reading, cleaning and signing against a bare pandas.read_csv of the same simulated file.

python -m benchmarks.reading [--rows 5000000]
"""

import argparse
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from tickbayes.data import read_rows, read_trades

from .table import print_header, print_row


def simulated_day(rows):
    """A random walk in cents with a bid-ask bounce, over one session."""
    random = np.random.default_rng(0)
    microseconds = np.sort(random.integers(34_200 * 10**6, 57_600 * 10**6, rows))
    buys = random.random(rows) < 0.5
    cents = 20_000 + np.rint(np.cumsum(random.normal(0, 300 / rows**0.5, rows))) + buys
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2024-03-05") + pd.to_timedelta(microseconds, unit="us"),
            "price": cents / 100,
            "size": random.integers(1, 1000, rows),
            "side": np.where(buys, "buy", "sell"),
        }
    )


def write_plain(day, path):
    day.to_csv(path, index=False)


def write_unsigned(day, path):
    day.drop(columns="side").to_csv(path, index=False)


def write_binance(day, path):
    ids = day.index + 3 * 10**9
    columns = [ids, day["price"], day["size"] / 1e5, 2 * ids, 2 * ids + 1]
    columns += [day["time"].dt.as_unit("us").astype(int), day["side"] == "sell", True]
    table = pd.DataFrame(dict(enumerate(columns)))
    table.to_csv(path, index=False, header=False, float_format="%.8f")


def write_taq(day, path):
    table = {
        "DATE": 20240305,
        "TIME_M": day["time"].dt.strftime("%H:%M:%S.%f000").str.removeprefix("0"),
        "EX": np.array(list("NPQZ"))[day["size"] % 4],
        "SYM_ROOT": "SIM",
        "SYM_SUFFIX": "",
        "TR_SCOND": np.where(day["size"] < 100, "I", np.where(day["size"] < 995, "F", "4 B")),
        "SIZE": day["size"],
        "PRICE": day["price"],
        "TR_CORR": "00",
        "TR_SEQNUM": day.index * 100 + 1,
        "TR_ID": day.index + 5 * 10**13,
        "TR_SOURCE": "C",
        "TR_RF": "",
    }
    pd.DataFrame(table).to_csv(path, index=False)


FILES = {
    "Plain, with sides": write_plain,
    "Plain, no sides": write_unsigned,
    "Binance": write_binance,
    "WRDS TAQ": write_taq,
}


def seconds(work, repeats):
    """The least CPU time, over all threads, and the least time on the clock."""
    runs = []
    for _ in range(repeats):
        cpu, clock = time.process_time(), time.perf_counter()
        work()
        runs.append((time.process_time() - cpu, time.perf_counter() - clock))
    return np.min(runs, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    day = simulated_day(options.rows)
    print_header("File", "MB", "read_csv, CPU s", "Reading, CPU", "All, CPU", "All, on the clock")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "day.csv"
        for title, write in FILES.items():
            write(day, path)
            bare, reading, whole = (
                seconds(partial(read, path), options.repeats)
                for read in (pd.read_csv, read_rows, read_trades)
            )
            ratios = (f"{ratio:.1f} ×" for ratio in (reading[0] / bare[0], *whole / bare))
            print_row(title, f"{path.stat().st_size / 1e6:.0f}", f"{bare[0]:.2f}", *ratios)


if __name__ == "__main__":
    main()
