"""From a file to a tape: read, clean, merge equal timestamps, find the sides, and mark the news."""

from pathlib import Path

import numpy as np

from ..filtering import InputError, Trades
from ..filtering.priors import Floats
from .clean import Cleaned, clean
from .factors import with_factors
from .merge import Groups
from .moments import Clock
from .news import mark_news, releases
from .prints import Prints
from .read import File, read_rows
from .report import RULES, Report
from .rows import Nanoseconds, Rows
from .settings import Settings
from .sides import find_sides
from .stamps import MINUTE
from .tape import Tape, flagged_periods

_DEFAULTS = Settings()
_ZONE_FROM = {"file": ", from the file", "layout": ", as the vendor has it", "user": ", as given"}


def read_trades(
    source: File,
    name: str | None = None,
    settings: Settings = _DEFAULTS,
    quotes: File | None = None,
) -> Tape:
    """From a file, its bytes, or a DataFrame. `name` is the tape's title."""
    if isinstance(source, str | Path):
        name = name or Path(source).name
    return make_tape(read_rows(source, name, settings.source, quotes), settings, name or "Trades")


def make_tape(rows: Rows, settings: Settings = _DEFAULTS, title: str = "Trades") -> Tape:
    """Cleaned, signed and marked as `settings.cleaning` and `settings.news` say."""
    if not len(rows.time):
        raise InputError(f"{title}: there are no trades")
    break_minutes = settings.market.break_minutes
    news = releases(Clock(rows.time, rows.zone, rows.dated), settings.news)
    starts = [release.start for release in news]
    cleaned = clean(rows, settings.cleaning, starts, round(min(break_minutes, 1e8) * MINUTE))
    time, price = rows.time[cleaned.kept], rows.price[cleaned.kept]
    _check(time, price, rows, cleaned, title)

    groups = Groups(time)
    sign, sides = find_sides(rows, cleaned.kept, groups, settings.cleaning)
    flags = np.zeros(len(sign)) if rows.news is None else groups.total(rows.news[cleaned.kept])
    trades = Trades(
        time[groups.last].view("datetime64[ns]"),
        price[groups.last],
        {"news": (flags > 0).astype(np.float64), "side": (sign > 0).astype(np.float64)},
        rows.zone,
    )
    merged = len(time) - len(trades)
    report = Report(rows.skipped, cleaned.dropped, merged, sides, cleaned.session, cleaned.extended)
    notes = (*report.sentences(), _about_zone(rows), *rows.notes)
    periods = () if rows.news is None else flagged_periods(trades)
    prints = Prints(rows, cleaned.kept, settings.cleaning.stale_seconds, cleaned.session)
    tape = Tape(title, trades, periods, notes, report=report, dated=rows.dated, prints=prints)
    return with_factors(mark_news(tape, settings.news, break_minutes), settings)


def _about_zone(rows: Rows) -> str:
    return f"Time zone: {rows.zone or 'unknown'}{_ZONE_FROM.get(rows.zone_from or '', '')}."


def _check(time: Nanoseconds, price: Floats, rows: Rows, cleaned: Cleaned, title: str) -> None:
    if not len(time) or time[0] == time[-1]:
        found = ("none", "only one", "only one time, shared by every row")[min(len(time), 2)]
        lost = [
            f"{count:,} as {RULES[rule]} (cleaning.{rule})"
            for rule, count in cleaned.dropped.counts.items()
            if count
        ]
        after = f", after dropping {' and '.join(lost)}" if lost else ""
        raise InputError(f"{title}: at least 2 trades are needed, and there is {found}{after}")
    if not price.min() > 0:
        first = int(np.argmin(price > 0))
        raise InputError(
            f"{title}: line {rows.line[cleaned.kept][first]}: the model needs prices above zero, "
            f"not {price[first]:g}; switch cleaning.zero_prices back on to drop such rows"
        )
