from itertools import islice, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drift_brute import HARD_CASES, by_levels, hard_case, on_grid, regression
from scipy.optimize import minimize

from tickbayes.filtering import InputError
from tickbayes.filtering.drift import DriftSettings, Observations, compare_drifts, fit
from tickbayes.filtering.drift.joint import best_combinations
from tickbayes.filtering.drift.priors import maximum_likelihood
from tickbayes.filtering.drift.settings import FORMS

CASE = pd.read_csv(Path(__file__).parent / "cases" / "drift.csv")


def observed(time, x, z):
    return Observations(time, {"x": x}, {f"z{k + 1}": column for k, column in enumerate(z.T)})


def compare(time, x, z, **settings):
    return compare_drifts(observed(time, x, z), DriftSettings(**settings))


def walks(seed, rows=200, covariates=3):
    random = np.random.default_rng(seed)
    steps = random.normal(size=(rows, 1 + covariates)).cumsum(axis=0)
    return np.arange(float(rows)), 100 * np.exp(0.03 * steps[:, 0]), steps[:, 1:]


@pytest.mark.parametrize("kind", HARD_CASES)
def test_the_evidence_matches_brute_force(kind):
    time, x, z, sigma, sd = hard_case(kind, seed=0)
    result = compare(time, x, z, sigma=sigma, prior_sd=sd, sets=[["z1", "z2"]])
    levels = 5000 if kind == "explosive" else 1500
    assert result.log_evidence[0, 0] == pytest.approx(
        by_levels(time, x, z, sigma, sd, levels), abs=1e-3
    )
    assert result.error.max() < 0.005


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("centre", "sd"), [("zero", 0.3), ("mle", 0.01), ("mle", 0.3)])
def test_each_form_and_centre_matches_a_plain_grid_with_its_drift(form, centre, sd):
    time, x, z, *_ = hard_case("nearly collinear", seed=1, rows=100)
    z = z[:, :1]
    result = compare(time, x, z, sigma=4, prior_sd=sd, prior_centre=centre, forms=[form])
    xi, beta = (each[1] for each in maximum_likelihood(result.fit().steps(), result.candidates))
    centred = centre == "mle"
    evidence, mean, spread = on_grid(time, x, z, 4, sd, xi * centred, beta * centred, form)
    assert result.log_evidence[0, 1] == pytest.approx(evidence, abs=1e-3)
    last = result.drift(candidate="z1").iloc[-1]
    assert last["mean"] == pytest.approx(mean, abs=0.01 * spread)
    assert last["high"] - last["low"] == pytest.approx(2 * 1.6449 * spread, rel=0.01)


@pytest.mark.parametrize("kind", ["sharp", "prices near 1,000", "brief event", "flat"])
def test_the_estimate_is_the_global_maximum_and_balanced(kind):
    time, x, z, sigma, _ = hard_case(kind, seed=2)
    result = compare(time, x, z, sigma=sigma)
    steps = result.fit().steps()
    xi, beta = (each[-1] for each in maximum_likelihood(steps, result.candidates))
    moves, terms, _ = regression(time, x, z, sigma)
    best = 0.0
    for level in x.mean() + x.std() * np.tan(np.linspace(-1.57, 1.57, 1000)):
        design = terms * (x[:-1, None] - level)
        best = max(best, moves @ design @ np.linalg.lstsq(design, moves)[0] / 2)
    assert best - 1e-6 <= steps.log_likelihood(xi, beta) < best + 0.1
    assert np.linalg.norm(xi) == pytest.approx(np.linalg.norm(beta))


def test_default_priors_are_free_of_units():
    time, x, z = walks(1)
    chances = compare(time, x, z, forms=FORMS).table()["probability"].to_numpy()
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(time, "D")
    for changed in (
        (time, x * 1e6, z),
        (time * 1e-4 + 7, x, z),
        (dates, x * 1e-5, z),
        (time, x, z * [1e7, -3, 1e-6] + [5, 1e4, 0]),
    ):
        found = compare(*changed, forms=FORMS).table()["probability"]
        assert found.to_numpy() == pytest.approx(chances, abs=1e-6)


def test_under_a_constant_diffusion_the_series_origin_does_not_matter():
    time, x, z = walks(2)
    one, other = (compare(time, each, z, diffusion="constant") for each in (x, 1e6 - x))
    assert other.log_evidence == pytest.approx(one.log_evidence, abs=1e-3)


def test_dates_become_years():
    time, x, z = walks(3)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(time, "D")
    one, other = (compare(t, x, z, sigma=50, prior_sd=2) for t in (dates, time / 365.25))
    assert one.log_evidence == pytest.approx(other.log_evidence, abs=1e-8)


def test_unrelated_walks_rarely_alarm_and_strong_covariates_are_found():
    alarms = found = 0
    for seed in range(200):
        evidence = compare(*walks(seed)).log_evidence[0]
        alarms += evidence[1:].max() - evidence[0] > np.log(20)
    for seed in range(20):
        time, x, z = walks(seed)
        push = 10 / np.sqrt(len(x)) * (z[:-1, 1] - z[:, 1].mean()) / z[:, 1].std()
        driven = np.log(x) / 0.03 + np.r_[0, push.cumsum()]
        found += compare(time, driven, z).inclusion().at["x", "z2"] > 0.9
    assert alarms <= 4 and found >= 18


def test_a_curve_uses_only_the_rows_so_far_and_ends_at_the_result():
    time, x, z = (CASE[name].to_numpy()[:80] for name in ("time", "x", ["z1", "z2"]))
    result = compare(time, x, z, sigma=2, prior_sd=3)
    curves = result.log_evidence_through_time()
    assert len(curves) == 80 and not curves.iloc[0].any()
    assert curves.iloc[-1].tolist() == result.log_evidence[0].tolist()
    cut = np.where(np.arange(80) <= 40, x, np.nan)
    early = compare(time, cut, z, sigma=2, prior_sd=3).log_evidence[0]
    assert curves.iloc[40].to_numpy() == pytest.approx(early, abs=1e-3)


def test_ten_covariates_are_all_compared_and_their_curves_thinned():
    result = compare(*walks(4, covariates=10))
    assert len(result.table()) == 1024 and result.table()["probability"].sum() == pytest.approx(1)
    rows = result.fit().checkpoints()
    assert len(rows) < 50 and (rows[0], rows[-1]) == (0, 199)
    alone = compare(*walks(4, covariates=10), sets=[["z9", "z2"]]).table().iloc[0]
    assert result.table().set_index("covariates")["log_evidence"]["z2+z9"] == alone["log_evidence"]


def test_the_number_of_cores_changes_nothing(monkeypatch):
    found = []
    for cores in (1, 3):
        monkeypatch.setattr(fit, "available_cores", lambda cores=cores: cores)
        found.append(compare(*walks(0, covariates=8)))
    assert (found[0].log_evidence == found[1].log_evidence).all()
    assert (found[0].error == found[1].error).all()


def test_a_covariate_that_is_a_sum_of_others_is_handled():
    time, x, z, sigma, sd = hard_case("sharp", seed=3)
    z = np.column_stack([z, z.sum(axis=1)])
    found = compare(time, x, z, sigma=sigma, prior_sd=sd).log_evidence[0, -1]
    assert found == pytest.approx(by_levels(time, x, z, sigma, sd), abs=1e-3)


def test_fewer_rows_than_parameters_stay_bounded_under_a_very_wide_prior():
    time, x, z = walks(11, covariates=5)
    fit = compare(time, 1e4 + x, z, sigma=0.5, prior_sd=1000).fit()
    for rows, found in zip((1, 2, 3), fit.evidence_at([1, 2, 3]), strict=True):
        assert found.log_evidence.max() < (np.diff(x)[:rows] ** 2).sum() / (2 * 0.5**2)


def test_evidence_beyond_a_float_s_digits_is_called_approximate():
    time, x, z = walks(5)
    result = compare(time, np.exp(time / 5) + x, z, sigma=1)
    assert "The log evidence of x is approximate" in result.notes()[-1]


def test_combinations_come_in_exact_order():
    scores = np.random.default_rng(0).normal(size=(4, 5))
    every = sorted(product(range(5), repeat=4), key=lambda pick: -scores[range(4), pick].sum())
    assert list(islice(best_combinations(scores), 1000)) == every


def test_the_system_multiplies_its_series_and_prior_chances_weigh_them():
    time, x, z = walks(6)
    observations = Observations(time, {"a": x, "b": walks(7)[1]}, {"z1": z[:, 0], "z2": z[:, 1]})
    result = compare_drifts(observations, DriftSettings(inclusion=0.2))
    table = result.table().set_index(["series", "covariates"])
    assert (
        table["log_evidence"]["a"].tolist() == compare(time, x, z[:, :2]).log_evidence[0].tolist()
    )
    odds = table["probability"]["a", "z1"] / table["probability"]["a", "none"]
    factor = np.exp(table["log_evidence"]["a", "z1"] - table["log_evidence"]["a", "none"])
    assert odds == pytest.approx(factor / 4)
    rows = result.combinations(100)
    assert len(rows) == 16 and rows["probability"].sum() == pytest.approx(1)
    picked = table.loc[list(zip("ab", rows["covariates"][3], strict=True))]
    assert rows["log_evidence"][3] == pytest.approx(picked["log_evidence"].sum())


@pytest.mark.parametrize(
    ("law", "power"), [("constant", 0), ("square-root", 0.5), ("proportional", 1), ("ckls", 1.6)]
)
def test_bic_finds_the_law_of_the_diffusion(law, power):
    random = np.random.default_rng(8)
    wait, x = random.uniform(0.002, 0.006, 4000), [1.0]
    for step in wait:
        x.append(x[-1] + (1 - x[-1]) * step + 0.3 * x[-1] ** power * random.normal(0, step**0.5))
    x = np.array(x)
    rows = compare(np.r_[0, wait.cumsum()], x, np.empty((len(x), 0))).diffusions().set_index("law")
    assert rows["chosen"][law] and rows["scale"][law] == pytest.approx(0.3, rel=0.05)

    def deviance(p):
        variance = (p[2] * x[:-1] ** p[3]) ** 2 * wait
        miss = np.diff(x) - (p[0] + p[1] * x[:-1]) * wait
        return np.sum(miss**2 / variance + np.log(2 * np.pi * variance))

    best = minimize(deviance, [1, -1, 0.3, power])
    assert rows["bic"]["ckls"] == pytest.approx(best.fun + 4 * np.log(4000), abs=1e-3)


def test_a_series_that_is_not_positive_gets_the_constant_law_or_a_refusal():
    time, x, z = walks(9)
    x[17] = 0
    result = compare(time, x, z)
    assert result.diffusions()["law"].tolist() == ["constant"]
    assert "not always positive" in result.notes()[-1]
    with pytest.raises(InputError, match="ckls diffusion needs positive values, but x is 0 at 17"):
        compare(time, x, z, diffusion="ckls")


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t, x, z: (t, x, z * [1, 0, 1]), {}, "z2 is constant"),
        (lambda t, x, z: (t, x, z[:, [0, 1, 0]] * [1, 1, -2] + 3), {}, "z3 duplicates z1"),
        (lambda t, x, z: (t[:9], x[:9], z[:9]), {}, "too few rows: 9"),
        (lambda t, x, z: (t, np.where(t < 5, x, np.nan), z), {}, "x has too few rows: 5"),
        (lambda t, x, z: (t, x * 0, z), {}, "x is constant"),
        (lambda t, x, z: (t, 3 * t + 1, z), {}, "x has no noise"),
        (lambda t, x, z: (t, x * np.inf, z), {}, "x is too large"),
        (lambda t, x, z: (t[::-1], x, z), {}, "198 follows 199"),
        (lambda t, x, z: (t, x[1:], z), {}, "one value for each"),
        (lambda t, x, z: (t, x, z * [1, 1, np.nan]), {}, "z3 is missing at 0"),
        (lambda *_: walks(0, covariates=13), {}, "8,192 sets, and the limit is 4,096"),
        (lambda *same: same, {"sets": [["z4"]]}, "'z4' is not among"),
        (lambda *same: same, {"sigma": 0}, "sigma: should be greater than 0"),
        (lambda *same: same, {"sigma": 1e-200}, "overflows"),
        (lambda *same: same, {"sigma": 1e-200, "prior_sd": 1, "prior_centre": "mle"}, "overflows"),
        (lambda *same: same, {"prior_sd": 1e200}, "overflows"),
        (lambda *same: same, {"sigma": 1, "diffusion": "ckls"}, "cannot be ckls"),
        (lambda *same: same, {"prior_centre": "mle"}, "needs a prior sd"),
    ],
)
def test_refusals_name_their_cause(change, settings, message):
    with pytest.raises(InputError, match=message):
        compare(*change(*walks(10)), **settings)
