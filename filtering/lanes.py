"""Lay a grid out as lanes."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .axes import Axis
from .history import FACTORS
from .packs import pack_lanes
from .plan import Plan
from .priors import Floats
from .simd import WIDTH
from .tensors import SparseGrid


class Lanes:
    """Each point of the rare axes is one *copy* of the packs of the other, common, axes.

    If `sparse`, the values must be Chebyshev nodes, and only some of their products are filtered.
    """

    def __init__(
        self, plan: Plan, axes: Sequence[Axis], values: Sequence[Floats], sparse: bool = False
    ) -> None:
        shape, rare = tuple(len(points) for points in values), sum(axis.rare for axis in axes)
        self._rare_shape, self._common_shape = shape[:rare], shape[rare:]
        self._sparse = SparseGrid(shape[rare:]) if sparse else None
        kept = self._sparse.kept if self._sparse else np.arange(prod(shape[rare:]))
        self.rare_columns = [FACTORS.index(axis.name) for axis in axes[:rare]]
        self.common = [(axes[k].name, values[k].tolist(), sparse) for k in range(rare, len(axes))]
        self.copies, self.per_copy = prod(shape[:rare]), len(kept)
        self.packs_per_copy = -(-self.per_copy // WIDTH)
        self.points_per_copy = prod(shape[rare:])

        # Each copy fills whole packs, so that its beliefs can be handed to another.
        padded = kept[np.minimum(np.arange(self.packs_per_copy * WIDTH), self.per_copy - 1)]
        flat = (self.points_per_copy * np.arange(self.copies)[:, None] + padded).ravel()
        place = np.unravel_index(flat, shape)
        points = {a.name: v[i] for a, v, i in zip(axes, values, place, strict=True)}
        self.packs = pack_lanes(plan.lattice, lane_table(plan, points))

    def on_grid(self, values: NDArray[Any]) -> NDArray[Any]:
        """From (..., copy, lane) to (..., *grid). With one copy, the rare axes have length 1."""
        *leading, copies, _ = values.shape
        rare = self._rare_shape if copies > 1 else (1,) * len(self._rare_shape)
        filled = self._sparse.fill(values) if self._sparse else values
        return filled.reshape(*leading, *rare, *self._common_shape)


def lane_table(plan: Plan, points: Mapping[str, Any]) -> dict[str, Any]:
    """The table for `pack_lanes`, from parameters as their priors mean them."""
    effects = {
        name: points.get(name, 0.0) * (points["sigma0"] if prior.relative else 1)
        for name, prior in plan.priors.effects.items()
    }
    return {**plan.background._asdict(), **points, **effects}
