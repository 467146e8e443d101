"""Jumps and moving volatility, and the hidden states that they imply."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .priors import Floats

# Where jumps carry most of the variance, a factor that scaled only sigma could not be seen. But the
# side leaves jumps alone: they are there so that a few wild buys do not pass for a side effect.
SPARES_JUMPS = ("side",)


class Parts(NamedTuple):
    """Which parts are in. The names are those of the settings."""

    jumps: bool = False
    levels: int = 1
    bursts: bool = False
    uneven: bool = False
    durations: bool = False

    @property
    def parameters(self) -> tuple[str, ...]:
        return (
            ("jump_chance", "jump_ticks") * self.jumps
            + ("level_ratio", "level_up", "level_down") * (self.levels > 1)
            + ("burst_ratio", "burst_on", "burst_off") * self.bursts
            + ("idle_chance",) * self.uneven
            + ("rate_ratio",) * self.durations
        )

    def background(self, values: Mapping[str, Any]) -> "Background":
        used = {name: values[name] for name in self.parameters}
        return Background(levels=self.levels, bursts=self.bursts, uneven=self.uneven, **used)


PARAMETERS = Parts(True, 2, True, True, True).parameters


class Background(NamedTuple):
    """The defaults are the paper's model. Chances are for each trade."""

    jump_chance: float = 0.0
    jump_ticks: float = 1.0  # The mean size at the middle level.
    levels: int = 1
    level_ratio: float = 2.0
    level_up: float = 0.02
    level_down: float = 0.03
    bursts: bool = False
    burst_ratio: float = 2.5
    burst_on: float = 0.003
    burst_off: float = 0.007
    uneven: bool = False
    idle_chance: float = 0.0
    rate_ratio: float = 1.0  # Of the trading rates of neighbouring levels.

    @property
    def states(self) -> int:
        return self.levels * (1 + self.bursts)


def state_rows(
    lane: Mapping[str, Floats], levels: int, bursts: bool, nodes: int, mean_wait: float
) -> Floats:
    """`PackLaw.states` by (pack, state, row, lane), from fields by (pack, lane).

    The levels come in order, and then again in a burst. A trade changes at most one of the two.
    Trading rates are such that the waits average `mean_wait`, in years.
    """
    burst, level = np.divmod(np.arange(levels * (1 + bursts))[:, None], levels)
    value = {name: values[:, None] for name, values in lane.items()}
    up, down = value["level_up"], value["level_down"]
    on, off = value["burst_on"], value["burst_off"]
    scale, stationary = _scale_and_share(value, burst, level)
    rate = value["rate_ratio"] ** level
    has_below, has_above = level > 0, level < levels - 1
    leaving = up * has_above + down * has_below + bursts * np.where(burst, off, on)
    rows = (
        scale * value["burst_ratio"] ** burst,
        value["jump_ticks"] * scale * nodes,
        stationary,
        1 - leaving,
        up * has_below,
        down * has_above,
        bursts * np.where(burst, on, off),
        rate * (stationary / rate).sum(axis=1, keepdims=True) / mean_wait,
    )
    return np.stack(rows, axis=2)


def mean_scale(lane: Mapping[str, Any], levels: int, bursts: bool) -> Floats:
    """What the hidden state multiplies sigma by, on average over time, for each lane."""
    burst, level = np.divmod(np.arange(levels * (1 + bursts))[:, None], levels)
    scale, stationary = _scale_and_share(lane, burst, level)
    time = stationary / lane["rate_ratio"] ** level
    return (time * scale * lane["burst_ratio"] ** burst).sum(axis=0) / time.sum(axis=0)


def _scale_and_share(value: Mapping[str, Any], burst: Any, level: Any) -> tuple[Floats, Floats]:
    """Each state's level as a multiple, and its long-run share, by (..., state, lane)."""
    odds = (value["level_up"] / value["level_down"]) ** level
    odds = odds * (value["burst_on"] / value["burst_off"]) ** burst
    return value["level_ratio"] ** (level - level.mean()), odds / odds.sum(axis=-2, keepdims=True)
