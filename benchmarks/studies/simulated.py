"""Default settings on simulated trades, whose true model is known."""

from functools import partial
from math import log

import numpy as np

from tickbayes.data import SCENARIOS, Simulation, read_trades, simulate
from tickbayes.filtering import PAPER_CANDIDATES, ModelSettings, compare

from .study import Finding, allowance, share_finding


def from_m1(trades, seed):
    return simulate(Simulation(model="M1", trades=trades, seed=seed, news_start=trades // 2)).trades


def long_run(options):
    trades = options.trades or 100_000
    last = compare(from_m1(trades, seed=0)).probability.iloc[-1]
    measured = ", ".join(f"P({name}) = {chance:.3f}" for name, chance in last.items())
    yield Finding(
        f"{trades:,} trades from M1", measured, "one run", "M1 leads", last.idxmax() == "M1"
    )


def highest_log_factors(trades, seed):
    result = compare(from_m1(trades, seed), ModelSettings(candidates=PAPER_CANDIDATES[:3]))
    return [result.log_bayes_factor(name, "M1").max() for name in ("M2", "M3")]


def quiet_days(options):
    runs, trades = options.runs or 200, options.trades or 2000
    highest = np.array(list(options.map(partial(highest_log_factors, trades), range(runs))))
    for name, column in zip(("B21", "B31"), highest.T, strict=True):
        yield share_finding(
            f"{runs} days of {trades:,} trades from M1: {name} ever passes 20",
            column > log(20),
            "at most 5%, within 3 standard errors",
            lambda share: share <= 0.05 + allowance(0.05, runs),
        )


def chance_of_m4(seed):
    scenario = SCENARIOS["figure-4.1"]
    table = scenario.tape(scenario.simulation.replace(seed=seed)).trades.to_frame()
    return (
        compare(read_trades(table.to_csv(index=False).encode()).trades).probability["M4"].iloc[-1]
    )


def plain_file(options):
    chances = np.array(list(options.map(chance_of_m4, range(options.runs or 20))))
    study = "Figure 4.1 read as a plain file: P(M4) ends above 0.95"
    yield share_finding(study, chances > 0.95, "most seeds", lambda share: share > 0.5)
