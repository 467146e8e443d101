"""Each release's own evidence, and the single trades that moved the evidence most."""

from io import BytesIO
from pathlib import PurePath

import pandas as pd

from ....filtering import explain
from ....filtering.verdict import format_factor
from ...analyses import Outcome, Stopped
from ...release_table import ABOUT_MULTIPLE, placebo_rank, release_table, releases_by
from ...tables import write_table
from .blocks import Block, download, section, table, text
from .moment import RANKS, Moment, Run, Topic, awaited


def ranked_releases(run: Run) -> Outcome:
    return run.study(_releases, on=RANKS)


def sheet(moment: Moment, releases: Outcome) -> list[Block]:
    return [
        *section(
            f"Releases up to trade {moment.trade:,}, the furthest played",
            "Each has its own Bayes factor B for an effect. The placebo rank sets that among the "
            "day's other periods of the same length; with no real effect, any rank is as likely "
            f"as first. {ABOUT_MULTIPLE}",
        ),
        *_release_rows(moment, releases),
        *section(
            "The trades that moved the evidence most",
            "A change of 3 in ln B multiplies that factor by 20. "
            "If a few trades carry the verdict, check that they are not bad prints.",
        ),
        _influential(moment),
    ]


def _releases(run: Run, stopped: Stopped) -> pd.DataFrame:
    return release_table(run.tape, run.result, run.settings.news, stopped)


def _release_rows(moment: Moment, releases: Outcome) -> list[Block]:
    periods = moment.run.tape.periods
    if not periods:
        return [text("No news is marked. Add some under Mark news, in the sidebar.")]
    if all(period.last >= moment.trade for period in periods):
        return [text("A release appears here once the playhead has passed it.")]
    if releases.value is None:
        return [awaited(releases, "the releases")]
    over = releases_by(releases.value, moment.trade)
    rows = over.to_dict("records")
    columns = {
        "Release": [row["name"] for row in rows],
        "First trade": [_when(moment, row["time"]) for row in rows],
        "Actual": [row["actual"] for row in rows],
        "Forecast": [row["forecast"] for row in rows],
        "Trades": [f"{row['trades']:,}" for row in rows],
        "Price move": [_move(row["move"]) for row in rows],
        "Volatility, if affected (90%)": [
            f"{row['multiple']:.2f}× ({row['low']:.2f} to {row['high']:.2f})" for row in rows
        ],
        "ln B": [f"{row['log_factor']:.2f}" for row in rows],
        "B": [format_factor(row["log_factor"]) for row in rows],
        "Placebo rank": [placebo_rank(row["rank"], row["of"]) or "–" for row in rows],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    ends = over["trade"] + over["trades"] - 1
    name = "releases-simulated.csv" if moment.run.tape.simulated else "releases.csv"
    file = BytesIO()
    write_table(over, file, PurePath(name))
    return [
        table("Releases", columns, zip(*columns.values(), strict=True), [1], ends),
        download("Download these rows (CSV)", name, file.getvalue().decode()),
    ]


def _influential(moment: Moment) -> Block:
    found = explain.influential_trades(moment.run.result, moment.trade)
    if found.empty:
        return text("No trade has told the candidates apart.")
    rows = [
        (
            f"{trade:,}",
            _when(moment, row["time"]),
            f"{row['price']:,.12g}",
            _move(row["move"]),
            row["side"] if moment.run.tape.has_sides else "unknown",
            "yes" if row["news"] else "no",
            row["factor"],
            f"{row['change']:+.2f}",
        )
        for trade, row in zip(found.index, found.to_dict("records"), strict=True)
    ]
    header = ["Trade", "Time", "Price", "Move", "Side", "News", "Factor", "Change in ln B"]
    return table("Influential trades", header, rows, [1, 4, 5, 6], found.index)


def _when(moment: Moment, time: pd.Timestamp) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}" if moment.run.tape.dated else f"{time:%H:%M:%S}"


def _move(change: float) -> str:
    return f"{change:+,.6g}" if change else "0"


RELEASES = Topic(sheet, lambda moment: [ranked_releases(moment.run)], "furthest")
