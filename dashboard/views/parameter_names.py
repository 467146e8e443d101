"""What the page calls each parameter, and how it explains it."""

from collections.abc import Collection
from typing import NamedTuple

YEAR = "a year of 252 × 6.5 hours"


class About(NamedTuple):
    label: str
    help: str
    reach: tuple[float, float] = (0, 0)  # Of a slider. With none, it goes by the prior.


_KNOWN = {
    "news": About("News effect", "What news adds to volatility (the information effect)", (0, 10)),
    "side": About("Side effect", "What a buy adds to volatility (the inventory effect)", (-0.9, 3)),
    "sigma0": About("Volatility σ₀", f"Volatility with no effect acting, in {YEAR}"),
    "rho": About(
        "Noise ρ", "The chance that noise moves a price off the rounded value", (0.01, 0.95)
    ),
    "mu": About("Drift μ", f"The value's growth rate, in {YEAR}", (-1, 1)),
    "jump_chance": About("Chance of a jump", "At each trade", (0.001, 0.99)),
    "jump_ticks": About("Size of a jump", "Its mean in ticks, at the middle level"),
    "level_ratio": About("Ratio of levels", "Volatility at one level over the next lower", (1, 5)),
    "level_up": About("Chance of a level up", "At each trade", (0.001, 0.4)),
    "level_down": About("Chance of a level down", "At each trade", (0.001, 0.4)),
    "rate_ratio": About("Ratio of rates", "Trades' rate at one level over the next lower", (1, 30)),
    "burst_ratio": About("Size of a burst", "What a burst multiplies volatility by", (1, 10)),
    "burst_on": About("Chance that a burst starts", "At each trade", (0.0001, 0.2)),
    "burst_off": About("Chance that a burst ends", "At each trade", (0.0001, 0.2)),
    "idle_chance": About("Chance of resting", "That the value stays put until a trade", (0, 0.9)),
}
CHANCES = ("rho", "jump_chance", "level_up", "level_down", "burst_on", "burst_off", "idle_chance")


def about(name: str) -> About:
    """Any other name is a factor's."""
    own = About(f"Effect of {name}", f"What each unit of {name} adds to volatility")
    return _KNOWN.get(name, own)


def in_order(names: Collection[str]) -> list[str]:
    """The user's own factors come first."""
    return [*sorted(set(names) - _KNOWN.keys()), *(name for name in _KNOWN if name in names)]
