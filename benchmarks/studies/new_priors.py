"""Whole curves under one random prior after another, with a shared memory, against plain runs."""

from functools import partial

import numpy as np

from tickbayes.data import SCENARIOS, Simulation, simulate
from tickbayes.filtering import Memory, compare

from .study import Finding

CHANGES = 6
ENDS = {  # The low and the high ones to draw from.
    "news": ([-0.1, 0, 0.5], [1, 2, 3, 5, 10, 30]),
    "side": ([-0.8, -0.5, -0.2, 0], [0.2, 0.5, 1, 3]),
    "rho": ([1e-4, 0.001, 0.01, 0.1, 0.25], [0.3, 0.5, 0.9]),
    "sigma0": ([0.005, 0.02, 0.05], [0.06, 0.1, 0.5]),
}


def random_prior(random):
    name = str(random.choice(list(ENDS)))
    low, high = (float(random.choice(ends)) for ends in ENDS[name])
    prior = {"low": low, "high": high, "shape": "uniform"}
    if random.random() < 0.4:
        bell = {"mean": high * random.random(), "sd": float(random.choice([0.05, 0.2, 1]))}
        is_effect = name in ("news", "side")
        prior |= {"shape": "normal", **bell} if is_effect else {"shape": "log-uniform"}
    return {name: prior}


def gaps(count, seed):
    """For each prior, the largest gap in a log evidence on the way, and at the last trade."""
    simulation = Simulation(trades=count, news_start=count // 2, news_trades=30, seed=seed)
    trades, memory, found = simulate(simulation).trades, Memory(), []
    random = np.random.default_rng(seed)
    for priors in [{}, *(random_prior(random) for _ in range(CHANGES))]:
        settings = SCENARIOS["figure-4.1"].settings.replace(priors=priors)
        result = compare(trades, settings, memory, threads=1)
        exact = settings.replace(grid={"nodes_per_tick": result.plan.lattice.nodes_per_tick})
        gap = np.abs(result.log_evidence - compare(trades, exact, threads=1).log_evidence)
        found.append((gap.to_numpy().max(), gap.iloc[-1].max()))
    return found


def new_priors(options):
    runs, count = options.runs or 40, options.trades or 600
    found = np.array(list(options.map(partial(gaps, count), range(runs))))
    for name, some in (("first runs", found[:, 0]), ("new priors", found[:, 1:].reshape(-1, 2))):
        (usual, _), (worst, last) = np.median(some, axis=0), some.max(axis=0)
        yield Finding(
            f"{len(some)} {name} on {count:,} trades, against an uncorrected run with no memory",
            f"a run's largest gap is {usual:.2f} in the median and {worst:.2f} at worst; "
            f"at the last trade, {last:.2f} at worst",
            "none",
            "at most 0.1 at the last trade",
            last <= 0.1,
        )
