"""Theorem 12: (1/nT) log Bayes factor settles at −delta as n and T grow.

Section 7's paths may explode, and then no delta exists. These revert to a mean, and their
covariates are waves, which stay in a compact set as section 2.1 asks.
"""

import numpy as np
import pandas as pd

from ...filtering.drift import DriftSettings, Observations, compare_drifts
from ...filtering.drift.candidates import list_candidates
from ...filtering.drift.result import Progress
from ...filtering.priors import Floats
from .scenarios import COVARIATES, generator
from .simulate import Truth, simulate_paths
from .studies import Study, true_log_likelihood

TRUTH = Truth(np.array([4.0, 2.0, 1.2, 0.0]), np.array([1.0, -1.0]), 1.0)
STAGES = tuple((round(2 ** (0.75 * k)), 5 * 2**k) for k in range(9))  # n and T.
_STEP, _PERIOD, _WAVES = 0.02, 5.0, np.array([1, 2, 3])


def waves(time: Floats) -> Floats:
    """Row × covariate, standardised."""
    values = np.sin(2 * np.pi * np.outer(time, _WAVES) / _PERIOD)
    return (values - values.mean(axis=0)) / values.std(axis=0)


def divergence_rate(truth: Truth, members: np.ndarray) -> float:
    """delta: the least Kullback-Leibler rate (4.15) that a set's parameters can reach.

    It uses no path and no evidence. In the long run X has the mean −beta0/beta1 and a periodic
    variance v(t). The best beta is then the true one, and the rate is half the mean of
    (phi − phi')² beta1² v / sigma², which weighted least squares makes least.
    """
    covariates = waves(np.arange(0, _PERIOD - _STEP / 2, _STEP))
    factor = truth.factor(covariates)
    variance, settled = 0.0, np.empty(len(factor))
    for _ in range(20):  # Periods.
        for row, growth in enumerate(1 + factor * truth.beta[1] * _STEP):
            settled[row], variance = variance, growth**2 * variance + truth.sigma**2 * _STEP
    weight = np.sqrt(settled) * abs(truth.beta[1]) / truth.sigma
    design = np.column_stack([weight, covariates[:, members] * weight[:, None]])
    miss = factor * weight - design @ np.linalg.lstsq(design, factor * weight)[0]
    return float(np.mean(miss**2) / 2)


def converge(
    seed: int = 1, progress: Progress | None = None, stages: tuple[tuple[int, int], ...] = STAGES
) -> Study:
    """Each stage has n fresh series of length T, and the Bayes factor is against the truth."""
    random, settings = generator(seed), DriftSettings(sigma=TRUTH.sigma, prior_sd=2)
    candidates = list_candidates(COVARIATES, settings)
    limits = [0 - round(divergence_rate(TRUTH, members), 12) for members in candidates.members]
    tables, done, total = [], 0, sum(count * span for count, span in stages)
    for count, span in stages:
        time = np.linspace(0, span, round(span / _STEP) + 1)
        values, log_factors = waves(time), []
        covariates = dict(zip(COVARIATES, values.T, strict=True))
        for path in simulate_paths(TRUTH, time, values, count, random).T:
            result = compare_drifts(Observations(time, {"x": path}, covariates), settings)
            log_factors.append(result.log_evidence[0] - true_log_likelihood(result, "x", TRUTH))
            if progress:
                progress(done := done + span, total)
        rates = np.mean(log_factors, axis=0) / span
        columns = {"covariates": candidates.sets, "rate": rates, "minus_delta": limits}
        tables.append(pd.DataFrame({"n": count, "T": span, **columns}))
    return Study(
        f"Simulated: (1/nT) log Bayes factor as n and T grow (seed {seed})",
        "z1 and z2 act, and z3 does not. Each figure is (1/nT) log Bayes factor against the true "
        "parameters. minus_delta is its limit, from the Kullback–Leibler rate alone: 0 for a set "
        "that holds the true one.",
        pd.concat(tables, ignore_index=True),
    )
