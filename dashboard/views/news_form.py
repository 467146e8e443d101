"""Mark news times on the trades."""

from typing import Any

import panel_material_ui as pmui

from ..replay import Replay
from .fields import NumberField
from .parts import FIELD, Form, column


def news_form(replay: Replay) -> Any:
    times = pmui.TextInput(
        label="News times",
        placeholder="14:00; 15:30",
        helper_text="On the data's clock. Separate several with ; and press Enter.",
        **FIELD,
    )
    minutes = NumberField(label="Each period lasts (minutes)", **FIELD)

    def read(_: Any) -> None:
        typed = [text.strip() for text in times.value.split(";") if text.strip()]
        replay.change(news={"times": typed, "minutes": minutes.read()})

    def write() -> None:
        times.value = "; ".join(replay.settings.news.times)
        minutes.write(replay.settings.news.minutes)

    form = Form([times, minutes], read, write)
    form.follow(replay, "tape")
    return column(times, minutes, form.problem.pane)
