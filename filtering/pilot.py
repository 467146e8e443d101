"""Choose the parts of the shared background, and fit them by maximum likelihood.

Steady backgrounds are fitted along with the news and side effects, which are then thrown away: that
keeps them from soaking the effects up. Moving volatility must beat that fit with no news effect of
its own. Had it one, it would be tuned to the rest of the day, and any rough period would look more
unusual once it was marked.
"""

from collections.abc import Callable, Hashable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from .background import Background, Parts
from .climb import climb
from .history import History
from .packs import Runner, pack_lanes
from .plan import Choice, Lattice
from .priors import Floats
from .settings import Factor, Market
from .trades import Trades

LEVELS = 3
# The gain in log likelihood that a part must bring. Chance brings it about once in 3,000 files.
_WORTH_JUMPS, _WORTH_LEVELS = 8.0, 10.0
_SAMPLE_BLOCKS, _BLOCK, _LARGEST_MOVES = 100, 1000, 4
_PIECES, _WORTH_PIECES = 4, 8000
_HUGE = 12  # Times the mean jump.
_ROUNDS = 25
# (start, low, high). sigma0's are multiples of the realised volatility; an effect is 1 + itself.
_SEARCH = {
    "sigma0": (0.8, 0.01, 5.0),
    "rho": (0.15, 0.001, 0.95),
    "side": (1.0, 0.2, 5.0),
    "news": (1.5, 0.5, 30.0),
    "jump_chance": (0.1, 1e-4, 0.9),
    "jump_ticks": (1.5, 0.05, 1000.0),
    "level_ratio": (2.5, 1.2, 3.5),
    "level_up": (0.01, 0.002, 0.1),
    "level_down": (0.02, 0.002, 0.1),
    "burst_ratio": (2.5, 1.5, 5.0),
    # A burst is the rarer state, so that volatility always has room to rise.
    "burst_on": (0.003, 0.0005, 0.005),
    "burst_off": (0.007, 0.005, 0.02),
    "idle_chance": (0.1, 0.001, 0.6),
}
_PAPER = ("sigma0", "rho", "side", "news")


_TWO_LEVELS = Parts(jumps=False, levels=2, bursts=False, uneven=False)


class Pilot(NamedTuple):
    background: Background
    sigma0: float
    rho: float
    choices: tuple[Choice, ...]


class _Fit(NamedTuple):
    log_likelihood: float
    values: dict[str, float]
    parts: Parts

    def gain(self, simpler: "_Fit") -> float:
        return self.log_likelihood - simpler.log_likelihood


@dataclass(frozen=True)
class _Fitter:
    trades: Trades
    lattice: Lattice
    market: Market
    volatility: float
    stopped: Callable[[], bool]
    pool: Executor

    @cached_property
    def sample(self) -> History:
        return _sample(self.trades, self.lattice)

    @property
    def pinned(self) -> dict[str, float]:
        names = Parts(True, LEVELS, True, True).parameters
        return self.market.model_dump(include=set(names), exclude_none=True)

    def fit(self, start: dict[str, float], parts: Parts, rounds: int = _ROUNDS) -> _Fit:
        # The value starts afresh in each piece, so that threads can share one pack's work.
        count = self.sample.length
        cuts = np.linspace(0, count, _PIECES + 1 if count >= _WORTH_PIECES else 2).astype(int)
        runners = [
            Runner(self.sample.part(*ends), self.stopped) for ends in pairwise(cuts.tolist())
        ]

        def log_chances(values: dict[str, Floats]) -> Floats:
            table = parts.background(values)._asdict() | {"mu": 0.0, "rho": values["rho"]}
            table["sigma0"] = sigma0 = values["sigma0"] * self.volatility
            # Both effects at their lowest must still leave some volatility.
            table["side"] = sigma0 * (values["side"] - 1)
            table["news"] = sigma0 * (values["news"] - 1) * np.minimum(1, values["side"])
            packs = pack_lanes(self.lattice, table)
            each = self.pool.map if len(runners) > 1 else map
            pieces = each(lambda runner: list(runner.log_chances(packs)), runners)
            return np.concatenate([block for piece in pieces for block in piece], dtype=float)

        free = {n: _SEARCH[n][1:] for n in _PAPER + parts.parameters if n not in self.pinned}
        return _Fit(*climb(log_chances, start | self.pinned, free, rounds), parts)

    @cached(LRUCache(32), key=lambda self: self.key(), lock=Lock())
    def steady(self) -> _Fit:
        """One level of volatility, with jumps unless they are pinned off."""
        market, count = self.market, self.sample.length
        parts = Parts(market.jumps is not False, 1, bool(market.bursts), bool(market.uneven))
        guess = {name: start for name, (start, _, _) in _SEARCH.items()}
        best = self.fit(guess, parts)
        # A few huge moves make a second peak, which no climb from many small jumps would find.
        moves = np.abs(np.diff(self.sample.ticks[:count]))[self.sample.years[1:count] >= 0]
        if parts.jumps and (largest := moves.max(initial=0)) > _HUGE * best.values["jump_ticks"]:
            rare = self.fit(guess | {"jump_chance": 2 / count, "jump_ticks": largest / 2}, parts)
            return rare if rare.gain(best) > 0 else best
        return best

    def without_news(self) -> "_Fitter":
        factors: dict[Factor, Floats] = {**self.trades.factors, "news": np.zeros(len(self.trades))}
        return replace(self, trades=replace(self.trades, factors=factors))

    def key(self) -> Hashable:
        digest = sha256()
        for values in (self.sample.ticks, self.sample.years, self.sample.factors):
            digest.update(values.data)
        return digest.digest(), self.lattice, self.market, self.volatility


# Marking other news does not change this fit, which is most of the pilot's work.
@cached(LRUCache(32), key=_Fitter.key, lock=Lock())
def _moving(fitter: _Fitter) -> _Fit:
    """The fit with moving volatility, on the uneven clock, which is safer and far faster."""
    market, start = fitter.market, fitter.steady()
    bursts, uneven = market.bursts is not False, market.uneven is not False
    parts = Parts(start.parts.jumps, market.levels or LEVELS, bursts, uneven)
    return fitter.fit(start.values, parts)


def fit_background(
    trades: Trades,
    lattice: Lattice,
    market: Market,
    volatility: float,
    stopped: Callable[[], bool],
    pool: Executor,
) -> Pilot:
    """Whatever `market` pins is held; the rest is fitted, or left out if it is not worth it."""
    fitter = _Fitter(trades, lattice, market, volatility, stopped, pool)
    best = steady = fitter.steady()
    reasons: dict[str, str] = dict.fromkeys(("bursts", "uneven"), "it goes with moving volatility")
    if market.jumps is None:
        paper = fitter.fit(steady.values, steady.parts._replace(jumps=False))
        reasons["jumps"] = _reason("jumps", steady.gain(paper), _WORTH_JUMPS)
        best = steady if steady.gain(paper) > _WORTH_JUMPS else paper
    is_moving = market.levels != 1
    if market.levels is None and not best.parts.jumps:
        # Most such trades are the paper's, and two levels show that at a fraction of the cost.
        screen = fitter.without_news().fit(best.values | {"level_ratio": 1.5}, _TWO_LEVELS)
        is_moving = screen.gain(best) > _WORTH_LEVELS
        reasons["levels"] = _reason("moving volatility", screen.gain(best), _WORTH_LEVELS)
    if is_moving:
        moving = _moving(fitter.without_news())
        # Trades that have come this far are not the paper's, so any gain will do.
        needed = _WORTH_LEVELS if market.jumps else 0
        gain = moving.gain(best)
        if gain <= needed and market.uneven is None:  # The clock must not count against levels.
            even = fitter.without_news().fit(moving.values, moving.parts._replace(uneven=False), 2)
            gain = max(gain, even.gain(best))
        reasons["levels"] = _reason("moving volatility", gain, needed)
        if market.levels or gain > needed:
            best, reasons["jumps"] = moving, "they go with moving volatility"

    choices = [
        Choice(f"market.{name}", value, reasons[name])
        for name, value in best.parts._asdict().items()
        if getattr(market, name, False) is None
    ]
    free = [name for name in best.parts.parameters if name not in fitter.pinned]
    fitted = {name: float(f"{best.values[name]:.2g}") for name in free}
    reason = f"the best fit to {fitter.sample.length:,} of the trades"
    choices += [Choice(f"market.{name}", value, reason) for name, value in fitted.items()]
    background = best.parts.background(fitted | fitter.pinned)
    return Pilot(background, best.values["sigma0"] * volatility, best.values["rho"], tuple(choices))


def _reason(part: str, gain: float, needed: float) -> str:
    found = f"allowing {part} raises the log likelihood by {max(0, gain):,.0f}"
    return f"{found}; {needed:g} is needed" if needed else found


def _sample(trades: Trades, lattice: Lattice) -> History:
    """Evenly spread blocks of trades, and those with the largest moves."""
    blocks = -(-len(trades) // _BLOCK)
    moves = np.abs(np.diff(np.round(trades.price / lattice.tick, 4), prepend=np.nan))
    moves[np.isnan(trades.waits(lattice.break_minutes))] = 0
    keep = np.zeros(len(trades), bool)
    for block in np.linspace(0, blocks - 1, min(blocks, _SAMPLE_BLOCKS)).round().astype(int):
        keep[block * _BLOCK : (block + 1) * _BLOCK] = True
    for trade in np.argsort(-moves, kind="stable")[:_LARGEST_MOVES]:
        keep[max(0, trade - 20) : trade + 20] = True
    history = History.of(trades[keep], lattice)
    history.years[np.diff(np.flatnonzero(keep), prepend=-1) > 1] = -1
    return history
