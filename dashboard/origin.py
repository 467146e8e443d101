"""Where a replay's trades come from, and how settings turn that into a tape. This can be slow."""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from cachetools import LRUCache
from pydantic import Field, StrictInt, model_validator

from ..data import (
    SCENARIOS,
    Question,
    Rows,
    Settings,
    Simulation,
    Tape,
    TradeFile,
    make_tape,
    mark_news,
    read_rows,
    simulate,
    with_factors,
)
from ..data.factors import same_factors
from ..data.trade_file import Contents
from ..filtering import InputError, Trades
from ..filtering.schema import Schema
from . import mystery
from .lessons import LESSONS
from .marks import Mark, marks_of
from .timeline import Timeline

FIRST_SCENARIO = "figure-4.1"
_KEPT_TRADES, _TRADES_PER_TAPE = 2_000_000, 10_000  # Each counts for some, however short.
_Named = TypeVar("_Named")


@dataclass(frozen=True, eq=False)
class Files:
    trades: TradeFile
    quotes: TradeFile | None = None
    # A `TradeFile` keeps what it has parsed, so only one thread may read it at a time.
    lock: threading.Lock = field(default_factory=threading.Lock)


Origin = Files | Tape  # A tape is a simulation's, before any news is marked on it.


@dataclass(frozen=True, eq=False)
class Loaded:
    origin: Origin
    settings: Settings
    tape: Tape
    timeline: Timeline
    marks: list[Mark]
    rows: Rows | None = None  # These two are for files.
    contents: Contents | None = None

    @property
    def recipe(self) -> dict[str, Any] | None:
        """What `from_recipe` needs to make these simulated trades again. None for files."""
        known = _recipes.get(self.origin) if isinstance(self.origin, Tape) else None
        return None if known is None else json.loads(known)


class _Recipe(Schema):
    scenario: str | None = None
    simulation: dict[str, Any] = Field(default_factory=dict)  # Changes to the scenario's.
    lesson: str | None = None
    mystery: StrictInt | None = Field(default=None, ge=1, le=mystery.MYSTERIES)
    revealed: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if [self.scenario, self.lesson, self.mystery].count(None) != 2:
            raise ValueError("name one scenario, lesson or mystery")
        if self.simulation and self.scenario is None:
            raise ValueError("only a scenario's simulation can be changed")
        if self.revealed and self.mystery is None:
            raise ValueError("only a mystery can be revealed")
        return self


# By a recipe's JSON. A tape stays shared for as long as any tab has it, and the latest are kept.
_tapes: WeakValueDictionary[str, Tape] = WeakValueDictionary()
_latest: LRUCache[str, Tape] = LRUCache(_KEPT_TRADES, lambda t: len(t.trades) + _TRADES_PER_TAPE)
_recipes: WeakKeyDictionary[Tape, str] = WeakKeyDictionary()
_lock = threading.Lock()


def from_recipe(recipe: object) -> tuple[Tape, Settings]:
    """Simulated trades and their default settings. Equal recipes give the very same tape."""
    if not (isinstance(recipe, dict) and all(isinstance(key, str) for key in recipe)):
        raise InputError("name one scenario, lesson or mystery")
    asked = _Recipe(**recipe)
    if number := asked.mystery:
        tape = _shared({"mystery": number}, lambda: mystery.hidden_tape(number))
        if asked.revealed:
            shown = partial(mystery.revealed_tape, tape, number)
            tape = _shared({"mystery": number, "revealed": True}, shown)
        return tape, mystery.SETTINGS
    if asked.lesson is not None:
        scenario = _named("lesson", asked.lesson, LESSONS).scenario
        return _shared({"lesson": asked.lesson}, scenario.tape), scenario.settings
    scenario = _named("scenario", str(asked.scenario), SCENARIOS)
    simulation, usual = scenario.simulation.replace(**asked.simulation), scenario.simulation
    changes = {name: value for name, value in simulation if value != getattr(usual, name)}
    tidy = {"scenario": asked.scenario} | ({"simulation": changes} if changes else {})
    return _shared(tidy, lambda: scenario.tape(simulation)), scenario.settings_for(simulation)


def drawer_of(loaded: Loaded) -> Callable[[Simulation], Tape]:
    """What drew these simulated trades from their truth."""
    match loaded.recipe:
        case {"scenario": key}:
            return SCENARIOS[key].draw
        case {"lesson": key}:
            return LESSONS[key].scenario.draw
        case _:
            return simulate


def _named(kind: str, key: str, known: Mapping[str, _Named]) -> _Named:
    if key not in known:
        raise InputError(f"there is no {kind} {key!r:.40}; use {', '.join(known)}")
    return known[key]


def _shared(recipe: dict[str, Any], draw: Callable[[], Tape]) -> Tape:
    key = json.dumps(recipe)
    drawn = _tapes.get(key) or draw()  # Not under the lock, as a long one would hold up all tabs.
    with _lock:
        tape = _tapes.setdefault(key, drawn)
        _recipes[tape] = key
        with suppress(ValueError):  # It is too long to keep.
            _latest[key] = tape
    return tape


@cache
def scenario_tape(key: str) -> Tape:
    """One object for all tabs, so that they share its jobs."""
    return from_recipe({"scenario": key})[0]


def tape_settings(settings: Settings) -> dict[str, Any]:
    """What a tape depends on, apart from its factors, as changes for `Settings.replace`."""
    parts = {name: getattr(settings, name) for name in ("source", "cleaning", "news")}
    return parts | {"market": {"break_minutes": settings.market.break_minutes}}


def load(origin: Origin, settings: Settings, earlier: Loaded | None = None) -> Loaded:
    """As `tickbayes run` does. Whatever still holds of `earlier` is kept, not worked out again."""
    known = earlier if earlier and earlier.origin is origin else None
    if known and tape_settings(known.settings) == tape_settings(settings):
        before = known.settings
        if (before.factors, before.factor_rules) == (settings.factors, settings.factor_rules):
            return replace(known, settings=settings)
        with _turn(origin):
            tape = with_factors(known.tape, settings)
        return replace(known, settings=settings, tape=tape)
    rows = contents = None
    if isinstance(origin, Tape):
        tape = with_factors(_marked(origin, settings), settings)
    else:
        rows, contents = _read(origin, settings, known)
        with _turn(origin):
            tape = make_tape(rows, settings, origin.trades.name or "Trades")

    break_minutes, timeline = settings.market.break_minutes, None
    if earlier and _same_prints(earlier.tape.trades, tape.trades):
        tape = keeping_trades(tape, earlier.tape)
        if earlier.settings.market.break_minutes == break_minutes:
            timeline = earlier.timeline
    timeline = timeline or Timeline(tape.trades, break_minutes)
    return Loaded(origin, settings, tape, timeline, marks_of(tape, settings.news), rows, contents)


def keeping_trades(tape: Tape, earlier: Tape) -> Tape:
    """With the earlier `Trades` object if the trades are equal, so that its job goes on."""
    new, old = tape.trades, earlier.trades
    is_copy = new is not old and _same_prints(old, new) and same_factors(old.factors, new.factors)
    return replace(tape, trades=old) if is_copy else tape


def _turn(origin: Origin) -> AbstractContextManager[Any]:
    """A factor may load a column of the file."""
    return origin.lock if isinstance(origin, Files) else nullcontext()


def _marked(tape: Tape, settings: Settings) -> Tape:
    try:
        return mark_news(tape, settings.news, settings.market.break_minutes)
    except Question:
        raise InputError(
            "simulated trades have no time zone, so news with one cannot be placed"
        ) from None


def _read(files: Files, settings: Settings, known: Loaded | None) -> tuple[Rows, Contents]:
    source = settings.source
    if known and known.rows and known.contents and known.settings.source == source:
        return known.rows, known.contents
    with files.lock:
        rows = read_rows(files.trades, source=source, quotes=files.quotes)
        return rows, files.trades.contents(source)


def _same_prints(one: Trades, other: Trades) -> bool:
    return (
        one.zone == other.zone
        and np.array_equal(one.time, other.time)
        and np.array_equal(one.price, other.price)
    )
