"""Where trades come from: files, simulations and bundled scenarios, with their news."""

from .news import find_trade, mark_news
from .read import read_trades
from .scenarios import SCENARIOS, Scenario
from .settings import News, Settings, read_settings, settings_toml
from .simulate import simulate
from .simulation import Simulation
from .tape import NewsPeriod, Tape

__all__ = [
    "SCENARIOS",
    "News",
    "NewsPeriod",
    "Scenario",
    "Settings",
    "Simulation",
    "Tape",
    "find_trade",
    "mark_news",
    "read_settings",
    "read_trades",
    "settings_toml",
    "simulate",
]
