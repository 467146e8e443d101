"""The sidebar's "Teach" section."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel_material_ui as pmui

from ...lessons import LESSONS
from ...repeats import SEEDS
from ..parts import FIELD, Notes, Problem, button, column, markup_pane, table, tie
from ..tab import Tab
from .card import Card
from .fan import Fan
from .presenter import KEYS, Presenter

_LISTED: dict[str, Any] = {
    "variant": "text",
    "margin": (0, 4),
    "sx": {"justifyContent": "flex-start", "textTransform": "none", "fontSize": "0.9rem"},
}


def teach_section(tab: Tab, card: Card, fan: Fan, presenter: Presenter) -> Any:
    problem = Problem()
    tab.replay.param.watch(lambda _: problem.show([]), "tape")

    def show(start: Callable[[], None]) -> None:
        with problem.catching():
            start()
            if presenter.keys.is_narrow:  # The sidebar would cover what has just opened.
                tab.page.sidebar_open = False

    lessons = (
        button(f"{number}. {lesson.name}", partial(show, partial(card.open_lesson, key)), **_LISTED)
        for number, (key, lesson) in enumerate(LESSONS.items(), 1)
    )
    return column(
        *lessons,
        button("Start a mystery", partial(show, card.open_mystery)),
        button(f"Repeat with {SEEDS} seeds", partial(show, fan.start)),
        problem.pane,
        _switch("Pause before news", tab.replay, "pauses_before_news"),
        _switch("Show the equations", presenter.keys, "shows_equations"),
        _switch("Presenter view", presenter.keys, "presenting"),
        Notes("Keys in the presenter view", kind="topic").pane,
        markup_pane(table(KEYS)),
    )


def _switch(label: str, state: Any, name: str) -> pmui.Switch:
    switch = pmui.Switch(label=label, **(FIELD | {"margin": (2, 4)}))
    tie(switch, state, name)
    return switch
