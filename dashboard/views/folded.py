"""A sidebar's sections, of which one is open at a time."""

from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui

from .parts import column

Builders = dict[str, Callable[[], Any]]


def folded(builders: Builders) -> pmui.Accordion:
    """Each is built when first opened, so the page appears sooner."""
    bodies = [column() for _ in builders]
    accordion = pmui.Accordion(
        *zip(builders, bodies, strict=True),
        toggle=True,
        disable_gutters=True,
        title_variant="subtitle1",
        sizing_mode="stretch_width",
        margin=(8, 4),
    )

    def fill(event: Any) -> None:
        for index in event.new:
            if not bodies[index].objects:
                bodies[index].append(list(builders.values())[index]())

    accordion.param.watch(fill, "active")
    return accordion
