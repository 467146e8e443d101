"""Where the integral's lanes go: Chebyshev nodes on a box that follows the posterior.

The box starts as the priors' whole range. It narrows as the posterior settles, which drops the
costly lanes of huge volatility and lets a few nodes do, and it moves when the posterior presses on
an edge. Each move means filtering the trades so far again, so moves are kept rare.
"""

from collections.abc import Sequence
from functools import reduce
from math import ceil, hypot, prod, sqrt

import numpy as np

from . import chebyshev
from .axes import Axis
from .chebyshev import Span
from .focus import Focus
from .priors import Floats

_HEADROOM = 2  # A new box aims this far below the tolerance, along each axis.
_MARGIN = 0.08  # Around the posterior, in widths of it.
_NARROWER = 0.85  # A width must shrink to this share to count.
_WORTH_NARROWING = 0.5  # The share of the lanes that may remain.
_MOST_NODES = 24
_NODES_PER_UNIT = {"linear": 0.0, "log": 3.0, "logit": 1.2}
_PROBED_SD = 2.2
_TRACE = 5e-4


def whole_range(axis: Axis) -> Span:
    low, high = axis.lane_bounds
    if axis.prior.is_point:
        return Span(low, high, 1)
    more = 0 if axis.rare else min(10, ceil(_NODES_PER_UNIT[axis.scale] * (high - low)))
    return Span(low, high, axis.prior.points or _fewest(axis) + more)


def overlaps_prior(axis: Axis, span: Span) -> bool:
    low, high = axis.lane_bounds
    return axis.prior.is_point or (span.low < high and low < span.high)


def inside_prior(axis: Axis, span: Span) -> Span:
    """For a span that was chosen under another prior."""
    low, high = axis.lane_bounds
    return Span(max(low, span.low), min(high, span.high), span.count)


class Review:
    """How well a box serves one log likelihood, and which would serve better.

    The decay of the Chebyshev coefficients says how the error is shared among the axes and what
    more nodes would bring. It can be far off in size, so it is scaled to what the probes measured.
    """

    def __init__(self, focus: Focus, values: Floats, error: float) -> None:
        self._axes, self._box, self._free, self.error = focus.axes, focus.box, focus.free, error
        self._spreads = [focus.spread(k) for k in range(values.ndim)]
        self._lines, self._weights, self._errors = {}, {}, {}
        nearness = [self._nearness(k) for k in range(values.ndim)]
        for k in self._free:
            self._lines[k] = values.transpose(
                k, *(j for j in range(values.ndim) if j != k)
            ).reshape(values.shape[k], -1)
            self._weights[k] = reduce(np.multiply.outer, nearness[:k] + nearness[k + 1 :]).ravel()
            self._errors[k] = chebyshev.error_with(self._sizes(k, self._box[k]), values.shape[k])
        self._common = [k for k in self._free if not self._axes[k].rare]
        self._scale = max(0.7, error / (hypot(*(self._errors[k] for k in self._common)) + 1e-9))
        self.rare_error = hypot(*(self._errors[k] for k in self._free if self._axes[k].rare))
        self.is_mixed = self._scale > 2  # What the axes do not explain is in the mixed terms.
        self.pressed = any(map(self._presses, self._free))

    def box(
        self, tolerance: float, limit: float, escapes: int, may_thin: bool, is_dear: bool
    ) -> list[Span]:
        """The next box. It aims at the tolerance, but moves only for an error over `limit`.

        The margin grows with `escapes`, as a posterior that has wandered will again. Unless the
        present box `is_dear`, it does not narrow just to save lanes.
        """
        old, best = list(self._box), list(self._box)
        for k in self._free:
            best[k] = self._best_span(k, tolerance, _MARGIN * (1 + min(escapes, 12) / 3))
            if not may_thin:
                best[k] = best[k]._replace(count=max(best[k].count, old[k].count))

        def must_move(k: int, error: float) -> bool:
            helps = best[k].count > old[k].count or best[k].width < old[k].width
            return self._presses(k) or (error > limit and helps)

        lanes, fewer = (prod(spans[k].count for k in self._common) for spans in (old, best))
        shrinks = any(best[k].width < old[k].width for k in self._common)
        saves = is_dear and shrinks and fewer <= _WORTH_NARROWING * lanes
        if saves or any(must_move(k, self.error) for k in self._common):
            return best
        # A move along rare axes alone is cheap, as the trades before their first split are kept.
        moved = [k for k in self._free if self._axes[k].rare and must_move(k, self._errors[k])]
        return [best[k] if k in moved else old[k] for k in range(len(old))]

    def bulk(self, k: int, span: Span) -> Span:
        """The middle of the posterior, inside a new span: where probes belong."""
        points, mass, *_ = self._spreads[k]
        if k not in self._free:
            return span
        mean = min(max(points @ mass / mass.sum(), span.low), span.high)
        reach = max(
            _PROBED_SD * sqrt((points - mean) ** 2 @ mass),
            span.width / (4 if self._presses(k) else 10),
        )
        return Span(max(span.low, mean - reach), min(span.high, mean + reach), 1)

    def distance(self, regions: Sequence[Span]) -> float:
        """The posterior's largest r.m.s. distance from a common axis's region, in half widths."""
        distances, rare = [0.0], len(self._axes) - len(regions)
        for k in self._common:
            (points, mass, *_), region = self._spreads[k], regions[k - rare]
            away = (2 * points - region.low - region.high) / region.width
            distances.append(sqrt(away**2 @ mass))
        return max(distances)

    def lies_within(self, box: Sequence[Span]) -> bool:
        """Whether all but a trace of the posterior is in another box."""
        for k in self._free:
            points, mass, *_ = self._spreads[k]
            if mass[(points < box[k].low) | (points > box[k].high)].sum() > _TRACE:
                return False
        return not self.pressed

    def _presses(self, k: int) -> bool:
        return bool(self._spreads[k].below or self._spreads[k].above)

    def _best_span(self, k: int, tolerance: float, margin: float) -> Span:
        axis, old, spread = self._axes[k], self._box[k], self._spreads[k]
        margin = max(margin * (spread.high - spread.low), 0.01 * old.width)
        low = max(axis.lane_bounds[0], spread.low - margin - spread.below)
        high = min(axis.lane_bounds[1], spread.high + margin + spread.above)
        moves = self._presses(k) or high - low < _NARROWER * old.width
        span = Span(low, high, old.count) if moves else old
        if axis.prior.points:
            return span
        sizes = self._sizes(k, span) * _HEADROOM * (1 if axis.rare else min(3, self._scale))
        fewest, most = _fewest(axis), min(_MOST_NODES, old.count + 4)
        if span == old and (axis.rare or self.error > tolerance):
            fewest = old.count
        elif span == old:
            fewest = max(fewest, old.count - 3)
        enough = (n for n in range(fewest, most) if chebyshev.error_with(sizes, n) < tolerance)
        return span._replace(count=next(enough, most))

    def _sizes(self, k: int, span: Span) -> Floats:
        """The typical size of each coefficient along an axis, had the nodes been on this span."""
        old = self._box[k]
        to_terms = chebyshev.to_coefficients(old.count)
        if span != old and old.low <= span.low and span.high <= old.high:
            to_terms = to_terms @ chebyshev.interpolation(old, chebyshev.nodes(span))
        elif span != old:  # A coefficient of order n grows as the width to the power n.
            to_terms = to_terms * min(1.3, span.width / old.width) ** np.arange(old.count)[:, None]
        return np.abs(to_terms @ self._lines[k]) @ self._weights[k]

    def _nearness(self, k: int) -> Floats:
        """The share of the posterior that lies nearest to each node."""
        if k not in self._free:
            return np.ones(1)
        nodes, (points, mass, *_) = chebyshev.nodes(self._box[k]), self._spreads[k]
        return np.bincount(
            np.searchsorted(0.5 * (nodes[1:] + nodes[:-1]), points), mass, len(nodes)
        ).astype(float)


def _fewest(axis: Axis) -> int:
    """No probe watches a rare axis, so it needs enough coefficients to show their decay."""
    if axis.rare:
        return 11 if axis.kinked else 6
    return 3 if axis.scale == "linear" else 4
