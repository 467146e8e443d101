"""Play, step, seek, speed and the kind of axis."""

from collections.abc import Callable
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
import param
from panel.custom import JSComponent

from ...data import find_trade
from ..playhead import SPEEDS
from ..replay import Replay
from .parts import STYLE, Form, Problem, asset, column, update
from .plots import Plots

_TOOLTIP = ".MuiTooltip-popper { pointer-events: none !important; white-space: nowrap; }"
_SMALL: dict[str, Any] = {"size": "small", "margin": (6, 4)}


class Scrubber(JSComponent):
    state = param.Dict({"position": 1, "length": 1, "text": ""})

    _esm = asset("scrubber.js")
    _stylesheets = [STYLE]  # noqa: RUF012


class Transport:
    def __init__(self, replay: Replay, plots: Plots) -> None:
        self._replay, self._plots, playhead = replay, plots, replay.playhead
        self._scrubber = Scrubber(sizing_mode="stretch_width", margin=(0, 4))
        self._scrubber.on_msg(lambda event: playhead.seek(int(event.data)))
        self._play = pmui.Button(label="Pause", icon="pause", width=96, **_SMALL)
        self._play.on_click(lambda _: playhead.toggle())
        self._news = _button("Go to the next news", "campaign", replay.to_next_news)
        self._all = _button("Show all trades", "zoom_out_map", plots.show_all)

        self._time = pmui.TextInput(label="Go to time", placeholder="14:00", width=150, **_SMALL)
        self._time.param.watch(self._to_time, "enter_pressed")
        self._time.param.watch(lambda _: self._problem.show([]), "value_input")
        replay.param.watch(lambda _: self._problem.show([]), "tape")
        self._problem = Problem()
        speeds, axes = (
            {s.label: s for s in SPEEDS},
            {"Trade number": "trade", "Clock time": "clock"},
        )
        self._speed = pmui.Select(label="Speed", options=speeds, width=230, **_SMALL)
        self._axis = pmui.Select(label="Axis", options=axes, width=150, **_SMALL)
        Form([self._speed, self._axis], self._read, self._write).follow(playhead, "speed")

        buttons = pn.Row(
            self._play,
            _button("Restart", "replay", self._restart),
            _button("Step back", "chevron_left", lambda: playhead.step(-1)),
            _button("Step forward", "chevron_right", lambda: playhead.step(1)),
            self._news,
            _button("Go to the end", "last_page", lambda: playhead.seek(playhead.length)),
            self._all,
            margin=0,
        )
        controls = pn.FlexBox(buttons, self._time, self._axis, self._speed, align_items="center")
        self.layout = column(self._scrubber, controls, self._problem.pane)

    def refresh(self) -> None:
        replay, playhead = self._replay, self._replay.playhead
        position = playhead.position
        (time,) = replay.timeline.stamps(np.array([position - 1]))
        news = [
            period.label
            for period in replay.tape.periods
            if period.first < position <= period.last + 1
        ]
        text = " · ".join([f"Trade {position:,} of {playhead.length:,}", time[:19], *news[:1]])
        self._scrubber.state = {"position": position, "length": playhead.length, "text": text}
        label, icon = ("Pause", "pause") if playhead.playing else ("Play", "play_arrow")
        update(self._play, label=label, icon=icon)
        self._news.disabled = replay.next_news is None
        self._all.disabled = not self._plots.is_zoomed

    def simplify(self, simple: bool) -> None:
        """Leave only what a presenter needs, on one line."""
        self._time.visible = self._axis.visible = not simple

    def _read(self, _: Any) -> None:
        self._replay.playhead.speed, self._replay.axis = self._speed.value, self._axis.value

    def _write(self) -> None:
        self._speed.value = self._replay.playhead.speed

    def _restart(self) -> None:
        self._replay.playhead.seek(1)
        self._replay.playhead.playing = True

    def _to_time(self, _: Any) -> None:
        with self._problem.catching():
            if text := (self._time.value_input or "").strip():
                self._replay.playhead.seek(find_trade(self._replay.tape.trades, text) + 1)


def _button(name: str, icon: str, action: Callable[[], None]) -> pmui.IconButton:
    button = pmui.IconButton(icon=icon, description=name, margin=(4, 0))
    # Its tooltip opens over the next button, and would take the click meant for that.
    button.stylesheets = [_TOOLTIP]
    button.on_click(lambda _: action())
    return button
