"""Draw the simulator's hidden states, and the clock that the value runs on."""

from itertools import accumulate

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..filtering.priors import Floats
from .simulation import Simulation

Integers = NDArray[np.int64]


def level_shares(simulation: Simulation) -> Floats:
    """The long-run law of the level."""
    odds = (simulation.level_up / simulation.level_down) ** np.arange(simulation.levels)
    return odds / odds.sum()


def draw_levels(simulation: Simulation, random: Generator) -> Integers:
    """From 0. Each governs the wait that ends at its trade, and the move over that wait."""
    top, up, down = simulation.levels - 1, simulation.level_up, simulation.level_down
    if top == 0:
        return np.zeros(simulation.trades, np.int64)
    start = int(random.choice(top + 1, p=level_shares(simulation)))
    steps = random.choice([1, -1, 0], simulation.trades - 1, p=[up, down, 1 - up - down]).tolist()
    levels = accumulate(steps, lambda level, step: min(max(level + step, 0), top), initial=start)
    return np.fromiter(levels, np.int64)


def draw_bursts(simulation: Simulation, random: Generator, levels: Integers) -> NDArray[np.bool_]:
    """A burst starts or ends only where the level stays, and so is that much likelier there."""
    if not simulation.bursts:
        return np.zeros(len(levels), bool)
    before, on, off = levels[:-1], simulation.burst_on, simulation.burst_off
    moves = simulation.level_up * (before < simulation.levels - 1)
    moves += simulation.level_down * (before > 0)
    start = random.random() < on / (on + off)
    draws = np.where(levels[1:] == before, random.random(len(before)) * (1 - moves), 1).tolist()
    bursts = accumulate(
        draws, lambda now, draw: now != (draw < (off if now else on)), initial=start
    )
    return np.fromiter(bursts, bool)


def draw_pace(simulation: Simulation, random: Generator) -> Floats:
    """The multiple of itself that each wait counts for. Its mean is 1."""
    count, idle = simulation.trades, simulation.idle_chance
    if not simulation.uneven:
        return np.ones(count)
    return random.exponential(1 / (1 - idle), count) * (random.random(count) >= idle)
