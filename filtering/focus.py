"""A Gauss-Legendre product rule that follows the posterior.

Each axis gets a window that holds the posterior, and as many points as its curvature asks for. The
rule serves trade after trade, until the posterior nears a window's end or grows too sharp for it.
"""

from collections.abc import Sequence
from functools import cache, reduce
from math import ceil, exp, prod, sqrt
from typing import NamedTuple

import numpy as np

from . import chebyshev
from .axes import Axis
from .chebyshev import Span
from .priors import Floats
from .rule import Rule
from .stage_two import Watch

# How far the log density has fallen at a window's ends: as placed (4.5 sd), at least when fitted,
# at least where the box cuts it short, and at least while in use (2.8 sd, which loses 0.003).
_PLACED, _FITTED, _PRESSED, _IN_USE = 10.0, 7.5, 5.0, 4.0
# Along a sheared axis the rule overhangs the box. There the log likelihood is taken to fall this
# much per width of the box, as a bell does at _PLACED, and the mass there says when to move.
_OVERHANG_SLOPE, _OVERHANG_PRESSED, _OVERHANG_IN_USE = 30.0, 0.001, 0.003
# The central points lie this many conditional sd apart, for an error near exp(-2 pi² / 1.6²).
_SPACING = 1.6
_SHARPENED = 0.6  # Refit when a variance is down to this share.
_FEWEST, _MOST, _MOST_IN_ALL = 5, 160, 600_000
_ROUNDS = 40

legendre = cache(np.polynomial.legendre.leggauss)


class Spread(NamedTuple):
    """The posterior along one axis of the box, in lane coordinates."""

    points: Floats
    mass: Floats
    low: float  # The ends of all that is not negligible, inside the box.
    high: float
    below: float  # How far it seems to go past each end of the box, if it presses there.
    above: float


class Focus:
    """The rule on given windows, and the posterior that it finds for one log likelihood."""

    def __init__(
        self, axes: Sequence[Axis], box: Sequence[Span], windows: Sequence[Span], values: Floats
    ) -> None:
        self.axes, self.box, self.windows = axes, box, windows
        self.free = [k for k, axis in enumerate(axes) if not axis.prior.is_point]
        self.points = [window.stretch(legendre(window.count)[0]) for window in windows]
        self._is_outside = np.False_
        self.rule = self._build_rule()

        _, joint, self._mass, self.marginals = self.posterior = self.rule.posterior(values)
        mode = np.unravel_index(joint.argmax(), joint.shape)
        self._lines = {k: joint[(*mode[:k], slice(None), *mode[k + 1 :])] for k in self.free}
        self._drops = {k: _drops(self.marginals[k]) for k in self.free}

    @classmethod
    def fit(
        cls,
        axes: Sequence[Axis],
        box: Sequence[Span],
        windows: Sequence[Span],
        values: Floats,
        spare: float = 1.0,
    ) -> "Focus":
        """Move the windows, from a first guess, until they suit the log likelihood `values`.

        Each gets `spare` times the points that it needs.
        """
        focus = cls(axes, box, within(windows, axes, box), values)
        for _ in range(_ROUNDS):
            windows = list(focus.windows)
            for k in focus.free:
                windows[k] = focus._better_window(k, spare)
            windows = within(windows, axes, box)
            if windows == focus.windows:
                break
            focus = cls(axes, box, windows, values)
        return focus

    def watch(self, spare: float = 1.0) -> Watch:
        """What tells that this rule no longer suits a later trade, if it has `spare` points."""
        counts = [window.count for window in self.windows]
        points, limits = np.zeros((len(counts), 2, max(counts))), np.zeros((len(counts), 3))
        for k in self.free:
            (unit, weights), window, (low, high) = (
                legendre(counts[k]),
                self.windows[k],
                self.axes[k].bounds,
            )
            points[k, 0, : counts[k]], points[k, 1, : counts[k]] = unit, 1 / weights
            variance = self.marginals[k] @ unit**2 - (self.marginals[k] @ unit) ** 2
            ends = (
                exp(-_IN_USE) if is_open else 2.0
                for is_open in (window.low > low, window.high < high)
            )
            limits[k] = *ends, _SHARPENED * variance / spare**2
        common = [count for axis, count in zip(self.axes, counts, strict=True) if not axis.rare]
        overhang = np.flatnonzero(self._is_outside | np.zeros(common, bool))
        return Watch(points, limits, overhang, prod(common), _OVERHANG_IN_USE)

    @property
    def mean_log_likelihood(self) -> float:
        return float(np.vdot(self._mass, self.posterior.log_joint - self.rule.log_weights))

    def spread(self, k: int) -> Spread:
        window, span, (low, high) = self.windows[k], self.box[k], self.axes[k].bounds
        if self.axes[k].base:
            return self._sheared_spread(k)
        points, drops, below, above = self.points[k].tolist(), self._drops.get(k, []), 0.0, 0.0
        # A pile against the edge says little of where the peak is, so the step is then the box's.
        if low < span.low == window.low and drops[0] < _PRESSED:
            below = span.low - _better_end(span.low, span.high, points, drops)
        if high > span.high == window.high and drops[-1] < _PRESSED:
            above = _better_end(span.high, span.low, points[::-1], drops[::-1]) - span.high
        return Spread(self.points[k], self.marginals[k], window.low, window.high, below, above)

    def _sheared_spread(self, k: int) -> Spread:
        span, points = self.box[k], self._sheared_points(k).T.ravel()
        others = tuple(j for j in range(len(self.axes)) if j not in (k, k + 1))
        mass = self._mass.sum(axis=others, dtype=float).ravel()
        order = np.argsort(points)
        points, mass = points[order], mass[order]
        before = np.cumsum(mass)
        tail = np.exp(-_PLACED - 2)
        low, high = points[
            np.minimum(np.searchsorted(before, [tail, before[-1] - tail]), len(mass) - 1)
        ]
        # The more mass there is outside, the further off the peak must be.
        outside = mass[points < span.low].sum(), mass[points > span.high].sum()
        below, above = (
            span.width * min(1.0, 0.1 + sqrt(share)) * (share > _OVERHANG_PRESSED)
            for share in outside
        )
        low, high = np.clip([low, high], span.low, span.high).tolist()
        return Spread(points, mass, low, high, below, above)

    def _sheared_points(self, k: int) -> Floats:
        """Lane coordinates by (sigma0's point, this axis's point). sigma0's axis is the next."""
        return self.axes[k].lane_coordinate(self.points[k], self.points[k + 1][:, None])

    def _build_rule(self) -> Rule:
        bases: list[Floats | None] = [None] * len(self.axes)
        weights, penalty = [np.zeros(1)] * len(self.axes), 0.0
        for k in self.free:
            axis, span, window, points = self.axes[k], self.box[k], self.windows[k], self.points[k]
            widths = 0.5 * window.width * legendre(window.count)[1]
            weights[k] = np.log(widths) + axis.log_prior(points)
            if axis.base:
                points = self._sheared_points(k)
                outside = np.maximum(0, np.maximum(span.low - points, points - span.high)).T
                outside = outside.reshape(*outside.shape, *[1] * (len(self.axes) - k - 2))
                penalty = _OVERHANG_SLOPE / span.width * outside
                self._is_outside = outside > 0
            bases[k] = chebyshev.interpolation(span, points)
        return Rule(tuple(bases), reduce(np.add.outer, weights) - penalty)

    def _better_window(self, k: int, spare: float) -> Span:
        """The same window if it will do."""
        window, points, drops = self.windows[k], self.points[k].tolist(), self._drops[k]
        lowest, highest = _limits(self.axes[k], self.box[k])
        low = max(lowest, _better_end(window.low, window.high, points, drops))
        high = min(highest, _better_end(window.high, window.low, points[::-1], drops[::-1]))
        if (drops[0] == 0 and low < window.low) or (drops[-1] == 0 and high > window.high):
            # The peak is outside. With its far end kept, the window doubles until it gets there.
            low, high = min(low, window.low), max(high, window.high)

        # The log posterior is smooth even where the rule cannot resolve the posterior itself.
        line = self._lines[k] - np.log(legendre(window.count)[1])
        bend = np.abs(_second_difference(window.count) @ line)
        weights = np.exp(0.5 * (line[1:-1] - line[1:-1].max()))
        sharpness = sqrt(bend @ weights / weights.sum()) * (high - low) / window.width
        for_slope = _FEWEST + int(min(max(drops), _PLACED) / 4)
        needed = min(_MOST, spare * max(for_slope, np.pi * sharpness / _SPACING + 1))
        if (low, high) == window[:2] and needed <= window.count <= 1.5 * needed + 1:
            return window
        return Span(low, high, ceil(needed))


def within(windows: Sequence[Span], axes: Sequence[Axis], box: Sequence[Span]) -> list[Span]:
    """The windows cut to the box, and thinned if together they have too many points."""
    cut = []
    for window, axis, span in zip(windows, axes, box, strict=True):
        low, high = _limits(axis, span)
        if window.low < high and low < window.high:
            low, high = max(window.low, low), min(window.high, high)
        cut.append(Span(low, high, window.count))
    while prod(window.count for window in cut) > _MOST_IN_ALL:
        most = max(window.count for window in cut)
        cut = [window._replace(count=min(window.count, most - 1)) for window in cut]
    return cut


def _limits(axis: Axis, span: Span) -> tuple[float, float]:
    low, high = axis.bounds
    return (low, high) if axis.base else (max(low, span.low), min(high, span.high))


def _better_end(end: float, other_end: float, points: list[float], drops: list[float]) -> float:
    """Where to put a window's end. `points` and their `drops` run inwards from it."""
    if _FITTED <= drops[0] <= 1.4 * _PLACED:
        return end
    if drops[0] < _FITTED:
        peak = points[drops.index(0.0)]
        by_parabola = abs(end - peak) * (sqrt(_PLACED / drops[0]) - 1) if drops[0] > 0.5 else np.inf
        return end + (end - other_end) * min(1.0, max(0.05, by_parabola / abs(end - other_end)))
    inside = next(i for i, drop in enumerate(drops) if drop < _PLACED)
    if drops[inside] == 0 and drops[inside - 1] > 4 * _PLACED:
        return points[inside - 1]  # The peak may hide between the two.
    near, far = sqrt(drops[inside]), sqrt(drops[inside - 1])
    share = (sqrt(_PLACED) - near) / (far - near)
    return points[inside] + share * (points[inside - 1] - points[inside])


def _drops(marginal: Floats) -> list[float]:
    log_density = np.log(marginal / legendre(len(marginal))[1])
    return (log_density.max() - log_density).tolist()


@cache
def _second_difference(count: int) -> Floats:
    """The matrix from values at the unit points to second derivatives at the inner ones."""
    unit = legendre(count)[0]
    slopes = np.diff(np.eye(count), axis=0) / np.diff(unit)[:, None]
    return 2 * np.diff(slopes, axis=0) / (unit[2:] - unit[:-2])[:, None]
