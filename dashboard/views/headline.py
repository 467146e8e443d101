"""The words over any page's plots: a title, progress, a verdict and the legend."""

from collections.abc import Sequence
from typing import Any

from ...filtering.priors import Floats
from ..leaders import Leaders
from .parts import STYLE, asset
from .wire import Display

GHOST_ENTRY = {"color": "#888", "width": 2, "faint": True, "label": "Before the change"}


class Headline(Display):
    """Its state has `title`, `verdict` and `legend`, and may have `zone`, `status`, `progress`
    (from 0 to 1), `placebo` and `caveat`. All stay text."""

    _esm = asset("readout.js")
    _stylesheets = [STYLE, asset("explain.css")]  # noqa: RUF012

    def __init__(self) -> None:
        super().__init__(channel="headline", sizing_mode="stretch_width", margin=(0, 4))


def curve_legend(
    leaders: Leaders, names: Sequence[str], chances: Floats | None, labels: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """An entry for each curve that is drawn. `labels` stand in for the names."""
    return [
        {
            "color": slot.style.color,
            "width": slot.style.width,
            "dash": bool(slot.style.dash),
            "label": labels[slot.members[0]] if labels and len(slot.members) == 1 else slot.label,
            "chance": "" if chances is None else percent(chances[slot.members].sum()),
        }
        for slot in leaders.slots(names)
    ]


def percent(chance: float) -> str:
    """Never rounded to a certainty."""
    return "<0.1%" if chance < 0.001 else ">99.9%" if chance > 0.999 else f"{chance:.1%}"
