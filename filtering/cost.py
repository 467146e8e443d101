"""A rough cost of a run, so that a hopeless one is refused before it starts."""

from collections.abc import Iterable
from math import log, prod, sqrt
from typing import NamedTuple

import numpy as np

from .errors import InputError
from .plan import Plan, sum_points
from .planning import realised_volatility
from .settings import SECONDS_PER_YEAR, Candidate, Factor
from .simd import WIDTH
from .trades import Trades

# A run may take this long, or this long for each trade if that is more.
MAX_SECONDS, MAX_SECONDS_PER_TRADE = 600.0, 0.005
MAX_BYTES = 2e9
_USUAL_NODES = {"mu": 3, "rho": 6, "side": 5, "news": 6, "sigma0": 6}
_REDOS = 3  # The integral filters each trade about this often, as its box moves.
_WIDE_TRADES = 50  # For about so many, it covers the priors' whole range.


class Cost(NamedTuple):
    points: int  # Of the largest model's grid.
    seconds: float  # Of one core.
    bytes: float


def estimate_cost(trades: Trades, plan: Plan, candidates: Iterable[Candidate]) -> Cost:
    lattice, background = plan.lattice, plan.background
    wait = np.nanmean(trades.waits(lattice.break_minutes)) / SECONDS_PER_YEAR
    nodes_per_sigma = sqrt(wait) * np.median(trades.price) / lattice.tick * plan.grid_nodes
    tail = 2 * sqrt(2 * lattice.depth)

    def step(sigma: float, rho: float) -> tuple[float, float]:
        """The seconds for one pack and trade, and the nodes of its window."""
        taps = (
            tail * sigma * nodes_per_sigma * background.level_ratio ** ((background.levels - 1) / 4)
        )
        window = min(
            taps + 6 * plan.grid_nodes,
            2 * lattice.depth * plan.grid_nodes / -log(rho),
        )
        convolving = 0 if background.uneven else 5 * taps + window * min(taps, window) / 4
        return 1e-9 * background.states * (250 + 5 * window + convolving), window

    is_sum, sigma0 = plan.evidence == "sum", plan.sigma0
    likely = min(max(realised_volatility(trades, lattice), sigma0.low), sigma0.high)
    costs = []
    for factors in {candidate.factors for candidate in candidates}:
        acting: list[Factor] = [factor for factor in factors if trades.factors[factor].any()]
        axes = plan.axes(acting)
        counts = [
            sum_points(a)
            if is_sum or a.prior.is_point
            else a.prior.points or _USUAL_NODES.get(a.name, 5)
            for a in axes
        ]
        split = max([trades.factors[f].mean() for f in acting if f in plan.rare], default=0.0)
        common = prod(count for axis, count in zip(axes, counts, strict=True) if not axis.rare)
        packs = (common + split * prod(counts)) / WIDTH
        packs += (lattice.nodes_per_tick / plan.grid_nodes) ** 1.5  # The probes.
        effects = [plan.priors.effects[factor] for factor in acting]
        top = sigma0.high + sum(e.high * (sigma0.high if e.relative else 1) for e in effects)
        wide, window = step(top / 3, plan.rho.high)
        usual = step(sigma0.high / 2, plan.rho.high)[0] if is_sum else _REDOS * step(likely, 0.3)[0]
        seconds = packs * (len(trades) * usual + min(len(trades), _WIDE_TRADES) * wide)
        costs.append((prod(counts), seconds, prod(counts) * (4 * background.states * window + 400)))
    points, seconds, sizes = zip(*costs, strict=True)
    return Cost(max(points), sum(seconds), sum(sizes))


def check_cost(trades: Trades, plan: Plan, candidates: Iterable[Candidate]) -> None:
    cost = estimate_cost(trades, plan, candidates)
    limit = max(MAX_SECONDS, MAX_SECONDS_PER_TRADE * len(trades))
    if cost.seconds > limit or cost.bytes > MAX_BYTES:
        raise InputError(
            f"this grid is too large to run: {cost.points:,} points at "
            f"{plan.lattice.nodes_per_tick} nodes per tick would take about "
            f"{_duration(cost.seconds)} of processor time and {cost.bytes / 1e9:,.1f} GB, and the "
            f"limits are {_duration(limit)} and {MAX_BYTES / 1e9:g} GB; use fewer points, fewer "
            "nodes per tick or narrower priors"
        )


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
