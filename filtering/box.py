"""Where the integral's lanes go: Chebyshev nodes on a box that follows the posterior.

The box starts as the priors' whole range. It narrows as the posterior settles, which drops the
costly lanes of huge volatility and lets a few nodes do, and it widens when the posterior presses on
an edge. Each move means filtering the trades so far again, so moves are kept rare.
"""

from functools import reduce
from math import ceil, prod

import numpy as np

from . import chebyshev
from .axes import Axis
from .chebyshev import Span
from .focus import Focus
from .priors import Floats

TOLERANCE = 0.01  # In log evidence, along each axis.
_HEADROOM = 4  # A new box should still be accurate with this many times the trades.
_MARGIN = 0.4  # Around the posterior's window, in widths of it.
_WORTH_NARROWING = 0.5  # The share of the lanes that must go.
_MOST_NODES = 24


def whole_range(axis: Axis) -> Span:
    low, high = axis.bounds
    if axis.prior.is_point:
        return Span(low, high, 1)
    guess = _fewest(axis) + (0 if axis.scale == "linear" else min(8, ceil(high - low)))
    return Span(low, high, axis.prior.points or guess)


def review(focus: Focus, values: Floats, escapes: dict[str, int]) -> tuple[list[Span], float]:
    """The box to go on with, and the interpolation error of the present one.

    `escapes` counts, by axis, how often the posterior has left its box. It is updated.
    """
    box, narrow, errors = list(focus.box), list(focus.box), {}
    nearness = [_nearness(focus, k) for k in range(len(box))]
    for k in focus.free:
        axis, span, window = focus.axes[k], focus.box[k], focus.windows[k]
        lines = np.moveaxis(values, k, 0).reshape(span.count, -1)
        weights = reduce(np.multiply.outer, nearness[:k] + nearness[k + 1 :]).ravel()
        sizes = np.abs(chebyshev.to_coefficients(span.count) @ lines) @ weights
        errors[k] = chebyshev.error_with(sizes, span.count)

        down, up = focus.pressed(k)
        if down or up:
            escapes[axis.name] = escapes.get(axis.name, 0) + 1
            low = span.low - span.width if down else window.low - _MARGIN * window.width
            high = span.high + span.width if up else window.high + _MARGIN * window.width
            wider = _clip(axis, low, high, span.count)
            growth = max(1.0, wider.width / span.width) ** np.arange(span.count)
            box[k] = narrow[k] = _with_enough_nodes(axis, wider, sizes * growth)
            continue

        # A posterior that has wandered will wander again.
        margin = window.width * _MARGIN * 2 ** min(4, escapes.get(axis.name, 0))
        tight = Span(max(span.low, window.low - margin), min(span.high, window.high + margin), span.count)
        if tight.width < 0.8 * span.width:
            restrict = chebyshev.interpolation(span, chebyshev.nodes(tight))
            sizes = np.abs(chebyshev.to_coefficients(span.count) @ restrict @ lines) @ weights
            narrow[k] = _with_enough_nodes(axis, tight, sizes)
        elif errors[k] > TOLERANCE:
            narrow[k] = _with_enough_nodes(axis, span, sizes)
        if errors[k] > TOLERANCE:
            box[k] = narrow[k]

    # A move along rare axes alone is cheap. Any other redoes everything, so may as well be thorough.
    common = [k for k in focus.free if not focus.axes[k].rare]
    lanes, fewer = (prod(spans[k].count for k in common) for spans in (box, narrow))
    if any(box[k] != focus.box[k] for k in common) or fewer <= _WORTH_NARROWING * lanes:
        box = narrow
    return box, sum(errors.values())


def _nearness(focus: Focus, k: int) -> Floats:
    """The share of the posterior that lies nearest to each node."""
    nodes = chebyshev.nodes(focus.box[k])
    nearest = np.searchsorted(0.5 * (nodes[1:] + nodes[:-1]), focus.points[k])
    return np.bincount(nearest, focus.marginals[k], len(nodes))


def _with_enough_nodes(axis: Axis, span: Span, sizes: Floats) -> Span:
    if axis.prior.points:
        return span
    most = min(_MOST_NODES, span.count + 4)
    for count in range(_fewest(axis), most):
        if chebyshev.error_with(sizes, count) * _HEADROOM < TOLERANCE:
            return span._replace(count=count)
    return span._replace(count=most)


def _clip(axis: Axis, low: float, high: float, count: int) -> Span:
    return Span(max(low, axis.bounds[0]), min(high, axis.bounds[1]), count)


def _fewest(axis: Axis) -> int:
    return 3 if axis.scale == "linear" else 4
