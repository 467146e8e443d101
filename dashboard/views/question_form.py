"""The controls that answer one of the reader's questions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from ...data import Columns, Question
from ...data.questions import Preview, listed
from ..labels import shortened
from .fields import Choice
from .parts import FIELD, Notes, button, markup_pane, row, sentence, table

Replies = dict[str, Any]  # By the `field` of each question.

_LABELS = {
    "symbol": "Symbol or contract",
    "sheet": "Sheet or file",
    "start": "Day with trades",
    "time_unit": "Unit of the times",
    "zone": "Time zone of the trades",
    "calendar_zone": "Time zone of the calendar",
    "date": "Date of the trades",
}
_ZONES = "Such as America/New_York, Europe/London, UTC or -04:00."
_HINTS = {"zone": _ZONES, "calendar_zone": _ZONES, "date": "Such as 2013-10-09."}
_CELL_LENGTH, _PREVIEW_ROWS = 32, 5
_FRAME = {
    "border": "2px solid var(--mui-palette-primary-main)",
    "border-radius": "6px",
    "padding": "6px",
}


def question_form(
    question: Question, replied: Callable[[Replies], None], cancelled: Callable[[], None]
) -> Any:
    field, options, words = question.field, question.options, str(question)
    label, buttons = _LABELS.get(field, field), [button("Cancel", cancelled, variant="text")]

    def continue_with(read: Callable[[], Replies]) -> None:
        buttons.append(button("Continue", lambda: replied(read()), variant="contained"))

    if question.preview:
        words = words.split(", by name or position")[0]  # The table shows them.
        controls, read = _column_pickers(question.preview)
        continue_with(read)
    elif options and isinstance(options[0].value, bool):  # Neither may look like the default.
        controls = [button(o.label, partial(replied, {field: o.value})) for o in options]
    elif options:
        words = words.removesuffix(f": {listed(options)}")
        controls = [choice := Choice(label)]
        choice.offer(options)
        fields = ("start", "end") if field == "start" else (field,)
        continue_with(lambda: dict.fromkeys(fields, choice.value))
    else:
        controls = [text := pmui.TextInput(label=label, helper_text=_HINTS.get(field, ""), **FIELD)]

        def typed() -> Replies:
            return {field: (text.value_input or "").strip() or None}

        text.param.watch(lambda _: replied(typed()), "enter_pressed")
        continue_with(typed)
    asked = Notes(sentence(words), kind="question").pane
    return pn.Column(
        asked, *controls, row(*buttons), styles=_FRAME, sizing_mode="stretch_width", margin=4
    )


def _column_pickers(preview: Preview) -> tuple[list[Any], Callable[[], Replies]]:
    header = preview.header
    titles = [f"{at} {shortened(name, _CELL_LENGTH)}".strip() for at, name in enumerate(header, 1)]
    options = {"None": 0} | {
        title if header[at - 1] else f"Column {at}": at for at, title in enumerate(titles, 1)
    }
    pickers = {
        role: pmui.Select(
            label=f"{role.capitalize()} column" + " *" * (role in ("time", "price")),
            options=options,
            value=preview.found.get(role, 0),
            **FIELD,
        )
        for role in sorted(Columns.model_fields, key=lambda role: role not in ("time", "price"))
    }

    def read() -> Replies:
        """By header where that is clear, so that saved settings suit tomorrow's file too."""
        columns: dict[str, int | str] = {}
        for role, picker in pickers.items():
            name = header[picker.value - 1] if picker.value else ""
            is_repeated = bool(name) and [h.lower() for h in header].count(name.lower()) > 1
            if is_repeated or picker.value != preview.found.get(role, 0):
                is_clear = name not in ("", "0", "auto") and not is_repeated
                columns[role] = name if is_clear else picker.value
        return {"columns": columns}

    first_rows = preview.rows[:_PREVIEW_ROWS]
    cells = ([shortened(cell, _CELL_LENGTH) for cell in cells] for cells in first_rows)
    widgets = list(pickers.values())
    pairs = [row(*widgets[k : k + 2]) for k in range(0, len(widgets), 2)]
    return [markup_pane(table(cells, titles, "preview")), *pairs], read
