"""Extra lanes between the Chebyshev nodes, which measure the interpolation's error outright."""

from collections.abc import Sequence

import numpy as np

from . import chebyshev
from .axes import Axis
from .chebyshev import Span
from .priors import Floats
from .tensors import SparseGrid

_COUNT, _COUNTED = 10, 5
# Multiples of irrational steps spread evenly in any number of dimensions.
_STEPS = np.sqrt([2, 3, 7, 11, 13, 17, 19, 23])


class Probes:
    """Their lanes follow the grid's, in every copy. The axes are the common ones."""

    def __init__(
        self, axes: Sequence[Axis], box: Sequence[Span], within: Sequence[Span], grid: SparseGrid
    ) -> None:
        self.values: dict[str, Floats] = {}
        self._log_prior, weights = np.zeros(_COUNT), np.ones((_COUNT, 1))
        for axis, span, region, step in zip(axes, box, within, _STEPS, strict=False):
            points = region.stretch(2 * (np.arange(1, _COUNT + 1) * step % 1) - 1)
            self.values[axis.name] = axis.value(points)
            self._log_prior += 0 if axis.prior.is_point else axis.log_prior(points)
            along = chebyshev.interpolation(span, points)
            weights = (weights[:, :, None] * along[:, None, :]).reshape(_COUNT, -1)
        self._weights = grid.on_kept(weights)

    def error(self, log_likelihood: Floats) -> Floats:
        """From values by (trade, lane): the r.m.s. miss at the probes nearest the posterior."""
        on_grid, probed = log_likelihood[:, :-_COUNT], log_likelihood[:, -_COUNT:]
        misses = (self._weights @ on_grid[:, :, None])[:, :, 0] - probed
        nearest = np.argsort(probed + self._log_prior, axis=1)[:, -_COUNTED:]
        return np.sqrt(np.mean(np.take_along_axis(misses, nearest, axis=1) ** 2, axis=1))
