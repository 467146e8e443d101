"""A window that is deep only before surprises must give what one that is always deep gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tickbayes.data import SCENARIOS, Simulation, simulate
from tickbayes.filtering import Filter, Trades, compare, depths, make_plan
from tickbayes.filtering.depths import depths_by_trade

SETTINGS = SCENARIOS["figure-4.1"].settings.replace(
    grid={"evidence": "sum", "nodes_per_tick": 3},
    priors={name: {"points": 3} for name in ("sigma0", "rho", "news", "side")},
)


def with_lasting_jumps(seed, jumps):
    table = simulate(Simulation(trades=600, news_start=501, seed=seed)).trades.to_frame()
    for trade, ticks in jumps.items():
        table.loc[table.index[trade:], "price"] += ticks * SETTINGS.market.tick
    return Trades.of(table, SETTINGS.factors)


def needs(trades):
    plan = make_plan(trades, SETTINGS)
    return plan, depths_by_trade(trades, plan, SETTINGS.candidates, lambda: False)


@pytest.mark.parametrize("seed", range(3))
def test_it_is_deep_only_before_jumps_and_the_curves_are_the_same(seed):
    trades = with_lasting_jumps(seed, {200: 60, 450: -50})
    plan, by_trade = needs(trades)
    assert plan.lattice.is_deep
    assert np.median(by_trade) < 50 < min(by_trade[199], by_trade[449])
    found = compare(trades, SETTINGS)
    expected = Filter(found.plan).update(trades)
    assert_allclose(found.curves.log_evidence, expected.curves.log_evidence, rtol=0, atol=0.01)


def test_depths_that_lose_something_are_not_used(monkeypatch):
    monkeypatch.setattr(depths, "_PER_SURPRISE", 0)
    monkeypatch.setattr(depths, "_SHALLOWEST", 8)
    plan, by_trade = needs(with_lasting_jumps(0, {200: 60}))
    assert (by_trade == plan.lattice.depth).all()


def test_trades_that_follow_the_model_keep_one_depth():
    assert not len(needs(with_lasting_jumps(0, {}))[1])
