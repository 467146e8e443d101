"""The background switch, and what was chosen from the trades, each with its reason."""

from typing import Any

import panel_material_ui as pmui

from ...filtering.explain.in_use import choices_in_use
from ..loader import Loader
from ..replay import Replay
from .attempt import Attempt
from .parts import FIELD, Form, Notes, column

_LABELS = {
    "tick": "Tick (price units)",
    "cluster_step": "Cluster step (ticks)",
    "cluster_odd": "Chance of moving to an odd multiple",
    "cluster_even": "Chance of moving to an even multiple",
    "break_minutes": "A break is a wait of over (minutes)",
    "jumps": "Jumps (true or false)",
    "jump_chance": "Chance of a jump (each trade)",
    "jump_ticks": "Mean jump (ticks)",
    "levels": "Levels of volatility",
    "level_ratio": "Ratio of neighbouring levels",
    "level_up": "Chance of a level up (each trade)",
    "level_down": "Chance of a level down (each trade)",
    "bursts": "Bursts of volatility (true or false)",
    "burst_ratio": "Volatility in a burst (times the usual)",
    "burst_on": "Chance that a burst starts (each trade)",
    "burst_off": "Chance that a burst ends (each trade)",
    "uneven": "Uneven clock (true or false)",
    "idle_chance": "Chance that the value rests (each trade)",
}
_HINDSIGHT = (
    "Blank fields are chosen from all the trades, later ones included. Type a value to pin it. For "
    "a replay with no hindsight, save an earlier day's settings and load them under Share."
)


def background_switch(replay: Replay) -> Any:
    switch = pmui.Switch(
        label="Allow jumps and moving volatility", **(FIELD | {"margin": (8, 4, 0, 4)})
    )

    def read(_: Any) -> None:
        automatic = dict.fromkeys(("jumps", "levels", "bursts", "uneven"))
        replay.change(market=automatic | ({} if switch.value else {"jumps": False, "levels": 1}))

    def write() -> None:
        switch.value = not replay.settings.market.is_papers

    Form([switch], read, write).follow(replay, "settings")
    return column(switch, Notes("Off is the paper's model. Real prices need it on.").pane)


def market_form(loader: Loader) -> Any:
    replay, attempt = loader.replay, Attempt(loader.replay)
    fields = {name: pmui.TextInput(label=label, **FIELD) for name, label in _LABELS.items()}
    others = Notes()

    def read(widget: Any) -> None:
        (name,) = (name for name, field in fields.items() if field is widget)
        market = {name: widget.value.strip() or "auto"}
        if name == "break_minutes":  # Cleaning and news depend on it.
            attempt.start(lambda _: loader.change(lambda now: now.replace(market=market)))
        else:
            replay.change(market=market)

    def write() -> None:
        in_use = choices_in_use(replay.plan, replay.settings.candidates) if replay.plan else []
        choices = {choice.key: choice for choice in in_use}
        for name, field in fields.items():
            pinned = getattr(replay.settings.market, name)
            choice = choices.pop(f"market.{name}", None)
            field.param.update(
                value="" if pinned is None else str(pinned).lower(),
                helper_text=f"{choice.text}: {choice.reason}." if choice and pinned is None else "",
                visible=pinned is not None or choice is not None,
            )
        others.show(f"{c.key} is {c.text}: {c.reason}." for c in choices.values())

    form = Form(fields.values(), read, write)
    form.follow(replay, "settings", "plan")
    return column(
        Notes(_HINDSIGHT).pane,
        attempt.layout,
        form.problem.pane,
        *fields.values(),
        others.pane,
    )
