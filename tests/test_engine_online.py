"""For a fixed plan, an answer depends on the trades so far and on nothing else."""

from copy import deepcopy
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tickbayes.data import SCENARIOS, Simulation, simulate
from tickbayes.filtering import (
    PAPER_CANDIDATES,
    Cancelled,
    Filter,
    Plan,
    Trades,
    compare,
    make_plan,
    run_in_steps,
)

NEWS = 150
SIMULATION = Simulation(trades=400, news_start=NEWS + 1, news_trades=20)
WIDE = SCENARIOS["figure-4.1"].settings.replace(grid={"nodes_per_tick": 3})
PAPER = WIDE.replace(priors={"sigma0": {"high": 0.1}, "rho": {"high": 0.4}})
BACKGROUND = {"jumps": True, "jump_chance": 0.1, "jump_ticks": 1, "levels": 2, "level_ratio": 2}
SETTINGS = {
    "integral": PAPER,
    "sum": PAPER.replace(
        grid={"evidence": "sum"},
        priors={name: {"points": 4} for name in ("sigma0", "rho", "news", "side")},
    ),
    "background": PAPER.replace(
        market=BACKGROUND, priors={"rho": {"low": 0.2, "high": 0.2}}, grid={"nodes_per_tick": 1}
    ),
}


def draw(seed):
    """Two news periods, so that lanes split, merge and split again, and a break."""
    frame = simulate(SIMULATION.replace(seed=seed)).trades.to_frame()
    frame.loc[330:339, "news"] = 1
    frame.loc[250:, "time"] += np.timedelta64(16, "h")
    return frame


TRADES = Trades.from_frame(draw(0))


class Whole(NamedTuple):
    plan: Plan
    curves: np.ndarray  # By (curve, trade, candidate).


@pytest.fixture(scope="module", params=SETTINGS)
def whole(request):
    plan = make_plan(TRADES, SETTINGS[request.param])
    return Whole(plan, feed(Filter(plan, threads=1), [0, len(TRADES)]))


def feed(running, cuts, trades=TRADES):
    parts = [running.update(trades[start:stop]).curves for start, stop in pairwise(cuts)]
    return np.concatenate(parts, axis=1)


def assert_same(found, expected):
    # Only the order of sums may differ. The last curve is an estimate, not an answer.
    assert_allclose(found[:3], expected[:3], rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("cuts", "threads"),
    [
        pytest.param(range(401), 1, id="one at a time"),
        pytest.param(
            [0, 0, 1, 3, 70, NEWS, NEWS + 1, 163, 163, 250, 251, 399, 400], 2, id="uneven"
        ),
        pytest.param([0, 400], 2, id="two threads"),
    ],
)
def test_chunks_and_threads_change_nothing(whole, cuts, threads):
    assert_same(feed(Filter(whole.plan, threads=threads), cuts), whole.curves)


@pytest.mark.parametrize("cut", [37, NEWS + 7])
def test_a_copy_resumes_whatever_the_original_is_fed(whole, cut):
    original = Filter(whole.plan, threads=1)
    original.update(TRADES[:cut])
    copy = deepcopy(original)
    other = draw(0)
    other.loc[cut:, "price"] += 3 * SIMULATION.tick
    original.update(other[cut : cut + 60])
    assert_same(feed(copy, [cut, 400]), whole.curves[:, cut:])


@pytest.mark.parametrize("cut", [21, NEWS + 7])
def test_later_trades_change_no_earlier_answer(whole, cut):
    other = draw(0)
    other.loc[cut:, "price"] += 3 * SIMULATION.tick
    other.loc[cut:, "side"] = draw(1).loc[cut:, "side"]
    other.loc[cut:, "news"] = 1 - other.loc[cut:, "news"]
    found = feed(Filter(whole.plan, threads=1), [0, cut + 50], other)
    assert_same(found[:, :cut], whole.curves[:, :cut])
    assert not np.allclose(found[0, -1], whole.curves[0, cut + 49])


def test_news_models_tie_exactly_until_the_news(whole):
    log_evidence = whole.curves[0]
    assert_array_equal(log_evidence[0], 0)
    assert_array_equal(log_evidence[:NEWS, [1, 3]], log_evidence[:NEWS, [0, 2]])
    assert (log_evidence[NEWS, [1, 3]] != log_evidence[NEWS, [0, 2]]).all()


@pytest.mark.parametrize("order", [[3, 1, 0, 2], [3], [1, 2]], ids=str)
def test_candidates_do_not_affect_each_other(whole, order):
    running = Filter(whole.plan, [PAPER_CANDIDATES[k] for k in order], threads=1)
    assert_same(feed(running, [0, 400]), whole.curves[:, :, order])


def test_every_step_of_a_run_is_a_beginning_of_the_whole():
    expected, steps = compare(TRADES, PAPER), list(run_in_steps(TRADES, PAPER, block=10))
    assert [len(steps[0].trades), len(steps[-1].trades)] == [10, 400]
    for step in steps:
        assert_same(np.array(step.curves), np.array(expected.curves)[:, : len(step.trades)])


def test_an_update_numbers_its_trades_from_the_first_of_all():
    running = Filter(make_plan(TRADES, PAPER))
    running.update(TRADES[:5])
    assert list(running.update(TRADES[5:8].to_frame()).probability.index) == [6, 7, 8]


@pytest.mark.parametrize("threads", [1, 2])
def test_an_update_can_be_cancelled_midway(whole, threads):
    asked = count()
    with pytest.raises(Cancelled):
        Filter(whole.plan, threads=threads).update(TRADES, stopped=lambda: next(asked) > 20)


def test_a_move_that_the_plan_never_saw_ends_with_its_error_showing():
    moved = draw(0)[:165]
    moved.loc[157:, "price"] -= 76 * SIMULATION.tick
    curves = Filter(make_plan(TRADES, WIDE), PAPER_CANDIDATES[:1]).update(moved).curves
    assert np.isfinite(curves).all()
    assert curves.error[:157].max() < 0.1 < curves.error[157:].max()


def test_planning_can_be_cancelled_and_done_again():
    trades = Trades.from_frame(draw(0))
    with pytest.raises(Cancelled):
        make_plan(trades, stopped=lambda: True)
    assert make_plan(trades) == make_plan(draw(0))


def test_a_run_long_enough_to_spread_its_models_over_threads_is_unchanged():
    trades = simulate(Simulation(trades=4000, news_start=101)).trades
    plan = make_plan(trades, PAPER)
    one, two = (Filter(plan, threads=threads).update(trades).curves for threads in (1, 2))
    assert_array_equal(one.log_evidence, two.log_evidence)
