"""The news that a user has marked, as items to add and remove one by one."""

from collections.abc import Iterable
from typing import NamedTuple

from ..data import Event, News, Span, Tape
from ..data.moments import Clock
from ..data.news import releases

Item = str | Event | Span  # A string is a typed time.
_FIELDS = {"times": str, "events": Event, "spans": Span}


class Mark(NamedTuple):
    """One period, with all the items that make it."""

    label: str
    detail: str
    items: tuple[Item, ...]


def items_of(news: News) -> tuple[Item, ...]:
    return (*news.times, *news.events, *news.spans)


def with_items(news: News, items: Iterable[Item]) -> News:
    """These items in place of its own, each once."""
    distinct = dict.fromkeys(items)
    return news.replace(
        **{name: [i for i in distinct if isinstance(i, kind)] for name, kind in _FIELDS.items()}
    )


def marks_of(tape: Tape, news: News) -> list[Mark]:
    """Oldest first."""
    clock, bare = Clock.of(tape.trades, tape.dated), with_items(news, ())
    items: dict[tuple[int, int | None], list[Item]] = {}
    for item in items_of(news):
        (release,) = releases(clock, with_items(bare, [item]))
        items.setdefault(release[:2], []).append(item)
    periods, marks = {(period.label, period.first): period for period in tape.periods}, []
    for release in sorted(releases(clock, news), key=lambda release: release.start):
        period = periods.get((release.label, int(clock.time.searchsorted(release.start))))
        trades = f"Trades {period.first + 1:,} to {period.last + 1:,}" if period else None
        figures = [event.figures for event in release.events if event.figures]
        detail = ". ".join([trades or "No trades of its own", *figures])
        marks.append(Mark(release.label, detail, tuple(items[release[:2]])))
    return marks


def name_of(item: Item) -> str:
    if isinstance(item, Span):
        return item.label or f"{item.start[:19]} to {item.end[:19]}"
    return item.name if isinstance(item, Event) else item
