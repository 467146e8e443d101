"""The frame loop: one timer for the whole server, which keeps each tab in step with its state."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Sequence
from time import monotonic, thread_time
from typing import Any

import panel as pn
from panel.io.document import _WRITE_BLOCK, _WRITE_MSGS, schedule_write_events
from panel.io.state import set_curdoc

from ..playhead import Playhead
from .wire import Wire

_FRAME_SECONDS = 0.08
_AWAKE_SECONDS = 0.5  # After a tab's last input or change, it is drawn in every round for so long.
_IDLE_TABS, _IDLE_ROUNDS = 2, 6  # A round draws so many others, or enough to see all in so many.
_LATE_SECONDS, _RESTFUL_SECONDS = 0.1, 0.04
_MOST_ROUNDS_WAITED = 12  # By the next page, however busy the server is.
_log = logging.getLogger(__name__)


class Frames:
    """One tab's part in the loop. Make it while its page is being built."""

    def __init__(
        self,
        wire: Wire,
        playhead: Playhead,
        tick: Callable[[float], None],
        views: Sequence[Callable[[], None]],
        leaving: Sequence[Callable[[], None]],
    ) -> None:
        """`tick` gets the seconds that have passed, and must be cheap. `views` draw a frame.

        `leaving` are called once the tab has lost its connection, perhaps more than once.
        """
        self._wire, self._playhead, self._tick = wire, playhead, tick
        self._views, self._leaving = views, leaving
        self.document: Any = pn.state.curdoc
        self.drawn_at = self._stirred_at = monotonic()
        self._ticked_at: float | None = None
        self.document.on_change(lambda event: self._stir())
        self.document.on_message("bokeh_event", lambda _: self._stir())
        for refresh in views:
            refresh()

    @property
    def is_awake(self) -> bool:
        return bool(self._playhead.playing) or monotonic() - self._stirred_at < _AWAKE_SECONDS

    @property
    def is_running_short(self) -> bool:
        return self._ticked_at is not None and self._playhead.is_running_short

    def step(self, draws: bool) -> None:
        # A closed tab's session lingers for half a minute, but its connection goes at once.
        if self.document.session_context.session.connection_count == 0:
            self.leave()
            return
        _send_stranded(self.document)
        now, before = monotonic(), self._playhead.position
        elapsed, self._ticked_at = now - (self._ticked_at or now), now
        if not draws:  # It is paused.
            return
        self.drawn_at = now
        # This sends all changes as one patch, and at once. Bokeh's own callbacks send each in
        # three turns of the event loop, and another tab's page may be built between any two.
        with set_curdoc(self.document), pn.io.unlocked():
            self._tick(elapsed)
            if self._wire.is_ready:
                for refresh in self._views:
                    refresh()
            if self._wire.flush() or self._playhead.position != before:
                self._stir()

    def leave(self) -> None:
        self._ticked_at = None
        for let_go in self._leaving:
            let_go()

    def _stir(self) -> None:
        self._stirred_at = monotonic()


def _send_stranded(document: Any) -> None:
    """Panel forgets what it queues while it is writing, until the next change. A paused tab has
    none, and would wait for ever for the end of a slow request."""
    if document in _WRITE_MSGS and document not in _WRITE_BLOCK:
        schedule_write_events(document, [], [])


class FrameLoop:
    def __init__(self) -> None:
        self._tabs: list[Frames] = []
        self._door: deque[asyncio.Event] = deque()
        self._due = monotonic()

    def add(self, tab: Frames) -> None:
        def close(_: Any) -> None:
            self._tabs = [other for other in self._tabs if other is not tab]
            tab.leave()

        # Panel loses changes that are made before the page has loaded.
        pn.state.onload(lambda: self._tabs.append(tab))
        tab.document.on_session_destroyed(close)

    async def admit(self) -> None:
        """Wait for a turn to build a page. That stalls every tab, so frames go between any two."""
        self._door.append(turn := asyncio.Event())
        await turn.wait()

    def catch_up(self) -> None:
        """For long work on the event loop to call between its steps."""
        if self._is_late:
            self._round()

    async def run(self) -> None:
        waited, rested_from = 0, thread_time()
        while True:
            await asyncio.sleep(self._due - monotonic())
            if monotonic() < self._due:  # `catch_up` came first.
                continue
            # Work since the last round means that the last one in is still being served. And a
            # build holds the interpreter's lock, which a filter that is barely ahead needs.
            is_busy = self._is_late or thread_time() - rested_from > _RESTFUL_SECONDS
            self._round()
            rested_from = thread_time()
            is_busy = is_busy or any(tab.is_running_short for tab in self._tabs)
            waited = waited + 1 if self._door else 0
            if self._door and (not is_busy or waited >= _MOST_ROUNDS_WAITED):
                self._door.popleft().set()
                waited = 0

    @property
    def _is_late(self) -> bool:
        return monotonic() > self._due + _LATE_SECONDS

    def _round(self) -> None:
        began = monotonic()
        # Idle tabs are drawn in turn, since a thread may have finished something for them.
        idle = sorted((tab for tab in self._tabs if not tab.is_awake), key=lambda tab: tab.drawn_at)
        skipped = set(idle[max(_IDLE_TABS, -(-len(idle) // _IDLE_ROUNDS)) :])
        for tab in self._tabs:
            try:
                tab.step(draws=tab not in skipped)
            except Exception:
                _log.exception("A frame failed")
        # A large class gets fewer frames, so that the controls and the filter get their time.
        took = monotonic() - began
        self._due = monotonic() + max(_FRAME_SECONDS - took, min(took, 2 * _FRAME_SECONDS))
