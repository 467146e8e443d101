"""A run that reuses earlier surfaces must agree with a run of its own, and filter far less."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tickbayes.data import SCENARIOS, Simulation, simulate
from tickbayes.filtering import (
    PAPER_CANDIDATES,
    Memory,
    ModelSettings,
    compare,
    packs,
)

TRADES = simulate(Simulation(trades=700, news_start=301, news_trades=30)).trades
SETTINGS = SCENARIOS["figure-4.1"].settings.replace(grid={"nodes_per_tick": 3})
LADDER = {"jumps": True, "jump_chance": 0.1, "jump_ticks": 1, "levels": 2, "level_ratio": 2}
GOAL = 0.1  # Of each run, at every trade.


@pytest.fixture
def steps(monkeypatch):
    """How many steps of one pack each call of the filter takes."""
    counts, real = [], packs.Runner.filter

    def counted(self, laws, beliefs, start, stop, *rows):
        counts.append(len(beliefs) * (stop - start))
        return real(self, laws, beliefs, start, stop, *rows)

    monkeypatch.setattr(packs.Runner, "filter", counted)
    return counts


@pytest.mark.parametrize(
    ("priors", "share"),
    [
        pytest.param({"news": {"high": 4}}, 0.4, id="narrower"),
        pytest.param({"side": {"shape": "normal", "mean": 0.5, "sd": 0.4}}, 0.4, id="reshaped"),
        pytest.param({"news": {"high": 12}}, 1, id="wider"),
        pytest.param({"news": {"high": 0.3}, "side": {"high": -0.2}}, 2, id="against the data"),
        pytest.param({"rho": {"low": 0.65, "high": 0.8}}, 2, id="outside the old range"),
        pytest.param({"news": {"high": 0.3, "relative": False}}, 2, id="another unit"),
    ],
)
def test_a_new_prior_gives_the_curves_of_a_run_of_its_own(priors, share, steps):
    memory, changed = Memory(), SETTINGS.replace(priors=priors)
    compare(TRADES, SETTINGS, memory)
    steps.clear()
    expected, own_steps = compare(TRADES, changed), sum(steps)
    steps.clear()
    found = compare(TRADES, changed, memory)
    assert_allclose(found.curves.log_evidence, expected.curves.log_evidence, rtol=0, atol=GOAL)
    assert_allclose(found.parameters["mean"], expected.parameters["mean"], rtol=0.02, atol=0.002)
    assert sum(steps) < share * own_steps


def day(seed, trades):
    news = {"news_start": trades // 2, "news_trades": 30}
    return simulate(Simulation(trades=trades, seed=seed, **news)).trades


def assert_near_a_run_on_its_lattice(found, settings):
    """Fixed nodes per tick leave nothing for probes to correct."""
    own = settings.replace(grid={"nodes_per_tick": found.plan.lattice.nodes_per_tick})
    expected = compare(found.trades, own).curves.log_evidence
    assert_allclose(found.curves.log_evidence, expected, rtol=0, atol=GOAL)


# Each seed is one on which the trap is there to fall into.
@pytest.mark.parametrize(
    ("seed", "trades", "chain"),
    [
        pytest.param(3, 1500, [{}, {"news": {"high": 2}}, {}], id="news was cut short"),
        pytest.param(7, 1500, [{}, {"side": {"low": 0, "high": 0.2}}, {}], id="probes held back"),
        pytest.param(
            14,
            300,
            [{}, {"news": {"high": 30, "shape": "normal", "mean": 13.88, "sd": 0.05}}],
            id="sharp and far outside",
        ),
    ],
)
def test_what_one_prior_left_behind_does_not_mislead_the_next(seed, trades, chain):
    memory, trades = Memory(), day(seed, trades)
    for priors in chain:
        settings = SETTINGS.replace(priors=priors, grid={"nodes_per_tick": None})
        found = compare(trades, settings, memory)
    assert_near_a_run_on_its_lattice(found, settings)


def test_fixed_points_are_spread_over_the_new_range():
    memory = Memory()
    for high in (0.5, 0.07):
        settings = SETTINGS.replace(priors={"sigma0": {"points": 4, "high": high}})
        found = compare(TRADES, settings, memory)
    assert_array_equal(found.curves, compare(TRADES, settings).curves)


def test_a_tail_that_probes_cannot_correct_on_the_way_gets_a_finer_grid():
    rho = {"low": 1e-6, "high": 0.9, "shape": "log-uniform"}
    settings = ModelSettings().replace(priors={"rho": rho}, candidates=PAPER_CANDIDATES[:2])
    found = compare(day(3, 400), settings)
    assert found.plan.lattice.nodes_per_tick > 3
    assert_near_a_run_on_its_lattice(found, settings)


def test_probes_follow_a_posterior_that_wanders_between_refits():
    found, exact = (
        compare(day(11, 300), SETTINGS.replace(grid={"nodes_per_tick": 7, "coarse_nodes": nodes}))
        for nodes in (3, 7)
    )
    assert (found.plan.grid_nodes, exact.plan.grid_nodes) == (3, 7)
    after_news = np.s_[180:, 2]
    assert_allclose(
        found.curves.log_evidence[after_news], exact.curves.log_evidence[after_news], atol=GOAL
    )


def test_a_surface_that_probes_correct_is_reused_too(steps):
    settings = SETTINGS.replace(market=LADDER, grid={"nodes_per_tick": None})
    settings = settings.replace(candidates=PAPER_CANDIDATES[:2])
    memory = Memory()
    first, own_steps = compare(TRADES, settings, memory), sum(steps)
    steps.clear()
    again = compare(TRADES, settings, memory)
    assert first.plan.grid_nodes < first.plan.lattice.nodes_per_tick
    assert (first.is_reused, again.is_reused) == (False, True)
    assert_allclose(again.curves.log_evidence, first.curves.log_evidence, rtol=0, atol=GOAL / 2)
    assert sum(steps) < 0.4 * own_steps


@pytest.mark.parametrize(
    "change", [{"grid": {"nodes_per_tick": 5}}, {"market": {"cluster_odd": 0.3}}], ids=str
)
def test_another_model_or_other_trades_take_nothing(change):
    memory, other = Memory(), simulate(Simulation(trades=700, seed=1)).trades
    compare(TRADES, SETTINGS, memory)
    for trades, settings in ((TRADES, SETTINGS.replace(**change)), (other, SETTINGS)):
        found = compare(trades, settings, memory)
        assert not found.is_reused
        assert_array_equal(found.curves, compare(trades, settings).curves)


def test_a_small_memory_keeps_its_bound_and_the_rest_is_filtered_again():
    memory = Memory(most_bytes=900_000)
    expected = compare(TRADES, SETTINGS, memory)
    kept = list(memory.recordings.values())
    assert 0 < sum(recording.nbytes for recording in kept) <= 900_000
    assert min(recording.stop for recording in kept) < len(TRADES)
    found = compare(TRADES, SETTINGS, memory)
    assert_allclose(found.curves.log_evidence, expected.curves.log_evidence, rtol=0, atol=GOAL)
