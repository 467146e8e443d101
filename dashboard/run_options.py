"""Turn the options of `run` into settings and a tape, and a reader's questions into options."""

import csv
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..data import (
    Calendar,
    Cleaning,
    Columns,
    Question,
    Settings,
    Source,
    Span,
    Tape,
    make_tape,
    pick_events,
    read_calendar,
    read_rows,
)
from ..data.news import read_span
from ..data.report import counted
from ..filtering import InputError
from ..filtering.subsets import all_subsets

Options = Mapping[str, Any]  # By the names of the parameters of `cli.run`.

_SWITCHES = [name for name, field in Cleaning.model_fields.items() if field.default is True]
_ANSWERS = {
    "start": "--from WHEN and --to WHEN",
    "end": "--from WHEN and --to WHEN",
    "zone": "--zone ZONE",
    "date": "--date YYYY-MM-DD",
    "day_first": "--day-first or --month-first",
    "decimal_comma": "--decimal-comma or --decimal-point",
    "calendar_zone": "--calendar-zone ZONE",
    "calendar_day_first": "--calendar-day-first or --calendar-month-first",
}


class Inputs(NamedTuple):
    trades: Path
    config: Path | None
    quotes: Path | None
    calendar: Path | None


def with_options(settings: Settings, options: Options) -> Settings:
    """News is added to that of the settings. Other options replace their keys."""
    if not options["calendar"] and (options["event"] or options["calendar_zone"]):
        raise InputError("--event and --calendar-zone need --calendar FILE")
    source = _given(options, [name for name in Source.model_fields if name != "columns"])
    cleaning = _given(options, ["session", "stale_seconds"])
    if options["factors"]:
        settings = settings.replace(candidates=all_subsets(_factors(options["factors"])))
    return settings.replace(
        source=source | {"columns": dict(map(_column, options["column"] or ()))},
        cleaning=cleaning | {_rule(name): False for name in options["without"] or ()},
        news={
            "times": _joined(settings.news.times, options["news"] or ()),
            "spans": _joined(settings.news.spans, [_span(s) for s in options["news_span"] or ()]),
            **_length(options["news_minutes"], options["news_trades"]),
        },
    )


def load_tape(inputs: Inputs, settings: Settings, options: Options) -> tuple[Tape, Settings]:
    """The settings come back with the events that were picked, so they need no calendar."""
    with answering():
        calendar = calendar_of(inputs.calendar, options)
        rows = read_rows(inputs.trades, source=settings.source, quotes=inputs.quotes)
        if calendar:
            picked = pick_events(calendar, rows, options["event"] or (), settings.news.minutes)
            settings = settings.replace(news={"events": _joined(settings.news.events, picked)})
        tape = make_tape(rows, settings, inputs.trades.name)
    if calendar and calendar.untimed:
        note = f"The calendar gives no time of day for {counted(calendar.untimed, 'event')}."
        tape = replace(tape, notes=(*tape.notes, note))
    return replace(tape, prints=None), settings  # The file need not stay in memory.


def calendar_of(path: Path | None, options: Options) -> Calendar | None:
    return path and read_calendar(
        path, zone=options["calendar_zone"], day_first=options["calendar_day_first"]
    )


@contextmanager
def answering() -> Iterator[None]:
    """A reader's question becomes a refusal that names the option to give."""
    try:
        yield
    except Question as question:
        raise InputError(f"{question}\nAnswer with {answer_text(question)}") from None


def answer_text(question: Question) -> str:
    if question.field == "columns":
        found = question.preview.found if question.preview else {}
        needed = [role for role in ("time", "price") if role not in found] or ["time", "price"]
        options = " ".join(f"--column {role}=COLUMN" for role in needed)
        return f"{options}, and likewise for any of {', '.join(Columns.model_fields)}"
    option = f"--{question.field.replace('_', '-')}"
    choices = [f"{option} {shlex.quote(str(each.value))}" for each in question.options[:5]]
    more = " or another" * (len(question.options) > len(choices))
    return _ANSWERS.get(question.field) or " or ".join(choices) + more or f"{option} VALUE"


def _given(options: Options, names: Sequence[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if options[name] is not None}


def _joined(old: Sequence[Any], new: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys([*old, *new]))


def _length(minutes: float | None, trades: int | None) -> dict[str, Any]:
    if minutes is not None and trades is not None:
        raise InputError("give --news-minutes or --news-trades, not both")
    if minutes is not None:
        return {"minutes": minutes, "trades": None}
    return {} if trades is None else {"trades": trades}


def _factors(lists: Sequence[str]) -> list[str]:
    """A name that has a comma goes in double quotes."""
    rows = csv.reader([" ".join(text.splitlines()) for text in lists], skipinitialspace=True)
    if not (names := [name.strip() for row in rows for name in row if name.strip()]):
        raise InputError("--factors takes names, as in large_trade,opening")
    return names


def _column(text: str) -> tuple[str, str]:
    role, _, place = (part.strip() for part in text.partition("="))
    if role.lower() not in Columns.model_fields or not place:
        raise InputError(
            f"--column takes one of {', '.join(Columns.model_fields)}, then = and a header or a "
            f"position, as in price=3; not {text!r:.60}"
        )
    return role.lower(), place


def _rule(text: str) -> str:
    rule = text.strip().lower().replace("-", "_")
    if rule not in (rules := [*_SWITCHES, "session"]):
        names = ", ".join(rules).replace("_", "-")
        raise InputError(f"--without takes one of {names}; not {text!r:.60}")
    return rule


def _span(text: str) -> Span:
    if (span := read_span(text)) is None:
        raise InputError(f"--news-span takes FROM..TO, as in 14:00..14:20; not {text!r:.80}")
    return span
