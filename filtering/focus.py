"""A Gauss-Legendre product rule that follows the posterior.

Each axis gets a window that holds the posterior, and as many points as its curvature asks for. The
rule serves trade after trade, until the posterior nears a window's end or grows too sharp for it.
"""

from collections.abc import Sequence
from functools import cache
from math import ceil, prod, sqrt

import numpy as np
from numpy.typing import NDArray

from . import chebyshev
from .axes import Axis
from .chebyshev import Span
from .priors import Floats
from .rule import Posterior, Rule, normalise

# How far the log density has fallen at a window's ends: as placed (4.5 sd), at least when fitted,
# at least where the box cuts it short, and at least while in use (2.8 sd, which loses 0.003).
_PLACED, _FITTED, _PRESSED, _IN_USE = 10.0, 7.5, 5.0, 4.0
# The central points lie this many conditional sd apart, for an error near exp(-2 pi² / 1.6²).
_SPACING = 1.6
_SHARPENED = 0.6  # Refit when a variance is down to this share.
_FEWEST, _MOST, _MOST_IN_ALL = 5, 96, 600_000
_ROUNDS = 40

legendre = cache(np.polynomial.legendre.leggauss)


class Focus:
    """The rule on given windows, and the posterior that it finds for one log likelihood."""

    def __init__(
        self, axes: Sequence[Axis], box: Sequence[Span], windows: Sequence[Span], values: Floats
    ) -> None:
        self.axes, self.box, self.windows = axes, box, windows
        self.points = [window.stretch(legendre(window.count)[0]) for window in windows]
        bases: list[Floats | None] = []
        log_weights = []
        for axis, span, window, points in zip(axes, box, windows, self.points, strict=True):
            if axis.prior.is_point:
                bases.append(None)
                log_weights.append(np.zeros(1))
            else:
                bases.append(chebyshev.interpolation(span, points))
                widths = 0.5 * window.width * legendre(window.count)[1]
                log_weights.append(np.log(widths) + axis.log_prior(points))
        self.rule = Rule.product(bases, log_weights)
        self.free = [k for k, axis in enumerate(axes) if not axis.prior.is_point]

        joint = self.rule.log_joint(values[None])
        mode = np.unravel_index(joint.argmax(), joint.shape)[1:]
        self._lines = {
            k: joint[(0, *mode[:k], slice(None), *mode[k + 1 :])].copy() for k in self.free
        }
        self.marginals = [marginal[0] for marginal in normalise(joint).marginals]
        self._drops = {k: _drops(self.marginals[k]) for k in self.free}
        self._variances = {k: _variance(self.marginals[k]) for k in self.free}

    @classmethod
    def fit(
        cls, axes: Sequence[Axis], box: Sequence[Span], windows: Sequence[Span], values: Floats
    ) -> "Focus":
        """Move the windows, from a first guess, until they suit the log likelihood `values`."""
        focus = cls(axes, box, within(windows, box), values)
        for _ in range(_ROUNDS):
            windows = list(focus.windows)
            for k in focus.free:
                windows[k] = focus._better_window(k)
            windows = within(windows, box)
            if windows == focus.windows:
                break
            focus = cls(axes, box, windows, values)
        return focus

    def sd(self, k: int) -> float:
        return 0.5 * self.windows[k].width * sqrt(max(0.0, self._variances[k]))

    def beyond(self, k: int) -> tuple[float, float]:
        """How far the posterior seems to go past the box's low and high end, if it presses there."""
        window, span, (low, high) = self.windows[k], self.box[k], self.axes[k].bounds
        points, drops, down, up = self.points[k].tolist(), self._drops[k], 0.0, 0.0
        # A pile against the edge says little of where the peak is, so the step is then the box's.
        if low < span.low == window.low and drops[0] < _PRESSED:
            down = window.low - _better_end(window.low, window.low + span.width, points, drops)
        if high > span.high == window.high and drops[-1] < _PRESSED:
            other = window.high - span.width
            up = _better_end(window.high, other, points[::-1], drops[::-1]) - window.high
        return down, up

    def outgrown(self, posterior: Posterior) -> NDArray[np.bool_]:
        """For each trade, whether this rule no longer suits it."""
        unfit = np.zeros(len(posterior.log_evidence), bool)
        for k in self.free:
            marginal, window, (low, high) = (
                posterior.marginals[k],
                self.windows[k],
                self.axes[k].bounds,
            )
            if marginal.shape[1] == 1:
                continue  # Summed out.
            density = marginal / legendre(window.count)[1]
            limit = density.max(axis=1) * np.exp(-_IN_USE)
            if window.low > low:
                unfit |= density[:, 0] > limit
            if window.high < high:
                unfit |= density[:, -1] > limit
            unfit |= _variance(marginal) < _SHARPENED * self._variances[k]
        return unfit

    def _better_window(self, k: int) -> Span:
        """The same window if it will do."""
        window, points, drops = self.windows[k], self.points[k].tolist(), self._drops[k]
        low = max(self.box[k].low, _better_end(window.low, window.high, points, drops))
        high = min(
            self.box[k].high, _better_end(window.high, window.low, points[::-1], drops[::-1])
        )

        # The log posterior is smooth even where the rule cannot resolve the posterior itself.
        line = self._lines[k]
        bend = np.abs(_second_difference(window.count) @ (line - np.log(legendre(window.count)[1])))
        weights = np.exp(0.5 * (line[1:-1] - line[1:-1].max()))
        sharpness = sqrt(bend @ weights / weights.sum()) * (high - low) / window.width
        needed = min(
            _MOST,
            max(_FEWEST + int(min(max(drops), _PLACED) / 4), np.pi * sharpness / _SPACING + 1),
        )
        if (low, high) == window[:2] and needed <= window.count <= 1.5 * needed + 1:
            return window
        return Span(low, high, ceil(needed))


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


def within(windows: Sequence[Span], box: Sequence[Span]) -> list[Span]:
    """The windows cut to the box, and thinned if together they have too many points."""
    cut = [
        Span(max(window.low, span.low), min(window.high, span.high), window.count)
        for window, span in zip(windows, box, strict=True)
    ]
    while prod(window.count for window in cut) > _MOST_IN_ALL:
        most = max(window.count for window in cut)
        cut = [window._replace(count=min(window.count, most - 1)) for window in cut]
    return cut


def _drops(marginal: Floats) -> list[float]:
    log_density = np.log(marginal / legendre(len(marginal))[1])
    return (log_density.max() - log_density).tolist()


def _variance(marginal: Floats) -> Floats:
    """In the unit coordinate of the window."""
    unit = legendre(marginal.shape[-1])[0]
    return (marginal * unit**2).sum(axis=-1) - (marginal * unit).sum(axis=-1) ** 2


@cache
def _second_difference(count: int) -> Floats:
    """The matrix from values at the unit points to second derivatives at the inner ones."""
    unit = legendre(count)[0]
    slopes = np.diff(np.eye(count), axis=0) / np.diff(unit)[:, None]
    return 2 * np.diff(slopes, axis=0) / (unit[2:] - unit[:-2])[:, None]
