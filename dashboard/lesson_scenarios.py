"""The lessons' simulations. They are made to mislead, so they are not listed with the others.

Each is built so that its effect does not hang on the seed.
"""

from dataclasses import replace

import numpy as np

from ..data import SCENARIOS, Scenario, Simulation, Tape, simulate
from ..data.tape import flagged_periods
from ..filtering import PAPER_CANDIDATES, Trades

_NOTE, _PAPER = SCENARIOS["figure-4.1"].simulation, SCENARIOS["figure-4.1"].settings
_M1, _M2, _M3, _ = PAPER_CANDIDATES
_GAP_TICKS = 24  # A multiple of the clustering's period, which it then leaves alone.


def _matched_halves(simulation: Simulation) -> Tape:
    """News repeats the calm half's draws, so its evidence is neither lucky nor unlucky."""
    half = simulation.replace(trades=simulation.trades // 2, news_start=1)
    calm = simulate(half.replace(news_trades=0)).trades
    rough = simulate(half.replace(news_trades=half.trades, start_price=calm.price[-1])).trades
    later = calm.time[-1] - calm.time[0] + np.timedelta64(round(simulation.mean_wait), "s")
    trades = Trades.from_arrays(
        np.r_[calm.time, rough.time + later],
        np.r_[calm.price, rough.price],
        *(np.r_[calm.factors[name], rough.factors[name]] for name in ("side", "news")),
    )
    return replace(simulate(simulation), trades=trades, periods=flagged_periods(trades))


def _with_a_gap_in_news(simulation: Simulation) -> Tape:
    """One large jump is put in the news, after a usual wait. The news has no effect of its own."""
    tape = simulate(simulation)
    old = tape.trades
    waits = np.diff(old.time, prepend=old.time[0]) / np.timedelta64(1, "s")
    gap = np.where(old.factors["news"], np.abs(waits - simulation.mean_wait), np.inf).argmin()
    price = old.price + _GAP_TICKS * simulation.tick * (np.arange(len(old)) >= gap)
    trades = Trades.from_arrays(old.time, price, old.factors["side"], old.factors["news"])
    return replace(tape, trades=trades)


OCCAM = Scenario(
    "Occam's razor (simulated)",
    "1,000 trades from M1.",
    _NOTE.replace(model="M1", trades=1000, news_start=501),
    _PAPER,
)
LINDLEY = Scenario(
    "Lindley's paradox (simulated)",
    "2,000 trades from M2. The second half repeats the first's draws, with a small effect of news.",
    _NOTE.replace(model="M2", news_start=1001, news_trades=1000, news_effect=0.14),
    _PAPER.replace(candidates=[_M1, _M2], priors={"news": {"high": 0.2}}),
    _matched_halves,
)
COARSE_GRID = Scenario(
    "A coarse grid (simulated)",
    "1,000 trades from M1, whose volatility lies between two points of the grid.",
    _NOTE.replace(model="M1", trades=1000, news_trades=0),
    _PAPER.replace(
        candidates=[_M1, _M3], grid={"evidence": "sum"}, priors={"sigma0": {"points": 4}}
    ),
)
_MOVING = {"level_ratio": 1.5, "level_up": 0.15, "level_down": 0.15}
_JUMPING = {"jump_chance": 0.002, "jump_ticks": _GAP_TICKS, "bursts": False, "uneven": False}
ROUGH_PRICES = Scenario(
    "Rough prices (simulated)",
    f"500 trades from M1 with moving volatility, and a jump of {_GAP_TICKS} ticks put in the news.",
    _NOTE.replace(model="M1", trades=500, news_start=301, news_trades=60, levels=2, **_MOVING),
    # The background is off. Once on, it has its true sizes, which saves the time to fit them.
    # So has the noise, since without jumps the filter needs a wide and costly lattice.
    _PAPER.replace(
        candidates=[_M1, _M2],
        market=_MOVING | _JUMPING,
        priors={"rho": {"low": _NOTE.rho, "high": _NOTE.rho}},
    ),
    _with_a_gap_in_news,
)
