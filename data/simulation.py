"""What to simulate. The defaults resemble a Treasury note, as in the paper."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ..filtering import PAPER_CANDIDATES
from ..filtering.schema import Schema
from ..filtering.settings import Factor


class Simulation(Schema):
    model: Literal["M1", "M2", "M3", "M4"] = "M4"
    trades: int = Field(default=2000, ge=2, le=5_000_000)
    seed: int = Field(default=0, ge=0)

    # The value. Rates are per year of 252 × 6.5 hours, and effects are multiples of sigma0.
    start_price: float = Field(default=100, gt=0, le=1e9)
    mu: float = Field(default=0, ge=-10, le=10)
    sigma0: float = Field(default=0.054, ge=1e-4, le=10)
    news_effect: float = Field(default=3, gt=-1, le=100)
    side_effect: float = Field(default=0.7, gt=-1, le=100)

    # The factors. News that would fall after the last trade is left out.
    news_start: int = Field(default=1001, ge=1)  # A trade number, from 1.
    news_trades: int = Field(default=50, ge=0)
    buy_share: float = Field(default=0.5, ge=0, le=1)

    # The clock: autoregressive conditional durations (ACD), with shocks of this law.
    durations: Literal["exponential", "weibull"] = "exponential"
    mean_wait: float = Field(default=60, ge=0.001, le=300)  # In seconds.

    # The noise.
    tick: float = Field(default=1 / 64, ge=1e-8)
    rho: float = Field(default=0.2, ge=0, le=0.95)
    cluster_step: int = Field(default=2, ge=1, le=100)
    cluster_odd: float = Field(default=0.1, ge=0, lt=1)
    cluster_even: float = Field(default=0.2, ge=0, lt=1)

    # The background, as in the filter. It is off by default.
    jump_chance: float = Field(default=0, ge=0, le=0.99)
    jump_ticks: float = Field(default=1, ge=0.01, le=1000)
    levels: int = Field(default=1, ge=1, le=9)
    level_ratio: float = Field(default=2, gt=1, le=5)
    level_up: float = Field(default=0.02, ge=1e-4, le=0.4)
    level_down: float = Field(default=0.03, ge=1e-4, le=0.4)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.cluster_odd + self.cluster_even >= 1:
            raise ValueError("cluster_odd and cluster_even must sum to less than 1")
        if sum(min(0, effect) for effect in self.effects.values()) <= -1:
            raise ValueError("news_effect and side_effect together take volatility to zero")
        if not 10 <= self.start_price / self.tick <= 1e10:
            raise ValueError("start_price must be from 10 to 1e10 times the tick")
        return self

    @property
    def effects(self) -> dict[Factor, float]:
        """The effects of the factors that the true model has."""
        candidate = next(each for each in PAPER_CANDIDATES if each.name == self.model)
        return {factor: getattr(self, f"{factor}_effect") for factor in candidate.factors}
