"""One row for each news period, under its own name, and its placebo rank in words."""

from collections.abc import Callable

import pandas as pd

from ..data import Tape
from ..data.settings import Event, News
from ..filtering import Result, explain
from ..filtering.verdict import format_factor

ABOUT_MULTIPLE = (
    "The volatility, a multiple of the usual, supposes an effect within the news prior, which by "
    "default only raises it. So an interval above 1 is no evidence of an effect; the factor is."
)


def release_table(
    tape: Tape, result: Result, news: News, stopped: Callable[[], bool] = lambda: False
) -> pd.DataFrame:
    """`explain.releases` for a finished run, after `name`, `time`, `actual` and `forecast`."""
    periods = tape.periods
    bounds = [(period.first, period.last) for period in periods]
    table = explain.releases(result, bounds, None if news.trades else news.minutes, stopped)
    about = {
        "name": [period.kind if period.events else period.label for period in periods],
        "time": tape.trades.clock[[period.first for period in periods]],
        "actual": [_figures(period.events, "actual") for period in periods],
        "forecast": [_figures(period.events, "forecast") for period in periods],
    }
    return pd.concat([pd.DataFrame(about), table], axis=1)


def releases_by(table: pd.DataFrame, trade: int | None = None) -> pd.DataFrame:
    """The rows whose periods are over by this trade."""
    return table if trade is None else table.loc[table["trade"] + table["trades"] - 1 <= trade]


def placebo_sentence(table: pd.DataFrame, trade: int | None = None) -> str:
    """About the last release that is over by this trade. Blank if there is none."""
    over = releases_by(table, trade)
    if over.empty:
        return ""
    name, rank, count, log_factor = over[["name", "rank", "of", "log_factor"]].iloc[-1]
    if count == 1:
        words = f"{name} has no placebo rank, as its day has no other period of that length."
    else:
        words = (
            f"Placebo rank: {name} is {placebo_rank(rank, count)} periods of that length in its "
            f"day, so {_rivals(rank - 1)} more like news."
        )
    if log_factor < 0:  # Or coming first on a calm day would read as an effect.
        words += f" Its own Bayes factor, {format_factor(log_factor)}, is against an effect."
    ranks = over["rank"].to_numpy()[over["of"].to_numpy() > 1]
    if len(ranks) > 1:
        words += f" Of {len(ranks):,} ranked releases, {(ranks == 1).sum():,} came first."
    return words


def placebo_rank(rank: int, count: int) -> str:
    """Such as "2nd of 78". Blank if there was nothing to rank it among."""
    suffix = "th" if 11 <= rank % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    return f"{rank}{suffix} of {count}" if count > 1 else ""


def _rivals(count: int) -> str:
    return f"{count} unmarked ones look" if count > 1 else f"{count or 'no'} unmarked one looks"


def _figures(events: tuple[Event, ...], field: str) -> str:
    """Releases that share a moment share a row, so each figure then carries its name."""
    given = [(event.name, figure) for event in events if (figure := getattr(event, field))]
    return "; ".join(f"{name}: {figure}" if len(events) > 1 else figure for name, figure in given)
