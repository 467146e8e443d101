"""Mark news periods on trades: from typed times, from spans and from a calendar's events."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..filtering import InputError, Market
from .moments import Clock, require_time
from .report import counted
from .settings import Event, News, Span
from .stamps import MINUTE
from .tape import NewsPeriod, Tape, flags_of

MARKED = "Marked"  # The kind of a period that no calendar names.
_LISTED = 3


class Release(NamedTuple):
    """All the news of one moment, or one span."""

    start: int
    end: int | None  # For a span. Other releases last as the settings say.
    label: str
    events: tuple[Event, ...] = ()
    is_typed: bool = True


def releases(clock: Clock, news: News) -> list[Release]:
    reach, found = _length(news), {}
    for text in news.times:
        start = clock.moment(require_time(text), reach)
        found.setdefault((start, None), Release(start, None, f"News at {text.strip()}"))
    for event in dict.fromkeys(news.events):
        start = clock.moment(require_time(event.time), reach)
        known = found.get((start, None), Release(start, None, "", is_typed=False))
        events = (*known.events, event)
        label = f"{_names(events)} at {clock.label(start)}"
        found[start, None] = known._replace(label=label, events=events)
    for span in news.spans:
        start, end = clock.interval(require_time(span.start), require_time(span.end))
        label = span.label or f"News from {clock.label(start)} to {clock.label(end)}"
        found.setdefault((start, end), Release(start, end, label))
    return list(found.values())


def mark_news(tape: Tape, news: News, break_minutes: float = Market().break_minutes) -> Tape:
    """Add a period for each release.

    One that cannot be tested is refused, except that a calendar's events are only noted as long as
    some other news can be.
    """
    if news.is_empty:
        return tape
    clock = Clock.of(tape.trades, tape.dated)
    # The first trade, and the first after each break. They place the value and add no evidence.
    fresh = np.flatnonzero(np.isnan(tape.trades.waits(break_minutes)))
    periods, flags = {p[:3]: p for p in tape.periods}, tape.trades.factors["news"].copy()
    placed, problems, notes = 0, [], []
    for release in releases(clock, news):
        first, stop = _trades_of(release, news, clock, fresh)
        if first == stop:
            problems.append(_untestable(release, news, clock, fresh) + _hours_hint(tape))
            if release.is_typed:
                raise InputError(problems[-1])
            continue
        if stop == first + 1 and first in fresh:
            notes.append(f"{release.label} cannot be tested: its only trade opens the trading.")
        flags[first:stop], placed = 1, placed + 1
        kind = _names(release.events) or MARKED
        period = NewsPeriod(first, stop - 1, kind, release.label, release.events)
        periods.setdefault(period[:3], period)
    if not placed:
        raise InputError(problems[0])
    notes += [f"{problem[0].upper()}{problem[1:]}." for problem in problems[:_LISTED]]
    if len(problems) > _LISTED:
        notes.append(f"Nor can {counted(len(problems) - _LISTED, 'more release')} be tested.")
    ordered = tuple(sorted(periods.values(), key=lambda period: period[:3]))
    tape = replace(tape, periods=ordered, notes=(*tape.notes, *notes))
    factors = {**tape.trades.factors, "news": flags}
    for name, values in factors.items():
        if own := tape.periods_of(name):
            factors[name] = np.maximum(values, flags_of(own, len(flags)))
    return replace(tape, trades=replace(tape.trades, factors=factors))


def span_of(tape: Tape, first: int, last: int, label: str = "") -> Span:
    """The span that holds just these trades, from 0 and both included, as a drag selects them."""
    clock = Clock.of(tape.trades)
    start, end = clock.time[np.clip(sorted((first, last)), 0, len(clock.time) - 1)].tolist()
    return Span(start=clock.text(start), end=clock.text(end + 1), label=label)


def read_span(text: str) -> Span | None:
    """From "14:00..14:20" or "14:00 to 14:20"; None for anything else."""
    ends = re.split(r"\s*\.\.\s*|\s+to\s+", text.strip())
    return Span(start=ends[0], end=ends[1]) if len(ends) == 2 else None


def _length(news: News) -> int:
    return max(1, round(news.minutes * MINUTE))


def _names(events: tuple[Event, ...]) -> str:
    return " + ".join(sorted({event.name for event in events}))


def _trades_of(release: Release, news: News, clock: Clock, fresh: np.ndarray) -> tuple[int, int]:
    end = release.start + _length(news) if release.end is None else release.end
    first, stop = np.searchsorted(clock.time, [release.start, end]).tolist()
    if release.end is not None or news.trades is None:
        return first, stop
    if first == stop and first in fresh:  # The next trades may be tomorrow's.
        return first, first
    return first, min([first + news.trades, len(clock.time), *fresh[fresh > first][:1].tolist()])


def _untestable(release: Release, news: News, clock: Clock, fresh: np.ndarray) -> str:
    following = int(np.searchsorted(clock.time, release.start))
    if following in (0, len(clock.time)):
        why = f"it is outside the data ({clock.extent})"
    else:
        ends = " to ".join(map(clock.label, clock.time[following - 1 : following + 1].tolist()))
        why = f"it is in a {'break in trading' if following in fresh else 'lull'}, from {ends}"
    period = "span" if release.end is not None else f"{news.minutes:g} minutes"
    return f"no trade falls in the {period} of {release.label!r}, so it cannot be tested: {why}"


def _hours_hint(tape: Tape) -> str:
    report = tape.report
    if report is None or not report.dropped.counts["session"]:
        return ""
    return f"; prints outside the session hours, {report.session}, were dropped"
