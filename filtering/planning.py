"""Turn settings and trades into a plan. This is the only step that looks ahead."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from math import floor, sqrt
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from .background import PARAMETERS, Background, Parts
from .errors import InputError
from .factors import check_factors, lowest_volatility, with_factor_priors
from .history import History
from .lanes import lane_table
from .noise import cluster_chances
from .packs import Runner, available_cores, pack_lanes
from .pilot import fit_background
from .plan import DEPTHS, Choice, Lattice, Plan, far_deeper, in_ticks, two_digits
from .priors import Floats, Prior
from .settings import EFFECT_NAMES, SECONDS_PER_YEAR, Candidate, Market, ModelSettings, Priors
from .structure import with_part_priors
from .ticks import effective_tick, find_tick, is_fraction
from .trades import Trades

MAX_MOVE = 50_000  # In ticks, from one trade to the next.
_FEWEST_NODES, _MOST_FIRST_NODES = 3, 9  # Per tick. A run refines it if its error calls for that.
# The grid stays coarse, and one pack corrects it on a lattice this many times finer. That is nearly
# always fine enough, and costs less than a second pass.
_REFINEMENT, _LADDER_REFINEMENT = 3, 5
_TOLERANCE, _LADDER_TOLERANCE = 0.02, 0.025
_RARE = 0.25
_TRIMMED = 0.03  # The log likelihood that trimming may lose.


class Survey(NamedTuple):
    """What the trades say before any prior is involved."""

    lattice: Lattice
    background: Background
    sigma0: float
    rho: float
    choices: tuple[Choice, ...]


# The latest survey of each set of trades, so that a new prior does not wait for the pilot again.
_surveys: WeakKeyDictionary[Trades, tuple[Market, Survey]] = WeakKeyDictionary()


def make_plan(
    trades: Trades | pd.DataFrame,
    settings: ModelSettings | None = None,
    stopped: Callable[[], bool] = lambda: False,
    threads: int | None = None,
) -> Plan:
    """Fill in whatever the settings leave automatic, each with its reason."""
    settings = settings or ModelSettings()
    trades = Trades.of(trades, settings.factors)
    if len(trades) < 2:
        raise InputError(f"at least 2 trades are needed, and there are {len(trades)}")
    known = _surveys.get(trades)
    if known is None or known[0] != settings.market:
        known = _surveys[trades] = (
            settings.market,
            _survey(trades, settings.market, stopped, threads),
        )
    survey, is_integrated = known[1], settings.integrates_background
    priors, choices, narrowed = with_factor_priors(trades, settings)
    priors, more = _with_usual_priors(trades, survey, settings, priors)
    choices = [
        *(c for c in survey.choices if not (is_integrated and _is_fitted(c))),
        *more,
        *choices,
    ]
    if is_integrated:
        priors, more = with_part_priors(trades, survey.lattice, settings.market, priors)
        choices += more

    nodes, grid_nodes, more = _nodes(survey, settings)
    choices += more

    plan = Plan(
        lattice=replace(survey.lattice, nodes_per_tick=nodes, factors=settings.factors),
        background=survey.background,
        evidence=settings.grid.evidence,
        priors=priors,
        rare=tuple(factor for factor in EFFECT_NAMES if trades.factors[factor].mean() < _RARE),
        commonest=max(EFFECT_NAMES, key=lambda factor: trades.factors[factor].mean()),
        grid_nodes=grid_nodes,
        tolerance=_LADDER_TOLERANCE if _lanes_are_dear(survey, settings) else _TOLERANCE,
        last_trade=len(trades) - 1,
        choices=tuple(choices),
        narrowed=narrowed,
    )
    check_factors(trades, plan, settings.candidates)
    _check_rates(trades, plan, settings.candidates)
    if is_integrated:
        return _with_parts(plan, trades, survey, settings, stopped)
    if plan.background.jump_chance:
        return plan
    depth = _enough_depth(plan, trades, survey, stopped)
    return replace(plan, lattice=replace(plan.lattice, depth=depth))


def _nodes(survey: Survey, settings: ModelSettings) -> tuple[int, int, list[Choice]]:
    """Per tick: those of the lattice, and those of the grid's lanes."""
    grid, coarse = settings.grid, settings.grid.coarse_nodes or survey.lattice.nodes_per_tick
    if nodes := grid.nodes_per_tick:
        is_corrected = grid.evidence != "sum" and (
            grid.coarse_nodes or _lanes_are_dear(survey, settings)
        )
        return nodes, min(nodes, coarse) if is_corrected else nodes, []

    reason = "from the size of the moves, and raised if the error calls for it"
    if grid.evidence == "sum":
        nodes = survey.lattice.nodes_per_tick
        return nodes, nodes, [Choice("grid.nodes_per_tick", nodes, reason)]
    refinement = _LADDER_REFINEMENT if _has_states(survey, settings) else _REFINEMENT
    nodes = max(coarse, survey.lattice.nodes_per_tick * refinement)
    choices = [Choice("grid.nodes_per_tick", nodes, reason)]
    if grid.coarse_nodes is None:
        reason = "most of the work is done on these, and corrected to the nodes per tick"
        choices.append(Choice("grid.coarse_nodes", coarse, reason))
    return nodes, coarse, choices


def _has_states(survey: Survey, settings: ModelSettings) -> bool:
    return settings.integrates_background or survey.background.states > 1


def _lanes_are_dear(survey: Survey, settings: ModelSettings) -> bool:
    """With hidden states or many factors, probes stand in even for a lattice that was asked for."""
    is_sampled = any(set(each.factors) - EFFECT_NAMES.keys() for each in settings.candidates)
    return is_sampled or _has_states(survey, settings)


def _with_usual_priors(
    trades: Trades, survey: Survey, settings: ModelSettings, priors: Priors
) -> tuple[Priors, list[Choice]]:
    """Those of sigma0 and rho. If candidates differ in their parts, no one fit can place them."""
    choices, is_integrated = [], settings.integrates_background
    if priors.sigma0 is None:
        doubt = 2 if len(trades) >= 1000 and not settings.market.is_papers else 4
        around, factors = survey.sigma0, (1 / doubt, doubt)
        if is_integrated:
            around, factors = realised_volatility(trades, survey.lattice), (1 / 16, 4)
        low, high = (two_digits(around * factor) for factor in factors)
        priors = priors.replace(sigma0=Prior(low=low, high=high, shape="log-uniform"))
        reason = f"around a first estimate, {around:.2g} a year of 252 × 6.5 hours"
        choices.append(Choice("priors.sigma0", priors.sigma0, reason))
    if priors.rho is None:
        low, high = 0.01 if survey.rho > 0.04 else 0.001, round(min(0.9, 0.3 + 1.5 * survey.rho), 1)
        if is_integrated:
            low, high = 0.001, max(high, 0.7)
        priors = priors.replace(rho=Prior(low=low, high=high))
        reason = "wide enough for the noise in these prices"
        choices.append(Choice("priors.rho", priors.rho, reason))
    return priors, choices


def _is_fitted(choice: Choice) -> bool:
    return choice.key.removeprefix("market.") in (*PARAMETERS, "bursts", "uneven")


def _with_parts(
    plan: Plan,
    trades: Trades,
    survey: Survey,
    settings: ModelSettings,
    stopped: Callable[[], bool],
) -> Plan:
    """Bursts and the uneven clock would mimic the parts on trial, so they must be asked for."""
    market, fitted = settings.market, survey.background
    parts = Parts(fitted.jump_chance > 0, fitted.levels, bool(market.bursts), bool(market.uneven))
    plan = replace(plan, parts=parts)
    owns = [plan.of(candidate).parts or parts for candidate in settings.candidates]
    calm = {own.levels > 1: own for own in sorted(owns, reverse=True) if not own.jumps}
    steady, moving = (
        _enough_depth(plan.with_parts(calm[kind], DEPTHS[0]), trades, survey, stopped)
        if kind in calm
        else DEPTHS[0]
        for kind in (False, True)
    )
    return replace(plan, calm_depths=(steady, moving))


def _enough_depth(plan: Plan, trades: Trades, survey: Survey, stopped: Callable[[], bool]) -> float:
    """With no jumps, a sudden lasting move is decided by the far tails of the value's law."""
    coarse = replace(plan.lattice, nodes_per_tick=survey.lattice.nodes_per_tick)
    sigma0 = realised_volatility(trades, coarse) if plan.parts else survey.sigma0
    likely = {"sigma0": sigma0, "rho": survey.rho, "mu": 0.0}
    if plan.parts and plan.parts.levels > 1:  # Where depth matters, the levels will lie far apart.
        likely["level_ratio"] = np.inf
    table = lane_table(
        plan, {k: min(max(v, plan.prior(k).low), plan.prior(k).high) for k, v in likely.items()}
    )
    history = History.of(trades, plan.lattice)

    @cache
    def filtered(depth: float) -> tuple[float, float]:
        """The log likelihood, and the lowest log chance of one price."""
        packs = pack_lanes(replace(coarse, depth=depth), table)
        chances = np.concatenate([b[:, 0] for b in Runner(history, stopped).log_chances(packs)])
        return chances.sum(dtype=float), chances.min()

    # Two depths can also agree by both missing what a very surprising price makes likely.
    settled = (
        depth
        for depth in DEPTHS[:-1]
        if filtered(depth)[1] > -2 * depth
        and abs(filtered(depth)[0] - filtered(far_deeper(depth))[0]) < _TRIMMED
    )
    return next(settled, DEPTHS[-1])


def _survey(
    trades: Trades, market: Market, stopped: Callable[[], bool], threads: int | None
) -> Survey:
    lattice, choices = _lattice(trades, market)
    volatility = realised_volatility(trades, lattice)
    # Where the value moves a small part of a tick from trade to trade, a node must be that small.
    wait = np.nanmean(trades.waits(market.break_minutes)) / SECONDS_PER_YEAR
    move = volatility * sqrt(wait) * float(np.median(trades.price)) / lattice.tick
    nodes = min(max(_FEWEST_NODES, round(1 / move) | 1), _MOST_FIRST_NODES)
    lattice = replace(lattice, nodes_per_tick=nodes, mean_wait=float(wait))
    if market.is_papers:
        return Survey(lattice, Background(), volatility, 0.2, choices)
    with ThreadPoolExecutor(threads or available_cores()) as pool:
        pilot = fit_background(trades, lattice, market, volatility, stopped, pool)
    return Survey(lattice, pilot.background, pilot.sigma0, pilot.rho, choices + pilot.choices)


def _lattice(trades: Trades, market: Market) -> tuple[Lattice, tuple[Choice, ...]]:
    linked, choices = ~np.isnan(trades.waits(market.break_minutes)), []
    moves = np.diff(trades.price, prepend=trades.price[0])
    tick = native = market.tick
    if tick is None or native is None:
        native, reason = find_tick(trades.price, moves[linked])
        tick = effective_tick(native, moves[linked])
        if tick != native:
            reason = f"the prices' own tick, {native:g}, is much finer than their typical move"
        choices.append(Choice("market.tick", tick, reason))
    _check_prices(trades, moves * linked, tick)

    step = market.cluster_step
    if step is None:
        step, kind = (2, "fractions") if is_fraction(native) else (5, "decimals")
        choices.append(Choice("market.cluster_step", step, f"prices are quoted in {kind}"))
    given = {"odd": market.cluster_odd, "even": market.cluster_even}
    room, chances = 1 - sum(chance or 0 for chance in given.values()), []
    estimates = cluster_chances(in_ticks(trades.price, tick), step)
    for (kind, chance), estimate in zip(given.items(), estimates, strict=True):
        if chance is None:
            chance = floor(1000 * min(estimate, 0.99 * room)) / 1000
            reason = f"from how often prices are {kind} multiples of {step} ticks"
            choices.append(Choice(f"market.cluster_{kind}", chance, reason))
        chances.append(chance)
    odd, even = chances
    return Lattice(tick, step, odd, even, market.break_minutes, _FEWEST_NODES), tuple(choices)


def realised_volatility(trades: Trades, lattice: Lattice) -> float:
    """A rough yearly volatility, from moves over enough trades to drown the noise."""
    waits = trades.waits(lattice.break_minutes)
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
    one_tick = (lattice.tick / float(np.median(trades.price))) ** 2
    return sqrt(max(variation, one_tick) / years)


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


def _check_rates(trades: Trades, plan: Plan, candidates: Sequence[Candidate]) -> None:
    """The rates of (4.3) are negative where the drift outweighs the diffusion across one node."""
    if plan.priors.mu.low == plan.priors.mu.high == 0:
        return
    sigma = min(lowest_volatility(trades, plan, f) for f in {each.factors for each in candidates})
    limit = sigma**2 * trades.price.min() * plan.grid_nodes / plan.lattice.tick
    if max(-plan.priors.mu.low, plan.priors.mu.high) > limit:
        raise InputError(
            f"priors.mu: a drift beyond ±{limit:.2g} gives negative rates on this lattice; narrow "
            "it, raise sigma0's low end or use more nodes per tick"
        )
