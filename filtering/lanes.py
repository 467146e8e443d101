"""Lay a product grid out as lanes."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from .axes import Axis
from .history import FACTORS
from .packs import pack_lanes
from .plan import Plan
from .priors import Floats
from .simd import WIDTH


class Lanes:
    """Each point of the rare axes is one *copy* of the packs of the other, common, axes."""

    def __init__(self, plan: Plan, axes: Sequence[Axis], values: Sequence[Floats]) -> None:
        self.shape = tuple(len(points) for points in values)
        self.merged_shape = tuple(1 if a.rare else n for a, n in zip(axes, self.shape, strict=True))
        self.rare_columns = [FACTORS.index(axis.name) for axis in axes if axis.rare]
        self.common = [(a.name, v.tolist()) for a, v in zip(axes, values, strict=True) if not a.rare]
        self.per_copy = prod(self.merged_shape)
        self.copies = prod(self.shape) // self.per_copy
        self.packs_per_copy = -(-self.per_copy // WIDTH)

        # Each copy fills whole packs, so that its beliefs can be handed to another.
        padded = np.minimum(np.arange(self.packs_per_copy * WIDTH), self.per_copy - 1)
        flat = (self.per_copy * np.arange(self.copies)[:, None] + padded).ravel()
        place = np.unravel_index(flat, self.shape)
        points = {a.name: v[i] for a, v, i in zip(axes, values, place, strict=True)}
        self.packs = pack_lanes(plan.lattice, lane_table(plan, points))


def lane_table(plan: Plan, points: Mapping[str, Any]) -> dict[str, Any]:
    """The table for `pack_lanes`, from parameters as their priors mean them."""
    effects = {
        name: points.get(name, 0.0) * (points["sigma0"] if prior.relative else 1)
        for name, prior in plan.priors.effects.items()
    }
    return {**plan.background._asdict(), **points, **effects}
