"""Simulated trades whose true model is kept back until the class has guessed."""

import secrets
from dataclasses import replace

import numpy as np

from ..data import SCENARIOS, Simulation, Tape, simulate
from ..filtering import PAPER_CANDIDATES

MYSTERIES = 99_999
SETTINGS = SCENARIOS["figure-4.1"].settings  # The same for all, so they give nothing away.
_SALT = 4_172  # Or a mystery's draws would be those of the simulation with that seed.


def new_number() -> int:
    return secrets.randbelow(MYSTERIES) + 1


def truth_of(number: int) -> Simulation:
    """Each model is as likely as the next, and all else is drawn alike for the four."""
    random = np.random.default_rng([_SALT, number])
    return Simulation(
        model=PAPER_CANDIDATES[random.integers(len(PAPER_CANDIDATES))].name,  # type: ignore[arg-type]
        seed=int(random.integers(10**9)),
        trades=1000,
        news_start=int(random.integers(300, 700)),
        news_effect=round(random.uniform(0.5, 2.5), 1),
        side_effect=round(random.uniform(0.4, 0.9), 1),
    )


def hidden_tape(number: int) -> Tape:
    note = "Simulated from one of the four models, picked at random."
    tape = simulate(truth_of(number))
    return replace(tape, title=f"Mystery {number} (simulated)", notes=(note,), truth=None)


def revealed_tape(hidden: Tape, number: int) -> Tape:
    """The very same trades, so their curves need not be worked out again."""
    truth = truth_of(number)
    title = f"Mystery {number} (simulated from {truth.model})"
    return replace(hidden, title=title, notes=(solution(truth),), truth=truth)


def solution(truth: Simulation) -> str:
    label = next(each.label for each in PAPER_CANDIDATES if each.name == truth.model)
    causes = {"news": "News", "side": "A buy"}
    sizes = [f"{causes[name]} adds {size:g} × σ₀." for name, size in truth.effects.items()]
    return " ".join([f"The trades were simulated from {label}.", *sizes])
