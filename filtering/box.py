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

TOLERANCE = 0.02  # In log likelihood, where the posterior is.
_HEADROOM = 2  # A new box aims this far below it, along each axis.
_MARGIN = 0.08  # Around the posterior's window, in widths of it.
_NARROWER = 0.85  # A width must shrink to this share to count.
_WORTH_NARROWING = 0.5  # The share of the lanes that may remain.
_MOST_NODES = 20
_NODES_PER_UNIT = {"linear": 0.0, "log": 3.0, "logit": 1.2}


def whole_range(axis: Axis) -> Span:
    low, high = axis.bounds
    if axis.prior.is_point:
        return Span(low, high, 1)
    guess = _fewest(axis) + min(10, ceil(_NODES_PER_UNIT[axis.scale] * (high - low)))
    return Span(low, high, axis.prior.points or guess)


class Review:
    """How well a box serves one log likelihood, and which would serve better.

    The decay of the Chebyshev coefficients says how the error is shared among the axes and what
    more nodes would bring. It can be far off in size, so it is scaled to what the probes measured.
    """

    def __init__(self, focus: Focus, values: Floats, probed: float) -> None:
        self._focus, self._probed = focus, probed
        self._lines, self._weights, self._errors = {}, {}, {}
        nearness = [self._nearness(k) for k in range(values.ndim)]
        for k in focus.free:
            self._lines[k] = np.moveaxis(values, k, 0).reshape(values.shape[k], -1)
            self._weights[k] = reduce(np.multiply.outer, nearness[:k] + nearness[k + 1 :]).ravel()
            self._errors[k] = chebyshev.error_with(self._sizes(k, focus.box[k]), values.shape[k])
        self._common = [k for k in focus.free if not focus.axes[k].rare]
        self._scale = max(0.7, probed / (hypot(*(self._errors[k] for k in self._common)) + 1e-9))
        self.rare_error = hypot(*(self._errors[k] for k in focus.free if focus.axes[k].rare))
        self.pressed = any(any(focus.beyond(k)) for k in focus.free)

    def box(self, tolerance: float, patience: float, escapes: int) -> list[Span]:
        """The box to go on with. The margin grows with `escapes`: what wandered will again."""
        focus, limit = self._focus, tolerance * patience
        old, best = list(focus.box), list(focus.box)
        for k in focus.free:
            best[k] = self._best_span(k, tolerance, _MARGIN * (1 + min(escapes, 12) / 3))

        def must_move(k: int, error: float) -> bool:
            helps = best[k].count > old[k].count or best[k].width < _NARROWER * old[k].width
            return any(focus.beyond(k)) or (error > limit and helps)

        lanes, fewer = (prod(spans[k].count for k in self._common) for spans in (old, best))
        shrinks = any(best[k].width < old[k].width for k in self._common)
        saves = shrinks and fewer <= _WORTH_NARROWING * lanes and patience < 2
        if saves or any(must_move(k, self._probed) for k in self._common):
            return best
        # A move along rare axes alone is cheap, as the trades before their first split are kept.
        moved = [k for k in focus.free if k not in self._common and must_move(k, self._errors[k])]
        return [best[k] if k in moved else old[k] for k in range(len(old))]

    def bulk(self, k: int, span: Span) -> Span:
        """The middle of the posterior, inside a new span: where probes belong."""
        if k not in self._focus.free or any(self._focus.beyond(k)):
            return span
        mean, reach = self._focus.points[k] @ self._focus.marginals[k], 2.2 * self._focus.sd(k)
        return Span(max(span.low, mean - reach), min(span.high, mean + reach), 1)

    def _best_span(self, k: int, tolerance: float, margin: float) -> Span:
        focus = self._focus
        axis, old, window, (down, up) = (
            focus.axes[k],
            focus.box[k],
            focus.windows[k],
            focus.beyond(k),
        )
        low = max(axis.bounds[0], window.low - margin * window.width - down)
        high = min(axis.bounds[1], window.high + margin * window.width + up)
        span = (
            Span(low, high, old.count) if down or up or high - low < _NARROWER * old.width else old
        )
        if axis.prior.points:
            return span
        sizes = self._sizes(k, span) * _HEADROOM * (1 if axis.rare else min(3, self._scale))
        fewest, most = _fewest(axis), min(_MOST_NODES, old.count + 4)
        if span == old and not axis.rare and self._probed > tolerance:
            # What the axes do not explain is in the mixed terms, which need every axis to grow.
            fewest = old.count + (self._scale > 2 and axis.scale != "linear")
        enough = (n for n in range(fewest, most) if chebyshev.error_with(sizes, n) < tolerance)
        return span._replace(count=next(enough, most))

    def _sizes(self, k: int, span: Span) -> Floats:
        """The typical size of each coefficient along an axis, had the nodes been on this span."""
        old = self._focus.box[k]
        to_terms = chebyshev.to_coefficients(old.count)
        if span != old and old.low <= span.low and span.high <= old.high:
            to_terms = to_terms @ chebyshev.interpolation(old, chebyshev.nodes(span))
        elif span != old:  # A coefficient of order n grows as the width to the power n.
            to_terms = to_terms * min(1.3, span.width / old.width) ** np.arange(old.count)[:, None]
        return np.abs(to_terms @ self._lines[k]) @ self._weights[k]

    def _nearness(self, k: int) -> Floats:
        """The share of the posterior that lies nearest to each node."""
        nodes = chebyshev.nodes(self._focus.box[k])
        nearest = np.searchsorted(0.5 * (nodes[1:] + nodes[:-1]), self._focus.points[k])
        return np.bincount(nearest, self._focus.marginals[k], len(nodes))


def _fewest(axis: Axis) -> int:
    return 3 if axis.scale == "linear" else 4
