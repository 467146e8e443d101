"""How deep the window must be at each trade, for a model with no jumps on prices that do jump.

Its far tails decide a sudden move, but only those of the last few trades before it. A deep window
costs many times a shallow one, so a run that has all its trades goes deep only there.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from .history import History
from .lanes import lane_table
from .packs import THROUGHOUT, Runner, pack_lanes
from .plan import Plan
from .priors import Floats
from .settings import Candidate
from .trades import Trades

_PLACES = np.array([0.35, 0.55, 0.75, 0.95])  # Of the trial's lanes, in the priors' ranges.
_USUAL = 1.0  # A price may be this much less probable than the average, in logs, at no cost.
_SHALLOWEST, _PER_SURPRISE = 28.0, 1.5
_MARGINS = (1.0, 1.5, 2.5)
_AGREE = 0.005


def depths_by_trade(
    trades: Trades, plan: Plan, candidates: Iterable[Candidate], stopped: Callable[[], bool]
) -> Floats:
    owns = {own.background: own for own in map(plan.of, candidates)}.values()
    needs = [_needs(trades, own, stopped) for own in owns if own.lattice.is_deep]
    return np.max(needs, axis=0) if needs else THROUGHOUT


def _needs(trades: Trades, plan: Plan, stopped: Callable[[], bool]) -> Floats:
    """The shallowest depths with which the likelier half of a pack gets what the plan's gives."""
    axes, places = {axis.name: axis for axis in plan.axes(())}, np.meshgrid(_PLACES, _PLACES)
    values = {
        name: axes[name].value(np.interp(at.ravel(), (0, 1), axes[name].bounds))
        for name, at in zip(("sigma0", "rho"), places, strict=True)
    }
    lattice = replace(plan.lattice, nodes_per_tick=plan.grid_nodes)
    packs = pack_lanes(lattice, lane_table(plan, values | {"mu": 0.0}))
    history = History.of(trades, lattice)

    def log_chances(depths: Floats) -> Floats:
        blocks = Runner(history, stopped, depths=depths).log_chances(packs)
        return np.concatenate(list(blocks), dtype=float)

    exact = log_chances(THROUGHOUT)
    likelier = np.argsort(exact.sum(axis=0))[exact.shape[1] // 2 :]
    surprises = (exact.mean(axis=0) - exact - _USUAL)[:, likelier]
    needs = _SHALLOWEST + _PER_SURPRISE * _worst_ahead(surprises).max(axis=1)
    for margin in _MARGINS:
        gaps = np.cumsum(log_chances(margin * needs) - exact, axis=0)
        if np.abs(gaps[:, likelier]).max() < _AGREE:
            return margin * needs
    return np.full(len(trades), plan.lattice.depth)


def _worst_ahead(terms: Floats) -> Floats:
    """By (trade, lane): the largest sum of consecutive terms that starts there, or zero."""
    before = np.cumsum(terms, axis=0) - terms
    after = np.maximum.accumulate((before + terms)[::-1])[::-1]
    return np.maximum(0, after - before)
