"""One model's posterior over its parameters. Nothing is computed until it is asked for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .axes import Axis
from .chebyshev import Span
from .focus import Focus, legendre
from .lanes import Layout
from .plan import sum_points
from .priors import Floats
from .rule import Posterior, Rule, normalise

_INTERVAL = np.array([0.05, 0.95])
_CELLS = 400
_MIDDLES = (np.arange(_CELLS) + 0.5) * 2 / _CELLS - 1


class Marginal(NamedTuple):
    """One parameter's distribution in its own units: masses at rising values."""

    values: Floats
    mass: Floats
    widths: Floats  # Of the cell that each value stands for; 0 for an atom.

    @classmethod
    def atoms(cls, values: ArrayLike, mass: ArrayLike = 1.0) -> "Marginal":
        values = np.array(values, float, ndmin=1)
        return cls(values, np.array(mass, float, ndmin=1), np.zeros(len(values)))

    @classmethod
    def of_cells(cls, axis: Axis, span: Span, log_density: Floats) -> "Marginal":
        """From the log density in the axis's coordinate, at the middles of equal cells."""
        mass, edges = np.exp(log_density - log_density.max()), np.linspace(*span[:2], _CELLS + 1)
        return cls(
            axis.value(span.stretch(_MIDDLES)), mass / mass.sum(), np.diff(axis.value(edges))
        )

    @classmethod
    def of_prior(cls, axis: Axis) -> "Marginal":
        if axis.prior.is_point:
            return cls.atoms(axis.prior.low)
        span = Span(*axis.bounds, _CELLS)
        return cls.of_cells(axis, span, axis.log_prior(span.stretch(_MIDDLES)))

    @classmethod
    def mixture(cls, parts: Sequence["Marginal"], weights: Iterable[float]) -> "Marginal":
        scaled = (p._replace(mass=w * p.mass) for p, w in zip(parts, weights, strict=True))
        values, mass, widths = map(np.concatenate, zip(*scaled, strict=True))
        order = np.argsort(values, kind="stable")
        return cls(values[order], mass[order], widths[order])

    def quantiles(self, shares: Floats) -> Floats:
        below = np.cumsum(self.mass)
        cell = np.minimum(np.searchsorted(below, shares), len(below) - 1)
        beyond = (below[cell] - shares) / np.maximum(self.mass[cell], 1e-300)
        return self.values[cell] + (0.5 - beyond) * self.widths[cell]

    def summary(self) -> tuple[float, float, float]:
        """The mean, and the ends of the central 90% interval."""
        low, high = self.quantiles(_INTERVAL).tolist()
        return float(self.values @ self.mass), low, high


@dataclass(frozen=True, eq=False)
class Parameters(ABC):
    """Moments are in the axes' coordinates; all else is in the parameters' own units."""

    axes: Sequence[Axis]
    log_likelihood: Floats  # On the lanes.
    correction_error: float = field(default=0.0, kw_only=True)  # Of the probes' finer lattice.
    is_exhausted: bool = field(default=False, kw_only=True)  # Accuracy gave way to cost.

    @abstractmethod
    def _weighted_points(self) -> tuple[Rule, list[Floats]]: ...

    @abstractmethod
    def _spread(self, k: int) -> Marginal: ...

    @cached_property
    def _joint(self) -> Posterior:
        return self._weighted_points()[0].posterior(self.log_likelihood[None])

    @cached_property
    def _marginals(self) -> list[tuple[Floats, Floats]]:
        points, masses = self._weighted_points()[1], self._joint.marginals()
        return [(at, mass[0]) for at, mass in zip(points, masses, strict=True)]

    def marginal(self, k: int) -> Marginal:
        return Marginal.of_prior(self.axes[k]) if self.axes[k].prior.is_point else self._spread(k)

    def weighted_values(self) -> tuple[dict[str, Floats], Floats]:
        """Each parameter's value at each point of the rule, and the point's mass."""
        points = np.meshgrid(*self._weighted_points()[1], indexing="ij")
        values = {a.name: a.value(at).ravel() for a, at in zip(self.axes, points, strict=True)}
        return values, self._joint.mass.ravel().astype(float)

    def moments(self, k: int) -> tuple[float, float]:
        """The mean and sd along one axis."""
        points, mass = self._marginals[k]
        mean = float(points @ mass / mass.sum())
        return mean, float(np.sqrt((points - mean) ** 2 @ mass))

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

    def _spread(self, k: int) -> Marginal:
        points, mass = self._marginals[k]
        return Marginal.atoms(self.axes[k].value(points), mass)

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

    def _spread(self, k: int) -> Marginal:
        # The rule's few points fix the log density, which is smooth where the density is a spike.
        window, (points, mass) = self._focus.windows[k], self._marginals[k]
        unit, weights = legendre(window.count)
        axis, cells = self.axes[k], window.stretch(_MIDDLES)
        log_likelihood = np.log(mass / weights) - axis.log_prior(points)
        curve = np.polynomial.legendre.legfit(unit, log_likelihood, window.count - 1)
        between = np.polynomial.legendre.legval(_MIDDLES, curve)
        return Marginal.of_cells(axis, window, between + axis.log_prior(cells))


class Snapshot(NamedTuple):
    """A posterior as it costs least to keep."""

    read: Callable[[Floats], Parameters]
    layout: Layout
    total: Floats  # The log likelihood by (copy, lane).

    def parameters(self) -> Parameters:
        return self.read(self.layout.on_grid(self.total))
