"""The plan: settings with every automatic choice made. The filter reads nothing else."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .axes import Axis
from .background import Background
from .priors import Floats, Prior
from .settings import Factor, Priors

# The sum's points where a prior names none.
SUM_POINTS = {"mu": 3, "sigma0": 13, "rho": 12, "news": 7, "side": 7}
# The depths that a lattice may have. The last two need float64, and the last is all it can hold.
DEPTHS = (16.0, 36.0, 100.0, 330.0)
_SNAPSHOTS = 200


class Choice(NamedTuple):
    """A value that was taken from the trades."""

    key: str  # As in the settings file, such as "market.tick".
    value: Any  # As the setting would take it.
    reason: str

    @property
    def text(self) -> str:
        if isinstance(self.value, Prior):
            return f"{self.value.shape}, {self.value.low:g} to {self.value.high:g}"
        if self.key == "market.tick" and self.value < 0.5 and np.log2(self.value).is_integer():
            return f"1/{1 / self.value:g}"
        return str(self.value).lower() if isinstance(self.value, bool) else f"{self.value:g}"


@dataclass(frozen=True)
class Lattice:
    """How prices and the value are put on whole numbers: all that lanes have in common."""

    tick: float
    cluster_step: int
    cluster_odd: float
    cluster_even: float
    break_minutes: float
    nodes_per_tick: int
    depth: float = DEPTHS[0]  # The value's distribution is kept down to exp(-depth).


@dataclass(frozen=True)
class Plan:
    """Equal plans give equal evidence. Candidates and their weights are not part of it."""

    lattice: Lattice
    background: Background
    evidence: str
    priors: Priors
    rare: tuple[Factor, ...]
    commonest: Factor  # The factor that acts most often, whose axis gains most from shearing.
    grid_nodes: int  # Per tick, for the grid's lanes. If below the lattice's, probes correct them.
    tolerance: float  # Of interpolation, in log likelihood, where the posterior is.
    last_trade: int  # Counted from 0. More may follow; accuracy is highest there.
    choices: tuple[Choice, ...] = field(default=(), compare=False)

    @property
    def sigma0(self) -> Prior:
        assert self.priors.sigma0 is not None
        return self.priors.sigma0

    @property
    def rho(self) -> Prior:
        assert self.priors.rho is not None
        return self.priors.rho

    def pinned(self, keys: Collection[str] | None = None) -> dict[str, Any]:
        """Changes for `settings.replace` that fix these choices, or all of them."""
        changes: dict[str, Any] = {}
        for choice in self.choices:
            if keys is None or choice.key in keys:
                section, name = choice.key.split(".")
                changes.setdefault(section, {})[name] = choice.value
        return changes

    def snapshot_trades(self, first: int, last: int) -> list[int]:
        """The trades in this range, numbered from 1, after which the posteriors are kept."""
        stride = self.last_trade // _SNAPSHOTS + 1
        early = (1 << power for power in range((stride - 1).bit_length()))
        marks = {*range(first + -first % stride, last + 1, stride), *early}
        return sorted(trade for trade in marks if first <= trade <= last)

    def axes(self, factors: Collection[Factor]) -> tuple[Axis, ...]:
        """A model's axes: rare ones first, and last those that change the window least."""
        sigma0, effects = Axis("sigma0", self.sigma0, "log"), []
        for name, prior in self.priors.effects.items():
            if name in factors:
                shift = 1.0 if prior.relative else self.sigma0.low
                is_rare, kinked = (
                    name in self.rare and not prior.is_point,
                    self.background.states > 1,
                )
                effects.append(Axis(name, prior, "log", shift, is_rare, kinked=kinked))
        effects.sort(key=lambda axis: (not axis.rare, axis.name == self.commonest))
        if effects and self.evidence == "integral" and not self.sigma0.is_point:
            *others, last = effects
            # Sheared lanes stray outside the prior, where another effect could cancel sigma.
            if not (last.rare or last.prior.is_point or any(a.prior.low < 0 for a in others)):
                effects[-1] = replace(last, base=sigma0)
        return (
            *effects,
            sigma0,
            Axis("mu", self.priors.mu, "linear"),
            Axis("rho", self.rho, "logit"),
        )


def sum_points(axis: Axis) -> int:
    return 1 if axis.prior.is_point else axis.prior.points or SUM_POINTS[axis.name]


def in_ticks(price: Floats, tick: float) -> NDArray[np.int64]:
    # The first rounding makes a price halfway between ticks go up, in any unit.
    return np.floor(np.round(price / tick, 4) + 0.5).astype(np.int64)
