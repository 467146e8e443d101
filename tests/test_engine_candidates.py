"""Candidates with factors, jumps, levels and durations of their own."""

from copy import deepcopy
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from log_filter import Background, Point, filter_parts
from numpy.testing import assert_allclose, assert_array_equal
from twin import Market

from tickbayes.data import Simulation, simulate
from tickbayes.filtering import (
    Candidate,
    Filter,
    InputError,
    ModelSettings,
    Trades,
    all_subsets,
    compare,
    make_plan,
)
from tickbayes.filtering.explain import hidden_parts

MARKET = Market(1 / 64, 1, 2, 0.1, 0.2)
POINT = Point(sigma0=0.054, rho=0.2)
SIZES = {"jump_chance": 0.1, "jump_ticks": 3, "level_ratio": 2, "level_up": 0.05, "level_down": 0.1}
PLAIN = Candidate(name="plain", jumps=False, levels=1)
BASE = ModelSettings(
    market={"tick": 1 / 64, "cluster_step": 2, "cluster_odd": 0.1, "cluster_even": 0.2}
    | {"jumps": False, "levels": 1},
    grid={"nodes_per_tick": 1},
)
FIXED = BASE.replace(priors={"sigma0": 0.054, "rho": 0.2, "rate_ratio": 3, "x": 0.3, **SIZES})
FREE = BASE.replace(
    priors={"sigma0": {"low": 0.03, "high": 0.12}, "rho": {"low": 0.1, "high": 0.4}}
)


def draw(count, **changes):
    """With a factor `x` that has no effect, and a break."""
    frame = simulate(Simulation(model="M1", trades=count, **changes)).trades.to_frame()
    frame["x"] = np.random.default_rng(0).uniform(-1, 2, count)
    frame.loc[count * 2 // 3 :, "time"] += np.timedelta64(16, "h")
    return Trades.from_frame(frame, ["x"])


TINY = draw(40, levels=3, rate_ratio=3, jump_chance=0.1, jump_ticks=3, mean_wait=30)
SMALL = draw(200)


def reference(trades, background, effect=0.0, rate_ratio=1):
    seconds = (trades.time - trades.time[0]) / np.timedelta64(1, "s")
    lifts = 1 + effect * trades.factors["x"], np.zeros(len(trades))
    return filter_parts(seconds, trades.price, *lifts, MARKET, POINT, background, 30, rate_ratio)


@pytest.mark.parametrize(
    ("factors", "jumps", "levels", "durations", "bursts"),
    [
        (["x"], False, 1, False, False),
        (["x"], True, 1, False, False),
        ([], False, 3, False, False),
        ([], False, 3, True, False),
        (["x"], True, 2, True, True),
    ],
)
def test_each_part_agrees_with_a_plain_filter(factors, jumps, levels, durations, bursts):
    own = Candidate(name="own", factors=factors, jumps=jumps, levels=levels, durations=durations)
    background = Background(**SIZES, levels=levels, bursts=bursts, uneven=bursts)
    background = background._replace(jump_chance=0.1 * jumps)
    market = {name: getattr(background, name) for name in Background._fields[6:]}
    result = compare(TINY, FIXED.replace(candidates=[own], market=market))
    evidence, value, _, level, jump = reference(
        TINY, background, 0.3 * len(factors), 3 if durations else 1
    )
    assert_allclose(result.curves.log_evidence[:, 0], evidence, rtol=0, atol=0.002)
    assert_allclose(result.curves.value[:, 0], value, rtol=0, atol=0.01 * MARKET.tick)
    assert_allclose(hidden_parts(result), np.c_[level, jump], rtol=0, atol=0.002)


def test_sampled_evidence_is_the_integral_of_a_plain_filter():
    trades, (unit, weights) = TINY[:25], np.polynomial.legendre.leggauss(5)
    priors = {"x": {"low": -0.3, "high": 0.8}, "jump_chance": {"low": 0.02, "high": 0.5}}
    own = Candidate(name="own", factors=["x"], jumps=True)
    result = compare(trades, FIXED.replace(candidates=[own], priors=priors))
    points = np.array(list(product(0.25 + 0.55 * unit, 0.26 + 0.24 * unit)))
    curves = [reference(trades, Background(c, 3), effect)[0] for effect, c in points]
    joint = np.exp(curves) * np.outer(weights, weights).reshape(-1, 1) / 4
    misses = np.abs(result.curves.log_evidence[:, 0] - np.log(joint.sum(axis=0)))
    assert misses[-1] < result.curves.error[-1, 0] < 0.12
    assert misses.max() < 0.3
    means = result.parameters.loc["own"].loc[list(priors), "mean"]
    assert_allclose(means, joint[:, -1] @ points / joint[:, -1].sum(), atol=0.03)


@pytest.mark.parametrize(
    ("parts", "simpler", "priors"),
    [
        ({"factors": ["x"]}, {}, {"x": 0}),
        ({"jumps": True}, {}, {"jump_chance": 0}),
        ({"levels": 3}, {}, {"level_ratio": 1}),
        ({"levels": 2, "durations": True}, {"levels": 2}, {"rate_ratio": 1}),
        ({"durations": True}, {}, {}),
    ],
)
def test_no_effect_gives_the_simpler_model_exactly(parts, simpler, priors):
    candidates = [PLAIN.replace(**simpler), PLAIN.replace(name="own", **parts)]
    result = compare(TINY, FREE.replace(candidates=candidates, priors=priors))
    assert_array_equal(*result.curves.log_evidence.T)


@pytest.mark.parametrize(("name", "least"), [("x", 0), ("jump_chance", 1e-6), ("rate_ratio", 1)])
def test_next_to_no_effect_gives_next_to_the_simpler_model(name, least):
    parts = {"x": {"factors": ["x"]}, "jump_chance": {"jumps": True}}.get(name, {"durations": True})
    candidates = [PLAIN.replace(levels=3), PLAIN.replace(name="own", levels=3, **parts)]
    result = compare(SMALL, FIXED.replace(candidates=candidates, priors={name: least + 1e-7}))
    assert_allclose(*result.curves.log_evidence.T, rtol=0, atol=0.002)


MIXED = FREE.replace(
    grid={"nodes_per_tick": 5},
    candidates=[
        PLAIN,
        PLAIN.replace(name="x", factors=["x"]),
        PLAIN.replace(name="jumps", jumps=True, factors=["news"]),
        PLAIN.replace(name="times", levels=2, durations=True),
    ],
)
LATE_NEWS = draw(120, news_start=61, news_trades=10)


@pytest.fixture(scope="module")
def mixed():
    plan = make_plan(LATE_NEWS, MIXED)
    return Filter(plan, MIXED.candidates, threads=1).update(LATE_NEWS)


def test_other_candidates_change_nothing(mixed):
    fewer = MIXED.replace(candidates=MIXED.candidates[:1:-1])
    alone = Filter(make_plan(LATE_NEWS, fewer), fewer.candidates).update(LATE_NEWS)
    assert_array_equal(alone.log_evidence, mixed.log_evidence[["times", "jumps"]])


def test_chunks_copies_and_later_trades_change_nothing(mixed):
    running = Filter(mixed.plan, MIXED.candidates, threads=2)
    parts = [running.update(LATE_NEWS[start:stop]) for start, stop in [(0, 1), (1, 7), (7, 61)]]
    parts.append(deepcopy(running).update(LATE_NEWS[61:]))
    found = np.concatenate([part.curves for part in parts], axis=1)
    assert_allclose(found, mixed.curves, rtol=0, atol=1e-6)


def test_the_background_is_integrated_in_all_and_says_so(mixed):
    assert "integrated over" in mixed.plan.treatment
    assert {"level_ratio", "level_up", "rate_ratio"} < set(mixed.parameters.loc["times"].index)
    assert make_plan(LATE_NEWS, MIXED.replace(**mixed.plan.pinned())) == mixed.plan
    with pytest.raises(InputError, match="times sets its own"):
        Filter(make_plan(LATE_NEWS, FREE), MIXED.candidates[3:])


def test_waits_that_say_nothing_about_volatility_win_nothing():
    """These waits fit a moving rate far better than a steady one, but follow another chain."""
    moving = Simulation(model="M1", trades=1500, levels=3, level_ratio=2.5, mean_wait=20)
    informed = simulate(moving.replace(rate_ratio=4)).trades
    other = simulate(moving.replace(rate_ratio=4, seed=1)).trades.time
    years = np.diff(other, prepend=other[0]) / np.timedelta64(1, "s") / (252 * 6.5 * 3600)
    random, level = np.random.default_rng(0), 2.5 ** np.repeat(np.tile([0, 1, 0, -1, 0], 6), 50)
    value = 6400 * (1 + np.cumsum(0.054 * level * np.sqrt(years) * random.normal(size=1500)))
    noise = (random.geometric(0.8, 1500) - 1) * random.choice([-1, 1], 1500)
    blind = Trades.from_arrays(other, (np.rint(value) + noise) / 64)
    sizes = {"level_ratio": 2.5, "level_up": 0.02, "level_down": 0.03}
    settings = FIXED.replace(
        priors={"rate_ratio": None, "x": None, **sizes},
        market={"cluster_odd": None, "cluster_even": None},
        candidates=[PLAIN.replace(levels=3), Candidate(name="times", levels=3, durations=True)],
    )
    assert compare(blind, settings).log_bayes_factor("times", "plain").iloc[-1] < 0
    assert compare(informed, settings).log_bayes_factor("times", "plain").iloc[-1] > np.log(150)


def test_all_subsets_weigh_each_size_alike():
    candidates = all_subsets(["a", "b", "c", "d"])
    assert len({each.factors for each in candidates}) == 16
    sizes = np.bincount([len(c.factors) for c in candidates], [c.weight for c in candidates])
    assert_allclose(sizes, 1)
    with pytest.raises(InputError, match="at most 6 factors"):
        all_subsets(list("abcdefg"))


def test_inclusion_sums_the_candidates_that_have_a_factor():
    result = compare(SMALL[:60], FREE.replace(candidates=all_subsets(["side", "x"])))
    assert_allclose(result.inclusion["x"], result.probability[["x", "side+x"]].sum(axis=1))
    assert_allclose(result.inclusion.iloc[0], 0.5)


def with_x(trades, values):
    return replace(trades, factors={**trades.factors, "x": np.asarray(values, float)})


def test_the_units_of_a_factor_change_nothing():
    settings, values = FREE.replace(candidates=all_subsets(["x"])), np.abs(SMALL.factors["x"])
    small, large = (compare(with_x(SMALL, values * unit), settings) for unit in (1e-3, 1e6))
    assert_allclose(small.probability, large.probability, atol=1e-3)


MANY = draw(1000)
MOVES = np.diff(MANY.price, prepend=MANY.price[0])
LEAKS = {
    "price": MANY.price,
    "return": MOVES / MANY.price,
    "squared return": MOVES**2,
    "spot variance": MOVES**2 / np.nan_to_num(MANY.waits(60), nan=1),
    "large move": np.abs(MOVES) > 2.5 / 64,
    "uptick": MOVES > 0,
    "any move": MOVES != 0,
    "noisy copy": MANY.price + np.random.default_rng(0).normal(0, 0.002, 1000),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_factor_that_gives_the_price_away_is_refused(leak):
    settings = FREE.replace(candidates=all_subsets(["x"]))
    with pytest.raises(InputError, match="'x' gives away the price"):
        make_plan(with_x(MANY, LEAKS[leak]), settings)
    assert make_plan(with_x(MANY, np.roll(LEAKS[leak], 1)), settings).priors.effects["x"].high > 0


def test_a_huge_true_effect_is_not_taken_for_a_leak():
    drawn = simulate(Simulation(model="M2", news_effect=30, news_trades=300)).trades
    settings = FREE.replace(candidates=all_subsets(["x"], jumps=True))
    assert "x" in make_plan(with_x(drawn, drawn.factors["news"]), settings).lattice.factors


def test_priors_that_could_take_volatility_to_zero_are_refused():
    settings = FREE.replace(candidates=all_subsets(["side", "x"]), priors={"x": 0.9})
    with pytest.raises(InputError, match="side and x together, volatility can reach zero"):
        make_plan(SMALL, settings)


def test_automatic_priors_leave_each_other_room():
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (3, len(SMALL)))
    trades = replace(SMALL, factors={**SMALL.factors, **dict(zip("abc", signs, strict=True))})
    settings = FREE.replace(candidates=all_subsets(["side", *"abc"]))
    plan, (_, _, only_a, *_, every) = make_plan(trades, settings), settings.candidates
    assert 0.9 < -sum(plan.of(every).prior(name).low for name in every.factors) < 1
    assert plan.of(only_a).prior("a").high == 0.45
    assert make_plan(trades, settings.replace(**plan.pinned())) == plan


def test_a_constant_factor_changes_nothing():
    result = compare(with_x(SMALL[:30], np.ones(30)), FREE.replace(candidates=all_subsets("x")))
    assert_array_equal(*result.curves.log_evidence.T)


def test_inherited_jumps_are_pointed_out():
    candidates = [Candidate(name="unset"), Candidate(name="jumps", jumps=True)]
    settings = FIXED.replace(candidates=candidates, market={"jumps": True})
    assert "add one with jumps = false" in " ".join(compare(TINY, settings).notes())


def test_a_curve_on_a_coarse_lattice_is_corrected_to_the_fine_one():
    """Jumps carry the variance here, so the correction changes fast as the posterior narrows."""
    trades = draw(80, sigma0=0.01, jump_chance=0.2, jump_ticks=4, rho=0.1)
    candidates = [PLAIN.replace(jumps=True, factors=["side"])]
    plan = make_plan(trades, BASE.replace(candidates=candidates, grid={"nodes_per_tick": None}))
    fine = replace(plan, grid_nodes=plan.lattice.nodes_per_tick)
    corrected, direct = (Filter(p, candidates).update(trades).log_evidence for p in (plan, fine))
    assert np.abs(corrected - direct).to_numpy().max() < 0.6


def test_a_factor_far_from_zero_is_pointed_out():
    trades, settings = SMALL[:30], FREE.replace(candidates=all_subsets(["x"]))
    notes = [compare(with_x(trades, trades.factors["x"] + k), settings).notes() for k in (1, 20)]
    assert ["far from zero" in " ".join(each) for each in notes] == [False, True]


def test_prices_that_bounce_across_one_tick_make_no_false_peak():
    """The value hides at the rounding's edge, so the lattice matters too much to be corrected."""
    random = np.random.default_rng(0)
    ticks = 1400 + np.cumsum(random.choice([-1, 0, 1], 250, p=[0.01, 0.98, 0.01]))
    ticks += np.cumsum(random.random(250) < 0.2) % 2
    trades = Trades.from_arrays(np.cumsum(random.exponential(0.3, 250)), ticks / 100)
    candidates = [PLAIN.replace(jumps=True)]
    plan = make_plan(trades, BASE.replace(candidates=candidates, market={"tick": 0.01}))
    fine = replace(plan, lattice=replace(plan.lattice, nodes_per_tick=15), grid_nodes=15)
    plans = replace(fine, grid_nodes=3), fine
    corrected, direct = (Filter(p, candidates).update(trades).curves for p in plans)
    miss = corrected.log_evidence[-1, 0] - direct.log_evidence[-1, 0]
    assert abs(miss) < np.hypot(corrected.error[-1, 0], direct.error[-1, 0]) < 0.5
    assert_allclose(corrected.value_sd[50:].mean(), direct.value_sd[50:].mean(), rtol=0.3)
