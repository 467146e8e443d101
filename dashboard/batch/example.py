"""The simulated days that the page opens on. Only their result is bundled; a day's file is made
again when it is replayed. To renew the result:

python -m tickbayes.dashboard.batch.example assets/simulated_days.csv
"""

import sys
from contextlib import chdir
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

import pandas as pd

from ... import assets
from ...data import SCENARIOS, Simulation, read_calendar, simulate
from ...filtering import InputError
from .runner import run_batch

TITLE = "Three months of three symbols (simulated)"
ABOUT = (
    "Made-up trades and releases. Payrolls move BOND and GOLD, inflation moves BOND, the Fed moves "
    "all three, and jobless claims move none. Buys raise the volatility of STOCK. One file is cut "
    "short, to show a failed day."
)
_DATES = pd.bdate_range("2024-01-02", "2024-03-28").strftime("%Y-%m-%d")
_NEWS = {  # By date: its kind and time.
    **dict.fromkeys(_DATES[2::5], ("Jobless claims", "08:30")),
    **{f"2024-{day}": ("Payrolls", "08:30") for day in ("01-05", "02-02", "03-08")},
    **{f"2024-{day}": ("Inflation", "08:30") for day in ("01-10", "02-13", "03-12")},
    **{f"2024-{day}": ("Fed", "14:00") for day in ("01-31", "03-20")},
}
_EFFECTS = {
    "BOND": {"Payrolls": 3.0, "Inflation": 2.0, "Fed": 2.5},
    "GOLD": {"Payrolls": 1.5, "Fed": 2.0},
    "STOCK": {"Fed": 1.5},
}
_CUT_SHORT = "GOLD_2024-02-21.csv"
_DAY = Simulation(trades=400, mean_wait=40, sigma0=0.07, news_start=101, news_trades=30)


def example_result() -> bytes:
    return files(assets).joinpath("simulated_days.csv").read_bytes()


def example_file(name: str) -> bytes:
    """Such as BOND_2024-01-05.csv."""
    symbol, _, date = name.removesuffix(".csv").partition("_")
    if symbol not in _EFFECTS or date not in _DATES:
        raise InputError(f"{name!r:.60} is not one of the simulated days")
    kind, time = _NEWS.get(date, ("", "10:00"))
    simulation = _DAY.replace(
        seed=crc32(name.encode()),
        news_effect=_EFFECTS[symbol].get(kind, 0),
        side_effect=0.7 * (symbol == "STOCK"),
    )
    trades = simulate(simulation).trades.to_frame()[["time", "price", "side"]]
    # The news comes just as its first trade does.
    trades["time"] += pd.Timestamp(f"{date} {time}") - trades["time"].iloc[_DAY.news_start - 1]
    content = trades.to_csv(index=False, lineterminator="\n").encode()
    return content[: content.rindex(b",", 0, len(content) // 2)] if name == _CUT_SHORT else content


def _renew(out: Path) -> None:
    events = [{"time": f"{date} {time}", "event": kind} for date, (kind, time) in _NEWS.items()]
    settings = SCENARIOS["figure-4.1"].settings.replace(news={"trades": _DAY.news_trades})
    with TemporaryDirectory() as folder, chdir(folder):
        names = [f"{symbol}_{date}.csv" for symbol in _EFFECTS for date in _DATES]
        for name in names:
            Path(name).write_bytes(example_file(name))
        run_batch(names, "days.csv", settings, read_calendar(pd.DataFrame(events)))
        out.write_bytes(Path("days.csv").read_bytes())


if __name__ == "__main__":
    _renew(Path(sys.argv[1]).absolute())
