"""The plan: settings with every automatic choice made. The filter reads nothing else."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .axes import Axis
from .background import Background, Parts
from .errors import InputError
from .priors import Floats, Prior
from .settings import EFFECT_NAMES, Candidate, Factor, Priors

# The sum's points where a prior names none.
SUM_POINTS = {"mu": 3, "sigma0": 13, "rho": 12, "news": 7, "side": 7}
_OTHER_SUM_POINTS = 5
# The depths that a lattice may have. The second is for long files, where tiny losses add up. The
# last two need float64, and the last is all it can hold.
DEPTHS = (16.0, 20.0, 36.0, 100.0, 330.0)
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
    factors: tuple[Factor, ...] = tuple(EFFECT_NAMES)
    mean_wait: float = 1.0  # In years. Only a trading rate that depends on the level reads it.

    @property
    def is_deep(self) -> bool:
        """As for a model with no jumps, on prices that do jump."""
        return self.depth >= DEPTHS[-2]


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
    # With None, `background` is fitted and shared. Otherwise these parts' parameters have priors,
    # and each candidate may change the parts: see `of`.
    parts: Parts | None = None
    calm_depths: tuple[float, float] = (DEPTHS[0], DEPTHS[0])  # With no jumps: one level, several.
    # For sets of factors whose automatic priors together could take volatility to zero.
    narrowed: tuple[tuple[tuple[Factor, ...], Priors], ...] = ()

    def priors_for(self, factors: Sequence[Factor]) -> Priors:
        narrower = dict(self.narrowed).get(tuple(factors))
        return self.priors.replace(**narrower.effects) if narrower else self.priors

    def of(self, candidate: Candidate) -> "Plan":
        """The plan with this candidate's own parts and priors."""
        if candidate.factors in dict(self.narrowed):
            return replace(self, priors=self.priors_for(candidate.factors), narrowed=()).of(
                candidate
            )
        if self.parts is None:
            if candidate.has_own_parts:
                raise InputError(
                    f"{candidate.name} sets its own jumps, levels or durations, so the plan must "
                    "be made from settings that have such a candidate"
                )
            return self
        jumps = self.parts.jumps if candidate.jumps is None else candidate.jumps
        levels = candidate.levels or self.parts.levels
        jumps = jumps and self.prior("jump_chance").high > 0
        # A part that is held at no effect is left out, which makes the simpler model exactly.
        levels = levels if self.prior("level_ratio").high > 1 else 1
        durations = bool(candidate.durations) and levels > 1 and self.prior("rate_ratio").high > 1
        parts = self.parts._replace(jumps=jumps, levels=levels, durations=durations)
        return self.with_parts(parts, DEPTHS[0] if jumps else self.calm_depths[levels > 1])

    def with_parts(self, parts: Parts, depth: float) -> "Plan":
        """Its `background` is only typical: the middle of the priors."""
        axes = {name: Axis.of_part(name, self.prior(name)) for name in parts.parameters}
        middle = {name: float(axis.value(np.mean(axis.bounds))) for name, axis in axes.items()}
        lattice = replace(self.lattice, depth=depth)
        return replace(self, parts=parts, background=parts.background(middle), lattice=lattice)

    def acting(self, factors: Collection[Factor]) -> frozenset[Factor]:
        """Less the factors beyond the paper's whose effect is held at zero."""
        effects = self.priors.effects
        if unknown := set(factors) - effects.keys():
            raise InputError(f"the plan was not made for the factor {min(unknown)!r}")
        return frozenset(
            f for f in factors if f in EFFECT_NAMES or (effects[f].low, effects[f].high) != (0, 0)
        )

    def fits_a_grid(self, factors: Collection[Factor]) -> bool:
        """Whether a model has few enough parameters for a product grid."""
        is_fixed = all(self.prior(name).is_point for name in (self.parts or Parts()).parameters)
        return is_fixed and EFFECT_NAMES.keys() >= set(factors)

    def prior(self, name: str) -> Prior:
        prior = self.priors.get(name)
        assert prior is not None
        return prior

    @property
    def sigma0(self) -> Prior:
        assert self.priors.sigma0 is not None
        return self.priors.sigma0

    @property
    def rho(self) -> Prior:
        assert self.priors.rho is not None
        return self.priors.rho

    @property
    def treatment(self) -> str:
        """Which way the background is in force, as a sentence."""
        if self.parts:
            return (
                "Background: its parameters have priors, and are integrated over in each candidate."
            )
        if self.background == Background():
            return "Background: none, as in the paper."
        return "Background: fitted once where the settings leave it open, and shared by all."

    def pinned(self, keys: Collection[str] | None = None) -> dict[str, Any]:
        """Changes for `settings.replace` that fix these choices, or all of them."""
        changes: dict[str, Any] = {}
        for choice in self.choices:
            if keys is None or choice.key in keys:
                section, name = choice.key.split(".", 1)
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
                if name not in EFFECT_NAMES:  # Its units are any, so go by its range alone.
                    shift = ((prior.high - prior.low) / 4 or 1.0) - prior.low
                is_rare, kinked = (
                    name in self.rare and not prior.is_point,
                    self.background.states > 1,
                )
                effects.append(Axis(name, prior, "log", shift, is_rare, kinked=kinked))
        effects.sort(key=lambda axis: (not axis.rare, axis.name == self.commonest))
        is_gridded = self.evidence == "integral" and self.fits_a_grid(factors)
        if effects and is_gridded and not self.sigma0.is_point:
            *others, last = effects
            # Sheared lanes stray outside the prior, where another effect could cancel sigma.
            if not (last.rare or last.prior.is_point or any(a.prior.low < 0 for a in others)):
                effects[-1] = replace(last, base=sigma0)
        return (
            *effects,
            sigma0,
            *(Axis.of_part(name, self.prior(name)) for name in (self.parts or Parts()).parameters),
            Axis("mu", self.priors.mu, "linear"),
            Axis("rho", self.rho, "logit"),
        )


def far_deeper(depth: float) -> float:
    """The next depth that can show what this one misses; itself if there is none."""
    return next((deeper for deeper in DEPTHS if deeper > 1.5 * depth), depth)


def sum_points(axis: Axis) -> int:
    usual = SUM_POINTS.get(axis.name, _OTHER_SUM_POINTS)
    return 1 if axis.prior.is_point else axis.prior.points or usual


def two_digits(number: float) -> float:
    return float(f"{number:.2g}")


def in_ticks(price: Floats, tick: float) -> NDArray[np.int64]:
    # The first rounding makes a price halfway between ticks go up, in any unit.
    return np.floor(np.round(price / tick, 4) + 0.5).astype(np.int64)
