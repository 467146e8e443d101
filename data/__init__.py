"""Where trades come from: files, simulations and bundled scenarios, with their news."""

from .calendar import Calendar, events_on, pick_events
from .calendar_file import read_calendar
from .factors import factor_values, with_factors
from .fetch import fetch_day
from .moments import find_trade
from .news import mark_news, span_of
from .pipeline import make_tape, read_trades
from .questions import Question
from .read import read_rows
from .report import RULES, Dropped, Report
from .rows import Rows
from .scenarios import SCENARIOS, Scenario
from .settings import (
    Cleaning,
    Event,
    FactorRules,
    News,
    Settings,
    Span,
    read_settings,
    settings_toml,
)
from .simulate import simulate
from .simulation import Simulation
from .source import Columns, Source
from .tape import NewsPeriod, Tape
from .trade_file import TradeFile

__all__ = [
    "RULES",
    "SCENARIOS",
    "Calendar",
    "Cleaning",
    "Columns",
    "Dropped",
    "Event",
    "FactorRules",
    "News",
    "NewsPeriod",
    "Question",
    "Report",
    "Rows",
    "Scenario",
    "Settings",
    "Simulation",
    "Source",
    "Span",
    "Tape",
    "TradeFile",
    "events_on",
    "factor_values",
    "fetch_day",
    "find_trade",
    "make_tape",
    "mark_news",
    "pick_events",
    "read_calendar",
    "read_rows",
    "read_settings",
    "read_trades",
    "settings_toml",
    "simulate",
    "span_of",
    "with_factors",
]
