"""The simulator against closed forms. Bounds are five standard errors."""

from math import exp, gamma, sqrt

import numpy as np
import pytest

from tickbayes.data import Simulation, factor_values, read_trades, simulate
from tickbayes.filtering import InputError

YEAR = 252 * 6.5 * 3600
# With a fine tick and no noise, prices are the value. With a still value, they are the noise.
VALUE = Simulation(trades=200_000, tick=1e-7, rho=0, cluster_odd=0, cluster_even=0, model="M1")
NOISE = VALUE.replace(tick=1, start_price=1000, sigma0=1e-4, mean_wait=0.01)


def assert_mean(sample, expected):
    assert abs(np.mean(sample) - expected) <= 5 * np.std(sample) / sqrt(len(sample))


def seconds(trades):
    return np.diff(trades.time) / np.timedelta64(1, "s")


@pytest.mark.parametrize(
    ("model", "news", "side"), [("M1", 0, 0), ("M2", 2, 0), ("M3", 0, -0.4), ("M4", 2, -0.4)]
)
def test_a_trades_factors_set_the_volatility_of_the_wait_before_it(model, news, side):
    effects = {"news_effect": 2, "side_effect": -0.4, "news_trades": 50_000}
    trades = simulate(VALUE.replace(model=model, sigma0=0.1, **effects)).trades
    sigma = 0.1 * (1 + news * trades.factors["news"] + side * trades.factors["side"])[1:]
    years = seconds(trades) / YEAR
    shocks = (np.diff(np.log(trades.price)) + sigma**2 / 2 * years) / (sigma * np.sqrt(years))
    for power, moment in [(1, 0), (2, 1), (4, 3)]:
        assert_mean(shocks**power, moment)


def test_the_value_grows_at_mu():
    trades = simulate(VALUE.replace(mu=0.5, sigma0=0.001)).trades
    years = seconds(trades).sum() / YEAR
    assert trades.price[0] == 100
    assert trades.price[-1] == pytest.approx(100 * exp(0.5 * years), rel=0.005 * sqrt(years))


def test_noise_is_doubly_geometric():
    moves = simulate(NOISE.replace(rho=0.4)).trades.price - 1000
    assert_mean(moves == 0, 0.6)
    for k in (-3, -2, -1, 1, 2, 3):
        assert_mean(moves == k, 0.5 * 0.6 * 0.4 ** abs(k))


@pytest.mark.parametrize(
    ("step", "value", "law"),
    [
        (5, 1002, {1002: 0.6, 1005: 0.1, 1000: 0.3}),
        (5, 1007, {1007: 0.6, 1005: 0.1, 1010: 0.3}),
        (2, 1003, {1003: 0.6, 1002: 0.1, 1004: 0.3}),
        (5, 1005, {1005: 1.0}),
    ],
)
def test_prices_cluster_on_the_nearest_odd_and_even_multiples(step, value, law):
    clustering = {"cluster_step": step, "cluster_odd": 0.1, "cluster_even": 0.3}
    prices = simulate(NOISE.replace(start_price=value, **clustering)).trades.price
    assert set(prices) == set(law)
    for price, chance in law.items():
        assert_mean(prices == price, chance)


@pytest.mark.parametrize(("durations", "shape"), [("exponential", 1), ("weibull", 0.8)])
def test_waits_follow_the_acd_model(durations, shape):
    waits = seconds(simulate(VALUE.replace(durations=durations, mean_wait=10)).trades)
    expected, shocks = 10.0, []
    for wait in waits.tolist():
        shocks.append(wait / expected)
        expected = 0.5 + 0.05 * wait + 0.9 * expected
    shocks = np.array(shocks[200:])
    assert_mean(shocks, 1)
    assert_mean(shocks > 2, exp(-((2 * gamma(1 + 1 / shape)) ** shape)))
    assert_mean((shocks[1:] - 1) * (shocks[:-1] - 1), 0)


def test_jumps_are_laplace():
    still = {"sigma0": 1e-4, "mean_wait": 0.001, "tick": 1e-5}
    prices = simulate(VALUE.replace(jump_chance=0.2, jump_ticks=500, **still)).trades.price
    ticks = np.abs(np.diff(prices)) / 1e-5
    assert_mean(ticks, 0.2 * 500)
    assert_mean(ticks > 1000, 0.2 * exp(-2))


def test_levels_scale_the_variance_by_their_long_run_law():
    trades = simulate(VALUE.replace(levels=3, level_up=0.1, level_down=0.2)).trades
    variance = np.diff(np.log(trades.price)) ** 2 / (VALUE.sigma0**2 * seconds(trades) / YEAR)
    blocks = variance[:199_000].reshape(-1, 1000).mean(axis=1)  # Far longer than a level lasts.
    assert_mean(blocks, (4 * 0.25 + 2 * 1 + 1 * 4) / 7)


def test_sides_and_news():
    tape = simulate(Simulation(buy_share=0.3, news_start=11, news_trades=5))
    assert_mean(tape.trades.factors["side"], 0.3)
    assert np.flatnonzero(tape.trades.factors["news"]).tolist() == [10, 11, 12, 13, 14]
    assert [period[:2] for period in tape.periods] == [(10, 14)]
    assert tape.simulated and "simulated" in tape.title


def test_news_past_the_end_is_left_out_with_a_note():
    tape = simulate(Simulation(trades=500))
    assert tape.periods == ()
    assert "0 of the 50 news trades" in tape.notes[-1]


def test_the_seed_decides_the_trades():
    first, again, other = (simulate(Simulation(seed=s)).trades.to_frame() for s in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize("mean_wait", [0.001, 300])
def test_a_long_run_has_no_ties_and_no_breaks(mean_wait):
    simulation = Simulation(trades=1_000_000, durations="weibull", mean_wait=mean_wait, model="M1")
    waits = seconds(simulate(simulation).trades)
    assert waits.min() > 0 and waits.max() < 3600


@pytest.mark.parametrize("tick", [1 / 64, 0.01, 0.0005])
def test_trades_survive_a_csv_file_exactly(tick):
    frame = simulate(Simulation(tick=tick, mean_wait=0.001)).trades.to_frame()
    assert read_trades(frame.to_csv(index=False).encode()).trades.to_frame().equals(frame)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"model": "M5"}, "model"),
        ({"trades": 1}, "trades"),
        ({"sigma0": float("nan")}, "sigma0"),
        ({"news_effect": -0.6, "side_effect": -0.6}, "volatility to zero"),
        ({"cluster_odd": 0.5, "cluster_even": 0.5}, "sum to less than 1"),
        ({"tick": 50}, "start_price"),
        ({"rate_ratio": 2}, "2 or more levels"),
        ({"days": 2, "mean_wait": 200}, "past midnight"),
        ({"news_periods": 30}, "do not fit"),
        ({"sigma0": 10, "side_effect": 100}, "leaves the range"),
    ],
)
def test_nonsense_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        simulate(Simulation(**fields))


def squared_shocks(trades, sigma=VALUE.sigma0):
    return np.diff(np.log(trades.price)) ** 2 / (sigma**2 * seconds(trades) / YEAR)


def test_old_simulations_keep_their_trades():
    """Stored links depend on it."""
    trades = simulate(Simulation(seed=1, levels=3, jump_chance=0.1)).trades
    assert (trades.price.sum(), str(trades.time[-1])) == (
        197798.09375,
        "2000-08-16T16:41:27.335925000",
    )


def test_the_ready_made_factors_raise_volatility_and_jumps():
    effects = {"large_trade": 2, "wide_spread": 0.5, "opening": 1, "closing": -0.5}
    fields = {f"{name}_effect": effect for name, effect in effects.items()}
    simulation = VALUE.replace(trades=50_000, days=200, mean_wait=20, **fields)
    tape = simulate(simulation)
    assert simulation.effects == effects and "an effect of opening" in tape.title
    assert tape.trades.clock.normalize().nunique() == 200
    lift = 1 + sum(effect * tape.trades.factors[name][1:] for name, effect in effects.items())
    same_day = seconds(tape.trades) < 3600
    shocks = squared_shocks(tape.trades, VALUE.sigma0 * lift)
    jumpy = simulate(simulation.replace(sigma0=1e-4, jump_chance=0.5, jump_ticks=1000, tick=1e-5))
    jumps = np.abs(np.diff(jumpy.trades.price)) / 1e-5 / lift
    for name in effects:
        acts = same_day & (tape.trades.factors[name][1:] > 0)
        assert_mean(shocks[acts], 1)
        assert_mean(jumps[acts], 500)


def test_of_two_kinds_of_news_only_one_need_matter():
    news = {"news_start": 1, "news_trades": 1000, "news_periods": 5, "news_kinds": 2}
    tape = simulate(VALUE.replace(model="M2", trades=20_000, **news))
    assert tape.truth.effects == {"news:Payrolls": 3} and "only Payrolls matters" in tape.title
    for kind, variance in [("Fed", 1), ("Payrolls", 16)]:
        acts = factor_values(tape, f"news:{kind}") > 0
        assert acts.sum() == 5000
        assert_mean(squared_shocks(tape.trades)[acts[1:]], variance)


def test_a_wait_and_its_move_share_a_level():
    levels = {"levels": 2, "level_ratio": 4, "level_up": 0.4, "level_down": 0.2}
    trades = simulate(VALUE.replace(rate_ratio=4, mean_wait=10, **levels)).trades
    # A third of the trades wait 20 s at a quarter of the variance, and the rest 5 s at four times.
    for values, expected in [
        (seconds(trades), 10),
        (seconds(trades) ** 2, 2 * (400 + 2 * 25) / 3),
        (seconds(trades) * squared_shocks(trades), (20 / 4 + 2 * 5 * 4) / 3),
    ]:
        assert_mean(values[:199_000].reshape(-1, 100).mean(axis=1), expected)


def test_bursts_keep_their_chances_beside_the_levels():
    bursts = {"bursts": True, "burst_ratio": 3, "burst_on": 0.05, "burst_off": 0.15}
    simulation = VALUE.replace(levels=3, level_ratio=1.0001, level_up=0.3, level_down=0.4, **bursts)
    shocks = squared_shocks(simulate(simulation).trades)
    # A quarter of the time is in bursts, and neighbours' states correlate by 1 - 0.05 - 0.15.
    for values, expected in [(shocks, 3), (shocks[1:] * shocks[:-1], 9 + 64 * 3 / 16 * 0.8)]:
        assert_mean(values[:199_000].reshape(-1, 1000).mean(axis=1), expected)


def test_an_uneven_clock_rests_or_runs_for_an_exponential_time():
    shocks = squared_shocks(simulate(VALUE.replace(uneven=True, idle_chance=0.3)).trades)
    assert_mean(shocks == 0, 0.3)
    assert_mean(shocks, 1)
    assert_mean(shocks**2, 3 * 2 / 0.7)
