"""Turn settings and trades into a plan. This is the only step that looks ahead."""

from math import ceil, floor, log10, sqrt

import numpy as np

from .errors import InputError
from .noise import cluster_chances
from .plan import Choice, Plan, in_ticks
from .priors import Floats, Prior
from .settings import SECONDS_PER_YEAR, Factor, ModelSettings
from .trades import Trades

_TICKS = sorted(
    {2.0**-k for k in range(1, 9)} | {float(f"{m}e{e}") for m in (1, 2.5, 5) for e in range(-10, 5)},
    reverse=True,
)
_ON_TICK = 0.8  # Real files have up to 15% of their prints between ticks.
_WIDEST_MOVE = 4.0  # In ticks, r.m.s. A finer tick costs time and adds nothing.
MAX_MOVE = 50_000  # In ticks, from one trade to the next.


def make_plan(trades: Trades, settings: ModelSettings | None = None) -> Plan:
    """Fill in whatever the settings leave automatic, each with its reason."""
    settings = settings or ModelSettings()
    if len(trades) < 2:
        raise InputError(f"at least 2 trades are needed, and there are {len(trades)}")
    market, choices = settings.market, []
    waits = trades.waits(market.break_minutes)
    linked = ~np.isnan(waits)
    moves = np.diff(trades.price, prepend=trades.price[0])

    tick = market.tick
    if tick is None:
        tick, reason = _choose_tick(trades.price, moves[linked])
        choices.append(Choice("market.tick", format_tick(tick), reason))
    _check_prices(trades, moves * linked, tick)

    step = market.cluster_step
    if step is None:
        step = 2 if _is_fraction(tick) else 5
        reason = "the tick is a " + ("fraction" if step == 2 else "decimal")
        choices.append(Choice("market.cluster_step", str(step), reason))
    odd, even = cluster_chances(in_ticks(trades.price, tick), step)
    clustering = {"odd": market.cluster_odd, "even": market.cluster_even}
    room = 1 - sum(chance or 0 for chance in clustering.values())
    for kind, estimate in {"odd": odd, "even": even}.items():
        if clustering[kind] is None:
            clustering[kind] = floor(1000 * min(estimate, 0.99 * room)) / 1000
            reason = f"from how often prices are {kind} multiples of {step} ticks"
            choices.append(Choice(f"market.cluster_{kind}", f"{clustering[kind]:g}", reason))

    priors, volatility = settings.priors, realised_volatility(trades, waits, tick)
    if priors.sigma0 is None:
        low, high = (float(f"{volatility * factor:.2g}") for factor in (1 / 8, 4))
        priors = priors.replace(sigma0=Prior(low=low, high=high, shape="log-uniform"))
        reason = f"around the realised volatility, {volatility:.2g} a year of 252 × 6.5 hours"
        choices.append(Choice("priors.sigma0", f"log-uniform, {low:g} to {high:g}", reason))

    nodes = settings.grid.nodes_per_tick
    if nodes is None:
        mean_wait = np.nansum(waits) / max(1, linked.sum()) / SECONDS_PER_YEAR
        typical = volatility * sqrt(mean_wait) * float(np.median(trades.price)) / tick
        nodes = min(15, max(3, 2 * ceil(0.75 / max(typical, 0.01) - 0.5) + 1))
        reason = f"the value moves about {typical:.2g} ticks from one trade to the next"
        choices.append(Choice("grid.nodes_per_tick", str(nodes), reason))

    rare: tuple[Factor, ...] = tuple(f for f in priors.effects if trades.factors[f].mean() < 0.25)
    plan = Plan(
        tick=tick,
        cluster_step=step,
        cluster_odd=clustering["odd"] or 0.0,
        cluster_even=clustering["even"] or 0.0,
        break_minutes=market.break_minutes,
        evidence=settings.grid.evidence,
        nodes_per_tick=nodes,
        priors=priors,
        rare=rare,
        choices=tuple(choices),
    )
    _check_rates(plan, float(trades.price.min()))
    return plan


def realised_volatility(trades: Trades, waits: Floats, tick: float) -> float:
    """A rough yearly volatility, from moves over enough trades to drown the noise."""
    linked = ~np.isnan(waits)
    returns = np.diff(np.log(trades.price), prepend=0.0)[linked]
    years = waits[linked].sum() / SECONDS_PER_YEAR
    if years == 0:
        raise InputError(
            "no time passes between the trades, except across breaks: check the time column, or "
            "raise market.break_minutes"
        )
    stride = int(np.clip(len(returns) // 50, 1, 200))
    path = np.r_[0.0, np.cumsum(returns)]
    variation = np.mean((path[stride:] - path[:-stride]) ** 2) * len(returns) / stride
    one_tick = (tick / float(np.median(trades.price))) ** 2
    return sqrt(max(variation, one_tick) / years)


def format_tick(tick: float) -> str:
    return f"1/{1 / tick:g}" if _is_fraction(tick) else f"{tick:g}"


def _is_fraction(tick: float) -> bool:
    return tick < 1 and np.log2(tick).is_integer()


def _choose_tick(prices: Floats, moves: Floats) -> tuple[float, str]:
    levels, counts = np.unique(prices, return_counts=True)
    tick, reason = float(f"1e{floor(log10(levels[0])) - 9}"), "the prices lie on no usual tick"
    smallest_move = np.median(np.abs(moves[moves != 0])) if moves.any() else levels[0] / 1000
    for size in _TICKS:
        # The slack is for fractions that were cut short, such as 99.0156 for 99 1/64.
        off = np.abs(levels / size - np.rint(levels / size))
        on_tick = counts[off < (0.02 if _is_fraction(size) else 1e-3)].sum() / len(prices)
        if on_tick >= _ON_TICK and size < 2.5 * smallest_move:
            tick, reason = size, f"{on_tick:.0%} of prices are multiples of it"
            break
    if not moves.any():
        return tick, reason
    # The largest moves are left out, so that one stray print cannot coarsen the tick.
    sizes = np.abs(moves)
    typical = sqrt(np.mean(np.minimum(sizes, np.quantile(sizes[sizes > 0], 0.95, method="lower")) ** 2))
    if typical <= _WIDEST_MOVE * tick:
        return tick, reason
    factors = (m * 10**e for e in range(20) for m in (1, 2, 5))
    doublings = (2**e for e in range(60))
    factor = next(f for f in (doublings if _is_fraction(tick) else factors) if typical <= _WIDEST_MOVE * tick * f)
    coarse = float(f"{tick * factor:.12g}")
    return coarse, f"coarser than the prices' own, as a typical move is {typical:.2g}"


def _check_prices(trades: Trades, moves: Floats, tick: float) -> None:
    lowest, largest = int(np.argmin(trades.price)), int(np.argmax(np.abs(moves)))
    if trades.price[lowest] < tick:
        raise InputError(
            f"trade {lowest + 1}: the price {trades.price[lowest]:g} is below one tick "
            f"(market.tick = {tick:g})"
        )
    if abs(moves[largest]) > MAX_MOVE * tick:
        raise InputError(
            f"trade {largest + 1}: the price moves from {trades.price[largest - 1]:g} to "
            f"{trades.price[largest]:g}, and the limit is {MAX_MOVE:,} ticks of {tick:g}; "
            "is it a stray print, or another instrument?"
        )
    if trades.price.max() > 1e12 * tick:
        raise InputError(f"market.tick = {tick:g} is too fine for prices of {trades.price.max():g}")


def _check_rates(plan: Plan, lowest_price: float) -> None:
    """The rates of (4.3) are negative where the drift outweighs the diffusion across one node."""
    low = plan.sigma0.low
    effects = plan.priors.effects.values()
    sigma = low + sum(min(0.0, e.low) * (low if e.relative else 1) for e in effects)
    limit = sigma**2 * lowest_price * plan.nodes_per_tick / plan.tick
    if max(-plan.priors.mu.low, plan.priors.mu.high) > limit:
        raise InputError(
            f"priors.mu: a drift beyond ±{limit:.2g} gives negative rates on this lattice; narrow "
            "it, raise sigma0's low end or use more nodes per tick"
        )
