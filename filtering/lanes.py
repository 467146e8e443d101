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

    A copy holds the points that `grid` keeps of the common axes, then any `extra` points.
    """

    def __init__(
        self,
        plan: Plan,
        axes: Sequence[Axis],
        values: Sequence[Floats],
        grid: SparseGrid,
        extra: Mapping[str, Floats] | None = None,
    ) -> None:
        rare = sum(axis.rare for axis in axes)
        self._grid, self._rare_shape = grid, tuple(len(points) for points in values[:rare])
        self.rare_columns = [FACTORS.index(axis.name) for axis in axes[:rare]]
        self.copies = prod(self._rare_shape)

        place = np.unravel_index(grid.kept, grid.shape)
        common = {
            axis.name: np.concatenate([points[index], extra[axis.name] if extra else []])
            for axis, points, index in zip(axes[rare:], values[rare:], place, strict=True)
        }
        self.per_copy = len(common["rho"])
        self.packs_per_copy = -(-self.per_copy // WIDTH)
        # Each copy fills whole packs, so that its beliefs can be handed to another.
        padded = np.minimum(np.arange(self.packs_per_copy * WIDTH), self.per_copy - 1)
        points = {name: np.tile(column[padded], self.copies) for name, column in common.items()}
        for axis, column in zip(axes, np.meshgrid(*values[:rare], indexing="ij"), strict=False):
            points[axis.name] = np.repeat(column, len(padded))
        self.packs = pack_lanes(plan.lattice, lane_table(plan, points))

    def on_grid(self, values: NDArray[Any]) -> NDArray[Any]:
        """From (..., copy, lane) to (..., *grid). With one copy, the rare axes have length 1."""
        *leading, copies, _ = values.shape
        rare = self._rare_shape if copies > 1 else (1,) * len(self._rare_shape)
        filled = self._grid.fill(values[..., : len(self._grid.kept)])
        return filled.reshape(*leading, *rare, *self._grid.shape)


def lane_table(plan: Plan, points: Mapping[str, Any]) -> dict[str, Any]:
    """The table for `pack_lanes`, from parameters as their priors mean them."""
    effects = {
        name: points.get(name, 0.0) * (points["sigma0"] if prior.relative else 1)
        for name, prior in plan.priors.effects.items()
    }
    return {**plan.background._asdict(), **points, **effects}
