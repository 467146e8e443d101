"""One more pack of lanes, scattered between the Chebyshev nodes where the posterior is.

They measure the interpolation's error outright. Where the grid runs on a coarser lattice than the
plan's, they run on both, and a quadratic through the differences corrects the grid.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import combinations_with_replacement

import numpy as np

from . import chebyshev
from .axes import Axis
from .chebyshev import Span
from .priors import Floats
from .simd import WIDTH
from .tensors import SparseGrid

_COUNTED = WIDTH // 2
_BELOW = 3.0  # In log likelihood, under the least likely probe that is counted.


class Probes:
    """The axes are the common ones. In a log likelihood, the probes follow the grid's lanes."""

    def __init__(
        self, axes: Sequence[Axis], box: Sequence[Span], within: Sequence[Span], grid: SparseGrid
    ) -> None:
        self._kept, self.regions = len(grid.kept), within
        # The drift hardly feels the lattice, and there are too few probes to spare it more terms.
        curved = [k for k, axis in enumerate(axes) if within[k].width and axis.name != "mu"]
        straight = [k for k, region in enumerate(within) if region.width and k not in curved]
        units = np.zeros((len(axes), WIDTH))
        units[curved + straight] = _design(len(curved), len(straight))
        self.points = [region.stretch(unit) for region, unit in zip(within, units, strict=True)]
        self._ends: dict[str, Floats] = {}  # Of a sheared prior, where they held probes back.
        for k, axis in enumerate(axes):
            if axis.base:  # The corners of a sheared box lie outside the prior.
                band = axis.lane_coordinate(np.array(axis.bounds)[:, None], self.points[k + 1])
                is_held = (self.points[k] < band[0]).any(), (self.points[k] > band[1]).any()
                self._ends[axis.name] = np.where(is_held, axis.bounds, [-np.inf, np.inf])
                self.points[k] = np.clip(np.clip(self.points[k], *band), *box[k][:2])
        weights = np.ones((WIDTH, 1))
        for span, points in zip(box, self.points, strict=True):
            along = chebyshev.interpolation(span, points)
            weights = (weights[:, :, None] * along[:, None, :]).reshape(WIDTH, -1)
        self._weights = grid.on_kept(weights)

        self._box, self._grid, self._kinds = box, grid, (curved, straight)

    def _scaled(self, points: Sequence[Floats]) -> Floats:
        """By (free axis, point): how far from the region's middle, in its widths."""
        within, (curved, straight) = self.regions, self._kinds
        scaled = [(points[k] - within[k].low) / within[k].width - 0.5 for k in curved + straight]
        return np.reshape(scaled, (-1, len(points[0])))

    @cached_property
    def _nodes(self) -> Floats:
        place = np.unravel_index(self._grid.kept, self._grid.shape)
        return self._scaled([chebyshev.nodes(s)[i] for s, i in zip(self._box, place, strict=True)])

    @cached_property
    def _fit(self) -> tuple[Floats, Floats]:
        """From the gains at the probes to those at the grid's nodes, and to the misses' r.m.s."""
        curved = len(self._kinds[0])
        at_probes = _terms(self._scaled(self.points), curved)
        fit, spare = np.linalg.pinv(at_probes, rtol=1e-3), max(1, WIDTH - at_probes.shape[1])
        return _terms(self._nodes, curved) @ fit, (np.eye(WIDTH) - at_probes @ fit) / np.sqrt(spare)

    def corrected(self, log_likelihood: Floats) -> Floats:
        """The grid's lanes, by (..., lane), as on the plan's own lattice."""
        on_grid, gain = log_likelihood[..., : self._kept], self._gain(log_likelihood)
        return on_grid if gain is None else on_grid + _times(gain, self._fit[0])

    def error(self, log_likelihood: Floats) -> Floats:
        """From values by (trade, lane): the r.m.s. miss at the likeliest probes."""
        probed = log_likelihood[:, self._kept : self._kept + WIDTH]
        misses = log_likelihood[:, : self._kept] @ self._weights.T - probed
        counted = probed >= np.sort(probed)[:, -_COUNTED, None]
        return np.sqrt(np.vecdot(misses * counted, misses) / counted.sum(axis=1))

    def cover(self, axes: Sequence[Axis]) -> bool:
        """Whether these priors allow nothing from which another prior kept the probes."""
        ends = ((self._ends[axis.name], axis.bounds) for axis in axes if axis.base)
        return all(held[0] <= low and high <= held[1] for held, (low, high) in ends)

    def speak_for(self, log_likelihood: Floats, level: float) -> bool:
        """Whether `error` also holds where the log likelihood is at this level. By lane."""
        return level > np.sort(log_likelihood[-WIDTH:])[-_COUNTED] - _BELOW

    def misfit(self, log_likelihood: Floats) -> Floats:
        """From values by (trade, lane): the correction's r.m.s. miss, inside the regions."""
        gain = self._gain(log_likelihood)
        if gain is None:
            return np.zeros(len(log_likelihood))
        misses = gain @ self._fit[1].T
        return np.sqrt(np.vecdot(misses, misses))

    def distance(self, weights: Floats) -> Floats:
        """Each trade's largest r.m.s. distance from a region's middle, in half widths.

        The weights give posterior means, and are by (trade, copy, lane).
        """
        return 2 * np.sqrt((weights.sum(axis=1) @ self._nodes.T**2).max(axis=1, initial=0))

    def _gain(self, log_likelihood: Floats) -> Floats | None:
        """What the finer lattice adds at each probe; None if it was not run."""
        if log_likelihood.shape[-1] == self._kept + WIDTH:
            return None
        coarse = log_likelihood[..., self._kept : self._kept + WIDTH]
        return log_likelihood[..., -WIDTH:] - coarse


def growth(distance: Floats | float) -> Floats:
    """Of the correction's error, at this `distance`. Outside the regions, a cubic grows."""
    return np.maximum(1.0, 4 * distance**3 - 3 * distance)


def _times(values: Floats, matrix: Floats) -> Floats:
    """The matrix applied along the last axis, in one product."""
    return (values.reshape(-1, values.shape[-1]) @ matrix.T).reshape(*values.shape[:-1], -1)


def _terms(units: Floats, curved: int) -> Floats:
    """By (..., point, term), from (..., axis, point): quadratic in the first axes, then linear."""
    ones, rows = np.ones(units.shape[:-2] + units.shape[-1:]), list(np.moveaxis(units, -2, 0))
    products = [a * b for a, b in combinations_with_replacement([ones, *rows[:curved]], 2)]
    return np.stack(products + rows[curved:], axis=-1)


@cache
def _design(curved: int, straight: int) -> Floats:
    """Points by (axis, probe) in [-1, 1]: of some Latin hypercubes, the best for fitting `_terms`.

    A regular sequence would not do, as its points lie near a few planes.
    """
    levels = np.broadcast_to(np.linspace(-1, 1, WIDTH), (200, curved + straight, WIDTH))
    designs = np.random.default_rng(0).permuted(levels, axis=2)
    terms = _terms(designs, curved)
    return designs[np.argmax(np.linalg.slogdet(terms.mT @ terms)[1])]
