"""The bundled simulations, each with the settings that suit it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..filtering import Candidate, Market, Prior, Priors
from ..filtering.subsets import all_subsets
from .factors import adding_factors
from .settings import Settings
from .simulate import simulate
from .simulation import Simulation
from .tape import Tape
from .treasury_note import SESSION_SECONDS, TRADING_DAYS, simulate_releases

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
        tape = replace(self.draw(simulation or self.simulation), title=self.title)
        return adding_factors(tape, self.settings.factors)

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
_QUIET = _NOTE.replace(model="M1", news_trades=0)
_CONSTANT = Candidate(name="constant", jumps=False, levels=1)
_JUMPS = Candidate(name="jumps", jumps=True, levels=1)
_LEVELS = Candidate(name="stochastic", jumps=False, levels=2)
_TIMED = Candidate(name="timed", jumps=False, levels=2, durations=True)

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
        frozenset({"news_start", "news_trades", "news_periods", "news_kinds", "days"}),
    ),
    "nothing": Scenario(
        "Nothing going on (simulated)",
        "2,000 trades from M1. Sides and news are marked, but neither moves volatility.",
        _NOTE.replace(model="M1"),
        _PAPER,
    ),
    "factors": Scenario(
        "Four factors (simulated)",
        "2,500 trades on five days. Large trades and the opening minutes raise volatility, and "
        "wide spreads and the closing minutes do not. All 16 subsets compete.",
        _QUIET.replace(trades=2500, days=5, mean_wait=45, large_trade_effect=1.5, opening_effect=2),
        _PAPER.replace(
            candidates=all_subsets(["large_trade", "wide_spread", "opening", "closing"])
        ),
    ),
    "news-kinds": Scenario(
        "The Fed against payrolls (simulated)",
        "2,400 trades, with three releases of each kind. Payrolls raise volatility, and the Fed "
        "does not.",
        _NOTE.replace(
            model="M2", trades=2400, news_start=301, news_trades=40, news_periods=3, news_kinds=2
        ),
        _PAPER.replace(candidates=all_subsets(["news:Fed", "news:Payrolls"])),
    ),
    "jumps": Scenario(
        "Jumps (simulated)",
        "2,000 trades with constant volatility, and a jump at about one in 25. Moving volatility "
        "explains the large moves less well, as they come alone.",
        _QUIET.replace(jump_chance=0.04, jump_ticks=5),
        _PAPER.replace(candidates=[_CONSTANT, _JUMPS, _LEVELS]),
    ),
    "volatility": Scenario(
        "Stochastic volatility (simulated)",
        "2,000 trades whose volatility moves between two hidden levels, with no jumps. Jumps "
        "explain the large moves less well, as they come in spells.",
        _QUIET.replace(levels=2, level_ratio=3, level_up=0.01, level_down=0.015),
        _PAPER.replace(candidates=[_CONSTANT, _JUMPS, _LEVELS]),
    ),
    "durations": Scenario(
        "Informative trading times (simulated)",
        "2,500 trades that come faster when volatility is high, so each wait is a clue to the size "
        "of the move. Only the timed candidate uses it.",
        _QUIET.replace(
            trades=2500,
            sigma0=0.08,
            levels=2,
            level_ratio=3.5,
            level_up=0.06,
            level_down=0.06,
            rate_ratio=6,
        ),
        _PAPER.replace(candidates=[_CONSTANT, _LEVELS, _TIMED]),
    ),
    "your-own": Scenario(
        "Your own (simulated)",
        "Pick the true model, its parameters, the length, the news and the seed.",
        _NOTE,
        Settings(market=Market(tick=_NOTE.tick, jumps=False, levels=1)),
    ),
}
