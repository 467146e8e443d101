"""What to simulate. The defaults resemble a Treasury note, as in the paper."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ..filtering import PAPER_CANDIDATES
from ..filtering.schema import Schema
from ..filtering.settings import NEWS_KIND, Factor

PAYROLLS, FED = "Payrolls", "Fed"  # The kinds of news, where there are two.
_READY_MADE = ("large_trade", "wide_spread", "opening", "closing")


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

    # The ready-made factors' effects, under the usual rules. They count whatever the model.
    large_trade_effect: float = Field(default=0, gt=-1, le=100)
    wide_spread_effect: float = Field(default=0, gt=-1, le=100)
    opening_effect: float = Field(default=0, gt=-1, le=100)
    closing_effect: float = Field(default=0, gt=-1, le=100)

    # The factors. News that would fall after the last trade is left out.
    news_start: int = Field(default=1001, ge=1)  # A trade number, from 1.
    news_trades: int = Field(default=50, ge=0)
    news_periods: int = Field(default=1, ge=1, le=1000)  # Of each kind, evenly spread to the end.
    # Two kinds take turns: the Fed, with `fed_effect`, and then payrolls, with `news_effect`.
    news_kinds: int = Field(default=1, ge=1, le=2)
    fed_effect: float = Field(default=0, gt=-1, le=100)
    buy_share: float = Field(default=0.5, ge=0, le=1)

    # The clock: autoregressive conditional durations (ACD), with shocks of this law.
    durations: Literal["exponential", "weibull"] = "exponential"
    mean_wait: float = Field(default=60, ge=0.001, le=300)  # In seconds.
    # Above 1 the waits are not ACD: they are exponential, this much shorter at each level up.
    rate_ratio: float = Field(default=1, ge=1, le=30)
    days: int = Field(default=1, ge=1, le=10_000)  # The trades are shared evenly among them.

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
    bursts: bool = False
    burst_ratio: float = Field(default=2.5, gt=1, le=10)
    burst_on: float = Field(default=0.003, ge=1e-5, le=0.2)
    burst_off: float = Field(default=0.007, ge=1e-5, le=0.2)
    uneven: bool = False
    idle_chance: float = Field(default=0, ge=0, le=0.9)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.cluster_odd + self.cluster_even >= 1:
            raise ValueError("cluster_odd and cluster_even must sum to less than 1")
        lowering = {name: effect for name, effect in self.effects.items() if effect < 0}
        if sum(lowering.values()) <= -1:
            listed = " and ".join(lowering)
            raise ValueError(f"the effects of {listed} together take volatility to zero")
        if self.rate_ratio > 1 and (self.levels == 1 or self.durations == "weibull"):
            raise ValueError("a rate_ratio above 1 needs 2 or more levels, and exponential waits")
        if self.fed_effect and self.news_kinds == 1:
            raise ValueError("fed_effect needs news_kinds = 2")
        if self.days > self.trades:
            raise ValueError("there must be at least as many trades as days")
        if self.news_periods * self.news_kinds > 1 and self.news_spacing < self.news_trades:
            raise ValueError(
                "the news periods do not fit between news_start and the last trade; lower "
                "news_start, news_trades or news_periods"
            )
        if not 10 <= self.start_price / self.tick <= 1e10:
            raise ValueError("start_price must be from 10 to 1e10 times the tick")
        return self

    @property
    def news_spacing(self) -> int:
        """The trades from the start of one news period to that of the next."""
        return max(0, self.trades - self.news_start + 1) // (self.news_periods * self.news_kinds)

    @property
    def effects(self) -> dict[Factor, float]:
        """The effects of the factors that the true model has."""
        candidate = next(each for each in PAPER_CANDIDATES if each.name == self.model)
        effects = {factor: getattr(self, f"{factor}_effect") for factor in candidate.factors}
        others = {factor: getattr(self, f"{factor}_effect") for factor in _READY_MADE}
        if self.news_kinds == 2 and "news" in effects:
            others |= {NEWS_KIND + FED: self.fed_effect, NEWS_KIND + PAYROLLS: effects.pop("news")}
        return effects | {factor: effect for factor, effect in others.items() if effect}

    @property
    def meaning(self) -> str:
        """The true model, such as "M1 with jumps and 3 levels of volatility"."""
        parts = [f"an effect of {name}" for name in self.effects if name in _READY_MADE]
        if self.news_kinds == 2:
            real = [kind for kind in (FED, PAYROLLS) if NEWS_KIND + kind in self.effects]
            told = ("neither matters", f"only {''.join(real)} matters", "both matter")[len(real)]
            parts.append(f"two kinds of news ({told})")
        parts += ["jumps"] * (self.jump_chance > 0)
        parts += [f"{self.levels} levels of volatility"] * (self.levels > 1)
        parts += ["bursts"] * self.bursts + ["an uneven clock"] * self.uneven
        parts += ["informative trading times"] * (self.rate_ratio > 1)
        listed = " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
        return f"{self.model} with {listed}" if parts else self.model
