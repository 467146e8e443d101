"""Lay a grid out as lanes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

import numpy as np

from .axes import Axis
from .packs import pack_lanes
from .plan import Lattice, Plan
from .priors import Floats
from .probes import Probes
from .rule import Rule
from .simd import WIDTH
from .stage_two import Watch
from .tensors import SparseGrid


class Layout(NamedTuple):
    """Where lanes lie on the grid. Unlike their packs, it is small enough to keep."""

    rare_shape: tuple[int, ...]
    grid: SparseGrid
    probes: Probes | None

    def on_grid(self, log_likelihood: Floats) -> Floats:
        """From (copy, lane) to the whole grid, rare axes first."""
        filled = self.grid.fill(self._corrected(log_likelihood))
        return filled.reshape(*self._rare(len(filled)), *self.grid.shape)

    def averages(self, rule: Rule, log_likelihood: Floats, watch: Watch) -> tuple[Floats, Floats]:
        """`Rule.averages`, from values by (trade, copy, lane)."""
        rare = self._rare(log_likelihood.shape[1])
        return rule.averages(self._corrected(log_likelihood), rare, self.grid, watch)

    def _corrected(self, log_likelihood: Floats) -> Floats:
        return self.probes.corrected(log_likelihood) if self.probes else log_likelihood

    def _rare(self, copies: int) -> tuple[int, ...]:
        """With one copy, the rare axes have length 1."""
        return self.rare_shape if copies > 1 else (1,) * len(self.rare_shape)


class Lanes:
    """Each point of the rare axes is one *copy* of the packs of the other, common, axes.

    A copy holds the points that `grid` keeps of the common axes, and then any probes. `points` are
    in lane coordinates.
    """

    def __init__(
        self,
        plan: Plan,
        axes: Sequence[Axis],
        points: Sequence[Floats],
        grid: SparseGrid,
        probes: Probes | None = None,
    ) -> None:
        rare = sum(axis.rare for axis in axes)
        self.layout = Layout(tuple(len(along) for along in points[:rare]), grid, probes)
        self.rare_columns = [plan.lattice.factors.index(axis.name) for axis in axes[:rare]]
        self.copies = prod(self.layout.rare_shape)
        rare_points = [along.reshape(-1, 1) for along in np.meshgrid(*points[:rare], indexing="ij")]

        def packs_by_copy(common: Sequence[Floats], lattice: Lattice) -> list[list[Any]]:
            # Each copy fills whole packs, so that its beliefs can be handed to another.
            count = -(-len(common[0]) // WIDTH)
            padded = np.minimum(np.arange(count * WIDTH), len(common[0]) - 1)
            at = np.broadcast_arrays(*rare_points, *(along[padded] for along in common))
            by_name = {
                axis.name: (axis, along.ravel()) for axis, along in zip(axes, at, strict=True)
            }
            sigma0 = np.exp(by_name["sigma0"][1])
            values = {
                name: axis.lane_value(along, sigma0) for name, (axis, along) in by_name.items()
            }
            packs = pack_lanes(lattice, lane_table(plan, values))
            return [packs[start : start + count] for start in range(0, len(packs), count)]

        place = np.unravel_index(grid.kept, grid.shape)
        common = [along[index] for along, index in zip(points[rare:], place, strict=True)]
        if probes:
            common = [np.concatenate(both) for both in zip(common, probes.points, strict=True)]
        copies = packs_by_copy(common, replace(plan.lattice, nodes_per_tick=plan.grid_nodes))
        self.per_copy = len(common[0])
        if probes and plan.grid_nodes != plan.lattice.nodes_per_tick:
            finer = packs_by_copy(probes.points, plan.lattice)
            copies = [packs + more for packs, more in zip(copies, finer, strict=True)]
            self.per_copy = len(copies[0]) * WIDTH
        self.packs_per_copy = len(copies[0])
        self.packs = [pack for packs in copies for pack in packs]


def lane_table(plan: Plan, values: Mapping[str, Any]) -> dict[str, Any]:
    """The table for `pack_lanes`, from parameters as their priors mean them."""
    effects = {
        name: values.get(name, 0.0) * (values["sigma0"] if prior.relative else 1)
        for name, prior in plan.priors.effects.items()
    }
    return {**plan.background._asdict(), **values, **effects}
