"""Quick, seeded versions of the simulated studies in benchmarks/."""

from functools import partial

import pytest

from benchmarks.studies.calibration import SETTINGS, calibration
from benchmarks.studies.invariance import SIMULATIONS, invariance
from benchmarks.studies.refinement import refine
from benchmarks.studies.simulated import long_run, plain_file, quiet_days
from benchmarks.studies.study import Options
from tickbayes.data import Simulation, simulate

# Narrower priors are quicker to filter.
NARROW = SETTINGS.replace(
    priors={"sigma0": {"low": 0.04, "high": 0.07}, "rho": {"high": 0.35}, "news": {"high": 2}},
    grid={"nodes_per_tick": 3},
)
ROUGH = {"cents": SIMULATIONS["cents with a background"]}


@pytest.mark.parametrize(
    ("study", "options", "findings"),
    [
        pytest.param(
            partial(calibration, settings=NARROW), Options(runs=50, trades=100), 9, id="calibration"
        ),
        pytest.param(long_run, Options(trades=20_000), 1, id="long run"),
        pytest.param(quiet_days, Options(runs=10, trades=300), 2, id="quiet days"),
        pytest.param(plain_file, Options(runs=3), 1, id="plain file"),
        pytest.param(
            partial(invariance, simulations=ROUGH), Options(trades=300), 3, id="invariance"
        ),
    ],
)
def test_study(study, options, findings):
    found = list(study(options))
    assert len(found) == findings
    assert [finding for finding in found if not finding.met] == []


def test_twice_the_nodes_with_jumps():
    simulation = Simulation(trades=300, news_trades=0, jump_chance=0.1, jump_ticks=6)
    finding = refine("simulated", simulate(simulation).trades)
    assert finding.met, finding
