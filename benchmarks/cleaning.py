"""Two checks on simulated trades: cleaning drops none, and inferred sides create no side effect.

python -m benchmarks.cleaning losses|sides [--seeds N]
"""

import argparse
from math import log, sqrt

import numpy as np

from tickbayes.data import Rows, Settings, Simulation, make_tape, simulate
from tickbayes.filtering import Candidate, Market, compare
from tickbayes.filtering.settings import SECONDS_PER_YEAR

from .table import print_header, print_row

CLEAN = [
    {},
    {"rho": 0.6},
    {"rho": 0.95},
    {"news_effect": 50},
    {"news_effect": 15, "news_trades": 3},
    {"tick": 0.01, "cluster_step": 5, "sigma0": 0.5, "durations": "weibull"},
    {"jump_chance": 0.01, "jump_ticks": 100},
    {"jump_chance": 0.1, "jump_ticks": 2, "levels": 5},
    {"jump_chance": 0.1, "jump_ticks": 5, "levels": 5},
]
M1 = Simulation(model="M1", trades=1000, news_trades=0)
NOISY = M1.replace(sigma0=0.027, mean_wait=10, rho=0.3)
PAPER = Settings(
    market=Market(jumps=False, levels=1),
    candidates=[Candidate(name="M1"), Candidate(name="M3", factors=["side"])],
)


def trending(simulation, deviations):
    years = simulation.trades * simulation.mean_wait / SECONDS_PER_YEAR
    return simulation.replace(mu=deviations * simulation.sigma0 / sqrt(years))


# The simulation, the share of sides that are known, and whether the trend rule is on.
SIDES = {
    "All sides known": (M1, 1, True),
    "None known": (M1, 0, True),
    "Half known": (M1, 0.5, True),
    "Strong clustering in cents": (
        M1.replace(tick=0.01, cluster_step=5, cluster_odd=0.2, cluster_even=0.3),
        0,
        True,
    ),
    "Mostly noise": (NOISY, 0, True),
    "A fall of 3 sd": (trending(M1, -3), 0, True),
    "A rise of 6 sd": (trending(M1, 6), 0, True),
    "A rise of 3 sd, mostly noise": (trending(NOISY, 3), 0, True),
    "A rise of 6 sd, mostly noise": (trending(NOISY, 6), 0, True),
    "The same, without the trend rule": (trending(NOISY, 6), 0, False),
}


def tape_of(simulation, seed, known=1.0, trend_rule=True):
    trades = simulate(simulation.replace(seed=seed)).trades
    is_known = np.random.default_rng(seed).random(len(trades)) < known
    sign = (2 * trades.factors["side"] - 1) * is_known
    rows = Rows(trades.time.view(np.int64), trades.price, np.arange(len(trades)), sign=sign)
    return make_tape(rows, Settings(cleaning={"trend_rule": trend_rule}))


def losses(seeds):
    print_header("Simulation", "Files that lose a print")
    for changes in CLEAN:
        tapes = (tape_of(Simulation(**changes), seed) for seed in range(seeds))
        print_row(str(changes), f"{sum(len(t.report.dropped.line) > 0 for t in tapes)} of {seeds}")


def sides(seeds):
    print_header("Trades", "Median ln B31", "B31 > 20")
    for name, (simulation, *how) in SIDES.items():
        results = (compare(tape_of(simulation, seed, *how).trades, PAPER) for seed in range(seeds))
        found = np.array([result.log_bayes_factor("M3", "M1").iloc[-1] for result in results])
        print_row(name, f"{np.median(found):.1f}", f"{(found > log(20)).sum()} of {seeds}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["losses", "sides"])
    parser.add_argument("--seeds", type=int, default=40)
    options = parser.parse_args()
    {"losses": losses, "sides": sides}[options.study](options.seeds)
