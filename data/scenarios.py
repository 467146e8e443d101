"""The bundled simulations, each with the settings that suit it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..filtering import Market, Prior, Priors
from .releases import SESSION_SECONDS, TRADING_DAYS, simulate_releases
from .settings import Settings
from .simulate import simulate
from .simulation import Simulation
from .tape import Tape

_KNOWN = ("tick", "cluster_step", "cluster_odd", "cluster_even")
_TRADES_A_DAY = 300


@dataclass(frozen=True)
class Scenario:
    title: str
    description: str
    simulation: Simulation
    settings: Settings
    draw: Callable[[Simulation], Tape] = simulate
    unused: frozenset[str] = frozenset()  # The simulation's fields that `draw` does not read.

    def tape(self, simulation: Simulation | None = None) -> Tape:
        """The scenario's trades, or those of a changed copy of its simulation."""
        return replace(self.draw(simulation or self.simulation), title=self.title)

    def settings_for(self, simulation: Simulation) -> Settings:
        """`settings`, with whatever they know of the tick and clustering kept true."""
        known = {name for name in _KNOWN if getattr(self.settings.market, name) is not None}
        return self.settings.replace(market=simulation.model_dump(include=known))


_NOTE = Simulation()
_PAPER = Settings(
    market=Market(jumps=False, levels=1, **_NOTE.model_dump(include=set(_KNOWN))),
    priors=Priors(
        sigma0=Prior(low=0.02, high=0.15, shape="log-uniform"), rho=Prior(low=0.02, high=0.6)
    ),
)

SCENARIOS: dict[str, Scenario] = {
    "figure-4.1": Scenario(
        "Figure 4.1 (simulated)",
        "2,000 trades from M4, with news on trades 1,001 to 1,050. The side effect shows first, "
        "and only the news can tell M4 from M3.",
        _NOTE,
        _PAPER,
    ),
    "figure-4.2": Scenario(
        "Figure 4.2 (simulated)",
        "A simulated stand-in for the paper's Treasury note, 15 August to 29 December 2000. The "
        "Fed barely moves prices on 22 August, and payrolls do on 1 September.",
        _NOTE.replace(
            trades=TRADING_DAYS * _TRADES_A_DAY,
            mean_wait=SESSION_SECONDS / _TRADES_A_DAY,
            durations="weibull",
            sigma0=0.045,
            side_effect=0.4,
        ),
        _PAPER,
        simulate_releases,
        frozenset({"news_start", "news_trades"}),
    ),
    "nothing": Scenario(
        "Nothing going on (simulated)",
        "2,000 trades from M1. Sides and news are marked, but neither moves volatility.",
        _NOTE.replace(model="M1"),
        _PAPER,
    ),
    "your-own": Scenario(
        "Your own (simulated)",
        "Pick the true model, its parameters, the length, the news and the seed.",
        _NOTE,
        Settings(market=Market(tick=_NOTE.tick, jumps=False, levels=1)),
    ),
}
