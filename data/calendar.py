"""A calendar of releases, and those of its events that fall on some trades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from difflib import get_close_matches

import numpy as np

from ..filtering import InputError
from .arrays import Indices
from .moments import Clock
from .questions import Question
from .rows import Nanoseconds, Rows
from .settings import Event, News
from .stamps import MINUTE
from .tape import Tape

_LISTED = 8
_MINUTES = News().minutes


@dataclass(frozen=True, eq=False)
class Calendar:
    """Oldest first. A sequence has a value for each event."""

    title: str
    time: Nanoseconds  # In UTC if there is a zone.
    zone: tzinfo | None
    names: Sequence[str]
    actual: Sequence[str]
    forecast: Sequence[str]
    untimed: int = 0  # The rows with no time of day, such as "All Day", which are left out.

    def only(self, names: Sequence[str]) -> "Calendar":
        """The events that `pick_events` takes these names to mean."""
        meant = set[str]().union(*(_meant(self, name) for name in names))
        kept = [at for at, name in enumerate(self.names) if name in meant or not names]
        texts = {
            field: tuple(getattr(self, field)[at] for at in kept)
            for field in ("names", "actual", "forecast")
        }
        return replace(self, time=self.time[kept], **texts)


def events_on(
    calendar: Calendar, trades: Tape | Rows, minutes: float = _MINUTES
) -> tuple[Event, ...]:
    """Those from `minutes` before the file's first print to its last, extended hours included."""
    clock = _clock(trades)
    clock.require(calendar.title, calendar.zone is not None, has_date=True)
    if clock.zone and not calendar.zone:
        cause = f"{calendar.title} does not say which time zone it is in"
        raise Question(f"{cause}; give it, such as UTC or America/New_York", "calendar_zone")
    first, last = clock.time[0] - round(minutes * MINUTE), clock.time[-1]
    inside = np.flatnonzero((calendar.time > first) & (calendar.time <= last))
    return tuple(dict.fromkeys(_events(calendar, inside, clock)))


def pick_events(
    calendar: Calendar, trades: Tape | Rows, names: Sequence[str] = (), minutes: float = _MINUTES
) -> tuple[Event, ...]:
    """The events on the trades with these names; with none, all of them.

    Letter case does not matter, and part of a name will do unless it is some event's whole name.
    """
    events, clock = events_on(calendar, trades, minutes), _clock(trades)
    if not events and not names:
        ends = " to ".join(clock.text(moment)[:10] for moment in calendar.time[[0, -1]].tolist())
        raise InputError(
            f"no event of {calendar.title} ({ends}) falls on these trades; {clock.extent}"
        )
    picked = set()
    for name in names:
        meant = _meant(calendar, name)
        if not any(event.name in meant for event in events):
            raise _outside(calendar, meant, events, clock)
        picked |= meant
    return tuple(event for event in events if event.name in picked or not names)


def _clock(trades: Tape | Rows) -> Clock:
    if isinstance(trades, Rows):
        return Clock(trades.time, trades.zone, trades.dated)
    clock = Clock.of(trades.trades, trades.dated)
    dropped = trades.report.dropped.time.view(np.int64) if trades.report else clock.time
    return clock._replace(time=np.sort(np.r_[clock.time[[0, -1]], dropped[:1], dropped[-1:]]))


def _events(calendar: Calendar, places: Indices, clock: Clock) -> list[Event]:
    return [
        Event(
            time=clock.text(int(calendar.time[at])),
            name=calendar.names[at],
            actual=calendar.actual[at],
            forecast=calendar.forecast[at],
        )
        for at in places.tolist()
    ]


def _meant(calendar: Calendar, name: str) -> set[str]:
    typed = " ".join(name.casefold().split())
    keys = {each: each.casefold() for each in set(calendar.names)}
    meant = {each for each, key in keys.items() if key == typed}
    if meant := meant or {each for each, key in keys.items() if typed and typed in key}:
        return meant
    near = get_close_matches(typed, keys.values(), cutoff=0.5)
    hints = " or ".join(sorted(repr(each) for each, key in keys.items() if key in near))
    hint = f"; did you mean {hints}?" if hints else ""
    raise InputError(f"{calendar.title} has no event called {name!r:.80}{hint}")


def _outside(
    calendar: Calendar, meant: set[str], events: Sequence[Event], clock: Clock
) -> InputError:
    places = np.flatnonzero([name in meant for name in calendar.names])
    times = calendar.time[places]
    away = np.maximum(clock.time[0] - times, times - clock.time[-1])
    (nearest,) = _events(calendar, places[[away.argmin()]], clock)
    others = list(dict.fromkeys(event.name for event in events))
    listed = ", ".join(others[:_LISTED]) + (" and more" if len(others) > _LISTED else "")
    return InputError(
        f"{nearest.name!r} is outside the data, so it cannot be tested: the nearest is at "
        f"{nearest.time}, and {clock.extent}" + (f"; these fall on them: {listed}" * bool(others))
    )
