"""Which candidates are in, and their prior weights."""

from typing import Any

import panel_material_ui as pmui

from ...filtering import PAPER_CANDIDATES, InputError
from ..replay import Replay
from .fields import NumberField
from .parts import FIELD, Form, Notes, column, row


def candidates_form(replay: Replay) -> Any:
    ticks = {
        c.name: pmui.Checkbox(label=c.label, align="center", **FIELD) for c in PAPER_CANDIDATES
    }
    weights = {
        name: NumberField(label=f"{name} weight", value="1", size="small", width=96, margin=(8, 4))
        for name in ticks
    }
    against = pmui.Select(label="Bayes factors against", **FIELD)

    def read(widget: Any) -> None:
        if widget is against:
            replay.against = against.value
            return
        chosen = [c for c in PAPER_CANDIDATES if ticks[c.name].value]
        if not chosen:
            form.refresh()
            raise InputError("at least one candidate must stay in")
        replay.change(candidates=[c.replace(weight=weights[c.name].read()) for c in chosen])

    def write() -> None:
        chosen = {candidate.name: candidate for candidate in replay.settings.candidates}
        for name in ticks:
            ticks[name].value, weights[name].disabled = name in chosen, name not in chosen
            if name in chosen:
                weights[name].write(chosen[name].weight)
        against.param.update(options={c.label: n for n, c in chosen.items()}, value=replay.against)

    form = Form([*ticks.values(), *weights.values(), against], read, write)
    form.follow(replay, "settings")
    about = Notes("A weight is a model's prior probability, relative to the others'.")
    rows = (row(ticks[name], weights[name]) for name in ticks)
    return column(about.pane, *rows, form.problem.pane, against)
