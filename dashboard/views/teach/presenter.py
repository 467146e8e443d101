"""The presenter view: large type, no sidebar, and keys for the replay."""

from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui
import param
from panel.custom import JSComponent

from ..parts import asset
from ..tab import Tab

KEYS = (
    ("P", "Start or leave the presenter view"),
    ("Space, K", "Play or pause"),
    ("← →", "Step one trade; 10 with Shift"),
    ("Page Up, Page Down", "Step a twentieth of the trades"),
    ("Home, End", "Go to the first or last trade"),
    ("N", "Go to the next news"),
    ("+ −", "Faster or slower"),
    ("E", "Show or hide the equations"),
    ("D", "Dark or light"),
    ("Esc", "Leave"),
)


class PresenterKeys(JSComponent):
    presenting = param.Boolean(False)
    shows_equations = param.Boolean(False)
    is_narrow = param.Boolean(False, doc="Whether the sidebar covers the plots.")
    shortcuts = param.List([], doc="The keys that the browser passes on while presenting.")
    scale = param.Number(1.0, bounds=(1, 4), doc="Of the type. The browser fits it to its window.")

    _esm = asset("presenter.js")


class Presenter:
    def __init__(self, tab: Tab) -> None:
        self._tab, self._had_sidebar = tab, True
        self.keys = PresenterKeys(shortcuts=list(self._actions(1)), width=0, height=0, margin=0)
        self.keys.on_msg(self._pressed)
        self.keys.param.watch(self._switched, "presenting")
        self.keys.param.watch(lambda event: setattr(tab.plots, "type_scale", event.new), "scale")
        self.button = pmui.IconButton(
            icon="co_present",
            description="Presenter view (P)",
            sx={"color": "#fff"},
            margin=0,
            styles={"margin-left": "auto"},
            on_click=lambda _: self._flip("presenting"),
        )

    def _actions(self, stride: int) -> dict[str, Callable[[], object]]:
        replay, playhead = self._tab.replay, self._tab.replay.playhead
        leap = max(playhead.length // 20, 1)
        return {
            "p": lambda: self._flip("presenting"),
            "Escape": lambda: self.keys.param.update(presenting=False),
            "e": lambda: self._flip("shows_equations"),
            "n": replay.to_next_news,
            "ArrowLeft": lambda: playhead.step(-stride),
            "ArrowRight": lambda: playhead.step(stride),
            "PageUp": lambda: playhead.step(-leap),
            "PageDown": lambda: playhead.step(leap),
            "Home": lambda: playhead.seek(1),
            "End": lambda: playhead.seek(playhead.length),
            "-": lambda: playhead.change_speed(-1),
            **dict.fromkeys("+=", lambda: playhead.change_speed(1)),
            **dict.fromkeys(" k", playhead.toggle),
        }

    def _pressed(self, event: Any) -> None:
        if action := self._actions(10 if event.data["shift"] else 1).get(event.data["key"]):
            action()

    def _flip(self, name: str) -> None:
        setattr(self.keys, name, not getattr(self.keys, name))

    def _switched(self, event: Any) -> None:
        page = self._tab.page
        if event.new:
            self._had_sidebar = page.sidebar_open
        page.sidebar_open = self._had_sidebar and not event.new
        self._tab.transport.simplify(event.new)
