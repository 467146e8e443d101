"""Repeating a simulation with other seeds."""

import numpy as np
import pytest
from test_jobs import PATIENCE, SETTINGS, TAPE, TOO_LARGE, store, stuck, until  # noqa: F401

from tickbayes.dashboard import repeats as module
from tickbayes.dashboard.origin import from_recipe, load
from tickbayes.dashboard.repeats import Repeats
from tickbayes.data import simulate
from tickbayes.filtering import InputError, compare


def finish(repeats):
    until(lambda: repeats.tick() or not repeats.is_running)
    return repeats


def test_each_path_is_that_of_the_next_seed(store):  # noqa: F811
    repeats = finish(Repeats(store, load(TAPE, SETTINGS), seeds=3))
    runs = [compare(simulate(TAPE.truth.replace(seed=k)).trades, SETTINGS) for k in (1, 2, 3)]
    fresh = [run.probability.loc[repeats.trades] for run in runs]
    np.testing.assert_allclose(repeats.paths, fresh, atol=1e-6)
    assert repeats.wins == [sum(run.column() == k for run in runs) for k in range(4)]
    assert {1, 150, 180, 300} <= set(repeats.trades)


def test_it_holds_one_job_at_a_time_and_cancelling_stops_that(store, stuck):  # noqa: F811
    started, stopped = stuck
    repeats = Repeats(store, load(TAPE, SETTINGS))
    for _ in range(5):
        repeats.tick()
    assert started.wait(PATIENCE) and len(store._wanted) == 1
    repeats.cancel()
    repeats.tick()
    assert stopped.wait(PATIENCE) and not store._wanted and repeats.wins == [0] * 4


def test_a_seed_that_fails_is_counted_and_the_rest_go_on(store):  # noqa: F811
    repeats = finish(Repeats(store, load(TAPE, TOO_LARGE), seeds=2))
    assert len(repeats.failures) == 2 and repeats.paths == []


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"mystery": 7}, "reveal the mystery"),
        ({"scenario": "nothing", "simulation": {"trades": 30_001}}, "at most 30,000"),
    ],
)
def test_some_trades_cannot_be_repeated(store, recipe, message):  # noqa: F811
    with pytest.raises(InputError, match=message):
        Repeats(store, load(*from_recipe(recipe)))


@pytest.mark.parametrize(("visible", "lattices"), [(module._VISIBLE, [3]), (0, [3, None])])
def test_a_seed_is_refined_only_if_its_error_would_show(store, monkeypatch, visible, lattices):  # noqa: F811
    settings, asked, subscribe = (
        SETTINGS.replace(grid={"nodes_per_tick": None}),
        [],
        store.subscribe,
    )
    monkeypatch.setattr(module, "_VISIBLE", visible)
    monkeypatch.setattr(store, "subscribe", lambda *job: asked.append(job) or subscribe(*job))
    repeats = finish(Repeats(store, load(TAPE, settings), seeds=1))
    assert [own.grid.nodes_per_tick for _, own in asked] == lattices
    full = compare(asked[0][0], settings).probability.loc[repeats.trades]
    np.testing.assert_allclose(repeats.paths, [full], atol=0.03)
