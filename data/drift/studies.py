"""The simulation studies of section 7. Every figure is a log Bayes factor per unit of time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...filtering import InputError
from ...filtering.drift import DriftResult, Observations, compare_drifts
from ...filtering.drift.result import Progress
from .scenarios import DRIFT_SCENARIOS, Simulated, generator
from .simulate import SPAN, Truth, simulate_paths

REPLICATIONS, MOST_REPLICATIONS = 1000, 20_000
_SAMPLED = 100  # The paper compares this many combinations.
_NARROW = {"prior_sd": 0.1}  # Of section 7.1.2 and (7.6).
_SOURCE = {"prior_sd": 1.0, "prior_centre": "zero"}  # The law that the true values are drawn from.


class Study(NamedTuple):
    title: str
    about: str
    table: pd.DataFrame


def true_log_likelihood(result: DriftResult, series: str, truth: Truth) -> float:
    return result.fits[series].steps().log_likelihood(truth.xi, truth.beta)


def replicate(seed: int = 1, progress: Progress | None = None, count: int = REPLICATIONS) -> Study:
    """Tables 7.1 and 7.2: the covariates and parameters stay, and the noise is drawn afresh."""
    if not 2 <= count <= MOST_REPLICATIONS:
        raise InputError(f"the replications must number 2 to {MOST_REPLICATIONS:,}, not {count:,}")
    scenario = DRIFT_SCENARIOS["section-7.1"]
    first, truths = scenario.simulate(seed)
    truth, (random,) = truths["x"], generator(seed).spawn(1)
    priors = [scenario.settings.replace(**changes) for changes in ({}, _NARROW, _SOURCE)]
    found, sets = [], ()
    for path in simulate_paths(truth, first.time, first.standardised, count, random).T:
        observations = Observations(first.time, {"x": path}, first.covariates)
        results = [compare_drifts(observations, settings) for settings in priors]
        wide, narrow, source = (result.log_evidence[0] for result in results)
        at_truth, sets = true_log_likelihood(results[0], "x", truth), results[0].candidates.sets
        found.append([wide - at_truth, narrow, narrow - narrow[-1], source - source[-1]])
        if progress:
            progress(len(found), count)
    rates, columns = np.array(found) / SPAN, {}
    for at, name in enumerate(("against_truth", "marginal", "against_prior", "zero_centred")):
        columns[name] = rates[:, at].mean(axis=0)
        columns[f"{name}_error"] = rates[:, at].std(axis=0, ddof=1) / np.sqrt(count)
    values = ", ".join(f"{value:.2f}" for value in (*truth.xi, *truth.beta))
    return Study(
        f"Simulated: section 7.1, averaged over {count:,} replications (seed {seed})",
        f"All three covariates act; xi and beta are {values}. Each figure is a mean of (1/T) log, "
        "with its standard error. against_truth is Table 7.1: the Bayes factor against the true "
        "parameters, with sd 0.8 around the estimate. marginal is Table 7.2, with sd 0.1, and "
        "against_prior is that less the true set's. zero_centred is against_prior under N(0, 1) "
        "priors, which do not use the data twice.",
        pd.DataFrame({"covariates": sets, **columns}),
    )


def compare_systems(seed: int = 1, progress: Progress | None = None) -> Study:
    """Section 7.2: the true combination against 100 at random, and against the best of all."""
    scenario = DRIFT_SCENARIOS["section-7.2"]
    simulated, (random,) = scenario.simulate(seed), generator(seed).spawn(1)
    cases = {
        "(7.5): sd 1 around the estimate, against the true parameters": {},
        "(7.6): sd 0.1 around the estimate, against the true sets": _NARROW,
        "N(0, 1) priors, against the true sets": _SOURCE,
    }
    sampled, rows = random.integers(0, 8, (_SAMPLED, len(simulated.truths))), []
    for name, changes in cases.items():
        result = compare_drifts(simulated.observations, scenario.settings.replace(**changes))
        rows.append({"comparison": name, **_rank(simulated, result, sampled, not changes)})
        if progress:
            progress(len(rows), len(cases))
    return Study(
        f"Simulated: section 7.2, fifteen series (seed {seed})",
        "Each figure is (1/nT) log Bayes factor: of the true combination, of the best of 100 drawn "
        "at random as in the paper, and of the best of all 8^15. series_right counts the true sets "
        "in that best one.",
        pd.DataFrame(rows),
    )


def _rank(
    simulated: Simulated, result: DriftResult, sampled: np.ndarray, against_parameters: bool
) -> dict[str, float]:
    names, evidence = list(simulated.truths), result.log_evidence
    rows = np.arange(len(names))
    true = [result.candidates.sets.index(simulated.true_set(name)) for name in names]
    base = evidence[rows, true]
    if against_parameters:
        base = np.array([true_log_likelihood(result, n, simulated.truths[n]) for n in names])
    rates = (evidence - base[:, None]) / (len(names) * SPAN)
    return {
        "true_sets": rates[rows, true].sum(),
        "best_of_100": rates[rows, sampled].sum(axis=1).max(),
        "best_of_all": rates.max(axis=1).sum(),
        "series_right": int((rates.argmax(axis=1) == true).sum()),
    }
