import numpy as np
import pandas as pd
import pytest
from test_cli import tickbayes  # noqa: F401
from test_docs import blocks

from tickbayes.data.drift import DRIFT_SCENARIOS, compare_systems, converge
from tickbayes.data.drift.convergence import TRUTH, divergence_rate, waves
from tickbayes.data.drift.simulate import simulate_paths
from tickbayes.filtering.drift import compare_drifts


@pytest.mark.parametrize("name", DRIFT_SCENARIOS)
def test_a_scenario_is_called_simulated_and_follows_its_truth(name):
    observations, truths = DRIFT_SCENARIOS[name].simulate(seed=5)
    assert observations.title.startswith("Simulated") and len(observations) == 500
    for series, values in observations.series.items():
        truth, wait = truths[series], np.diff(observations.time)
        drift = truth.drift(observations.standardised, values)[:-1]
        noise = (np.diff(values) - drift * wait) / (truth.sigma * np.sqrt(wait))
        assert abs(noise.mean()) < 0.2 and noise.std() == pytest.approx(1, abs=0.15)


def test_the_opening_scenario_s_set_is_found():
    simulated = DRIFT_SCENARIOS["two-of-three"].simulate()
    leaders = compare_drifts(simulated.observations).leaders()
    assert leaders["covariates"]["x"] == simulated.true_set("x") == "z1+z3"


def test_on_average_the_true_set_leads_as_in_tables_7_1_and_7_2(tickbayes):
    assert "Simulated" in tickbayes("drift-study section-7.1 --replications 40 --out t.csv").out
    table = pd.read_csv("t.csv", index_col="covariates")
    assert table["against_truth"].idxmax() == table["marginal"].idxmax() == "z1+z2+z3"
    assert (table["against_truth"] < 0).all() and (table["against_prior"] <= 0).all()


def test_no_sampled_or_true_combination_beats_the_exact_best():
    table = compare_systems().table
    assert (table["best_of_all"] >= table[["true_sets", "best_of_100"]].max(axis=1)).all()
    assert table["true_sets"][1:].tolist() == [0, 0]


def test_delta_is_the_least_divergence_along_simulated_paths():
    time = np.arange(0, 100, 0.02)
    z = waves(time)
    paths = simulate_paths(TRUTH, time, z, 100, np.random.default_rng(0))
    second = TRUTH.beta[0] + TRUTH.beta[1] * paths
    drift = (TRUTH.factor(z)[:, None] * second).ravel()
    design = np.column_stack([second.ravel(), (z[:, :1] * second).ravel()])
    rate = np.linalg.lstsq(design, drift)[1][0] / (2 * len(drift))
    assert divergence_rate(TRUTH, np.array([True, False, False])) == pytest.approx(rate, rel=0.03)


def test_the_rate_settles_at_minus_delta():
    table = converge(stages=((2, 10), (12, 640))).table
    gaps = (table["rate"] - table["minus_delta"]).abs().groupby(table["T"]).max()
    assert gaps[640] < 0.05 < gaps[10]


def test_the_manual_s_example_runs(capsys):
    names = {}
    exec(*blocks("drift.md", "python"), names)
    assert "The set z1+z3 leads" in capsys.readouterr().out
    assert names["curves"].shape == (500, 8) and len(names["figure"].axes) == 3
