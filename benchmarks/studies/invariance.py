"""Changes that mean nothing must change nothing, with every choice left automatic."""

from dataclasses import replace

import numpy as np

from tickbayes.data import Simulation, simulate
from tickbayes.filtering import PAPER_CANDIDATES, ModelSettings, compare

from .study import Finding

TOLERANCE = 1e-3  # Lanes are float32, so a change of unit may move their last digits.
SIMULATIONS = {
    "64ths": Simulation(news_effect=1, side_effect=0.3),
    "cents with a background": Simulation(
        tick=0.01,
        cluster_step=5,
        start_price=80,
        mean_wait=30,
        jump_chance=0.1,
        jump_ticks=8,
        levels=5,
    ),
}


def probabilities(variant):
    return compare(*variant).probability.sort_index(axis="columns").to_numpy()


def invariance(options, simulations=SIMULATIONS):
    count, default = options.trades or 2000, ModelSettings()
    for name, simulation in simulations.items():
        trades = simulate(simulation.replace(trades=count, news_start=count // 2)).trades
        shift = np.timedelta64(123_456_789_012, "ms")
        variants = {
            "prices × 100": (replace(trades, price=100 * trades.price), default),
            "the clock shifted": (replace(trades, time=trades.time + shift), default),
            "candidates reordered": (trades, ModelSettings(candidates=PAPER_CANDIDATES[::-1])),
        }
        plain, *changed = options.map(probabilities, [(trades, default), *variants.values()])
        for change, found in zip(variants, changed, strict=True):
            worst = np.abs(found - plain).max()
            yield Finding(
                f"{count:,} simulated trades in {name}, {change}",
                f"probabilities change by at most {worst:.1g}",
                "none",
                f"the same, to {TOLERANCE:g}",
                worst <= TOLERANCE,
            )
