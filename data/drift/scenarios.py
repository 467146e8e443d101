"""The bundled simulations, whose true covariate sets are known."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...filtering import InputError
from ...filtering.drift import DriftSettings, Observations
from ...filtering.drift.candidates import set_name
from ...filtering.priors import Floats
from .simulate import POINTS, SPAN, Truth, paper_covariates, paper_truth, simulate_paths

COVARIATES: Sequence[str] = ("z1", "z2", "z3")
_SIGMAS = tuple(10.0 + 5 * series for series in range(15))


class Simulated(NamedTuple):
    observations: Observations
    truths: dict[str, Truth]  # For each series.

    def true_set(self, series: str) -> str:
        return set_name(COVARIATES, self.truths[series].xi[1:] != 0)


class DriftScenario(NamedTuple):
    title: str
    about: str
    settings: DriftSettings
    draw_truths: Callable[[Floats, np.random.Generator], list[Truth]]  # From the covariates.

    def simulate(self, seed: int = 1) -> Simulated:
        """The same seed gives the same covariates, parameters and paths."""
        random, time = generator(seed), np.linspace(0, SPAN, POINTS)
        covariates = paper_covariates(time, random)
        truths = self.draw_truths(covariates, random)
        names = [f"x{k + 1}" for k in range(len(truths))] if truths[1:] else ["x"]
        paths = [simulate_paths(truth, time, covariates, 1, random)[:, 0] for truth in truths]
        observations = Observations(
            time,
            dict(zip(names, paths, strict=True)),
            dict(zip(COVARIATES, covariates.T, strict=True)),
            f"Simulated: {self.title} (seed {seed})",
        )
        return Simulated(observations, dict(zip(names, truths, strict=True)))


def generator(seed: int) -> np.random.Generator:
    if seed < 0:
        raise InputError(f"a seed must be 0 or more, not {seed}")
    return np.random.default_rng(seed)


DRIFT_SCENARIOS = {
    "two-of-three": DriftScenario(
        "two of three covariates act",
        "z1 and z3 drive the drift, and z2 is a bystander.",
        DriftSettings(),
        lambda *_: [Truth(np.array([1, 1.2, 0, -1]), np.array([10, -0.03]), 2.0)],
    ),
    "nothing": DriftScenario(
        "no covariate acts",
        "A random walk beside three unrelated random walks.",
        DriftSettings(),
        lambda *_: [Truth(np.zeros(4), np.zeros(2), 2.0)],
    ),
    "section-7.1": DriftScenario(
        "section 7.1, one series",
        "All three covariates act, with parameters drawn as in the paper, and its prior.",
        DriftSettings(sigma=20, prior_sd=0.8, prior_centre="mle"),
        lambda z, random: [paper_truth(np.ones(3), 20.0, z, random)],
    ),
    "section-7.2": DriftScenario(
        "section 7.2, fifteen series",
        "Each series has its own random set and parameters, and the paper's prior.",
        DriftSettings(sigmas=_SIGMAS, prior_sd=1, prior_centre="mle"),
        lambda z, random: [
            paper_truth(random.integers(0, 2, 3) * 1.0, s, z, random) for s in _SIGMAS
        ],
    ),
}
