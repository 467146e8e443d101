"""Background analyses: sharing, cancelling, taking turns, failing and forgetting."""

import threading
from types import SimpleNamespace

import pytest
from test_jobs import PATIENCE, until

from tickbayes.dashboard.analyses import Analyses
from tickbayes.filtering import Cancelled, InputError


@pytest.fixture
def clock():
    return SimpleNamespace(now=0.0)


@pytest.fixture
def analyses(clock):
    yield Analyses(threads=1, kept_bytes=100_000, clock=lambda: clock.now)
    clock.now += 1000


def finished(analyses, key, work):
    until(lambda: analyses.ask(key, work).finished)
    return analyses.ask(key, work)


def test_thirty_who_ask_share_one_piece_of_work_on_another_thread(analyses):
    go_on, threads = threading.Event(), []

    def work(_):
        threads.append(threading.current_thread())
        return go_on.wait(PATIENCE)

    assert not any(analyses.ask("key", work).finished for _ in range(30))
    go_on.set()
    assert finished(analyses, "key", work).value is True
    assert len(threads) == 1 and threads[0] is not threading.current_thread()


def test_work_that_nobody_asks_for_stops_or_never_starts_and_can_be_asked_again(analyses, clock):
    started, ran = threading.Event(), []

    def endless(stopped):
        started.set()
        until(stopped)
        raise Cancelled

    analyses.ask("running", endless)
    analyses.ask("queued", ran.append)
    assert started.wait(PATIENCE)
    clock.now += 60
    assert finished(analyses, "wanted", lambda _: 1).value == 1
    assert ran == []
    assert finished(analyses, "running", lambda _: 2).value == 2


def test_steps_show_as_they_come_and_others_get_a_turn_between_them(analyses):
    order, go_on = [], threading.Event()

    def steps(_):
        yield 1
        go_on.wait(PATIENCE)
        yield 2
        order.append("steps")
        yield 3

    until(lambda: analyses.ask("steps", steps).value == 1)
    assert not analyses.ask("steps", steps).finished
    analyses.ask("other", lambda _: order.append("other"))
    go_on.set()
    assert finished(analyses, "steps", steps).value == 3
    assert order == ["other", "steps"]


def test_a_failure_becomes_a_message(analyses):
    def refuse(_):
        raise InputError("too many periods")

    assert finished(analyses, "refused", refuse).error == "too many periods"
    assert "ZeroDivisionError" in finished(analyses, "fault", lambda _: 1 / 0).error


def test_the_oldest_is_forgotten_when_the_cache_is_full(analyses):
    for key in "abc":
        finished(analyses, key, lambda _: bytes(40_000))
    assert finished(analyses, "c", lambda _: "again").value == bytes(40_000)
    assert finished(analyses, "a", lambda _: "again").value == "again"
    assert len(finished(analyses, "too large", lambda _: bytes(10**6)).value) == 10**6
