"""The grid: sum or integral, nodes per tick, and points along each parameter."""

from typing import Any

import panel_material_ui as pmui

from ...filtering import Plan
from ..replay import Replay
from .parameter_names import about as about_parameter
from .parts import FIELD, Form, Notes, column, row
from .prior_form import names_in_use, prior_in_use

_EVIDENCE = {
    "integral": "Integrates each continuous prior. Points are where the likelihood is worked out.",
    "sum": "The paper's sum over equally spaced points. It goes wrong when they are too few.",
}
_SHORT_NAMES = {"news": "News", "side": "Side", "sigma0": "σ₀", "rho": "ρ", "mu": "μ"}
_NODES = (1, 3, 5, 7, 9, 11, 15, 21, 31, 63)


def grid_form(replay: Replay) -> Any:
    kinds = {"Integral": "integral", "The paper's sum": "sum"}
    evidence, about = pmui.Select(label="Evidence", options=kinds, **FIELD), Notes()
    nodes = pmui.Select(label="Nodes per tick", **FIELD)
    points = {
        name: pmui.TextInput(label=f"{label} points", placeholder="automatic", **FIELD)
        for name, label in _SHORT_NAMES.items()
    }
    # There may be over twenty other parameters, so they share one field.
    other = pmui.Select(label="Another parameter", **FIELD)
    others_points = pmui.TextInput(label="Its points", placeholder="automatic", **FIELD)
    others = row(other, others_points)

    def shown() -> dict[str, Any]:
        return points | ({other.value: others_points} if others.visible else {})

    def read(widget: Any) -> None:
        if widget is other:
            form.refresh()
        if widget in (evidence, nodes):
            grid = {"evidence": evidence.value, "nodes_per_tick": nodes.value}
            replay.change(grid=grid | {"coarse_nodes": "auto"})
        for name, field in shown().items():
            if widget is field and (prior := prior_in_use(replay, name)):
                replay.change(
                    priors={name: prior.model_dump() | {"points": field.value.strip() or "auto"}}
                )

    def write() -> None:
        grid, plan = replay.settings.grid, replay.plan
        evidence.value = grid.evidence
        about.show([_EVIDENCE[grid.evidence]])
        counts = sorted({*_NODES, grid.nodes_per_tick or 1})
        nodes.param.update(
            options={"Automatic": "auto"} | {str(count): count for count in counts},
            value=grid.nodes_per_tick or "auto",
            helper_text=f"How finely the hidden value is tracked.{_in_use(plan) if plan else ''}",
        )
        names = [name for name in names_in_use(replay) if name not in points]
        others.visible = bool(names) and grid.evidence == "sum"
        if others.visible:
            labels = {about_parameter(name).label: name for name in names}
            value = other.value if other.value in names else names[0]
            other.param.update(options=labels, value=value)
        for name, field in shown().items():
            prior = prior_in_use(replay, name)
            field.disabled = prior is None or prior.is_point
            field.value = str(prior.points) if prior and prior.points else ""

    form = Form([evidence, nodes, *points.values(), other, others_points], read, write)
    form.follow(replay, "settings", "plan")
    fields = list(points.values())
    pairs = (row(*fields[k : k + 2]) for k in range(0, len(fields), 2))
    blank = Notes("Points along each parameter. Leave blank for automatic; press Enter to apply.")
    return column(evidence, about.pane, nodes, blank.pane, *pairs, others, form.problem.pane)


def _in_use(plan: Plan) -> str:
    nodes, coarse = plan.lattice.nodes_per_tick, plan.grid_nodes
    return f" Now {nodes}{f', corrected from {coarse}' if coarse < nodes else ''}."
