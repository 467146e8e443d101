"""Candidates beyond the paper's four: can they be told apart, and what do real days say?"""

from functools import partial

import numpy as np

from tickbayes.data import Settings, Simulation, read_trades, simulate, with_factors
from tickbayes.filtering import Candidate, all_subsets, compare

from .days import DAYS, chosen, describe, load
from .study import Finding, share_finding


def _candidate(name, *factors, jumps=False, levels=1, **more):
    return Candidate(name=name, factors=factors, jumps=jumps, levels=levels, **more)


_LADDER = {"levels": 3, "level_ratio": 2}
_JUMPS = {"jump_chance": 0.05, "jump_ticks": 4}
# Each candidate, with what makes a simulation follow it.
TRUTHS = {
    _candidate("plain"): {},
    _candidate("news", "news"): {"model": "M2"},
    _candidate("side", "side"): {"model": "M3"},
    _candidate("large", "large_trade"): {"large_trade_effect": 0.7},
    _candidate("side+large", "side", "large_trade"): {"model": "M3", "large_trade_effect": 0.7},
    _candidate("jumps", jumps=True): _JUMPS,
    _candidate("levels", levels=3): _LADDER,
    _candidate("durations", levels=3, durations=True): _LADDER | {"rate_ratio": 2},
}
PARTS = (
    _candidate("plain"),
    _candidate("jumps", jumps=True),
    _candidate("both", jumps=True, levels=3),
    _candidate("durations", jumps=True, levels=3, durations=True),
)
_READY_MADE = ("large_trade", "wide_spread", "opening", "closing")


def leader(trades, run):
    truth, seed = run
    given = {"model": "M1", "trades": trades, "seed": seed, "news_start": trades // 2}
    settings = Settings(candidates=tuple(TRUTHS), market={"jumps": False, "levels": 1})
    tape = with_factors(simulate(Simulation(**given | TRUTHS[truth])), settings)
    return compare(tape.trades, settings).probability.iloc[-1].idxmax()


def confusion(options):
    runs, trades = options.runs or 10, options.trades or 5000
    for truth in TRUTHS:
        leaders = list(options.map(partial(leader, trades), [(truth, k) for k in range(runs)]))
        others = sorted({name for name in leaders if name != truth.name})
        missed = "".join(f"; {name} in {leaders.count(name)}" for name in others)
        yield share_finding(
            f"{trades:,} trades simulated from {truth.name}: it leads{missed}",
            np.array(leaders) == truth.name,
            "at least 80%",
            lambda share: share >= 0.8,
        )


def part_factors(folder, first, day):
    result = compare(load(folder, day, first=first), Settings(candidates=PARTS))
    last, error = result.curves.log_evidence[-1], result.accuracy.error
    return [(last[k] - last[k - 1], error[k, k - 1]) for k in range(1, len(PARTS))]


def real_parts(options):
    """Each part is added to those before it. Bitcoin is too slow to filter with no jumps."""
    days = chosen(options, "ibm", "bac", "aapl", "gold")
    found = options.map(partial(part_factors, options.data, options.trades), days)
    for day, factors in zip(days, found, strict=True):
        named = zip(("jumps", "levels", "durations"), factors, strict=True)
        measured = ", ".join(f"{name} {gain:.1f} ± {error:.1f}" for name, (gain, error) in named)
        yield Finding(f"ln B of each part: {describe(options, [day])}", measured, "", "none", True)


def factor_evidence(folder, day):
    path = folder / DAYS[day].file
    names = [name for name in _READY_MADE if name in read_trades(path).available_factors]
    singles = [each for each in all_subsets(names) if len(each.factors) < 2]
    settings = Settings(candidates=singles)
    result = compare(read_trades(path, settings=settings).trades, settings)
    last, error = result.curves.log_evidence[-1], result.accuracy.error
    return {name: (last[k] - last[0], error[k, 0]) for k, name in enumerate(names, 1)}


def real_factors(options):
    """Each factor alone against none, on the whole day and its fitted background."""
    days = chosen(options, "ibm", "bac", "aapl", "gold", "bitcoin")
    for day, found in zip(
        days, options.map(partial(factor_evidence, options.data), days), strict=True
    ):
        measured = ", ".join(
            f"{name} {gain:.1f} ± {error:.1f}" for name, (gain, error) in found.items()
        )
        yield Finding(f"ln B of each factor: {day}", measured, "", "none", True)
