"""Find the tick in the prices. Every rule here gives the same answer for prices times 100."""

from math import floor, log10, sqrt

import numpy as np

from .priors import Floats

_DECIMALS = (1, 2, 5)
_FRACTIONS = tuple(2.0**-k for k in range(2, 9))
_ON_TICK = 0.8  # Real files have up to 15% of their prints between ticks.
_WIDEST_MOVE = 4.0  # In ticks, r.m.s. A finer tick costs time, and the noise law cannot use it.


def is_fraction(tick: float) -> bool:
    """Whether the tick is a quarter, an eighth and so on, of a power of ten."""
    return any(abs(log10(tick / f) - round(log10(tick / f))) < 1e-9 for f in _FRACTIONS)


def find_tick(prices: Floats, moves: Floats) -> tuple[float, str]:
    """The largest usual tick that most prices lie on, and why."""
    levels, counts = np.unique(prices, return_counts=True)
    changes = np.abs(moves[moves != 0])
    if not len(changes):
        return float(f"1e{floor(log10(levels[0])) - 4}"), "the price never moves"
    largest = 1.5 * float(np.median(changes))
    decades = range(floor(log10(levels[-1])) - 10, floor(log10(largest)) + 4)
    sizes = {float(f"{size}e{e}") for size in _DECIMALS + _FRACTIONS for e in decades}
    # An unusual tick shows as the usual gap between neighbouring prices.
    gaps, how_often = np.unique(np.round(np.diff(levels), 4 - decades[0]), return_counts=True)
    usual_gap = float(f"{gaps[how_often.argmax()]:.7g}")
    if all(abs(usual_gap / size - 1) > 0.01 for size in sizes):
        sizes.add(usual_gap)
    for size in sorted((size for size in sizes if 0 < size <= largest), reverse=True):
        # The slack is for float32, and for fractions cut short, such as 99.0156 for 99 1/64.
        off = np.abs(levels / size - np.rint(levels / size))
        on_tick = counts[off < 0.02].sum() / len(prices)
        if on_tick >= _ON_TICK:
            return size, f"{on_tick:.0%} of prices are multiples of it"
    return float(f"1e{decades[0]}"), "the prices lie on no usual tick"


def effective_tick(tick: float, moves: Floats) -> float:
    """A multiple of the tick, such that a typical move spans only a few."""
    sizes = np.abs(np.round(moves / tick, 4))
    if not sizes.any():
        return tick
    # The largest moves are capped, so that one stray print cannot coarsen the tick.
    cap = np.quantile(sizes[sizes > 0], 0.99, method="lower")
    typical = sqrt(np.mean(np.minimum(sizes, cap) ** 2))
    factors = (
        (2**k for k in range(60))
        if is_fraction(tick)
        else (m * 10**e for e in range(20) for m in _DECIMALS)
    )
    return float(f"{tick * next(f for f in factors if typical <= _WIDEST_MOVE * f):.12g}")
