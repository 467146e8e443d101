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
        for k, axis in enumerate(axes):
            if axis.base:  # The corners of a sheared box lie outside the prior.
                band = axis.lane_coordinate(np.array(axis.bounds)[:, None], self.points[k + 1])
                self.points[k] = np.clip(np.clip(self.points[k], *band), *box[k][:2])
        weights = np.ones((WIDTH, 1))
        for span, points in zip(box, self.points, strict=True):
            along = chebyshev.interpolation(span, points)
            weights = (weights[:, :, None] * along[:, None, :]).reshape(WIDTH, -1)
        self._weights = grid.on_kept(weights)

        self._box, self._grid, self._kinds = box, grid, (curved, straight)

    @cached_property
    def _fit(self) -> tuple[Floats, Floats]:
        """From the gains at the probes to those at the grid's nodes, and to the misses' r.m.s."""
        place, (curved, straight) = np.unravel_index(self._grid.kept, self._grid.shape), self._kinds
        nodes = [chebyshev.nodes(span)[index] for span, index in zip(self._box, place, strict=True)]

        def terms(at: Sequence[Floats]) -> Floats:
            within = self.regions
            scaled = [(at[k] - within[k].low) / within[k].width - 0.5 for k in curved + straight]
            return _terms(np.reshape(scaled, (-1, len(at[0]))), len(curved))

        at_probes = terms(self.points)
        fit, spare = np.linalg.pinv(at_probes, rtol=1e-3), max(1, WIDTH - at_probes.shape[1])
        return terms(nodes) @ fit, (np.eye(WIDTH) - at_probes @ fit) / np.sqrt(spare)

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

    def speak_for(self, log_likelihood: Floats, level: float) -> bool:
        """Whether `error` also holds where the log likelihood is at this level. By lane."""
        return level > np.sort(log_likelihood[-WIDTH:])[-_COUNTED] - _BELOW

    def correction_error(self, log_likelihood: Floats, distance: float) -> Floats | float:
        """At this distance from the regions' middle, in half widths. Outside, a cubic grows."""
        gain = self._gain(log_likelihood)
        if gain is None:
            return 0.0
        misses = gain @ self._fit[1].T
        growth = max(1.0, 4 * distance**3 - 3 * distance)
        return growth * np.sqrt(np.vecdot(misses, misses))

    def _gain(self, log_likelihood: Floats) -> Floats | None:
        """What the finer lattice adds at each probe; None if it was not run."""
        if log_likelihood.shape[-1] == self._kept + WIDTH:
            return None
        coarse = log_likelihood[..., self._kept : self._kept + WIDTH]
        return log_likelihood[..., -WIDTH:] - coarse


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
