"""The server's one frame loop, with a clock that the test moves."""

import asyncio
from types import SimpleNamespace

import numpy as np
import pytest
from bokeh.document import Document
from panel.io.state import set_curdoc
from wire_reader import Reader

from tickbayes.dashboard.playhead import Playhead, Speed
from tickbayes.dashboard.views import frames
from tickbayes.dashboard.views.frames import FrameLoop, Frames
from tickbayes.dashboard.views.wire import Wire


class Tab:
    def __init__(self, loop, playing=True):
        self.playhead, self.drawn, self.left = Playhead(np.arange(10_000.0)), [], []
        self.playhead.param.update(speed=Speed(10), playing=playing)
        wire, self.document = Wire(), Document()
        Reader(wire)
        self.views = [lambda: self.drawn.append(self.playhead.position)]
        with set_curdoc(self.document):
            tab = Frames(wire, self.playhead, self.tick, self.views, [lambda: self.left.append(1)])
        self.session = SimpleNamespace(connection_count=1)
        self.document._session_context = lambda: SimpleNamespace(session=self.session)
        loop.add(tab)
        self.drawn.clear()

    def tick(self, elapsed):
        self.playhead.advance(elapsed, self.playhead.length)


@pytest.fixture
def loop():
    return FrameLoop()


@pytest.fixture
def after(loop, monkeypatch):
    """Runs a round after so many seconds."""
    now = [frames.monotonic() // 1 + 100]
    monkeypatch.setattr(frames, "monotonic", lambda: now[0])

    def run(seconds):
        now[0] += seconds
        loop.catch_up()

    return run


def test_a_stall_loses_no_time(loop, after):
    tab = Tab(loop)
    for seconds in (0, 0.5, 4):
        after(seconds)
    assert tab.drawn == [1, 6, 46]


def test_idle_tabs_take_turns_and_wake_on_input(loop, after):
    playing, idle = Tab(loop), [Tab(loop, playing=False) for _ in range(18)]
    for _ in range(6):
        after(3)
    assert len(playing.drawn) == 6
    assert [len(tab.drawn) for tab in idle] == [1] * 18
    idle[-1].document.title = "Changed"
    for _ in range(2):
        after(0.22)
    assert [len(tab.drawn) for tab in idle[-2:]] == [1, 3]


def test_a_closed_or_failing_tab_does_not_stop_the_rest(loop, after, caplog):
    closed, failing, sound = Tab(loop), Tab(loop), Tab(loop)
    closed.session.connection_count = 0
    failing.views.append(lambda: 1 / 0)
    after(1)
    assert (closed.drawn, closed.left, sound.drawn, sound.left) == ([], [1], [1], [])
    assert "ZeroDivisionError" in caplog.text


def test_pages_are_let_in_one_by_one_with_frames_between(loop):
    tab = Tab(loop)

    async def join():
        await loop.admit()
        return len(tab.drawn)

    async def arrive_together():
        running = asyncio.create_task(loop.run())
        rounds = await asyncio.gather(join(), join(), join())
        running.cancel()
        return rounds

    first, second, third = asyncio.run(arrive_together())
    assert 0 < first < second < third


def test_changes_that_panel_has_forgotten_are_sent(loop, after, monkeypatch):
    tab, sent = Tab(loop, playing=False), []
    monkeypatch.setattr(frames, "schedule_write_events", lambda document, *_: sent.append(document))
    after(1)
    monkeypatch.setitem(frames._WRITE_MSGS, tab.document, {})
    monkeypatch.setitem(frames._WRITE_BLOCK, tab.document, True)  # It is still writing.
    after(1)
    assert not sent
    del frames._WRITE_BLOCK[tab.document]
    after(1)
    assert sent == [tab.document]
