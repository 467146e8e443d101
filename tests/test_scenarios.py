"""The scenarios show what they promise, on the first seeds, whichever those are."""

import numpy as np
import pandas as pd
import pytest

from tickbayes.data import SCENARIOS
from tickbayes.filtering import compare


def tape_of(name, seed):
    return SCENARIOS[name].tape(SCENARIOS[name].simulation.replace(seed=seed))


def result_of(name, trades):
    # Refining the lattice would only take time: the patterns are far larger than its error.
    return compare(trades, SCENARIOS[name].settings.replace(grid={"nodes_per_tick": 3}))


@pytest.mark.parametrize("name", ["figure-4.1", "figure-4.2", "nothing", "your-own"])
def test_scenarios_are_called_simulated_and_use_the_papers_model(name):
    scenario = SCENARIOS[name]
    tape = scenario.tape()
    assert "simulated" in tape.title and tape.simulated
    assert tape.truth == scenario.simulation
    assert scenario.settings.market.is_papers
    assert scenario.settings_for(scenario.simulation) == scenario.settings


@pytest.mark.parametrize("seed", range(5))
def test_figure_4_1_has_the_pattern_of_table_4_1(seed):
    result = result_of("figure-4.1", tape_of("figure-4.1", seed).trades)
    for pair in [("M2", "M1"), ("M4", "M3")]:
        assert result.log_bayes_factor(*pair).loc[:1000].abs().max() < 1e-6
    assert result.probability.loc[1000, ["M3", "M4"]].tolist() == pytest.approx([0.5] * 2, abs=0.01)
    assert result.probability.loc[1050:, "M4"].min() > 0.99


def test_figure_4_2_keeps_to_trading_days():
    tape = SCENARIOS["figure-4.2"].tape()
    clock = tape.trades.clock
    shut = pd.to_datetime(["2000-09-04", "2000-10-09", "2000-11-23", "2000-12-25"])
    days = pd.bdate_range("2000-08-15", "2000-12-29").difference(shut)
    assert clock.normalize().unique().tolist() == days.tolist()
    assert len(clock) == 300 * len(days)
    assert (clock.hour.min(), clock.hour.max()) == (8, 16)
    assert np.isnan(tape.trades.waits(60)).sum() == len(days)
    starts = [(period.kind, f"{clock[period.first]:%m-%d}") for period in tape.periods]
    assert starts[:2] == [("Fed", "08-22"), ("Payrolls", "09-01")]
    assert len({kind for kind, _ in starts}) == 4
    marked = [k for period in tape.periods for k in range(period.first, period.last + 1)]
    assert np.flatnonzero(tape.trades.factors["news"]).tolist() == marked


@pytest.mark.parametrize("seed", range(3))
def test_in_figure_4_2_payrolls_decide_and_the_fed_does_not(seed):
    tape = tape_of("figure-4.2", seed)
    fed, payrolls = tape.periods[:2]
    probability = result_of("figure-4.2", tape.trades[: payrolls.last + 1]).probability
    assert probability.iloc[fed.last][["M3", "M4"]].min() > 0.05
    assert probability["M4"].iloc[-1] > 0.99


def test_with_nothing_going_on_m1_leads():
    runs = [result_of("nothing", tape_of("nothing", seed).trades) for seed in range(5)]
    assert np.mean([run.probability["M1"].iloc[-1] for run in runs]) > 0.5


def test_settings_follow_a_changed_tick_and_keep_what_is_automatic():
    own = SCENARIOS["your-own"]
    settings = own.settings_for(own.simulation.replace(tick=0.01, cluster_step=5))
    assert settings.market.tick == 0.01
    assert (settings.market.cluster_step, settings.priors.sigma0) == (None, None)
