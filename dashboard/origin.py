"""Where a replay's trades come from, and how settings turn that into a tape. This can be slow."""

import threading
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from ..data import (
    SCENARIOS,
    Question,
    Rows,
    Settings,
    Tape,
    TradeFile,
    make_tape,
    mark_news,
    read_rows,
)
from ..data.trade_file import Contents
from ..filtering import InputError, Trades
from .marks import Mark, marks_of
from .timeline import Timeline

FIRST_SCENARIO = "figure-4.1"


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


@cache
def scenario_tape(key: str) -> Tape:
    """One object for all tabs, so that they share its jobs."""
    return SCENARIOS[key].tape()


def tape_settings(settings: Settings) -> dict[str, Any]:
    """The part of the settings that a tape depends on, as changes for `Settings.replace`."""
    parts = {name: getattr(settings, name) for name in ("source", "cleaning", "news")}
    return parts | {"market": {"break_minutes": settings.market.break_minutes}}


def load(origin: Origin, settings: Settings, earlier: Loaded | None = None) -> Loaded:
    """As `tickbayes run` does. Whatever still holds of `earlier` is kept, not worked out again."""
    known = earlier if earlier and earlier.origin is origin else None
    if known and tape_settings(known.settings) == tape_settings(settings):
        return replace(known, settings=settings)
    rows = contents = None
    if isinstance(origin, Tape):
        tape = _marked(origin, settings)
    else:
        rows, contents = _read(origin, settings, known)
        tape = make_tape(rows, settings, origin.trades.name or "Trades")

    break_minutes, timeline = settings.market.break_minutes, None
    if earlier and _same_prints(earlier.tape.trades, tape.trades):
        before = earlier.tape.trades
        if all(np.array_equal(before.factors[k], v) for k, v in tape.trades.factors.items()):
            tape = replace(tape, trades=before)  # Its job then goes on.
        if earlier.settings.market.break_minutes == break_minutes:
            timeline = earlier.timeline
    timeline = timeline or Timeline(tape.trades, break_minutes)
    return Loaded(origin, settings, tape, timeline, marks_of(tape, settings.news), rows, contents)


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
