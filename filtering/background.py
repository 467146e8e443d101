"""What every candidate shares on real trades, and the hidden states that it implies."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .priors import Floats

# Where jumps carry most of the variance, news that scaled only sigma could not be seen. The side
# leaves jumps alone: they are there so that a few wild buys do not pass for a side effect.
SCALES_JUMPS = ("news",)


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

    @property
    def states(self) -> int:
        return self.levels * (1 + self.bursts)


def state_rows(lane: Mapping[str, Floats], levels: int, bursts: bool, nodes: int) -> Floats:
    """`PackLaw.states` by (pack, state, row, lane), from fields by (pack, lane).

    The levels come in order, and then again in a burst. A trade changes at most one of the two.
    """
    burst, level = np.divmod(np.arange(levels * (1 + bursts))[:, None], levels)
    value = {name: values[:, None] for name, values in lane.items()}
    up, down = value["level_up"], value["level_down"]
    on, off = value["burst_on"], value["burst_off"]
    scale = value["level_ratio"] ** (level - level.mean())
    odds = (up / down) ** level * (on / off) ** burst
    has_below, has_above = level > 0, level < levels - 1
    leaving = up * has_above + down * has_below + bursts * np.where(burst, off, on)
    rows = (
        scale * value["burst_ratio"] ** burst,
        value["jump_ticks"] * scale * nodes,
        odds / odds.sum(axis=1, keepdims=True),
        1 - leaving,
        up * has_below,
        down * has_above,
        bursts * np.where(burst, on, off),
    )
    return np.stack(rows, axis=2)
