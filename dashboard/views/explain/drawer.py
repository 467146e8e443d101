"""The row of tabs under the plots. One is open at a time, or none."""

from typing import Any

import param
from panel.custom import JSComponent

from ...replay import Replay
from ..parts import asset
from .follower import TOPICS, Follower


class ExplainTabs(JSComponent):
    topics = param.List(list(TOPICS))
    state = param.Dict({"topic": "", "blocks": []})

    _esm = asset("chart.js") + asset("explain.js")
    _stylesheets = [asset("explain.css")]  # noqa: RUF012


class Drawer:
    def __init__(self, replay: Replay) -> None:
        self._playhead, self._follower = replay.playhead, Follower(replay)
        self._sent = self._follower.blocks
        self.pane = ExplainTabs(sizing_mode="stretch_width", margin=(4, 4))
        self.pane.on_msg(self._received)

    def refresh(self) -> None:
        follower = self._follower
        follower.refresh()
        if follower.blocks is not self._sent or follower.title != self.pane.state["topic"]:
            self._sent = follower.blocks
            self.pane.state = {"topic": follower.title, "blocks": follower.blocks}

    def _received(self, event: Any) -> None:
        match event.data:
            case {"toggle": str(title)} if title in TOPICS:
                self._follower.toggle(title)
            case {"choose": str(name), "value": str(value)}:
                self._follower.choose(name, value)
            case {"step": int(trades)}:
                self._playhead.step(trades)
            case {"go": int(trade)}:
                self._playhead.step(trade - self._playhead.position)
