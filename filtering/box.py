"""Where the integral's lanes go: Chebyshev nodes on a box that follows the posterior.

The box starts as the priors' whole range. It narrows as the posterior settles, which drops the
costly lanes of huge volatility and lets a few nodes do, and it moves when the posterior presses on
an edge. Each move means filtering the trades so far again, so moves are kept rare.
"""

from functools import reduce
from math import ceil, hypot, prod

import numpy as np

from . import chebyshev
from .axes import Axis
from .chebyshev import Span
from .focus import Focus
from .priors import Floats

TOLERANCE = 0.015  # In log evidence, along each axis.
_HEADROOM = 2  # A new box should still be accurate with this many times the trades.
_MARGIN = 0.08  # Around the posterior's window, in widths of it.
_WORTH_NARROWING = 0.55  # The share of the lanes that may remain.
_MOST_NODES = 16


def whole_range(axis: Axis) -> Span:
    low, high = axis.bounds
    if axis.prior.is_point:
        return Span(low, high, 1)
    guess = _fewest(axis) + (0 if axis.scale == "linear" else min(6, ceil(0.7 * (high - low))))
    return Span(low, high, axis.prior.points or guess)


def review(focus: Focus, values: Floats, escapes: int, just_moved: bool) -> tuple[list[Span], float]:
    """The box to go on with, and the interpolation error of the present one.

    A posterior that has wandered will wander again, so the margin grows with its `escapes`.
    """
    needed, best, errors = list(focus.box), list(focus.box), []
    nearness = [_nearness(focus, k) for k in range(len(needed))]
    for k in focus.free:
        axis, span, window = focus.axes[k], focus.box[k], focus.windows[k]
        lines = np.moveaxis(values, k, 0).reshape(span.count, -1)
        weights = reduce(np.multiply.outer, nearness[:k] + nearness[k + 1 :]).ravel()
        sizes = np.abs(chebyshev.to_coefficients(span.count) @ lines) @ weights
        spread = focus.sd(k)
        errors.append(_error(sizes, span, spread))

        margin = window.width * _MARGIN * (1 + min(escapes, 12) / 3)
        beyond = focus.beyond(k)
        low = max(axis.bounds[0], window.low - margin - beyond[0])
        high = min(axis.bounds[1], window.high + margin + beyond[1])
        if not any(beyond) and high - low > 0.85 * span.width and errors[-1] <= TOLERANCE:
            continue
        # A coefficient of order n scales as the width to the power n.
        scaled = sizes * ((high - low) / span.width) ** np.arange(span.count)
        if span.low <= low and high <= span.high:
            restrict = chebyshev.interpolation(span, chebyshev.nodes(Span(low, high, span.count)))
            scaled = np.abs(chebyshev.to_coefficients(span.count) @ restrict @ lines) @ weights
        best[k] = _with_enough_nodes(axis, Span(low, high, span.count), scaled, spread)
        improves = best[k].count > span.count or best[k].width < 0.85 * span.width
        if any(beyond) or (errors[-1] > TOLERANCE * (1 + just_moved) and improves):
            needed[k] = best[k]

    # A move along rare axes alone is cheap. Any other redoes everything, so may as well be thorough.
    common = [k for k in focus.free if not focus.axes[k].rare]
    lanes, fewer = (prod(spans[k].count for k in common) for spans in (needed, best))
    thorough = any(needed[k] != focus.box[k] for k in common) or (fewer <= _WORTH_NARROWING * lanes and not just_moved)
    return best if thorough else needed, hypot(*errors)


def _error(sizes: Floats, span: Span, spread: float) -> float:
    """The error oscillates between nodes, so a posterior that covers several averages it out."""
    averaging = max(0.2, np.exp(-0.5 * (2 * span.count * spread / span.width) ** 2))
    return chebyshev.error_with(sizes, span.count) * averaging


def _nearness(focus: Focus, k: int) -> Floats:
    """The share of the posterior that lies nearest to each node."""
    nodes = chebyshev.nodes(focus.box[k])
    nearest = np.searchsorted(0.5 * (nodes[1:] + nodes[:-1]), focus.points[k])
    return np.bincount(nearest, focus.marginals[k], len(nodes))


def _with_enough_nodes(axis: Axis, span: Span, sizes: Floats, spread: float) -> Span:
    if axis.prior.points:
        return span
    most = min(_MOST_NODES, span.count + 3)
    for count in range(_fewest(axis), most):
        if _error(sizes, span._replace(count=count), spread / _HEADROOM**0.5) * _HEADROOM < TOLERANCE:
            return span._replace(count=count)
    return span._replace(count=most)


def _fewest(axis: Axis) -> int:
    return 3 if axis.scale == "linear" else 4
