"""The factors beyond the paper's: their automatic priors, and the ones that are refused."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from .errors import InputError
from .plan import Choice, Plan, in_ticks, two_digits
from .priors import Effect, Floats
from .settings import EFFECT_NAMES, NEWS_KIND, Candidate, Factor, ModelSettings, Priors
from .trades import Trades

_USUAL_HIGH, _SIGNED_SHARE, _MOST_TAKEN = 3.0, 0.45, 0.95
_BINS, _FEWEST = 64, 50
# A true effect would have to multiply volatility by hundreds to order the moves so well.
_SAME_ORDER, _SAME_RANKS = 0.995, 0.9


class FactorPriors(NamedTuple):
    priors: Priors
    choices: list[Choice]
    narrowed: tuple[tuple[tuple[Factor, ...], Priors], ...]  # As in `Plan`.


def with_factor_priors(trades: Trades, settings: ModelSettings) -> FactorPriors:
    """The priors, with one for each factor that has none."""
    for name in settings.factors:
        if name not in trades.factors:
            raise InputError(_lacking(name, trades, settings))
    automatic = {
        name: _automatic(name, trades.factors[name], settings.priors)
        for name in settings.factors
        if name not in settings.priors.effects
    }
    if not automatic:
        return FactorPriors(settings.priors, [], ())
    priors = settings.priors.replace(**{name: prior for name, (prior, _) in automatic.items()})
    signed = [name for name, (prior, _) in automatic.items() if _is_signed(name, prior)]
    narrowed = []
    for factors in dict.fromkeys(candidate.factors for candidate in settings.candidates):
        if 0 < (room := _room(trades, priors.effects, factors, signed)) < 1:
            reaches = {f: two_digits(room * priors.effects[f].high) for f in signed if f in factors}
            changes = {name: Effect(low=-reach, high=reach) for name, reach in reaches.items()}
            narrowed.append((factors, priors.replace(**changes)))
    # A choice can be pinned, and then would not be narrowed.
    chosen = [name for name in automatic if not (narrowed and name in signed)]
    choices = [Choice(f"priors.{name}", *automatic[name]) for name in chosen]
    return FactorPriors(priors, choices, tuple(narrowed))


def _is_signed(name: Factor, automatic: Effect) -> bool:
    return automatic.low < 0 and not name.startswith(NEWS_KIND)


def _room(
    trades: Trades,
    effects: Mapping[Factor, Effect],
    factors: Sequence[Factor],
    own: Sequence[Factor],
) -> float:
    """By how much the priors of `own` could be stretched, and still leave some volatility."""
    drops = {f: _drop(effects[f], trades.factors[f]) for f in factors if effects[f].relative}
    taken = sum((drop for f, drop in drops.items() if f in own), np.full(len(trades), 1e-9))
    left = _MOST_TAKEN - sum(drop for f, drop in drops.items() if f not in own)
    return float(np.min(left / taken)) if taken.max() > 1e-9 else 1.0


def _drop(prior: Effect, values: Floats) -> Floats:
    """The most that a factor can take from volatility at each trade, in its prior's unit."""
    return -np.minimum(0, np.minimum(prior.low * values, prior.high * values))


def check_factors(trades: Trades, plan: Plan, candidates: Sequence[Candidate]) -> None:
    """Those that could take volatility to zero, or that give the price away, are refused."""
    for factors in {each.factors for each in candidates if set(each.factors) - EFFECT_NAMES.keys()}:
        if lowest_volatility(trades, plan, factors) <= 0:
            raise InputError(
                f"under the priors of {' and '.join(factors)} together, volatility can reach zero; "
                "narrow them, so that what they can take away sums to less than sigma0"
            )
    for name in sorted({f for each in candidates for f in each.factors} - EFFECT_NAMES.keys()):
        if told := _gives_away(trades, plan, trades.factors[name]):
            raise InputError(
                f"the factor {name!r} gives away the price that it should predict: it follows "
                f"{told}. Use only what is known before the trade, such as its value a row earlier"
            )


def lowest_volatility(trades: Trades, plan: Plan, factors: Sequence[Factor]) -> float:
    """Over these trades and the priors' whole ranges."""
    sigma0, drop = plan.sigma0.low, np.zeros(len(trades))
    for name in factors:
        prior = plan.priors_for(factors).effects[name]
        drop += _drop(prior, trades.factors[name]) * (sigma0 if prior.relative else 1)
    return sigma0 - float(drop.max())


def _lacking(name: Factor, trades: Trades, settings: ModelSettings) -> str:
    if any(name in candidate.factors for candidate in settings.candidates):
        return f"the trades have no factor {name!r}; they have {', '.join(trades.factors)}"
    near = get_close_matches(name.lower(), [*Priors.model_fields, *trades.factors], n=1)
    hint = f"did you mean {near[0]!r}?" if near else "it names no parameter and no factor"
    return f"priors: unknown key {name!r}; {hint}"


def _automatic(name: Factor, values: Floats, priors: Priors) -> tuple[Effect, str]:
    if name.startswith(NEWS_KIND):
        return priors.news, "as for all news"
    lowest, highest = float(values.min()), float(values.max())
    if lowest == highest != 0:
        return Effect(
            low=0, high=0
        ), "the factor never varies, so it would only stand in for sigma0"
    if lowest < 0:
        reach = _representable(name, _SIGNED_SHARE / max(-lowest, highest))
        reason = f"at the factor's extremes, it adds or takes up to {_SIGNED_SHARE:g} × sigma0"
        return Effect(low=-reach, high=reach), reason
    large = float(np.quantile(values[values > 0], 0.95)) if highest else 1.0
    reason = f"where the factor is {large:.3g}, it adds up to {_USUAL_HIGH:g} × sigma0"
    return Effect(low=0, high=_representable(name, _USUAL_HIGH / large)), reason


def _representable(name: Factor, size: float) -> float:
    if not 1e-18 < size < 1e6:
        extent = "small" if size > 1 else "large"
        raise InputError(f"the values of the factor {name!r} are too {extent}; rescale them")
    return two_digits(size)


def _gives_away(trades: Trades, plan: Plan, values: Floats) -> str | None:
    """What of its own trade a factor follows too closely to be a cause of it."""
    waits = trades.waits(plan.lattice.break_minutes)
    linked = ~np.isnan(waits)
    ticks = in_ticks(trades.price, plan.lattice.tick)
    move, change = (np.diff(each, prepend=each[0])[linked] for each in (ticks, values))
    pairs = {
        "the size of the trade's own move": (values[linked], np.abs(move)),
        "the trade's own move over its wait": (values[linked], move**2 / (waits[linked] + 1e-9)),
        "the trade's own move": (values[linked], move),
        "the trade's own price": (change, move),
    }
    return next((told for told, pair in pairs.items() if _move_together(*pair)), None)


def _move_together(one: Floats, other: Floats) -> bool:
    """By Spearman's correlation, or by Goodman and Kruskal's gamma, which also sees thresholds."""
    (x, x_bins), (y, y_bins) = _ranks(one), _ranks(other)
    table = np.bincount(x_bins * _BINS + y_bins, minlength=_BINS**2).reshape(_BINS, -1) * 1.0
    if min(len(x) - table.sum(axis=axis).max() for axis in (0, 1)) < _FEWEST:
        return False
    alike, unlike = (
        (t[1:, 1:] * t.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]).sum()
        for t in (table, table[:, ::-1])
    )
    gamma = (alike - unlike) / (alike + unlike)
    return abs(gamma) > _SAME_ORDER or abs(np.corrcoef(x, y)[0, 1]) > _SAME_RANKS


def _ranks(values: Floats) -> tuple[Floats, np.ndarray]:
    """Mid-ranks from 0 to 1, and their bins."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = ((np.cumsum(counts) - counts / 2) / max(1, len(values)))[which]
    return ranks, which if len(counts) <= _BINS else (ranks * _BINS).astype(np.intp)
