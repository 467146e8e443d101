"""One tab's state, and what is drawn from it, with no browser."""

import numpy as np
import pandas as pd
import pytest
from test_jobs import OTHER, PATIENCE, SETTINGS, TAPE, TOO_LARGE, store, stuck, until  # noqa: F401

from tickbayes.dashboard import jobs
from tickbayes.dashboard import replay as replay_module
from tickbayes.dashboard.origin import load
from tickbayes.dashboard.playhead import Playhead, Speed
from tickbayes.dashboard.replay import Replay
from tickbayes.dashboard.thinning import bucket_edges, thin
from tickbayes.dashboard.timeline import Timeline
from tickbayes.data import mark_news
from tickbayes.filtering import PAPER_CANDIDATES, InputError, Trades, compare

M1, M2, M3, M4 = PAPER_CANDIDATES
ALL = slice(None)


def settle(replay):
    until(lambda: replay.progress is None)
    replay.tick(0)
    return replay


def assert_equals_a_fresh_run(replay):
    settings = replay.settings
    fresh = compare(mark_news(TAPE, settings.news).trades, settings).probability
    shown = replay.answers.columns(ALL, replay.against, replay.leaders)
    for name in fresh:
        slot = replay.leaders.held.index(name)
        np.testing.assert_allclose(shown[f"probability_{slot}"], fresh[name], atol=0.01)


@pytest.fixture
def replay(store):  # noqa: F811
    return settle(Replay(store, load(TAPE, SETTINGS)))


@pytest.fixture
def playhead():
    return Playhead(10.0 * np.arange(100))


def test_slow_play_adds_up_parts_of_a_trade(playhead):
    playhead.speed = Speed(2)
    for _ in range(8):
        playhead.advance(0.125, 100)
    assert playhead.position == 3


def test_speed_keys_keep_to_their_kind_of_speed(playhead):
    playhead.speed = Speed(1, real_time=True)
    playhead.change_speed(-1)
    assert playhead.speed == Speed(1, real_time=True)
    playhead.change_speed(1)
    assert playhead.speed == Speed(10, real_time=True)


@pytest.mark.parametrize("speed", [Speed(100_000), Speed(36_000, real_time=True)])
def test_it_can_pause_before_news_and_then_go_on(replay, speed):
    replay.pauses_before_news, replay.playhead.speed = True, speed
    replay.tick(1)
    assert (replay.playhead.position, replay.playhead.playing) == (150, False)
    replay.playhead.toggle()
    replay.tick(1)
    assert replay.playhead.position == 300


def test_real_time_follows_the_clock(playhead):
    playhead.speed = Speed(10, real_time=True)
    for _ in range(7):
        playhead.advance(0.5, 100)
    assert playhead.position == 4


def test_play_waits_for_the_filter_and_does_not_rush_after(playhead):
    playhead.speed = Speed(10)
    playhead.advance(60, 20)
    assert (playhead.position, playhead.playing) == (20, True)
    playhead.advance(0.5, 100)
    assert playhead.position == 25


@pytest.mark.parametrize("speed", [Speed(10), Speed(60, real_time=True)])
def test_it_runs_short_when_the_filter_is_barely_ahead(playhead, speed):
    playhead.speed = speed
    for ready, is_short in ((0, True), (15, True), (40, False)):
        playhead.advance(0, ready)
        assert playhead.is_running_short == is_short
    playhead.seek(99)
    playhead.advance(0, 100)
    assert not playhead.is_running_short


def test_play_stops_at_the_end_and_starts_over(playhead):
    playhead.advance(1000, 100)
    assert (playhead.position, playhead.playing) == (100, False)
    playhead.toggle()
    assert (playhead.position, playhead.playing) == (1, True)


def test_a_step_pauses_and_stays_among_the_trades(playhead):
    playhead.step(-1)
    assert (playhead.position, playhead.playing) == (1, False)
    playhead.step(500)
    assert playhead.position == 100


def test_next_news_is_just_before_it_starts(replay):
    assert replay.next_news == 150
    replay.playhead.seek(150)
    assert replay.next_news is None


@pytest.mark.parametrize(
    "change",
    [
        {"priors": {"news": {"high": 1}}},
        {"grid": {"nodes_per_tick": 3}},
        {"news": {"times": [str(TAPE.trades.clock[50])], "minutes": 20}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_change_keeps_the_place_leaves_a_ghost_and_equals_a_fresh_run(replay, change):
    replay.playhead.seek(200)
    before = replay.answers
    replay.change(**change)
    settle(replay)
    assert replay.playhead.position == 200
    assert replay.ghost == before
    assert replay.answers.key != before.key
    assert_equals_a_fresh_run(replay)


@pytest.mark.parametrize("candidates", [(M1, M2, M3.replace(weight=9), M4), (M2, M4)])
def test_weights_and_dropping_filter_nothing_again(replay, candidates, monkeypatch):
    monkeypatch.setattr(jobs, "run_in_steps", lambda *_: pytest.fail("filtered again"))
    replay.change(candidates=candidates)
    assert replay.against == candidates[0].name
    assert_equals_a_fresh_run(replay)
    replay.change(candidates=PAPER_CANDIDATES)
    assert replay.progress is None


def test_a_drag_leaves_the_ghost_of_where_it_began(replay, monkeypatch):
    monkeypatch.setattr(replay_module, "monotonic", lambda: 1000.0)
    before = replay.answers
    for high in (4, 3):
        replay.change(priors={"news": {"high": high}})
        settle(replay)
    assert replay.ghost == before


@pytest.mark.parametrize("move_on", [lambda replay: replay.use(SETTINGS), Replay.leave])
def test_stale_work_is_cancelled(replay, stuck, move_on):  # noqa: F811
    started, cancelled = stuck
    replay.use(OTHER)
    assert started.wait(PATIENCE)
    move_on(replay)
    assert cancelled.wait(PATIENCE)


@pytest.mark.parametrize("change", [{"priors": {"news": {"low": 9}}}, {"news": {"times": "noon?"}}])
def test_a_refused_change_changes_nothing(replay, change):
    before = replay.answers
    with pytest.raises(InputError):
        replay.change(**change)
    assert (replay.settings, replay.answers, replay.ghost) == (SETTINGS, before, None)


def test_a_grid_too_large_can_be_undone(replay):
    before = replay.answers
    replay.use(TOO_LARGE)
    assert settle(replay).error
    assert replay.can_undo
    replay.undo()
    assert (replay.settings, replay.answers, replay.error) == (SETTINGS, before, None)


def test_a_failure_part_way_can_be_tried_again(replay, monkeypatch):
    real = jobs.run_in_steps

    def breaks(*arguments):
        yield next(real(*arguments))
        raise RuntimeError("out of order")

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "run_in_steps", breaks)
        for high in (2, 1):
            replay.change(priors={"news": {"high": high}})
            assert "out of order" in settle(replay).error
    replay.retry()
    assert settle(replay).error is None
    assert_equals_a_fresh_run(replay)


def test_other_trades_start_afresh(replay):
    replay.playhead.seek(200)
    replay.use(OTHER)
    replay.open(load(TAPE, SETTINGS))
    assert (replay.playhead.position, replay.playhead.playing, replay.ghost) == (1, True, None)


def test_thinning_keeps_spikes():
    x, y = np.arange(100_000.0), np.zeros(100_000)
    y[[12_345, 12_346, 99_999]] = 7, -3, 2
    thinned = thin({"x": x, "y": y}, bucket_edges(x, 0, x[-1]))
    assert len(thinned["x"]) < 2500
    assert set(thinned["y"]) == {0, 7, -3, 2}
    assert (np.diff(thinned["x"]) > 0).all()


def test_a_close_view_has_every_trade_and_one_beyond_each_edge():
    assert bucket_edges(np.arange(100_000.0), 500, 510).tolist() == list(range(499, 513))


def test_nights_take_no_room_on_the_clock():
    days = [pd.date_range(f"2024-03-{d} 10:00", periods=61, freq="min") for d in ("01", "04")]
    trades = Trades.of(pd.DataFrame({"time": days[0].append(days[1]), "price": 100.0}))
    timeline = Timeline(trades, break_minutes=60)
    assert np.diff(timeline.seconds).max() == pytest.approx(60)
    ticks = {text: at for at, text in timeline.ticks("clock", 0, timeline.seconds[-1]).items()}
    assert ticks["10:00\n1 Mar 2024"] == pytest.approx(timeline.seconds[0])
    assert ticks["10:00\n4 Mar 2024"] == pytest.approx(timeline.seconds[61])
    assert timeline.stamps(np.array([61])) == ["2024-03-04 10:00:00.000"]
    assert list(timeline.ticks("trade", 0.5, 122.5).values())[:2] == ["20", "40"]
