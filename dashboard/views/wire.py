"""Carry all that changes at every frame in one message, which assets/wire.js applies.

A change to a Bokeh model costs the server a millisecond or two, and a frame would make six. So
these values never enter the server's models: a browser that has lost them asks for all again.
"""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import param
from bokeh.models import ColumnDataSource
from panel.custom import JSComponent

from .parts import asset

_ANSWERED_EVERY = 4  # Frames. Reading an answer costs as much as sending a frame.
_IN_FLIGHT = 2 * _ANSWERED_EVERY


class Display(JSComponent):
    """A component whose `state` comes by wire. Each on a page needs its own `channel`."""

    channel = param.String()
    state = param.Dict({})


class Wire(JSComponent):
    """It draws nothing, but must be on the page."""

    answered_every = param.Integer()

    _esm = asset("wire.js")

    def __init__(self) -> None:
        super().__init__(answered_every=_ANSWERED_EVERY, width=0, height=0, margin=0)
        # Gets the window's width in pixels, with the first frame. Changes any sooner are lost.
        self.on_first_width: Callable[[int], object] = lambda _: None
        self._width: int | None = None  # Known once the browser has asked for frames.
        self.on_reset: list[Callable[[], None]] = []  # Called when it needs all its rows again.
        self._sent = self._seen = 0
        self._shown: dict[str, Mapping[str, Any]] = {}
        self._states: dict[str, Mapping[str, Any]] = {}
        self._edits: list[dict[str, Any]] = []

    @property
    def is_ready(self) -> bool:
        """Whether the browser is listening, and has kept up."""
        return self._width is not None and self._sent - self._seen < _IN_FLIGHT

    def put(self, display: Display, state: Mapping[str, Any]) -> None:
        """Only the entries that have changed are sent."""
        shown = self._shown.get(channel := str(display.channel), {})
        changes = {key: new for key, new in state.items() if key not in shown or shown[key] != new}
        if changes:
            self._shown[channel] = state
            self._states[channel] = {**self._states.get(channel, {}), **changes}

    def edit(self, source: ColumnDataSource, keep: int, rows: Mapping[str, Any]) -> None:
        """Keep so many of the source's rows, and add these: arrays of floats, or lists of text."""
        columns = {name: _packed(column) for name, column in rows.items()}
        self._edits.append({"source": source.id, "keep": keep, "columns": columns})

    def flush(self) -> bool:
        """Send the frame. Returns whether there was anything in it."""
        if not (self._states or self._edits) or self._width is None:
            return False
        if not self._sent:
            self.on_first_width(self._width)
        self._sent += 1
        frame = {"number": self._sent, "states": self._states, "edits": self._edits}
        self._states, self._edits = {}, []
        self._send_msg(json.dumps(frame))  # As text, which Bokeh's slow serialiser leaves alone.
        return True

    def _handle_msg(self, data: Any) -> None:
        match data:
            case {"seen": int(number)}:
                self._seen = max(self._seen, number)
            case {"width": int(pixels)}:
                self._width, self._seen = pixels, self._sent
                self._shown, self._states, self._edits = {}, {}, []
                for reset in self.on_reset:
                    reset()


def _packed(column: Any) -> Any:
    if isinstance(column, np.ndarray):
        return {"type": column.dtype.name, "bytes": b64encode(column.tobytes()).decode()}
    return column
