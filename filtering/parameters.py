"""One model's posterior over its parameters. Nothing is computed until it is asked for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .axes import Axis
from .chebyshev import Span
from .focus import Focus, legendre
from .lanes import Layout
from .plan import sum_points
from .priors import Floats
from .proposal import shares
from .rule import Posterior, Rule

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

    def quantiles(self, levels: Floats) -> Floats:
        below = np.cumsum(self.mass)
        cell = np.minimum(np.searchsorted(below, levels), len(below) - 1)
        beyond = (below[cell] - levels) / np.maximum(self.mass[cell], 1e-300)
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

    @property
    @abstractmethod
    def _marginals(self) -> list[tuple[Floats, Floats]]:
        """For each axis, points and their masses."""

    @abstractmethod
    def _spread(self, k: int) -> Marginal: ...

    @abstractmethod
    def weighted_values(self) -> tuple[dict[str, Floats], Floats]:
        """Each parameter's value at each point, and the point's mass."""

    def marginal(self, k: int) -> Marginal:
        return Marginal.of_prior(self.axes[k]) if self.axes[k].prior.is_point else self._spread(k)

    def moments(self, k: int) -> tuple[float, float]:
        """The mean and sd along one axis."""
        points, mass = self._marginals[k]
        mean = float(points @ mass / mass.sum())
        return mean, float(np.sqrt((points - mean) ** 2 @ mass))

    def gain(self, slopes: Floats) -> float:
        """How far the log evidence rises if the log likelihood tilts about the posterior mean."""
        values, mass = self.weighted_values()
        tilt = sum(
            slope * (axis.coordinate(values[axis.name]) - self.moments(k)[0])
            for k, (axis, slope) in enumerate(zip(self.axes, slopes, strict=True))
        )
        return float(np.logaddexp.reduce(np.log(mass / mass.sum() + 1e-300) + tilt))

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
class Drawn(Parameters):
    """`log_likelihood` holds the draws' log importance weights."""

    at: Floats  # By (draw, axis).

    @cached_property
    def _mass(self) -> Floats:
        return shares(self.log_likelihood)

    @property
    def _marginals(self) -> list[tuple[Floats, Floats]]:
        return [(along, self._mass) for along in self.at.T]

    def weighted_values(self) -> tuple[dict[str, Floats], Floats]:
        values = zip(self.axes, self.at.T, strict=True)
        return {axis.name: axis.value(along) for axis, along in values}, self._mass

    def _spread(self, k: int) -> Marginal:
        """Each draw becomes a bell, moved in to keep the variance, and mirrored at the ends."""
        axis, (mean, sd), (low, high) = self.axes[k], self.moments(k), self.axes[k].bounds
        share = min(0.9, float(self._mass @ self._mass) ** 0.2)
        width = max(share * sd, 1e-6 * (high - low))
        centres = mean + (self.at[:, k] - mean) * np.sqrt(1 - share**2)
        span = Span(max(low, mean - 5 * width / share), min(high, mean + 5 * width / share), _CELLS)
        centres = np.r_[centres, 2 * low - centres, 2 * high - centres]
        # The draws are first gathered into the cells, and as many more as a bell reaches across.
        cell = (span.high - span.low) / _CELLS
        reach = int(8 * width / cell) + 1
        ends = span.low - reach * cell, span.high + reach * cell
        masses = np.tile(self._mass, 3)
        gathered, _ = np.histogram(centres, _CELLS + 2 * reach, ends, weights=masses)
        bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) * cell / width) ** 2)
        return Marginal.of_cells(axis, span, np.log(np.convolve(gathered, bell, "valid") + 1e-300))


class _OnRule(Parameters):
    @abstractmethod
    def _weighted_points(self) -> tuple[Rule, list[Floats]]: ...

    @cached_property
    def _joint(self) -> Posterior:
        return self._weighted_points()[0].posterior(self.log_likelihood)

    @cached_property
    def _marginals(self) -> list[tuple[Floats, Floats]]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return list(zip(self._weighted_points()[1], self._joint.marginals, strict=True))

    def weighted_values(self) -> tuple[dict[str, Floats], Floats]:
        points = np.meshgrid(*self._weighted_points()[1], indexing="ij")
        values = {a.name: a.value(at).ravel() for a, at in zip(self.axes, points, strict=True)}
        return values, self._joint.mass.ravel()


@dataclass(frozen=True, eq=False)
class OnGrid(_OnRule):
    rule: Rule

    def _weighted_points(self) -> tuple[Rule, list[Floats]]:
        return self.rule, [a.coordinate(a.prior.equal_grid(sum_points(a))[0]) for a in self.axes]

    def _spread(self, k: int) -> Marginal:
        points, mass = self._marginals[k]
        return Marginal.atoms(self.axes[k].value(points), mass)

    def is_coarse(self) -> bool:
        return any(len(mass) > 1 and mass.max() > 0.9 for _, mass in self._marginals)


@dataclass(frozen=True, eq=False)
class Continuous(_OnRule):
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
    layout: Layout | None  # None if the lanes are draws.
    total: Floats  # The log likelihood by (copy, lane).

    def parameters(self) -> Parameters:
        return self.read(self.layout.on_grid(self.total) if self.layout else self.total)
