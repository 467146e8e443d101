"""A rough cost of a run, so that a hopeless one is refused before it starts."""

from collections.abc import Iterable
from math import log, prod, sqrt
from typing import NamedTuple

import numpy as np

from .errors import InputError
from .filter import Model
from .plan import Plan, sum_points
from .planning import realised_volatility
from .settings import SECONDS_PER_YEAR, Candidate
from .simd import WIDTH
from .trades import Trades

# A run may take this long, or this long for each trade if that is more.
MAX_SECONDS, MAX_SECONDS_PER_TRADE = 600.0, 0.005
MAX_BYTES = 2e9
_USUAL_NODES = {"mu": 3, "rho": 6, "side": 5, "news": 6, "sigma0": 6}
_DRAWS_PER_AXIS, _CURVE_BYTES = 80, 32
_REDOS = 3  # The integral filters each trade about this often, as its box moves.
_WIDE_TRADES = 50  # For about so many, it covers the priors' whole range.


class Cost(NamedTuple):
    points: int  # Of the largest model's grid.
    seconds: float  # Of one core.
    bytes: float


def estimate_cost(trades: Trades, plan: Plan, candidates: Iterable[Candidate]) -> Cost:
    wait = float(np.nanmean(trades.waits(plan.lattice.break_minutes))) / SECONDS_PER_YEAR
    ticks_per_sigma = sqrt(wait) * float(np.median(trades.price)) / plan.lattice.tick
    likely = min(max(realised_volatility(trades, plan.lattice), plan.sigma0.low), plan.sigma0.high)
    models = [Model.of(plan, candidate) for candidate in candidates]
    costs = (_of_model(trades, model, ticks_per_sigma, likely) for model in set(models))
    points, seconds, sizes = zip(*costs, strict=True)
    return Cost(max(points), sum(seconds), sum(sizes) + _CURVE_BYTES * len(trades) * len(models))


def _of_model(trades: Trades, model: Model, ticks_per_sigma: float, likely: float) -> Cost:
    plan = model.plan
    lattice, background, sigma0 = plan.lattice, plan.background, plan.sigma0
    tail = 2 * sqrt(2 * lattice.depth) * ticks_per_sigma * plan.grid_nodes

    def step(sigma: float, rho: float) -> tuple[float, float]:
        """The seconds for one pack and trade, and the nodes of its window."""
        taps = tail * sigma * background.level_ratio ** ((background.levels - 1) / 4)
        window = min(taps + 6 * plan.grid_nodes, 2 * lattice.depth * plan.grid_nodes / -log(rho))
        convolving = 0 if background.uneven else 5 * taps + window * min(taps, window) / 4
        return 1e-9 * background.states * (250 + 5 * window + convolving), window

    acting = [factor for factor in model.factors if trades.factors[factor].any()]
    axes, is_sum = plan.axes(acting), plan.evidence == "sum"
    if model.is_sampled:
        points = _DRAWS_PER_AXIS * sum(not axis.prior.is_point for axis in axes)
        packs = points / WIDTH
    else:
        counts = [
            sum_points(a) if is_sum or a.prior.is_point else a.prior.points or _USUAL_NODES[a.name]
            for a in axes
        ]
        split = max([trades.factors[f].mean() for f in acting if f in plan.rare], default=0.0)
        common = prod(count for axis, count in zip(axes, counts, strict=True) if not axis.rare)
        points = prod(counts)
        packs = (common + split * points) / WIDTH
    packs += (lattice.nodes_per_tick / plan.grid_nodes) ** 1.5  # The probes.
    top = sigma0.high
    for factor in acting:
        prior = plan.priors.effects[factor]
        top += prior.high * trades.factors[factor].max() * (sigma0.high if prior.relative else 1)
    wide, window = step(top / 3, plan.rho.high)
    usual = step(sigma0.high / 2, plan.rho.high)[0] if is_sum else _REDOS * step(likely, 0.3)[0]
    seconds = packs * (len(trades) * usual + min(len(trades), _WIDE_TRADES) * wide)
    return Cost(points, seconds, points * (4 * background.states * window + 400))


def check_cost(trades: Trades, plan: Plan, candidates: Iterable[Candidate]) -> None:
    cost = estimate_cost(trades, plan, candidates)
    limit = max(MAX_SECONDS, MAX_SECONDS_PER_TRADE * len(trades))
    if cost.seconds > limit or cost.bytes > MAX_BYTES:
        raise InputError(
            f"this grid is too large to run: {cost.points:,} points at "
            f"{plan.lattice.nodes_per_tick} nodes per tick would take about "
            f"{_duration(cost.seconds)} of processor time and {cost.bytes / 1e9:,.1f} GB, and the "
            f"limits are {_duration(limit)} and {MAX_BYTES / 1e9:g} GB; use fewer points, "
            "candidates or nodes per tick, or narrower priors"
        )


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
