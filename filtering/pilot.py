"""Fit the shared background by maximum likelihood, on one pack of lanes.

One lane holds the present guess and the others a step along each parameter, so one pass gives every
trade's score, and their outer products stand in for the curvature (BHHH). The news and side effects
are fitted too, and then thrown away: that keeps the background from soaking them up.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .history import History
from .packs import Runner, pack_lanes
from .plan import Background, Choice, Lattice
from .priors import Floats
from .settings import Market
from .trades import Trades

LEVELS = 5
# The gain in log likelihood that a part must bring. Chance brings it about once in 3,000 files.
_WORTH_JUMPS, _WORTH_LEVELS = 8.0, 10.0
_SAMPLE_BLOCKS, _BLOCK, _LARGEST_MOVES = 24, 250, 4
_HUGE = 12  # Times the mean jump.
_STEP, _LONGEST_STEP, _SETTLED, _ROUNDS = 0.02, 1.0, 0.5, 25
# (start, low, high). sigma0's are multiples of the realised volatility; an effect is 1 + itself.
_SEARCH = {
    "sigma0": (0.8, 0.01, 5.0),
    "rho": (0.15, 0.001, 0.95),
    "side": (1.0, 0.2, 5.0),
    "news": (1.5, 0.5, 6.0),
    "jump_chance": (0.1, 1e-4, 0.9),
    "jump_ticks": (1.5, 0.05, 1000.0),
    "level_ratio": (2.0, 1.2, 2.5),
    "level_up": (0.02, 0.002, 0.1),
    "level_down": (0.03, 0.002, 0.1),
}
_PAPER = ("sigma0", "rho", "side", "news")
_JUMPS = ("jump_chance", "jump_ticks")
_LADDER = ("level_ratio", "level_up", "level_down")


class Pilot(NamedTuple):
    background: Background
    sigma0: float
    rho: float
    choices: tuple[Choice, ...]


class _Fit(NamedTuple):
    log_likelihood: float
    values: dict[str, float]


def fit_background(
    trades: Trades, lattice: Lattice, market: Market, volatility: float, stopped: Callable[[], bool]
) -> Pilot:
    """Whatever `market` pins is held; the rest is fitted, or left out if it is not worth it."""
    runner = Runner(_sample(trades, lattice), stopped)
    pinned = {name: value for name in _JUMPS + _LADDER if (value := getattr(market, name))}
    guess = {name: start for name, (start, _, _) in _SEARCH.items()}

    def fit(start: dict[str, float], jumps: bool, levels: int) -> _Fit:
        held = pinned | ({} if jumps else {"jump_chance": 0.0})
        names = _PAPER + _JUMPS * jumps + _LADDER * (levels > 1)

        def log_chances(values: dict[str, Floats]) -> Floats:
            table = {**values, **held, "mu": 0.0, "levels": levels}
            table["sigma0"] = sigma0 = values["sigma0"] * volatility
            # Both effects at their lowest must still leave some volatility.
            table["side"] = sigma0 * (values["side"] - 1)
            table["news"] = sigma0 * (values["news"] - 1) * np.minimum(1, values["side"])
            return np.concatenate(list(runner.log_chances(pack_lanes(lattice, table))), dtype=float)

        return _maximise(log_chances, start | held, [name for name in names if name not in held])

    jumps, levels, choices = market.jumps is not False, market.levels or LEVELS, []
    best = fit(guess, jumps, 1)
    # A few huge moves make a second peak, which no climb from many small jumps would find.
    history = runner.history
    moves = np.abs(np.diff(history.ticks[: history.length]))[history.years[1 : history.length] >= 0]
    if jumps and (largest := moves.max(initial=0)) > _HUGE * best.values["jump_ticks"]:
        rare = {"jump_chance": 2 / len(moves), "jump_ticks": largest / 2}
        best = max(best, fit(guess | rare, jumps, 1), key=lambda found: found.log_likelihood)
    if levels > 1:
        ladder = fit(best.values, jumps, levels)
        gain = ladder.log_likelihood - best.log_likelihood
        if market.levels is None:
            levels = LEVELS if gain > _WORTH_LEVELS else 1
            choices.append(
                Choice("market.levels", levels, _reason("moving volatility", gain, _WORTH_LEVELS))
            )
        best = ladder if levels > 1 else best
    if market.jumps is None and levels > 1:
        choices.append(Choice("market.jumps", True, "they come with moving volatility"))
    elif market.jumps is None:
        paper = fit(best.values, False, 1)
        gain = best.log_likelihood - paper.log_likelihood
        jumps = bool(gain > _WORTH_JUMPS)
        choices.append(Choice("market.jumps", jumps, _reason("jumps", gain, _WORTH_JUMPS)))
        best = best if jumps else paper

    used = {
        n: pinned.get(n, float(f"{best.values[n]:.2g}"))
        for n in _JUMPS * jumps + _LADDER * (levels > 1)
    }
    reason = f"the best fit to {runner.history.length:,} of the trades"
    choices += [Choice(f"market.{name}", used[name], reason) for name in used if name not in pinned]
    background = Background(levels=levels, **used)
    return Pilot(background, best.values["sigma0"] * volatility, best.values["rho"], tuple(choices))


def _reason(part: str, gain: float, needed: float) -> str:
    return f"allowing {part} raises the log likelihood by {max(0, gain):,.0f}; {needed:g} is needed"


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
    history = History(lattice)
    history.extend(trades[keep])
    history.years[np.diff(np.flatnonzero(keep), prepend=-1) > 1] = -1
    return history


def _maximise(
    log_chances: Callable[[dict[str, Floats]], Floats], start: dict[str, float], free: list[str]
) -> _Fit:
    """Climb in the logs of the free parameters, within their bounds."""
    low, high = np.log([_SEARCH[name][1:] for name in free]).T

    def measure(at: Floats) -> tuple[float, Floats]:
        lanes = np.exp(np.vstack([at, at + _STEP * np.eye(len(free))]))
        chances = log_chances(
            {n: np.array(v) for n, v in start.items()} | dict(zip(free, lanes.T, strict=True))
        )
        return chances[:, 0].sum(), (chances[:, 1 : 1 + len(free)] - chances[:, :1]) / _STEP

    at, damping = np.clip(np.log([start[name] for name in free]), low, high), 1.0
    height, scores = measure(at)
    for _ in range(_ROUNDS):
        # A lone wild trade would otherwise pass for curvature, and shorten every step.
        tame = np.clip(scores, -5, 5)
        curvature = np.einsum("ti,tj->ij", tame, tame) + np.eye(len(free))
        slope = scores.sum(axis=0) + 0.5 * _STEP * np.diag(curvature)  # Undoes the one-sided step.
        movable = ~((at <= low) & (slope < 0) | (at >= high) & (slope > 0))
        step = np.zeros(len(free))
        step[movable] = np.linalg.solve(curvature[np.ix_(movable, movable)], slope[movable])
        step /= damping * max(1.0, np.abs(step).max() / _LONGEST_STEP)
        if slope @ step < _SETTLED:
            break
        trial = np.clip(at + step, low, high)
        trial_height, trial_scores = measure(trial)
        if trial_height > height:
            # Go further after a step that kept its promise.
            kept = (trial_height - height) / (slope @ step)
            damping = max(0.5, damping / 2) if kept > 0.7 else damping * (1 if kept > 0.2 else 1.5)
            at, height, scores = trial, trial_height, trial_scores
        else:
            damping *= 3
    return _Fit(height, start | dict(zip(free, np.exp(at).tolist(), strict=True)))
