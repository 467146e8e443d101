"""The plan: settings with every automatic choice made. The filter reads nothing else."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .axes import Axis
from .priors import Floats, Prior
from .settings import Factor, Priors

# The sum's points where a prior names none.
SUM_POINTS = {"mu": 3, "sigma0": 13, "rho": 12, "news": 7, "side": 7}


class Choice(NamedTuple):
    """A value that was taken from the trades."""

    key: str  # As in the settings file, such as "market.tick".
    value: str
    reason: str


@dataclass(frozen=True)
class Plan:
    """Equal plans give equal evidence. Candidates and their weights are not part of it."""

    tick: float
    cluster_step: int
    cluster_odd: float
    cluster_even: float
    break_minutes: float
    evidence: str
    nodes_per_tick: int
    priors: Priors
    rare: tuple[Factor, ...] = ("news",)
    choices: tuple[Choice, ...] = field(default=(), compare=False)

    @property
    def sigma0(self) -> Prior:
        assert self.priors.sigma0 is not None
        return self.priors.sigma0

    def axes(self, factors: Collection[Factor]) -> tuple[Axis, ...]:
        """A model's axes: rare ones first, and last those that change the window least."""
        effects = [
            Axis(name, prior, "log", 1.0 if prior.relative else self.sigma0.low, name in self.rare)
            for name, prior in self.priors.effects.items()
            if name in factors
        ]
        return (
            *(axis for axis in effects if axis.rare),
            Axis("sigma0", self.sigma0, "log"),
            *(axis for axis in effects if not axis.rare),
            Axis("mu", self.priors.mu, "linear"),
            Axis("rho", self.priors.rho, "logit"),
        )


def sum_points(axis: Axis) -> int:
    return 1 if axis.prior.is_point else axis.prior.points or SUM_POINTS[axis.name]


def in_ticks(price: Floats, tick: float) -> NDArray[np.int64]:
    # The first rounding makes a price halfway between ticks a true tie, in any unit.
    return np.rint(np.round(price / tick, 4)).astype(np.int64)
