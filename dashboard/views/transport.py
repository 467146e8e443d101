"""Play, step, seek and speed, for any playhead."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui

from ..playhead import SPEEDS, Playhead, Speed
from .parts import SMALL, STYLE, Problem, asset, column, tie, update
from .viewport import Viewport
from .wire import Display, Wire

_TOOLTIP = ".MuiTooltip-popper { pointer-events: none !important; white-space: nowrap; }"
_GROWING = "@media (min-width: 600px) { :host { zoom: var(--type, 1); } }"  # For a presenter.


class Scrubber(Display):
    _esm = asset("scrubber.js")
    _stylesheets = [STYLE]  # noqa: RUF012


class Transport:
    def __init__(
        self,
        wire: Wire,
        playhead: Playhead,
        viewport: Viewport,
        find: Callable[[str], int],
        speeds: Sequence[Speed] = SPEEDS,
        example: str = "",
        buttons: Sequence[Any] = (),
        fields: Sequence[Any] = (),
    ) -> None:
        """`find` gives the row, from 0, of a typed time such as `example`, or an `InputError`.

        `buttons` and `fields` are the page's own. `speeds` must have all that are not real time.
        """
        self._wire, self._playhead, self._viewport, self._find = wire, playhead, viewport, find
        self._scrubber = Scrubber(channel="scrubber", sizing_mode="stretch_width", margin=(0, 4))
        self._scrubber.on_msg(lambda event: playhead.seek(int(event.data)))
        self._play = pmui.Button(label="Pause", icon="pause", width=96, **SMALL)
        self._play.on_click(lambda _: playhead.toggle())
        rows = f"{viewport.axis.row.lower()}s"
        self._all = icon_button(f"Show all {rows}", "zoom_out_map", viewport.show_all)

        self._time = pmui.TextInput(label="Go to time", placeholder=example, width=150, **SMALL)
        self._time.param.watch(self._to_time, "enter_pressed")
        self._time.param.watch(lambda _: self.problem.show([]), "value_input")
        self._fields, self.problem = [self._time, *fields], Problem()
        options = {speed.label(rows): speed for speed in speeds}
        speed = pmui.Select(label="Speed", options=options, width=230, **SMALL)
        tie(speed, playhead, "speed")

        keys = pn.Row(
            self._play,
            icon_button("Restart", "replay", self._restart),
            icon_button("Step back", "chevron_left", lambda: playhead.step(-1)),
            icon_button("Step forward", "chevron_right", lambda: playhead.step(1)),
            *buttons,
            icon_button("Go to the end", "last_page", lambda: playhead.seek(playhead.length)),
            self._all,
            margin=0,
            stylesheets=[_GROWING],
        )
        controls = pn.FlexBox(keys, *self._fields, speed, align_items="center")
        self.layout = column(self._scrubber, controls, self.problem.pane)

    def refresh(self) -> None:
        playhead, axis = self._playhead, self._viewport.axis
        position, length = playhead.position, playhead.length
        (time,) = axis.stamps(np.array([position - 1]))
        place = f"{axis.row} {position:,} of {length:,}"
        text = " · ".join([place, time[:19], *self._remarks(position)])
        self._wire.put(self._scrubber, {"position": position, "length": length, "text": text})
        label, icon = ("Pause", "pause") if playhead.playing else ("Play", "play_arrow")
        update(self._play, label=label, icon=icon)
        update(self._all, disabled=not self._viewport.is_zoomed)

    def simplify(self, simple: bool) -> None:
        """Leave only what a presenter needs, on one line."""
        for field in self._fields:
            field.visible = not simple

    def _remarks(self, position: int) -> list[str]:
        """What follows the time in the caption."""
        return []

    def _restart(self) -> None:
        self._playhead.seek(1)
        self._playhead.playing = True

    def _to_time(self, _: Any) -> None:
        with self.problem.catching():
            if text := (self._time.value_input or "").strip():
                self._playhead.seek(self._find(text) + 1)


def icon_button(name: str, icon: str, action: Callable[[], None]) -> pmui.IconButton:
    button = pmui.IconButton(icon=icon, description=name, margin=(4, 0))
    # Its tooltip opens over the next button, and would take the click meant for that.
    button.stylesheets = [_TOOLTIP]
    button.on_click(lambda _: action())
    return button
