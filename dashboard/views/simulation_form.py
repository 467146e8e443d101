"""The controls of the "your own" scenario."""

from collections.abc import Awaitable, Callable
from typing import Any

import panel_material_ui as pmui

from ...data import Simulation
from ...filtering import PAPER_CANDIDATES
from .parts import FIELD, Notes, column, row

_ROWS: tuple[dict[str, tuple[str, float]], ...] = (
    {"trades": ("Trades", 500), "seed": ("Seed", 1)},
    {"sigma0": ("σ₀ (a year)", 0.01), "rho": ("Noise ρ (a chance)", 0.05)},
    {"news_effect": ("News effect (× σ₀)", 0.5), "side_effect": ("Side effect (× σ₀)", 0.1)},
    {"news_start": ("First news trade", 100), "news_trades": ("News trades", 10)},
    {"mu": ("Drift μ (a year)", 0.1), "mean_wait": ("Mean wait (seconds)", 10.0)},
)


class SimulationForm:
    def __init__(self, simulate: Callable[[dict[str, Any]], Awaitable[None]]) -> None:
        self._simulate = simulate
        self._fields: dict[str, Any] = {}
        self.layout = column()

    def show(self, simulation: Simulation | None) -> None:
        """Hidden for None. The widgets are made when first needed, to keep the page light."""
        self.layout.visible = simulation is not None
        if simulation is not None:
            if not self._fields:
                self._build()
            for name, field in self._fields.items():
                field.value = getattr(simulation, name)

    def _build(self) -> None:
        models = {candidate.label: candidate.name for candidate in PAPER_CANDIDATES}
        waits = {"Exponential ACD": "exponential", "Weibull ACD": "weibull"}
        fields = self._fields
        fields["model"] = pmui.Select(label="True model", options=models, **FIELD)
        fields["durations"] = pmui.Select(label="Waits between trades", options=waits, **FIELD)
        for name, (label, step) in (item for pair in _ROWS for item in pair.items()):
            kind = pmui.IntInput if isinstance(step, int) else pmui.FloatInput
            fields[name] = kind(label=label, step=step, **FIELD)
        button = pmui.Button(label="Simulate", icon="casino", **FIELD)
        button.on_click(self._clicked)
        self.layout.objects = [
            fields["model"],
            *(row(*(fields[name] for name in pair)) for pair in _ROWS),
            fields["durations"],
            Notes(
                "A year is 252 × 6.5 hours. An effect counts only if the true model has it."
            ).pane,
            button,
        ]

    async def _clicked(self, _: Any) -> None:
        await self._simulate({name: field.value for name, field in self._fields.items()})
