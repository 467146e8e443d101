"""The model's part of a run's settings. A field that is None is chosen from the trades."""

from difflib import get_close_matches
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from .background import PARAMETERS, Background, Parts
from .priors import Effect, Prior
from .schema import Schema

SECONDS_PER_YEAR = 252 * 6.5 * 3600
Factor = str
# The paper's reading of its factors, which all trades have.
EFFECT_NAMES: dict[Factor, str] = {"news": "information", "side": "inventory"}
NEWS_KIND = "news:"  # Starts the name of the factor of one kind of news.
MOST_CANDIDATES, MOST_FACTORS = 64, 12
_RESERVED = {"mu", "sigma0", "rho", "time", "price", *Background._fields, *Parts._fields}
_LIMITS = {
    "jump_chance": (1e-6, 0.99),
    "jump_ticks": (0.01, 1000),
    "level_ratio": (1, 5),
    "level_up": (1e-4, 0.4),
    "level_down": (1e-4, 0.4),
    "burst_ratio": (1, 10),
    "burst_on": (1e-5, 0.2),
    "burst_off": (1e-5, 0.2),
    "idle_chance": (0, 0.9),
    "rate_ratio": (1, 30),
}


def is_news(factor: Factor) -> bool:
    return factor == "news" or factor.startswith(NEWS_KIND)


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
    coarse_nodes: int | None = Field(default=None, ge=1, le=255, strict=True)  # Not a switch.

    @field_validator("nodes_per_tick", "coarse_nodes")
    @classmethod
    def _check_odd(cls, nodes: int | None) -> int | None:
        if nodes is not None and nodes % 2 == 0:
            raise ValueError(f"must be odd, so that rounding has no ties, not {nodes}")
        return nodes


class Priors(Schema):
    """Any other key is a factor's name, and holds the prior on its effect."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Effect] = Field(init=False)  # pyright: ignore[reportIncompatibleVariableOverride]

    mu: Prior = Prior(low=0, high=0)
    sigma0: Prior | None = None
    rho: Prior | None = None
    news: Effect = Effect(low=0, high=5)
    side: Effect = Effect(low=-0.5, high=1)
    # These count only once a candidate sets its own jumps, levels or durations.
    jump_chance: Prior | None = None
    jump_ticks: Prior | None = None
    level_ratio: Prior | None = None
    level_up: Prior | None = None
    level_down: Prior | None = None
    burst_ratio: Prior | None = None
    burst_on: Prior | None = None
    burst_off: Prior | None = None
    idle_chance: Prior | None = None
    rate_ratio: Prior | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_factors(cls, given: Any) -> Any:
        """A factor's prior that is None or "auto" is left to the plan."""
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in given.items() if k in cls.model_fields or v not in (None, "auto")}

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
            raise ValueError("a beta prior is for chances, such as rho")
        return prior

    @field_validator(*PARAMETERS)
    @classmethod
    def _check_limits(cls, prior: Prior | None, field: ValidationInfo) -> Prior | None:
        least, most = _LIMITS[str(field.field_name)]
        is_off = field.field_name == "jump_chance" and prior is not None and prior.high == 0
        if prior is not None and not (least <= prior.low <= prior.high <= most or is_off):
            raise ValueError(f"low and high must lie from {least:g} to {most:g}")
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
        """Other factors are checked with their values, in the plan."""
        lowering = {n: e for n, e in self.effects.items() if e.low < 0 and n in EFFECT_NAMES}
        smallest = self.sigma0.low if self.sigma0 else float("inf")
        drop = sum(e.low if e.relative else e.low / smallest for e in lowering.values())
        if drop <= -1:
            fields = " and ".join(f"{name}.low = {e.low:g}" for name, e in lowering.items())
            if not all(effect.relative for effect in lowering.values()):
                fields += f" and sigma0 as low as {smallest:g}"
            raise ValueError(f"with {fields}, volatility can reach zero")
        return self

    def get(self, name: str) -> Prior | None:
        """By a name that may be any text."""
        return getattr(self, name) if name in type(self).model_fields else self.effects.get(name)

    @property
    def effects(self) -> dict[Factor, Effect]:
        return {"news": self.news, "side": self.side, **self.__pydantic_extra__}


class Candidate(Schema):
    """`jumps` and `levels` default to the market's."""

    name: str = Field(min_length=1, max_length=60)
    factors: tuple[Factor, ...] = ()
    weight: float = Field(default=1.0, gt=0)
    jumps: bool | None = None
    levels: int | None = Field(default=None, ge=1, le=9)
    durations: bool | None = None  # Whether the trading rate depends on the hidden level.

    @field_validator("factors", mode="before")
    @classmethod
    def _read_one(cls, given: Any) -> Any:
        return (given,) if isinstance(given, str) else given

    @field_validator("factors")
    @classmethod
    def _order(cls, factors: tuple[Factor, ...]) -> tuple[Factor, ...]:
        for factor in factors:
            if factor in _RESERVED or not 0 < len(factor.strip()) <= 60:
                raise ValueError(
                    f"a factor cannot be named {factor!r:.70}; use 1 to 60 characters, and a "
                    "capital for a column that is named like a parameter"
                )
        return tuple(sorted(set(factors)))

    @property
    def own_parts(self) -> tuple[bool | None, int | None, bool]:
        return self.jumps, self.levels, bool(self.durations)

    @property
    def tests_news(self) -> bool:
        return any(map(is_news, self.factors))

    @property
    def has_own_parts(self) -> bool:
        return self.own_parts != (None, None, False)

    @property
    def meaning(self) -> str:
        """Such as "news: information effect"."""
        words = []
        match self.factors:
            case (factor,) if factor in EFFECT_NAMES:
                words = [f"{factor}: {EFFECT_NAMES[factor]} effect"]
            case (*others, last):
                listed = f"{', '.join(others)} and {last} effects"
                words = [listed if others else f"{last} effect"]
        words += ["jumps"] * bool(self.jumps)
        words += [f"{self.levels} levels of volatility"] * ((self.levels or 1) > 1)
        words += ["informative trading times"] * bool(self.durations)
        return ", ".join(words) or "constant volatility"

    @property
    def label(self) -> str:
        is_spelled_out = set(self.name.split("+")) == set(self.words)
        return self.name if is_spelled_out else f"{self.name} ({self.meaning})"

    @property
    def words(self) -> list[str]:
        """Its factors and its own parts, for a name."""
        parts = ["jumps"] * bool(self.jumps) + [f"{self.levels} levels"] * ((self.levels or 1) > 1)
        return [*self.factors, *parts, *["durations"] * bool(self.durations)]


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
        if not 1 <= len(candidates) <= MOST_CANDIDATES:
            raise ValueError(f"give from 1 to {MOST_CANDIDATES} candidates, not {len(candidates)}")
        names = [candidate.name for candidate in candidates]
        if twice := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"two candidates are named {min(twice)!r}")
        if (count := len({f for each in candidates for f in each.factors})) > MOST_FACTORS:
            raise ValueError(f"together they may have {MOST_FACTORS} factors, not {count}")
        return candidates

    @model_validator(mode="after")
    def _check_prior_names(self) -> Self:
        """Only the trades can tell whether other names are factors."""
        used = {factor for candidate in self.candidates for factor in candidate.factors}
        for key in self.priors.effects.keys() - used - EFFECT_NAMES.keys():
            if near := get_close_matches(key.lower(), Priors.model_fields, n=1, cutoff=0.85):
                raise ValueError(f"priors: unknown key {key!r}; did you mean {near[0]!r}?")
        return self

    @property
    def factors(self) -> tuple[Factor, ...]:
        """The paper's two, and then those that a candidate has or a prior names."""
        used = (factor for candidate in self.candidates for factor in candidate.factors)
        return (*EFFECT_NAMES, *sorted({*used, *self.priors.effects} - EFFECT_NAMES.keys()))

    @property
    def integrates_background(self) -> bool:
        """If not, the background is fitted once and shared."""
        return any(candidate.has_own_parts for candidate in self.candidates)
