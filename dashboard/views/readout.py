"""The words around the plots: the verdict, the legend, progress, and what to beware of."""

from collections.abc import Callable, Mapping
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
from panel.custom import JSComponent

from ...data import Tape
from ..answers import Answers
from ..overlays import news_shades
from ..palette import DROPPED_COLOR, CurveStyle
from ..replay import Replay
from .parts import STYLE, Notes, Problem, asset, column, sentence, update

_FRAMES_IN_FLIGHT = 2
_MOST_KINDS = 5
_KEY = (
    "Grey dots: prices. Blue: the filtered value ± 2 sd. Dotted: Bayes factors of 20 (strong) "
    "and 150 (decisive). Drag to zoom; double-click to see all. Tables and checks are below."
)


class ReadoutText(JSComponent):
    state = param.Dict({})
    frame = param.Integer(1)

    _esm = asset("readout.js")
    _stylesheets = [STYLE, asset("explain.css")]  # noqa: RUF012


class Readout:
    def __init__(self, replay: Replay, styles: Mapping[str, CurveStyle]) -> None:
        self._replay, self._styles = replay, styles
        self._text = ReadoutText(sizing_mode="stretch_width", margin=(0, 4))
        self._told: Callable[[int], object] | None = None
        self._seen = 0  # The last frame that the browser has drawn.
        self._text.on_msg(self._acknowledged)
        self._failure, self._notes = Problem(), Notes(_KEY)
        self._mend = pmui.Button(variant="outlined", size="small", visible=False, margin=4)
        self._mend.on_click(lambda _: replay.undo() if replay.can_undo else replay.retry())
        self.above = column(self._failure.pane, self._mend, self._text)
        self.below = self._notes.pane
        # The sentence under the verdict. With None, no room is kept for one.
        self.placebo: Callable[[], str | None] = lambda: None

    @property
    def is_behind(self) -> bool:
        return self._text.frame - self._seen >= _FRAMES_IN_FLIGHT

    def refresh(self) -> None:
        replay, answers = self._replay, self._replay.answers
        position, (status, progress) = replay.playhead.position, replay.progress or ("", None)
        verdict, chances = "" if replay.error else "Working out the probabilities…", {}
        if answers and position <= len(answers):
            verdict, chances = answers.at(position, replay.constant)
        state = {
            "title": replay.tape.title,
            "zone": _about_zone(replay.tape),
            "status": status,
            "progress": progress,
            "verdict": verdict,
            "placebo": self.placebo(),
            "caveat": " ".join(self._caveats(answers)),
            "legend": self._legend(chances),
            "position": position,  # Any move is a frame, even if no word changes.
        }
        if state != self._text.state:
            self._text.param.update(state=state, frame=self._text.frame + 1)
        self._failure.show([sentence(replay.error)] if replay.error else [])
        label = "Undo the change" if replay.can_undo else "Try again"
        update(self._mend, label=label, visible=replay.error is not None)

    def on_first_width(self, told: Callable[[int], object]) -> None:
        """`told` gets the window's width in pixels, once the page has been drawn."""
        self._told = told

    def _acknowledged(self, event: Any) -> None:
        self._seen = int(event.data["frame"])
        if self._told and pn.state.loaded:  # Changes made any sooner are lost.
            told, self._told = self._told, None
            told(int(event.data["width"]))

    def _caveats(self, answers: Answers | None) -> list[str]:
        candidates = self._replay.settings.candidates
        accuracy = answers.result.accuracy if answers else None
        used = {factor for candidate in candidates for factor in candidate.factors}
        notes = [note for factor, note in self._replay.constant.items() if factor in used]
        return notes + (accuracy.notes(candidates) if accuracy else [])

    def _legend(self, chances: Mapping[str, float]) -> list[dict[str, Any]]:
        entries = [
            {
                **self._styles[candidate.name]._asdict(),
                "dash": bool(self._styles[candidate.name].dash),
                "label": candidate.label,
                "chance": percent(chances[candidate.name]) if chances else "",
            }
            for candidate in self._replay.settings.candidates
        ]
        shades = news_shades(self._replay.tape.periods)
        # With many kinds the colours repeat, and the labels on the plot tell them apart.
        for kind, color in shades.items() if len(shades) <= _MOST_KINDS else ():
            entries.append({"color": color, "label": "Marked news" if kind == "Marked" else kind})
        if self._replay.shows_dropped and self._replay.tape.report:
            label = "Dropped print (▲▼ if off the scale)"
            entries.append({"color": DROPPED_COLOR, "sign": "×", "label": label})
        if self._replay.ghost:
            entries.append(
                {"color": "#888", "width": 2, "faint": True, "label": "Before the change"}
            )
        return entries


def _about_zone(tape: Tape) -> str:
    return f"Time zone: {tape.trades.zone or ('none' if tape.simulated else 'unknown')}"


def percent(chance: float) -> str:
    """Never rounded to a certainty."""
    return "<0.1%" if chance < 0.001 else ">99.9%" if chance > 0.999 else f"{chance:.1%}"
