"""What is chosen from the trades, against simulations whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tickbayes.data import SCENARIOS, Simulation, simulate
from tickbayes.filtering import (
    PAPER_CANDIDATES,
    Filter,
    ModelSettings,
    Trades,
    compare,
    make_plan,
    run_in_steps,
)

PAPER = SCENARIOS["figure-4.1"].settings
NO_BACKGROUND = ModelSettings(market={"jumps": False, "levels": 1})
CENTS = {"tick": 0.01, "cluster_step": 5, "start_price": 50}
ROUGH = {"jump_chance": 0.1, "jump_ticks": 3, "levels": 5, "sigma0": 0.04, "mean_wait": 30}


def draw(**changes):
    return simulate(Simulation(**changes)).trades


@pytest.mark.parametrize(
    ("changes", "tick", "step"),
    [
        ({}, 1 / 64, 2),
        ({"tick": 1 / 8, "sigma0": 0.3}, 1 / 8, 2),
        (CENTS, 0.01, 5),
        (CENTS | {"tick": 0.05, "sigma0": 0.3}, 0.05, 5),
        (CENTS | {"tick": 1e-5, "start_price": 1.1, "sigma0": 0.003}, 1e-5, 5),
        (CENTS | {"cluster_odd": 0.2, "cluster_even": 0.35}, 0.01, 5),
    ],
)
@pytest.mark.parametrize("off_tick", [0, 0.15])
def test_the_tick_is_found(changes, tick, step, off_tick):
    trades, random = draw(**changes), np.random.default_rng(0)
    offsets = random.choice([0.5, 0.1, -0.01], len(trades)) * (
        random.random(len(trades)) < off_tick
    )
    lattice = make_plan(replace(trades, price=trades.price + tick * offsets), NO_BACKGROUND).lattice
    assert (lattice.tick, lattice.cluster_step) == (tick, step)


def test_sixty_fourths_cut_to_four_decimals():
    trades = draw()
    cut = replace(trades, price=np.floor(trades.price * 1e4) / 1e4)
    assert make_plan(cut, NO_BACKGROUND).lattice.tick == 1 / 64


def test_a_fine_tick_is_coarsened_until_a_move_spans_a_few():
    trades = draw(**CENTS | {"start_price": 80_000, "sigma0": 0.5, "mean_wait": 1})
    tick = make_plan(trades, NO_BACKGROUND).lattice.tick
    assert 1 < np.diff(trades.price).std() / tick < 5
    assert tick / 0.01 == pytest.approx(round(tick / 0.01))


@pytest.mark.parametrize("changes", [{}, CENTS])
def test_clustering_is_estimated(changes):
    lattice = make_plan(draw(trades=20_000, **changes), NO_BACKGROUND).lattice
    # Three standard errors, at the worst.
    assert_allclose([lattice.cluster_odd, lattice.cluster_even], [0.1, 0.2], rtol=0, atol=0.025)


@pytest.mark.parametrize("model", ["M1", "M4"])
@pytest.mark.parametrize("seed", range(3))
def test_the_background_shrinks_to_the_papers_model(model, seed):
    background = make_plan(draw(model=model, seed=seed)).background
    assert (background.jump_chance, background.levels) == (0, 1)


def test_jumps_are_found():
    background = make_plan(draw(model="M1", trades=4000, jump_chance=0.1, jump_ticks=6)).background
    assert background.levels == 1
    assert_allclose([background.jump_chance, background.jump_ticks], [0.1, 6], rtol=0.4)


@pytest.mark.parametrize("model", ["M1", "M4"])
def test_a_background_is_found_and_neither_invents_nor_swallows_effects(model):
    trades = draw(model=model, news_trades=100, news_effect=5, side_effect=1, **ROUGH)
    result = compare(trades, ModelSettings(grid={"nodes_per_tick": 1}))  # Coarse, for speed.
    background = result.plan.background
    assert background.levels > 1
    assert result.probability.iloc[-1].idxmax() == model


def test_the_ladder_is_recovered():
    settings = ModelSettings(market={"levels": 5, "bursts": False, "uneven": False})
    background = make_plan(draw(model="M1", **ROUGH), settings).background
    assert background.level_ratio == pytest.approx(2, rel=0.25)


@pytest.mark.parametrize(("news_effect", "leader"), [(0, "M1"), (3, "M2")])
def test_news_is_seen_where_jumps_carry_the_variance(news_effect, leader):
    jumpy = {"sigma0": 0.002, "jump_chance": 0.5, "jump_ticks": 3}
    trades = draw(model="M2", news_trades=100, news_effect=news_effect, **jumpy)
    settings = ModelSettings(grid={"nodes_per_tick": 1}, candidates=PAPER_CANDIDATES[:2])
    assert compare(trades, settings).probability.iloc[-1][leader] > 0.8


def test_moving_volatility_is_fitted_alike_wherever_news_is_marked():
    marked = (draw(model="M1", news_start=start, **ROUGH) for start in (301, 1501))
    one, other = (make_plan(trades).background for trades in marked)
    assert one.levels > 1
    assert one == other


def test_a_lone_gap_is_fitted_as_a_rare_jump():
    trades = draw(model="M1", trades=300, news_trades=0).to_frame()
    trades.loc[160:, "price"] += 200 / 64
    assert make_plan(trades).background.jump_ticks > 50


def test_pinned_choices_repeat_the_run_and_leave_nothing_to_choose():
    trades = draw(trades=500, **ROUGH)
    plan = make_plan(trades)
    again = make_plan(trades, ModelSettings().replace(**plan.pinned()))
    assert again == plan
    assert plan.choices and not again.choices


def test_the_plan_does_not_depend_on_the_candidates():
    assert make_plan(draw(), ModelSettings(candidates=PAPER_CANDIDATES[:1])) == make_plan(draw())


def test_an_automatic_range_widens():
    # The first estimate of sigma0 includes the news, and so is far too high.
    trades = draw(model="M2", trades=600, news_start=201, news_trades=300, news_effect=9)
    settings = NO_BACKGROUND.replace(
        priors={"news": {"high": 20}}, candidates=PAPER_CANDIDATES[1:2]
    )
    first, *_, last = run_in_steps(trades, settings)
    assert last.plan.sigma0.low < 0.054 < first.plan.sigma0.low
    assert not any("sigma0 piles up" in note for note in last.notes())


@pytest.mark.parametrize(
    ("name", "end", "value"),
    [("sigma0", "high", 0.035), ("sigma0", "low", 0.1), ("rho", "low", 0.4), ("news", "high", 1)],
)
def test_a_pile_at_the_users_edge_is_reported_and_the_edge_kept(name, end, value):
    settings = PAPER.replace(priors={name: {end: value}})
    result = compare(draw(trades=600, news_start=301), settings)
    assert any(f"{name} piles up at the {end} end" in note for note in result.notes())
    assert result.plan.priors == settings.priors


def test_a_pile_at_a_zero_effect_is_natural():
    trades = draw(model="M2", news_effect=-0.5, news_trades=300)
    result = compare(trades, PAPER.replace(candidates=PAPER_CANDIDATES[:2]))
    assert result.parameters.loc[("M2", "news"), "high"] < 0.1
    assert not any("piles up" in note for note in result.notes())


@pytest.mark.parametrize(("nodes", "mean_wait"), [(1, 60), (3, 60), (None, 60), (None, 3)])
def test_the_stated_error_covers_the_change_to_a_far_finer_grid(nodes, mean_wait):
    trades = draw(trades=600, news_start=301, mean_wait=mean_wait)
    narrow = {"sigma0": {"low": 0.035, "high": 0.08}, "rho": {"low": 0.1, "high": 0.3}}
    settings = PAPER.replace(priors=narrow, candidates=PAPER_CANDIDATES[:3])
    result = compare(trades, settings.replace(grid={"nodes_per_tick": nodes}))
    finer = settings.replace(
        grid={"nodes_per_tick": 3 * result.plan.lattice.nodes_per_tick + 4},
        priors={name: {"points": 10} for name in ("sigma0", "rho", "news", "side")},
    )
    expected = Filter(make_plan(trades, finer), settings.candidates).update(trades)
    change = (expected.curves.log_evidence - result.curves.log_evidence)[-1]
    accuracy = result.accuracy
    assert (np.abs(np.subtract.outer(change, change)) <= accuracy.error).all()
    if nodes is None:
        assert (accuracy.error <= accuracy.goal).all()
    else:
        assert result.plan.lattice.nodes_per_tick == nodes
    if nodes == 1:
        assert any("approximate" in note and "nodes per tick" in note for note in result.notes())


def test_prices_stored_as_float32_keep_their_tick():
    trades = draw(start_price=1.08345, tick=1e-5, cluster_step=5, sigma0=0.004)
    stored = Trades.from_arrays(trades.time, trades.price.astype(np.float32))
    paper = ModelSettings(market={"jumps": False, "levels": 1})
    assert make_plan(stored, paper).lattice.tick == 1e-5
