"""The model's part of a run's settings. A field that is None is chosen from the trades."""

from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from .priors import Effect, Prior
from .schema import Schema

SECONDS_PER_YEAR = 252 * 6.5 * 3600
Factor = Literal["news", "side"]
# The paper's reading of each factor.
EFFECT_NAMES: dict[Factor, str] = {"news": "information", "side": "inventory"}


class Market(Schema):
    tick: float | None = Field(default=None, ge=1e-12)
    cluster_step: int | None = Field(default=None, ge=1, le=100)
    cluster_odd: float | None = Field(default=None, ge=0, lt=1)
    cluster_even: float | None = Field(default=None, ge=0, lt=1)
    break_minutes: float = Field(default=60, gt=0)
    jumps: bool | None = None
    jump_chance: float | None = Field(default=None, ge=1e-6, le=0.99)
    jump_ticks: float | None = Field(default=None, ge=0.01, le=1000)
    levels: int | None = Field(default=None, ge=1, le=9)
    level_ratio: float | None = Field(default=None, gt=1, le=5)
    level_up: float | None = Field(default=None, ge=1e-4, le=0.4)
    level_down: float | None = Field(default=None, ge=1e-4, le=0.4)
    bursts: bool | None = None
    burst_ratio: float | None = Field(default=None, gt=1, le=10)
    burst_on: float | None = Field(default=None, ge=1e-5, le=0.2)
    burst_off: float | None = Field(default=None, ge=1e-5, le=0.2)
    uneven: bool | None = None
    idle_chance: float | None = Field(default=None, ge=0, le=0.9)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.cluster_odd or 0) + (self.cluster_even or 0) >= 1:
            raise ValueError("cluster_odd and cluster_even must sum to less than 1")
        return self

    @property
    def is_papers(self) -> bool:
        """Whether the background is forced off."""
        return self.jumps is False and self.levels == 1 and not (self.bursts or self.uneven)


class Grid(Schema):
    evidence: Literal["integral", "sum"] = "integral"
    nodes_per_tick: int | None = Field(default=None, ge=1, le=255)

    @field_validator("nodes_per_tick")
    @classmethod
    def _check_odd(cls, nodes: int | None) -> int | None:
        if nodes is not None and nodes % 2 == 0:
            raise ValueError(f"must be odd, so that rounding has no ties, not {nodes}")
        return nodes


class Priors(Schema):
    mu: Prior = Prior(low=0, high=0)
    sigma0: Prior | None = None
    rho: Prior | None = None
    news: Effect = Effect(low=0, high=5)
    side: Effect = Effect(low=-0.5, high=1)

    @field_validator("mu", "news", "side", mode="before")
    @classmethod
    def _keep_default_range(cls, given: Any, field: ValidationInfo) -> Any:
        """Let a table that names no range, such as { points = 9 }, have the default's."""
        if (
            isinstance(given, dict)
            and not given.keys() & {"low", "high"}
            and given.get("relative", True)
        ):
            return cls.model_fields[str(field.field_name)].default.model_dump() | given
        return given

    @field_validator("mu", "sigma0", "news", "side")
    @classmethod
    def _check_shape(cls, prior: Prior | None) -> Prior | None:
        if prior is not None and prior.shape == "beta":
            raise ValueError("a beta prior is for rho only")
        return prior

    @field_validator("sigma0")
    @classmethod
    def _check_sigma0(cls, prior: Prior | None) -> Prior | None:
        if prior is not None and prior.low < 1e-9:
            raise ValueError(f"low must be above 0 (at least 1e-9), not {prior.low:g}")
        return prior

    @field_validator("rho")
    @classmethod
    def _check_rho(cls, prior: Prior | None) -> Prior | None:
        if prior is not None and (prior.low < 1e-9 or prior.high > 0.999):
            raise ValueError("low and high must lie inside (0, 1): from 1e-9 to 0.999")
        return prior

    @model_validator(mode="after")
    def _check_volatility_stays_positive(self) -> Self:
        lowering = {name: effect for name, effect in self.effects.items() if effect.low < 0}
        smallest = self.sigma0.low if self.sigma0 else float("inf")
        drop = sum(e.low if e.relative else e.low / smallest for e in lowering.values())
        if drop <= -1:
            fields = " and ".join(f"{name}.low = {e.low:g}" for name, e in lowering.items())
            if not all(effect.relative for effect in lowering.values()):
                fields += f" and sigma0 as low as {smallest:g}"
            raise ValueError(f"with {fields}, volatility can reach zero")
        return self

    @property
    def effects(self) -> dict[Factor, Effect]:
        return {name: getattr(self, name) for name in EFFECT_NAMES}


class Candidate(Schema):
    name: str = Field(min_length=1, max_length=60)
    factors: tuple[Factor, ...] = ()
    weight: float = Field(default=1.0, gt=0)

    @field_validator("factors")
    @classmethod
    def _order(cls, factors: tuple[Factor, ...]) -> tuple[Factor, ...]:
        return tuple(sorted(set(factors)))

    @property
    def meaning(self) -> str:
        """Such as "news: information effect"."""
        match self.factors:
            case ():
                return "constant volatility"
            case (factor,):
                return f"{factor}: {EFFECT_NAMES[factor]} effect"
            case _:
                return " and ".join(self.factors) + " effects"

    @property
    def label(self) -> str:
        return f"{self.name} ({self.meaning})"


PAPER_CANDIDATES = (
    Candidate(name="M1"),
    Candidate(name="M2", factors=("news",)),
    Candidate(name="M3", factors=("side",)),
    Candidate(name="M4", factors=("news", "side")),
)


class ModelSettings(Schema):
    market: Market = Market()
    grid: Grid = Grid()
    priors: Priors = Priors()
    candidates: tuple[Candidate, ...] = PAPER_CANDIDATES

    @field_validator("candidates")
    @classmethod
    def _check_names(cls, candidates: tuple[Candidate, ...]) -> tuple[Candidate, ...]:
        if not 1 <= len(candidates) <= 64:
            raise ValueError(f"give from 1 to 64 candidates, not {len(candidates)}")
        names = [candidate.name for candidate in candidates]
        if twice := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"two candidates are named {min(twice)!r}")
        return candidates
