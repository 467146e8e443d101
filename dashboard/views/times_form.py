"""A file's time zone, date and columns, and the part of it to replay."""

from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui

from ...data import Question
from ...data.spelling import read_bound
from ..loader import Loader
from .attempt import Attempt, edit
from .parts import FIELD, Form, Notes, button, column, row

_SPAN = (
    "A time, a date or both: 13:00, 2013-10-09 or 2013-10-09 13:00. An end date is included, and "
    "an end time is not. Press Enter to apply."
)


def _on_the_same_day(typed: str, before: str | None) -> str:
    """A time typed over a picked day is meant on that day, not on every day of the file."""
    day = before and read_bound(before).day
    return f"{day} {typed}" if day and not read_bound(typed).day else typed


def times_form(loader: Loader, reopen: Callable[[], None]) -> Any:
    replay = loader.replay
    fields = {
        "zone": pmui.TextInput(label="Time zone", placeholder="America/New_York", **FIELD),
        "date": pmui.TextInput(label="Date", helper_text="The file's times have none.", **FIELD),
        "start": pmui.TextInput(label="From", **FIELD),
        "end": pmui.TextInput(label="To", **FIELD),
    }

    def read(widget: Any) -> None:
        (name,) = (name for name, field in fields.items() if field is widget)
        text = widget.value.strip() or None
        if text and name in ("start", "end"):
            text = _on_the_same_day(text, getattr(replay.settings.source, name))
        source = {name: text}
        attempt.start(lambda replies: loader.move(edit(replies, source=source)), "Reading…")

    def write() -> None:
        source, tape = replay.settings.source, replay.tape
        for name, field in fields.items():
            field.value = getattr(source, name) or ""
        fields["date"].visible = bool(source.date) or not tape.dated
        fields["zone"].helper_text = (
            "Clear it to go back to the file's own clock."
            if source.zone
            else f"Now {tape.trades.zone}. Type another to show the times in it."
            if tape.trades.zone
            else "Unknown. Type the one that the file's times are in."
        )

    def choose_columns() -> None:
        if contents := replay.loaded.contents:
            question = Question("say which column is which", "columns", preview=contents.preview)
            attempt.ask(question, lambda replies: loader.move(edit(replies)))

    form = Form(fields.values(), read, write)
    attempt = Attempt(replay, form.refresh)
    form.follow(replay, "tape")
    return column(
        fields["zone"],
        fields["date"],
        row(fields["start"], fields["end"]),
        Notes(_SPAN).pane,
        row(button("Choose columns", choose_columns), button("Start afresh", reopen)),
        form.problem.pane,
        attempt.layout,
    )
