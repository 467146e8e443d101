"""The integral against brute-force quadrature, after every trade."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.interpolate import CubicSpline
from scipy.special import logsumexp

from tickbayes.data import SCENARIOS, Simulation, simulate
from tickbayes.filtering import PAPER_CANDIDATES, Filter, Priors, compare, make_plan

SIMULATION = Simulation(trades=300, news_start=151, news_trades=30)
TRADES = simulate(SIMULATION).trades
SETTINGS = SCENARIOS["figure-4.1"].settings.replace(grid={"nodes_per_tick": 3})
M4 = PAPER_CANDIDATES[3:]
TRUTH = {"mu": 0.0, "sigma0": 0.054, "rho": 0.2, "news": 3.0, "side": 0.7}
NODES = {
    "mu": np.linspace(-5, 5, 11),
    "sigma0": np.geomspace(0.01, 0.3, 50),
    "rho": np.geomspace(0.005, 0.8, 50),
    "news": np.geomspace(1, 11, 40) - 1,
    "side": np.geomspace(0.4, 4, 40) - 1,
}
TOLERANCE = 0.05  # For each evidence, so that a Bayes factor is within 0.1.


def run(priors, trades=TRADES, candidates=M4, evidence="integral"):
    settings = SETTINGS.replace(priors=Priors(**priors), grid={"evidence": evidence})
    return Filter(make_plan(trades, settings), candidates, threads=1).update(trades)


@cache
def log_likelihood_along(name):
    """By (value, trade), from a run for each of many point priors."""
    curves = [run(TRUTH | {name: float(value)}).curves.log_evidence[:, 0] for value in NODES[name]]
    return CubicSpline(NODES[name], curves)


def midpoints(low, high, count):
    return low + (high - low) * (np.arange(count) + 0.5) / count


def log_joint(name, prior):
    """Dense values of one parameter, and log(prior mass × likelihood) by (value, trade)."""
    values = midpoints(prior["low"], prior["high"], 6000)
    match prior.get("shape"):
        case "log-uniform":
            law = stats.loguniform(prior["low"], prior["high"])
        case "normal":
            law = stats.norm(prior["mean"], prior["sd"])
        case "beta":
            law = stats.beta(prior["a"], prior["b"])
        case _:
            law = stats.uniform(prior["low"], prior["high"] - prior["low"])
    log_mass = law.logpdf(values) - logsumexp(law.logpdf(values))
    return values, log_mass[:, None] + log_likelihood_along(name)(values)


def normal(low, high, mean, sd):
    return {"low": low, "high": high, "shape": "normal", "mean": mean, "sd": sd}


def beta(low, high, a, b):
    return {"low": low, "high": high, "shape": "beta", "a": a, "b": b}


ONE_FREE = {
    "uniform": ("sigma0", {"low": 0.01, "high": 0.3}),
    "log-uniform": ("sigma0", {"low": 0.01, "high": 0.3, "shape": "log-uniform"}),
    "normal": ("sigma0", normal(0.01, 0.3, 0.08, 0.03)),
    "sharp normal": ("sigma0", normal(0.01, 0.3, 0.05, 0.0005)),
    "sharp and wrong": ("sigma0", normal(0.01, 0.3, 0.12, 0.004)),
    "mean outside the range": ("sigma0", normal(0.03, 0.3, 0.0, 0.01)),
    "piled at the top": ("sigma0", {"low": 0.01, "high": 0.03}),
    "piled at the bottom": ("sigma0", {"low": 0.12, "high": 0.3}),
    "uniform rho": ("rho", {"low": 0.005, "high": 0.8}),
    "beta": ("rho", beta(0.005, 0.8, 2, 5)),
    "U-shaped beta": ("rho", beta(0.005, 0.8, 0.5, 0.5)),
    "sharp beta": ("rho", beta(0.005, 0.8, 3000, 7000)),
    "news": ("news", {"low": 0, "high": 10}),
    "log-uniform news": ("news", {"low": 0.05, "high": 10, "shape": "log-uniform"}),
    "sharp news": ("news", normal(0, 10, 1, 0.03)),
    "news piled at the top": ("news", {"low": 0, "high": 0.5}),
    "side": ("side", {"low": -0.6, "high": 3}),
    "normal side": ("side", normal(-0.6, 3, 0, 0.1)),
    "drift": ("mu", {"low": -5, "high": 5}),
}


@pytest.mark.parametrize("case", ONE_FREE)
def test_one_free_parameter(case):
    name, prior = ONE_FREE[case]
    result = run(TRUTH | {name: prior})
    values, joint = log_joint(name, prior)
    assert_allclose(result.log_evidence["M4"], logsumexp(joint, axis=0), rtol=0, atol=TOLERANCE)

    mass = np.exp(joint[:, -1] - logsumexp(joint[:, -1]))
    low, high = np.interp([0.05, 0.95], np.cumsum(mass) - mass / 2, values)
    found = result.parameters.loc["M4"]
    assert_allclose(found.loc[name], [values @ mass, low, high], rtol=0, atol=0.03 * (high - low))
    for other in TRUTH.keys() - {name}:
        assert_allclose(found.loc[other], TRUTH[other])


def as_midpoint_rule(prior, count):
    """The sum counts both ends in full, so half a step in from each it is the midpoint rule."""
    there, back = (np.log, np.exp) if prior.get("shape") == "log-uniform" else (float, np.array)
    values = back(midpoints(there(prior["low"]), there(prior["high"]), count))
    return prior | {"low": values[0], "high": values[-1], "points": count}


FREE = {
    "sigma0": {"low": 0.025, "high": 0.1, "shape": "log-uniform"},
    "rho": beta(0.05, 0.5, 2, 4),
    "news": normal(0, 5, 2, 2),
    "side": {"low": -0.5, "high": 1},
}


@pytest.mark.parametrize(
    ("simulation", "changes", "counts"),
    [
        pytest.param({}, {}, {"sigma0": 20, "rho": 16, "news": 16, "side": 24}, id="all four"),
        pytest.param(
            {"buy_share": 1},
            {"news": 3.0},
            {"sigma0": 36, "rho": 16, "side": 36},
            id="all buys: a ridge",
        ),
        pytest.param(
            {"news_start": 16, "news_trades": 300, "news_effect": 0.3},  # No pile in M1.
            {"rho": 0.2},
            {"sigma0": 40, "news": 40, "side": 12},
            id="nearly all news: another ridge",
        ),
        pytest.param(
            {},
            TRUTH | {"sigma0": {"low": 0.03, "high": 0.045}, "side": {"low": -0.2, "high": 0.3}},
            {"sigma0": 300, "side": 50},  # A steep pile needs a fine midpoint rule.
            id="piled in a corner",
        ),
    ],
)
def test_several_free_parameters(simulation, changes, counts):
    trades, priors = simulate(SIMULATION.replace(**simulation)).trades, FREE | changes
    dense = priors | {name: as_midpoint_rule(priors[name], n) for name, n in counts.items()}
    expected = run(dense, trades, PAPER_CANDIDATES, "sum").curves
    found = run(priors, trades, PAPER_CANDIDATES).curves
    assert_allclose(found.log_evidence, expected.log_evidence, rtol=0, atol=TOLERANCE)
    misses = np.abs([found.value - expected.value, found.value_sd - expected.value_sd])
    assert np.sqrt(np.mean(misses**2)) < 0.01 * SIMULATION.tick
    if (worst := misses.max() / SIMULATION.tick) > 0.05:
        # The grid is sized for the evidence alone; sizing it for the value too costs 60% more.
        pytest.xfail(f"at a surprising trade the value is {worst:.2f} ticks off, not within 0.05")


def test_each_candidate_lists_only_its_own_parameters():
    table = compare(TRADES, SETTINGS).parameters
    for candidate in PAPER_CANDIDATES:
        assert set(table.loc[candidate.name].index) == {"mu", "sigma0", "rho", *candidate.factors}
