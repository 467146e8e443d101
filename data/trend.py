"""Keep the tick rule fair in a strong trend.

In a rising market the rises outweigh the falls. The tick rule calls the rises buys, so buys look
more volatile than sells although sides have no effect at all. Take prices as a random walk plus
noise, and let r be a smoothed estimate of the value's move at each trade. The evidence for a side
effect then grows with the sum of side × (r² − its mean). The trend's part of that sum is cancelled
by giving the trend's side to a few calm trades.
"""

from math import sqrt

import numpy as np
import pandas as pd

from ..filtering.priors import Floats
from .arrays import moves_of

_STRONG = 2.5  # In standard deviations. Under a weaker trend, the tick rule is left alone.
_FEWEST = 200
_WIDEST = 5  # Moves are capped at so many times their r.m.s.: a gap or a jump is no trend.
_GOLDEN = 0.6180339887  # Its multiples spread evenly, whatever part of them is taken.


def with_the_trend(price: Floats, ticked: Floats) -> Floats:
    """The trend's sign for the trades to turn, else 0. `ticked` is 0 where a side is known."""
    sign, moves = np.zeros(len(price)), moves_of(price)
    if len(moves) < _FEWEST or not moves.any():
        return sign
    widest = _WIDEST * sqrt(_squared(moves) / np.count_nonzero(moves))
    moves.clip(-widest, widest, out=moves)
    drift = float(moves.mean())
    walk, noise = _variances(moves - drift)
    if not walk or abs(drift) * sqrt(len(moves)) < _STRONG * sqrt(walk):
        return sign

    level = _smoothed(moves - drift, walk / noise)
    excess, calm_excess = ((r**2 - np.mean(r**2)) for r in (level + drift, level))
    bias = np.sign(drift) * float(ticked @ (excess - calm_excess))
    bias *= 1 - walk / (walk + 2 * noise) / 2  # The trend itself has turned some calm trades.
    against = np.flatnonzero((ticked * drift < 0) & (excess < 0))
    # Trades at an unchanged price go first, as the tick rule knows least about them.
    against = against[np.argsort((moves[against] != 0) + against * _GOLDEN % 1)]
    sign[against[np.cumsum(-2 * excess[against]) <= bias]] = np.sign(drift)
    return sign


def _variances(moves: Floats) -> tuple[float, float]:
    """Of the value's move from trade to trade, and of the noise in a price."""
    stride, path = min(len(moves) // 25, 200), np.cumsum(moves)
    short = _squared(moves) / len(moves)
    long = _squared(path[stride:] - path[:-stride]) / (len(moves) - stride)
    walk = max((long - short) / (stride - 1), long / stride / 4)
    return walk, max((short - walk) / 2, 1e-6 * walk)


def _squared(values: Floats) -> float:
    return float(np.einsum("i,i", values, values))


def _smoothed(moves: Floats, signal: float) -> Floats:
    """The Kalman smoother in its steady state: an exponential mean forwards, then backwards."""
    gain = 2 / (1 + sqrt(1 + 4 / signal))
    for _ in range(2):
        moves = pd.Series(np.r_[0, moves]).ewm(alpha=gain, adjust=False).mean().to_numpy()[:0:-1]
    return moves
