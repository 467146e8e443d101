"""The controls of the "your own" scenario."""

from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui

from ...data import Simulation
from ...filtering import PAPER_CANDIDATES
from .parts import FIELD, Notes, column, row

_ROWS = (
    {"trades": "Trades", "seed": "Seed"},
    {"sigma0": "σ₀ (a year)", "rho": "Noise ρ (a chance)"},
    {"news_effect": "News effect (× σ₀)", "side_effect": "Side effect (× σ₀)"},
    {"news_start": "First news trade", "news_trades": "News trades"},
    {"mu": "Drift μ (a year)", "mean_wait": "Mean wait (seconds)"},
    {"large_trade_effect": "Large trade (× σ₀)", "wide_spread_effect": "Wide spread (× σ₀)"},
    {"opening_effect": "Opening (× σ₀)", "closing_effect": "Closing (× σ₀)"},
    {"jump_chance": "Chance of a jump", "jump_ticks": "Mean jump (ticks)"},
    {"levels": "Levels of volatility", "level_ratio": "Ratio of levels"},
    {"rate_ratio": "Ratio of their rates", "days": "Days"},
)


class SimulationForm:
    def __init__(self, simulate: Callable[[dict[str, Any]], None]) -> None:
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
                field.value = str(getattr(simulation, name))

    def _build(self) -> None:
        models = {candidate.label: candidate.name for candidate in PAPER_CANDIDATES}
        waits = {"Exponential ACD": "exponential", "Weibull ACD": "weibull"}
        fields = self._fields
        fields["model"] = pmui.Select(label="True model", options=models, **FIELD)
        fields["durations"] = pmui.Select(label="Waits between trades", options=waits, **FIELD)
        for pair in _ROWS:
            fields |= {name: pmui.TextInput(label=label, **FIELD) for name, label in pair.items()}
        button = pmui.Button(label="Simulate", icon="casino", **FIELD)
        button.on_click(self._clicked)
        self.layout.objects = [
            fields["model"],
            *(row(*(fields[name] for name in pair)) for pair in _ROWS),
            fields["durations"],
            Notes(
                "A year is 252 × 6.5 hours. News and sides count only if the true model has them."
            ).pane,
            button,
        ]

    def _clicked(self, _: Any) -> None:
        self._simulate({name: field.value for name, field in self._fields.items()})
