"""What a reader should know of a finished run, besides its numerical error."""

from collections.abc import Sequence

import numpy as np

from .background import PARAMETERS, Parts
from .parameters import Parameters
from .plan import Plan, in_ticks
from .settings import Candidate
from .trades import Trades
from .verdict import listed

_MANY_BREAKS = 0.1  # As a share of the waits.
_SIZES = ("jump_ticks", "level_ratio", "rate_ratio")
_GAP = 6  # A move of so many times the usual size.


def about_posterior(model: Parameters) -> tuple[str, ...]:
    """Clauses that follow "In M3, "."""
    remarks = []
    for k, axis in enumerate(model.axes):
        ends = {"low": axis.prior.low, "high": axis.prior.high}
        for (end, value), piled in zip(ends.items(), model.piled_up(k), strict=True):
            is_natural = value == 0 or (axis.name == "rho" and value <= 1e-3)
            # A part that the trades do not need hides at whatever ends make it least.
            is_natural |= axis.name in PARAMETERS and (end == "low" or axis.name not in _SIZES)
            if piled and not is_natural:
                remarks.append(
                    f"the posterior of {axis.name} piles up at the {end} end of its prior "
                    f"({value:g}); the trades would go further."
                )
    if model.is_coarse():
        remarks.append(
            "the posterior is narrower than the sum's grid, so the Bayes factors depend on where "
            "its points happen to fall; the integral does not."
        )
    return tuple(remarks)


def about_candidates(
    trades: Trades, plan: Plan, candidates: Sequence[Candidate]
) -> tuple[str, ...]:
    remarks = [
        f"{each.name} has one level of volatility, so durations change nothing."
        for each in candidates
        if each.durations and plan.of(each).background.levels == 1
    ]
    inherited = {"jumps": "jumps = false", "levels": "levels = 1"} if plan.parts else {}
    for part, off in inherited.items():
        unset = [each.name for each in candidates if getattr(each, part) is None]
        is_on = getattr(plan.parts, part) != getattr(Parts(), part)
        if is_on and 0 < len(unset) < len(candidates):
            remarks.append(
                f"Where {part} is left unset ({listed(unset)}), a candidate has the market's. "
                f"To test {part}, add one with {off}."
            )
    if crowded := [each.name for each in candidates if each.factors in dict(plan.narrowed)]:
        remarks.append(
            f"In {listed(crowded)}, automatic priors are narrowed to keep volatility above zero."
        )
    for name in dict.fromkeys(factor for each in candidates for factor in each.factors):
        values = np.abs(trades.factors[name])
        if 0 < np.ptp(values) < values.min():
            remarks.append(
                f"The factor {name} stays far from zero, so its effect can hardly be told from "
                "sigma0; subtract its lowest value."
            )
    return tuple(remarks)


def about_trades(trades: Trades, plan: Plan) -> tuple[str, ...]:
    remarks, minutes = [], plan.lattice.break_minutes
    linked = ~np.isnan(trades.waits(minutes))
    breaks, waits = len(trades) - 1 - linked.sum(), len(trades) - 1
    if breaks > _MANY_BREAKS * waits:
        remarks.append(
            f"{breaks:,} of the {waits:,} waits are over {minutes:g} minutes, so they count as "
            "breaks and add no evidence; raise market.break_minutes to use them."
        )
    moves = linked * np.abs(np.diff(trades.price, prepend=trades.price[0])) / plan.lattice.tick
    hidden = np.diff(in_ticks(trades.price, plan.lattice.tick))[moves[1:] > 0] == 0
    if 2 * hidden.sum() > len(hidden) and all(
        choice.key != "market.tick" for choice in plan.choices
    ):
        remarks.append(
            f"market.tick = {plan.lattice.tick:g} rounds away {hidden.mean():.0%} of the moves."
        )
    in_news = moves * trades.factors["news"]
    largest, *others = np.argsort(-in_news)[:2]
    usual = max(1, np.quantile(moves, 0.9), *in_news[others])
    if plan.background.jump_chance and in_news[largest] > _GAP * usual:
        remarks.append(
            f"Trade {largest + 1:,} jumps {in_news[largest]:,.0f} ticks during news. A news "
            "effect is a rise in volatility through the period, which one jump does not show."
        )
    return tuple(remarks)
