"""The words around the plots: the verdict, the legend, progress, and what to beware of."""

from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui

from ...data import Tape
from ...data.news import MARKED
from ...filtering.subsets import inclusion
from ..answers import Answers
from ..leaders import PAPER_NAMES
from ..overlays import news_shades
from ..palette import DROPPED_COLOR
from ..replay import Replay
from .headline import GHOST_ENTRY, Headline, curve_legend, percent
from .parts import Notes, Problem, column, sentence, update
from .wire import Wire

_MOST_KINDS = 5
_KEY = (
    "Grey dots: prices. Blue: the filtered value ± 2 sd. Dotted: Bayes factors of 20 (strong) "
    "and 150 (decisive). Drag to zoom; double-click to see all. Tables and checks are below."
)


class Readout:
    def __init__(self, wire: Wire, replay: Replay) -> None:
        self._wire, self._replay, self._text = wire, replay, Headline()
        self._failure, self._notes = Problem(), Notes(_KEY)
        self._mend = pmui.Button(variant="outlined", size="small", visible=False, margin=4)
        self._mend.on_click(lambda _: replay.undo() if replay.can_undo else replay.retry())
        self.above = column(self._failure.pane, self._mend, self._text)
        self.below = self._notes.pane
        # The sentence under the verdict. With None, no room is kept for one.
        self.placebo: Callable[[], str | None] = lambda: None

    def refresh(self) -> None:
        replay, answers = self._replay, self._replay.answers
        position, (status, progress) = replay.playhead.position, replay.progress or ("", None)
        verdict = "" if replay.error else "Working out the probabilities…"
        if answers and position <= len(answers):
            verdict = answers.verdict(position, replay.constant)
        state = {
            "title": replay.tape.title,
            "zone": _about_zone(replay.tape),
            "status": status,
            "progress": progress,
            "verdict": verdict,
            "placebo": self._second_line(),
            "caveat": " ".join(self._caveats(answers)),
            "legend": self._legend(),
        }
        self._wire.put(self._text, state)
        self._failure.show([sentence(replay.error)] if replay.error else [])
        label = "Undo the change" if replay.can_undo else "Try again"
        update(self._mend, label=label, visible=replay.error is not None)

    def _second_line(self) -> str | None:
        """With many candidates, each factor's own probability says more than the leader's."""
        placebo, replay = self.placebo(), self._replay
        if len(replay.names) <= len(PAPER_NAMES):
            return placebo
        candidates, chances = replay.settings.candidates, replay.chances
        found = {} if chances is None else inclusion(candidates, chances)
        listed = ", ".join(f"{name} {percent(float(chance))}" for name, chance in found.items())
        return f"{f'In the model: {listed}. ' * bool(found)}{placebo or ''}".strip()

    def _caveats(self, answers: Answers | None) -> list[str]:
        candidates = self._replay.settings.candidates
        tape = self._replay.tape
        is_mystery = tape.simulated and tape.truth is None  # Notes on the last trade would hint.
        accuracy = answers.result.accuracy if answers and not is_mystery else None
        used = {factor for candidate in candidates for factor in candidate.factors}
        notes = [note for factor, note in self._replay.constant.items() if factor in used]
        if answers and answers.result.plan.parts:
            notes.insert(0, answers.result.plan.treatment)
        return notes + (accuracy.notes(candidates) if accuracy else [])

    def _legend(self) -> list[dict[str, Any]]:
        replay = self._replay
        labels = [candidate.label for candidate in replay.settings.candidates]
        entries = curve_legend(replay.leaders, replay.names, replay.chances, labels)
        shades = news_shades(self._replay.tape.periods)
        # With many kinds the colours repeat, and the labels on the plot tell them apart.
        for kind, color in shades.items() if len(shades) <= _MOST_KINDS else ():
            entries.append({"color": color, "label": "Marked news" if kind == MARKED else kind})
        if self._replay.shows_dropped and self._replay.tape.report:
            label = "Dropped print (▲▼ if off the scale)"
            entries.append({"color": DROPPED_COLOR, "sign": "×", "label": label})
        if self._replay.ghost:
            entries.append(GHOST_ENTRY)
        return entries


def _about_zone(tape: Tape) -> str:
    return f"Time zone: {tape.trades.zone or ('none' if tape.simulated else 'unknown')}"
