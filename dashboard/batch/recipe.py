"""What all the days of a batch share, and what that comes to on one of them."""

import json
from dataclasses import dataclass
from importlib.metadata import version

from ...data import Calendar, Rows, Settings, Source, Span, events_on, make_tape
from ...data.moments import Clock, require_time
from ...data.news import MARKED, releases
from ...data.spelling import read_bound
from ...data.stamps import MINUTE
from ...data.tape import kind_factor
from ...filtering import InputError, Priors
from ..marks import Item, items_of, name_of, with_items
from .inputs import checksum

LEFT_OUT = "No trade can test the news"


@dataclass(frozen=True, eq=False)
class Recipe:
    settings: Settings
    calendar: Calendar | None = None

    def check(self) -> None:
        """Refuse now what would fail on every day."""
        news = self.settings.news
        for text in (*map(_start, items_of(news)), *(span.end for span in news.spans)):
            read_bound(require_time(text))

    def fingerprint(self) -> str:
        """Of all that a day's figures depend on, apart from its files."""
        parts: list[object] = [version("tickbayes"), self.settings.model_dump(mode="json")]
        if events := self.calendar:
            parts += [
                events.time.tolist(),
                events.zone,
                events.names,
                events.actual,
                events.forecast,
            ]
        return checksum(json.dumps(parts, default=str, sort_keys=True).encode())

    def settings_for(self, rows: Rows, source: Source) -> tuple[Settings, list[str]]:
        """With only the news that the day can test, since `run` refuses any other.

        Says which news was left out, unless it is that of other days.
        """
        settings = self.settings.replace(source=source)
        news = settings.news
        events = events_on(self.calendar, rows, news.minutes) if self.calendar else ()
        items = [*(item for item in items_of(news) if self._is_due(item, rows)), *events]
        kept = _testable(items, rows, settings)
        names = dict.fromkeys(name_of(item) for item in items if item not in kept)
        notes = [f"{LEFT_OUT} {name!r}, so it is left out." for name in names]
        return self._without_absent_kinds(
            settings.replace(news=with_items(news, kept)), rows
        ), notes

    def _is_due(self, item: Item, rows: Rows) -> bool:
        """News with no date is due on every day."""
        if read_bound(_start(item)).day is None:
            return True
        news = with_items(self.settings.news, [item])
        ((start, end, *_),) = releases(Clock(rows.time, rows.zone, rows.dated), news)
        return start <= rows.time[-1] and (end or start + news.minutes * MINUTE) > rows.time[0]

    def _without_absent_kinds(self, settings: Settings, rows: Rows) -> Settings:
        """A kind of news that never comes in a day has no effect, so the day does without it."""
        news = self.settings.news
        kinds = {event.name for event in news.events}
        kinds.update(self.calendar.names if self.calendar else ())
        kinds.update([MARKED] if news.times or news.spans else ())
        known = {kind_factor(kind).casefold() for kind in kinds}
        if not (named := {factor for factor in settings.factors if factor.casefold() in known}):
            return settings
        tape = make_tape(rows, settings.plain())
        absent = {f for f in named if not tape.periods_of(f) and f not in tape.available_factors}
        priors = {name: prior for name, prior in settings.priors if name not in absent}
        candidates = [
            each.replace(factors=[factor for factor in each.factors if factor not in absent])
            for each in settings.candidates
        ]
        return settings.replace(candidates=candidates, priors=Priors(**priors))


def _start(item: Item) -> str:
    return item if isinstance(item, str) else item.start if isinstance(item, Span) else item.time


def _testable(items: list[Item], rows: Rows, settings: Settings) -> list[Item]:
    def marks(some: list[Item]) -> bool:
        try:
            make_tape(rows, settings.plain().replace(news=with_items(settings.news, some)))
        except InputError:
            return False
        return True

    # A time that cannot even be placed, say for want of a zone, fails the day.
    releases(Clock(rows.time, rows.zone, rows.dated), with_items(settings.news, items))
    return items if not items or marks(items) else [item for item in items if marks([item])]
