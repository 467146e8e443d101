"""The transport for trades, which also knows of news and of the two kinds of axis."""

import panel_material_ui as pmui

from ...data import find_trade
from ..replay import Replay
from .parts import SMALL, tie, update
from .transport import Transport, icon_button
from .viewport import Viewport
from .wire import Wire

_AXES = {"Trade number": "trade", "Clock time": "clock"}


class TradeTransport(Transport):
    def __init__(self, wire: Wire, replay: Replay, viewport: Viewport) -> None:
        self._replay = replay
        self._news = icon_button("Go to the next news", "campaign", replay.to_next_news)
        axis = pmui.Select(label="Axis", options=_AXES, width=150, **SMALL)
        tie(axis, replay, "axis")
        super().__init__(
            wire,
            replay.playhead,
            viewport,
            lambda text: find_trade(replay.tape.trades, text),
            example="14:00",
            buttons=[self._news],
            fields=[axis],
        )
        replay.param.watch(lambda _: self.problem.show([]), "tape")

    def refresh(self) -> None:
        super().refresh()
        update(self._news, disabled=self._replay.next_news is None)

    def _remarks(self, position: int) -> list[str]:
        periods = self._replay.tape.periods
        return [each.label for each in periods if each.first < position <= each.last + 1][:1]
