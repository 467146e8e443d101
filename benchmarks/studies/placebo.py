"""Real days with default settings: made-up factors must not win, and a real release must."""

from dataclasses import replace
from functools import partial
from math import log

import numpy as np
import pandas as pd

from tickbayes.filtering import PAPER_CANDIDATES, ModelSettings, compare, make_plan

from .days import DAYS, chosen, describe, load
from .study import Finding, share_finding

M1, M2, M3, _ = PAPER_CANDIDATES
DECISIVE = log(150)
MARGIN = 4  # In ln B. The study reports how much of it the finer lattice used.


def last_log_factor(trades, candidate, nodes=None):
    settings = ModelSettings(candidates=(M1, candidate), grid={"nodes_per_tick": nodes})
    result = compare(trades, settings)
    return result.log_bayes_factor(candidate.name, "M1").iloc[-1]


def with_shuffled_sides(folder, first, name, seed):
    trades = load(folder, name, first=first)
    sides = np.random.default_rng(seed).permutation(trades.factors["side"])
    return last_log_factor(replace(trades, factors={**trades.factors, "side": sides}), M3)


def shuffled_sides(options):
    if names := chosen(options, "ibm", "bac", "aapl"):
        seeds = range(options.runs or 48)
        days = [names[seed % len(names)] for seed in seeds]
        run = partial(with_shuffled_sides, options.data, options.trades)
        found = np.array(list(options.map(run, days, seeds)))
        study = f"Shuffled sides in {describe(options, names)}: B31 ends above 150"
        finding = share_finding(study, found > DECISIVE, "none", lambda share: share == 0)
        yield finding._replace(measured=f"{finding.measured}; highest ln B31 {found.max():.1f}")


def with_news_at(folder, first, name, time):
    """ln B21 on the plan's first lattice, and with default settings unless it is far from 150."""
    trades = load(folder, name, time, first)
    screened = last_log_factor(trades, M2, make_plan(trades).grid_nodes)
    return screened, last_log_factor(trades, M2) if screened > DECISIVE - MARGIN else screened


def made_up_periods(options, name):
    """The five minutes from 09:30 to 16:00 in New York that have trades, less the real release."""
    day, clock = DAYS[name], load(options.data, name, first=options.trades).clock
    starts = pd.date_range(day.opens, periods=78, freq="5min").strftime("%H:%M")
    traded = set(clock.floor("5min").strftime("%H:%M"))
    return [(name, start) for start in starts if start in traded and start != day.release]


def made_up_news(options):
    if names := chosen(options, "ibm-7", "ibm-8", "ibm", "bac", "gold"):
        every = [period for name in names for period in made_up_periods(options, name)]
        # Counted across the days, so that a subset falls at different times in each.
        periods = every[options.every // 2 :: options.every]
        run = partial(with_news_at, options.data, options.trades)
        screened, found = np.array(list(options.map(run, *zip(*periods, strict=True)))).T
        finding = share_finding(
            f"Made-up news in {describe(options, names)}, {len(periods)} of the {len(every)} "
            "periods: B21 ends above 150",
            found > DECISIVE,
            "at most 1%",
            lambda share: share <= 0.01,
        )
        worst = np.argsort(-found)[: max(1, (found > DECISIVE).sum())]
        listed = ", ".join(f"{found[k]:.1f} ({' '.join(periods[k])})" for k in worst)
        again = (
            f"{(screened > DECISIVE - MARGIN).sum()} were within {MARGIN} of it on the first "
            f"lattice and were run in full, which added at most {(found - screened).max():.1f}"
        )
        yield finding._replace(measured=f"{finding.measured}; highest ln B21 {listed}; {again}")


def real_news(options):
    trades = load(options.data, "gold", DAYS["gold"].release)
    curve = compare(trades, ModelSettings(candidates=(M1, M2))).log_bayes_factor("M2", "M1")
    after = curve.iloc[np.flatnonzero(trades.factors["news"])[-1] :]
    yield Finding(
        "Gold at 18:00 UTC on 2013-10-09",
        f"ln B21 ends at {after.iloc[-1]:.1f}; its lowest since the news is {after.min():.1f}",
        "none",
        "stays above 5",
        after.min() > 5,
    )
