"""Background jobs: sharing, cancelling, taking turns and failing."""

import threading
import time
from contextlib import closing

import numpy as np
import pytest

from tickbayes.dashboard import jobs
from tickbayes.dashboard.jobs import JobStore
from tickbayes.data import SCENARIOS
from tickbayes.filtering import Cancelled, Memory, Trades, compare

SCENARIO = SCENARIOS["figure-4.1"]
SETTINGS = SCENARIO.settings.replace(  # Little to integrate and nothing to refine, for speed.
    grid={"nodes_per_tick": 5},
    priors={"sigma0": {"low": 0.05, "high": 0.05}, "rho": {"low": 0.2, "high": 0.2}},
)
TAPE = SCENARIO.tape(SCENARIO.simulation.replace(trades=300, news_start=151, news_trades=30))
TRADES = TAPE.trades
OTHER = SETTINGS.replace(priors={"news": {"high": 1}})
TOO_LARGE = SCENARIO.settings.replace(
    grid={"evidence": "sum"}, priors={name: {"points": 2000} for name in ("sigma0", "rho", "side")}
)
PATIENCE = 120  # Seconds. Only a hang reaches it, though the kernels may have to compile.


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def done(job):
    until(lambda: job.finished or job.error)
    return job


@pytest.fixture
def store():
    store = JobStore()
    yield store
    store.close()


@pytest.fixture
def stuck(monkeypatch):
    """Makes runs wait until cancelled. The events say that one has started, and has stopped."""
    started, cancelled = threading.Event(), threading.Event()

    def run(trades, settings, stopped, *_):
        started.set()
        until(stopped)
        cancelled.set()
        raise Cancelled
        yield

    monkeypatch.setattr(jobs, "run_in_steps", run)
    return started, cancelled


def test_a_job_gives_what_a_plain_run_gives(store):
    job = done(store.subscribe(TRADES, SETTINGS))
    expected = compare(TRADES, SETTINGS).curves.log_evidence
    np.testing.assert_allclose(job.best.curves.log_evidence, expected, rtol=0, atol=1e-6)


def test_tabs_share_a_job_and_it_outlives_the_first_to_leave(store):
    job = store.subscribe(TRADES, SETTINGS)
    assert store.subscribe(TRADES, SETTINGS) is job
    store.release(job)
    assert done(job).finished


def test_a_finished_job_is_kept(store):
    job = done(store.subscribe(TRADES, SETTINGS))
    store.release(job)
    assert store.subscribe(TRADES, SETTINGS) is job


def test_a_job_that_nobody_wants_stops_and_is_not_kept(store, stuck):
    started, cancelled = stuck
    job = store.subscribe(TRADES, SETTINGS)
    assert started.wait(PATIENCE)
    store.release(job)
    assert cancelled.wait(PATIENCE)
    assert job.error is None
    assert store.subscribe(TRADES, SETTINGS) is not job


def test_closing_the_store_cancels_its_jobs(store, stuck):
    started, cancelled = stuck
    store.subscribe(TRADES, SETTINGS)
    assert started.wait(PATIENCE)
    store.close()
    assert cancelled.is_set()


def test_endless_jobs_do_not_starve_another(store, monkeypatch):
    first_block = next(jobs.run_in_steps(TRADES, SETTINGS))

    def endless(*_):
        while True:
            time.sleep(0.001)
            yield first_block

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "run_in_steps", endless)
        for high in (2, 3, 4):
            store.subscribe(TRADES, SETTINGS.replace(priors={"news": {"high": high}}))
    assert done(store.subscribe(TRADES, OTHER)).finished


def test_a_grid_too_large_is_refused_before_any_trade(store):
    job = done(store.subscribe(TRADES, TOO_LARGE))
    assert "grid" in job.error
    assert job.newest is None


def test_a_failure_is_reported_and_the_same_run_can_be_tried_again(store, monkeypatch):
    def broken(*_):
        raise RuntimeError("out of order")
        yield

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "run_in_steps", broken)
        failed = done(store.subscribe(TRADES, SETTINGS))
    assert "RuntimeError: out of order" in failed.error
    assert done(store.subscribe(TRADES, SETTINGS)).finished


def test_a_short_job_does_not_wait_for_the_long_steps_of_huge_ones(store, monkeypatch):
    holding, real = threading.Semaphore(0), jobs.run_in_steps

    def run(trades, settings, stopped, *_):
        if len(trades) > len(TRADES):
            holding.release()
            until(stopped)
            raise Cancelled
        yield from real(trades, settings, stopped)

    monkeypatch.setattr(jobs, "run_in_steps", run)
    huge = Trades.from_arrays(np.arange(100_000.0), np.ones(100_000))
    held = [store.subscribe(huge, SETTINGS.replace(priors={"news": {"high": k}})) for k in (1, 2)]
    assert all(holding.acquire(timeout=PATIENCE) for _ in held)
    assert done(store.subscribe(TRADES, SETTINGS)).finished
    assert not any(job.error for job in held)


def test_kept_jobs_are_bounded_by_their_real_size(store, monkeypatch):
    first = done(store.subscribe(TRADES, SETTINGS))
    assert first.nbytes > first.best.nbytes + TRADES.price.nbytes + TRADES.time.nbytes
    monkeypatch.setattr(jobs, "_KEPT_BYTES", 1.5 * first.nbytes)
    with closing(JobStore()) as small:
        kept = []
        for settings in (SETTINGS, OTHER):
            kept.append(done(small.subscribe(TRADES, settings)))
            small.release(kept[-1])
        assert small.subscribe(TRADES, OTHER) is kept[1]
        assert small.subscribe(TRADES, SETTINGS) is not kept[0]


def test_a_new_prior_is_drawn_from_the_old_surface_and_then_confirmed():
    memory, changed = Memory(), SETTINGS.replace(priors={"side": {"high": 0.9}})
    compare(TRADES, SETTINGS, memory)
    job, expected = jobs.Job(TRADES, changed, memory), compare(TRADES, changed).curves.log_evidence
    job.subscribers = 1
    while not job.is_confirming:
        assert job.step()
    assert 0 < np.abs(job.best.curves.log_evidence - expected).max() < 0.1
    while job.step():
        assert len(job.best.trades) == len(TRADES)
    np.testing.assert_allclose(job.best.curves.log_evidence, expected, rtol=0, atol=1e-9)
