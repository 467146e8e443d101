"""One model's posterior over its parameters. Nothing is computed until it is asked for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from .axes import Axis
from .chebyshev import Span
from .focus import Focus, legendre, within
from .plan import sum_points
from .priors import Floats
from .rule import Rule, normalise

_INTERVAL = np.array([0.05, 0.95])


@dataclass(frozen=True, eq=False)
class Parameters(ABC):
    """Moments are in the axes' coordinates; `summary` is in the parameters' own units."""

    axes: Sequence[Axis]
    log_likelihood: Floats  # On the lanes.

    @abstractmethod
    def _weighted_points(self) -> tuple[Rule, list[Floats]]: ...

    @abstractmethod
    def _interval(self, k: int) -> Floats: ...

    @cached_property
    def _marginals(self) -> list[tuple[Floats, Floats]]:
        rule, points = self._weighted_points()
        masses = rule.posterior(self.log_likelihood[None]).marginals()
        return [(at, mass[0]) for at, mass in zip(points, masses, strict=True)]

    def moments(self, k: int) -> tuple[float, float]:
        """The mean and sd along one axis."""
        points, mass = self._marginals[k]
        mean = float(points @ mass / mass.sum())
        return mean, float(np.sqrt((points - mean) ** 2 @ mass))

    def summary(self, k: int) -> tuple[float, float, float]:
        """The mean, and the ends of the central 90% interval."""
        axis, (points, mass) = self.axes[k], self._marginals[k]
        if axis.prior.is_point:
            return axis.prior.low, axis.prior.low, axis.prior.low
        low, high = axis.value(self._interval(k))
        return float(axis.value(points) @ mass), low, high

    def gain(self, slopes: Floats) -> float:
        """How far the log evidence rises if the log likelihood tilts about the posterior mean."""
        rule, points = self._weighted_points()
        joint = rule.log_joint(self.log_likelihood[None])
        tilts = [slope * (points[k] - self.moments(k)[0]) for k, slope in enumerate(slopes)]
        tilted = normalise(joint + reduce(np.add.outer, tilts))
        return float(tilted.log_evidence[0] - normalise(joint).log_evidence[0])

    def piled_up(self, k: int) -> tuple[bool, bool]:
        """Whether the posterior is pressed against the low and high end of the prior's range."""
        axis, (points, mass) = self.axes[k], self._marginals[k]
        # Judged where the prior is flat, so that an untouched prior is not taken for a pile.
        values, ends = axis.value(points), np.array([axis.prior.low, axis.prior.high])
        if axis.prior.shape == "log-uniform":
            values, ends = np.log(values), np.log(ends)
        mean = values @ mass
        sd = np.sqrt((values - mean) ** 2 @ mass)
        if axis.prior.is_point or sd > 0.2 * (ends[1] - ends[0]):
            return False, False
        # An exponential pile has its mean 1 sd from the wall, and half a bell 1.3.
        near = np.abs(ends - mean) < 1.35 * sd + 1e-6 * (ends[1] - ends[0])
        return bool(near[0]), bool(near[1])

    def is_coarse(self) -> bool:
        """Whether the posterior is too narrow for a sum's grid."""
        return False


@dataclass(frozen=True, eq=False)
class OnGrid(Parameters):
    rule: Rule

    def _weighted_points(self) -> tuple[Rule, list[Floats]]:
        return self.rule, [a.coordinate(a.prior.equal_grid(sum_points(a))[0]) for a in self.axes]

    def _interval(self, k: int) -> Floats:
        points, mass = self._marginals[k]
        return points[np.searchsorted(np.cumsum(mass), _INTERVAL)]

    def is_coarse(self) -> bool:
        return any(len(mass) > 1 and mass.max() > 0.9 for _, mass in self._marginals)


@dataclass(frozen=True, eq=False)
class Continuous(Parameters):
    box: Sequence[Span]
    windows: Sequence[Span]

    @cached_property
    def _focus(self) -> Focus:
        return Focus.fit(self.axes, self.box, self.windows, self.log_likelihood)

    def _weighted_points(self) -> tuple[Rule, list[Floats]]:
        return self._focus.rule, self._focus.points

    def _interval(self, k: int) -> Floats:
        # A distribution function needs more points than a total does.
        windows = list(self._focus.windows)
        windows[k] = windows[k]._replace(count=2 * windows[k].count + 8)
        fine = Focus(self.axes, self.box, within(windows, self.axes, self.box), self.log_likelihood)
        unit, weights = legendre(fine.windows[k].count)
        density = np.polynomial.Legendre.fit(
            unit, fine.marginals[k] / weights, len(unit) - 1, [-1, 1]
        )
        dense = np.linspace(-1, 1, 1001)
        below = np.maximum.accumulate(density.integ(lbnd=-1)(dense))
        return fine.windows[k].stretch(np.interp(_INTERVAL, below, dense))
