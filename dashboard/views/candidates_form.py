"""Which candidates are in, and their prior weights."""

from typing import Any

import panel_material_ui as pmui

from ...filtering import PAPER_CANDIDATES, Candidate, InputError
from ..loader import Loader
from .builder_form import BuilderForm
from .fields import NumberField
from .parts import FIELD, Form, Notes, column, row

_ROWS = 8  # The same widgets serve each page of a long list.


class CandidatesForm:
    def __init__(self, loader: Loader) -> None:
        self._replay = replay = loader.replay
        self._listed: dict[str, Candidate] = {}  # Also those that have been unticked.
        self._shown: list[Candidate] = []
        self._ticks = [pmui.Checkbox(align="center", **FIELD) for _ in range(_ROWS)]
        self._weights = [NumberField(size="small", width=96, margin=(8, 4)) for _ in range(_ROWS)]
        self._rows = [row(*pair) for pair in zip(self._ticks, self._weights, strict=True)]
        self._page = pmui.Select(label="Candidates shown", **FIELD)
        self._against = pmui.Select(label="Bayes factors against", **FIELD)
        self._treatment = Notes()
        editors = [*self._ticks, *self._weights, self._page, self._against]
        self._form = Form(editors, self._read, self._write)
        self._form.follow(replay, "settings", "plan")
        self.layout = column(
            Notes("A weight is a model's prior probability, relative to the others'.").pane,
            self._page,
            *self._rows,
            self._form.problem.pane,
            self._against,
            self._treatment.pane,
            BuilderForm(loader).layout,
        )

    def _read(self, widget: Any) -> None:
        replay = self._replay
        if widget is self._against:
            replay.against = widget.value
            return
        if widget is self._page:
            self._form.refresh()
            return
        chosen = {candidate.name: candidate for candidate in replay.settings.candidates}
        for candidate, tick, weight in zip(self._shown, self._ticks, self._weights, strict=False):
            if widget is weight:
                chosen[candidate.name] = candidate.replace(weight=weight.read())
            elif widget is tick and tick.value:
                chosen[candidate.name] = candidate
            elif widget is tick:
                del chosen[candidate.name]
        try:
            if not chosen:
                raise InputError("at least one candidate must stay in")
            replay.change(candidates=[chosen[name] for name in self._listed if name in chosen])
        except InputError:
            if widget in self._ticks:
                self._form.refresh()
            raise

    def _write(self) -> None:
        replay = self._replay
        chosen = {candidate.name: candidate for candidate in replay.settings.candidates}
        self._listed = _listed(self._listed, chosen)
        listed = list(self._listed.values())
        pages = {
            f"{k + 1} to {min(k + _ROWS, len(listed))}": k for k in range(0, len(listed), _ROWS)
        }
        first = self._page.value if self._page.value in pages.values() else 0
        self._page.param.update(options=pages, value=first, visible=len(pages) > 1)
        self._shown = listed[first : first + _ROWS]
        for k, line in enumerate(self._rows):
            line.visible = k < len(self._shown)
        for candidate, tick, weight in zip(self._shown, self._ticks, self._weights, strict=False):
            is_in, is_short = candidate.name in chosen, len(candidate.name) < 4
            tick.param.update(label=candidate.label, value=is_in)
            label = f"{candidate.name} weight" if is_short else "Weight"
            weight.param.update(label=label, disabled=not is_in)
            weight.write(float(f"{candidate.weight:.6g}"))
        options = {candidate.label: name for name, candidate in chosen.items()}
        self._against.param.update(options=options, value=replay.against)
        self._treatment.show([replay.plan.treatment] if replay.plan else [])


def _listed(before: dict[str, Candidate], chosen: dict[str, Candidate]) -> dict[str, Candidate]:
    """The list stays while candidates are ticked or added, and goes when they are replaced."""
    for known in (before, {candidate.name: candidate for candidate in PAPER_CANDIDATES}):
        kept = [
            name
            for name, candidate in chosen.items()
            if name in known and known[name].replace(weight=candidate.weight) == candidate
        ]
        if kept and list(chosen)[: len(kept)] == kept and len(chosen) <= len(kept) + 1:
            return known | chosen
    return chosen
