"""The explanations, against other runs of the engine, closed forms and simulated truths."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tickbayes.data import SCENARIOS, Simulation, simulate
from tickbayes.filtering import (
    PAPER_CANDIDATES,
    Cancelled,
    Filter,
    InputError,
    ModelSettings,
    Trades,
    compare,
    explain,
    run_in_steps,
)

M1, M2, M3, M4 = PAPER_CANDIDATES
SETTINGS = SCENARIOS["figure-4.1"].settings.replace(grid={"nodes_per_tick": 3})
TAPE = simulate(Simulation(trades=800, news_start=401, side_effect=0.9, mean_wait=45))
TRADES = TAPE.trades
ROUGH = {"jumps": True, "levels": 2, "bursts": False, "uneven": True}


@pytest.fixture(scope="module")
def result():
    return compare(TRADES, SETTINGS)


def marked(trades, *periods):
    news = np.zeros(len(trades))
    for first, last in periods:
        news[first : last + 1] = 1
    return replace(trades, factors={**trades.factors, "news": news})


def test_the_tables_agree_with_plain_pandas(result):
    curve = result.log_bayes_factor("M4", "M3")
    row = explain.pairwise_factors(result, 450).loc["B43"]
    assert (row["log_value"], row["evidence"]) == (curve[450], "decisive for M4")
    assert explain.pairwise_factors(result, 400).loc["B43", "evidence"] == "none"

    assert explain.first_passages(result).loc["B43", "above 150"] == (np.exp(curve) > 150).idxmax()
    assert explain.first_passages(result, 400).loc["B43"].isna().all()

    moves = result.log_evidence.diff()
    sizes = (moves.max(axis=1) - moves.min(axis=1)).nlargest(10)
    found = explain.influential_trades(result)
    assert list(found.index) == list(sizes.index)
    assert_allclose(found["change"].abs(), sizes)
    assert explain.influential_trades(result, 1).empty


def test_daily_means_are_those_of_the_factors():
    late = replace(TRADES, time=TRADES.time + np.timedelta64(12, "h"))
    result = compare(late, SETTINGS.replace(candidates=(M1, M3)))
    means = np.exp(result.log_bayes_factor("M3", "M1")).groupby(late.clock.date).mean()
    assert len(means) == 2
    assert_allclose(np.exp(explain.daily_factors(result)["B31"]), means)


def test_bayes_rule_multiplies_out_with_other_weights(result):
    weighted = result.among([M3.replace(weight=3), M1])
    assert_allclose(explain.bayes_rule(weighted, 1)["after"], [0.75, 0.25])
    step = explain.bayes_rule(weighted, 30)
    product = step["before"] * step["chance"]
    assert_allclose(step["after"], product / product.sum())
    assert weighted.accuracy.error[0, 1] == result.accuracy.error[2, 0]


@pytest.mark.parametrize("evidence", ["integral", "sum"])
def test_a_kept_posterior_is_that_of_a_run_that_ends_there(evidence):
    points = {name: {"points": 5} for name in ("sigma0", "rho", "news", "side")}
    settings = SETTINGS.replace(
        grid={"evidence": evidence}, priors=points if evidence == "sum" else {}
    )
    *_, whole = run_in_steps(TRADES[:500], settings)
    known = explain.posteriors(whole, 430)
    assert 430 - 3 < known.trade <= 430
    ending = Filter(whole.plan).update(TRADES[: known.trade]).parameters
    for (name, parameter), row in ending.iterrows():
        assert_allclose(known.posterior[parameter][name].summary(), row, rtol=1e-6)


def test_an_effect_keeps_its_prior_until_it_acts_and_is_zero_in_models_without_it(result):
    known, prior = explain.posteriors(result, 400), SETTINGS.priors.news
    assert_allclose(
        known.posterior["news"]["M4"].summary(), prior.high * np.array([0.5, 0.05, 0.95]), rtol=1e-3
    )
    mean, low, _ = known.posterior["news"][explain.AVERAGED].summary()
    assert (mean, low) == (pytest.approx(prior.high / 4, rel=1e-3), 0)
    densities = explain.posteriors(result).densities("side")
    assert_allclose(np.trapezoid(densities, densities.index, axis=0), 1, atol=0.01)


def test_intervals_close_in_on_the_truth_and_volatility_follows_it(result):
    table = explain.intervals(result).query("parameter == 'sigma0' and candidate == 'M4'")
    widths = table["high"] - table["low"]
    assert widths.iloc[-1] < widths.iloc[0] / 3
    factors = TRADES.factors
    truth = 0.054 * (1 + 3 * factors["news"] + 0.9 * factors["side"])
    # From late in the news, where an effect's posterior sd is under a sixth of it.
    assert_allclose(explain.volatility(result)[440:], truth[440:], rtol=0.35)


@pytest.mark.parametrize(("effect", "factor"), [("news", "B43"), ("side", "B42")])
def test_prior_sensitivity_matches_runs_with_those_priors(result, effect, factor):
    table = explain.prior_sensitivity(result).query("factor == @factor").iloc[[6, 18, 27, 33]]
    assert table["estimated"].any() and not table["estimated"].all()
    for row in table.dropna().itertuples():
        other = compare(
            TRADES, SETTINGS.replace(priors={effect: {"low": row.low, "high": row.high}})
        )
        expected = other.log_bayes_factor("M4", f"M{factor[2]}").iloc[-1]
        assert row.log_factor == pytest.approx(expected, abs=0.1, rel=0.2 * row.estimated)


def test_prior_sensitivity_is_silent_past_an_end_that_the_posterior_presses_on():
    narrow = compare(TRADES, SETTINGS.replace(priors={"news": {"high": 1}}, candidates=(M3, M4)))
    table = explain.prior_sensitivity(narrow)
    assert table.query("scale > 1.01")["log_factor"].isna().all()
    assert table.query("scale < 1.01")["log_factor"].notna().all()


def test_the_sum_approaches_the_integral():
    priors = {"sigma0": {"low": 0.03, "high": 0.12}, "rho": 0.2}
    result = compare(TRADES[:300], SETTINGS.replace(priors=priors, candidates=(M1, M3)))
    sums = {points: found["B31"] for points, found in explain.grid_sensitivity(result)}
    # The sum counts both ends in full, so its error halves with its spacing.
    limit = 2 * sums[25] - sums[13]
    assert limit == pytest.approx(result.log_bayes_factor("M3", "M1").iloc[-1], abs=0.05)
    three = SETTINGS.replace(priors=priors, grid={"evidence": "sum"})
    three = three.replace(priors={name: {"points": 3} for name in ("sigma0", "side")})
    assert sums[3] == pytest.approx(
        compare(TRADES[:300], three).log_bayes_factor("M3", "M1").iloc[-1]
    )


@pytest.mark.parametrize("market", [{}, ROUGH, ROUGH | {"uneven": False}])
def test_the_predicted_chance_of_what_traded_is_the_gain_in_evidence(market):
    truth = {"sigma0": 0.054, "rho": 0.2, "news": 3, "side": 0.9}
    result = compare(TRADES[:420], SETTINGS.replace(market=market, priors=truth, candidates=[M4]))
    gains = np.exp(result.log_evidence["M4"].diff())
    for trade in (2, 3, 57, 400, 401, 411, 420):
        table = explain.next_price(result, trade)
        assert table["chance"].sum() == pytest.approx(1, abs=1e-3)
        traded = table[table["traded"]].iloc[0]
        assert traded["price"] == TRADES.price[trade - 1]
        assert traded["chance"] == pytest.approx(gains[trade], rel=0.01)
    assert explain.next_price(result, 1).empty


def test_the_pit_is_uniform_only_for_a_good_model(result):
    assert explain.pit(result).p_value() > 0.001
    too_calm = compare(TRADES, SETTINGS.replace(priors={"sigma0": 0.02}, candidates=[M1]))
    check = explain.pit(too_calm)
    assert check.p_value() < 1e-6
    assert check.histogram(101).sum() == 100


def test_each_release_has_the_evidence_of_a_run_with_it_alone(result):
    (row,) = explain.releases(result, TAPE.periods).itertuples()
    assert (row.trade, row.trades, row.rank) == (401, 50, 1)
    assert row.move == TRADES.price[449] - TRADES.price[399]
    # rho and the side effect are held fixed here, and integrated over there.
    fixed = result.parameters.loc["M4", "mean"][["rho", "side"]].to_dict()
    alone = compare(TRADES, SETTINGS.replace(priors=fixed, candidates=(M3, M4)))
    (row,) = explain.releases(alone, TAPE.periods).itertuples()
    assert row.log_factor == pytest.approx(alone.log_bayes_factor("M4", "M3").iloc[-1], abs=0.1)
    assert_allclose(
        [row.multiple, row.low, row.high], 1 + alone.parameters.loc[("M4", "news")], rtol=0.01
    )


def test_the_placebo_rank_is_that_of_a_run_for_each_period():
    drawn = simulate(Simulation(model="M1", trades=360, news_trades=0)).trades
    steady = replace(drawn, time=drawn.time[0] + np.arange(360) * np.timedelta64(1, "m"))
    settings = SETTINGS.replace(priors={"rho": 0.2}, candidates=(M1, M2))
    periods = [(first, first + 44) for first in range(0, 360, 45)]
    results = [compare(marked(steady, period), settings) for period in periods]
    factors = pd.Series([result.log_bayes_factor("M2", "M1").iloc[-1] for result in results])
    for k in (factors.idxmax(), factors.idxmin(), 3):
        (row,) = explain.releases(results[k], [periods[k]], minutes=45).itertuples()
        assert (row.rank, row.of) == (factors.rank(ascending=False)[k], 8)
        assert row.log_factor == pytest.approx(factors[k], abs=0.1)


def test_a_false_release_beside_a_real_one_gets_no_credit():
    periods = [(100, 149), (400, 449)]
    result = compare(marked(TRADES, *periods), SETTINGS)
    false, real = explain.releases(result, periods)["log_factor"]
    assert false < 1 < 20 < real


def test_refusals(result):
    with pytest.raises(InputError, match="no trade 801"):
        explain.bayes_rule(result, 801)
    with pytest.raises(InputError, match="must lie in"):
        explain.releases(result, [(790, 800)])
    with pytest.raises(InputError, match="pairs"):
        explain.releases(result, [1, 2])
    with pytest.raises(InputError, match="minutes"):
        explain.releases(result, [(1, 2)], np.nan)
    with pytest.raises(InputError, match=r"no parameter 'sigma'; use .*sigma0"):
        explain.posteriors(result).densities("sigma")
    with pytest.raises(Cancelled):
        explain.pit(result, stopped=lambda: True)
    lone = compare(TRADES[:50], ModelSettings(candidates=[M1]))
    assert explain.pairwise_factors(lone).empty and explain.influential_trades(lone).empty
    assert explain.prior_sensitivity(lone).empty and explain.releases(lone, []).empty


def test_a_uniform_prior_is_drawn_flat_to_its_ends(result):
    assert_allclose(explain.posteriors(result).densities("news")["(prior)"], 1 / 5, rtol=1e-3)


def test_a_move_has_the_digits_of_its_prices():
    trades = Trades.from_arrays([0, 9, 20, 31], [180.88, 180.9, 181.0, 181.09], [1, -1, 1, 1])
    priors = {"sigma0": {"low": 0.3, "high": 0.3}, "rho": {"low": 0.2, "high": 0.2}}
    result = compare(trades, ModelSettings(market={"jumps": False, "levels": 1}, priors=priors))
    assert explain.releases(result, [(1, 3)])["move"].tolist() == [0.21]
    assert explain.influential_trades(result).loc[4, "move"] == 0.09
