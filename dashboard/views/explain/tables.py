"""The paper's tables, up to the playhead."""

import re

import pandas as pd

from ....filtering import InputError, Result, explain
from ....filtering.verdict import format_factor
from .blocks import Block, field, section, table, text
from .moment import Moment, Topic

_MOST_DAYS = 60


def sheet(moment: Moment) -> list[Block]:
    result, trade = moment.run.result, moment.trade
    if not result.pairs:
        return [text("There is only one candidate, so there are no Bayes factors.")]
    pairs = explain.pairwise_factors(result, trade)
    example, (k, j) = next(iter(result.pairs.items()))
    one, other = result.candidates[k].name, result.candidates[j].name
    rows = [(name, value, f"{log:.2f}", words) for name, value, log, words in pairs.itertuples()]
    return [
        *section(
            f"Bayes factors after trade {trade:,}",
            f"{example} is how many times better {one} has predicted the prices than {other}. "
            "The words are Kass and Raftery's: positive from 3, strong from 20, decisive from 150.",
        ),
        table("Bayes factors", ["Factor", "Value", "ln", "Evidence"], rows, words=[3]),
        *_at_chosen_trades(moment),
        *_daily(moment),
        *_passages(result, trade),
    ]


def read_trades(typed: str, count: int) -> list[int]:
    """Numbers apart by spaces, semicolons or commas. A comma may also mark thousands: 1,050."""
    trades = []
    for word in re.findall(r"[^\s;]+", typed):
        is_one_number = re.fullmatch(r"\d{1,3}(,\d{3})+,?", word, re.ASCII)
        whole = word.replace(",", "")
        parts = [whole] if is_one_number and int(whole) <= count else word.split(",")
        for part in filter(None, parts):
            if not (part.isdecimal() and part[0] != "0" and 1 <= int(part) <= count):
                raise InputError(
                    f"Trades are numbered from 1 to {count:,}, and {word!r} is not one."
                )
            trades.append(int(part))
    return trades


def _at_chosen_trades(moment: Moment) -> list[Block]:
    typed, result = moment.choices.get("trades", ""), moment.run.result
    blocks = [
        *section(
            "At chosen trades (the paper's Table 4.1)",
            "Every factor and probability, as it stood after each trade. "
            "A row appears once the playhead has reached it.",
        ),
        field("trades", "Trade numbers", "200 1000 1050", typed),
    ]
    try:
        chosen = read_trades(typed, len(moment.run.tape.trades))
    except InputError as error:
        return [*blocks, text(str(error), "problem")]
    reached = [trade for trade in chosen or result.summary().index if trade <= moment.trade]
    summary = result.summary([*reached, moment.trade])
    rows = [(f"{trade:,}", *cells) for trade, *cells in summary.itertuples()]
    return [*blocks, table("At chosen trades", ["Trade", *summary.columns], rows)]


def _daily(moment: Moment) -> list[Block]:
    days = explain.daily_factors(moment.run.result, moment.trade)
    rows = [
        (str(day) if moment.run.tape.dated else "Undated", *map(format_factor, logs))
        for day, *logs in days.tail(_MOST_DAYS).itertuples()
    ]
    cut = f" These are the last {_MOST_DAYS} of {len(days):,} days." * (len(days) > _MOST_DAYS)
    return [
        *section(
            "Daily averages (the paper's Table 4.2)",
            "Each factor's mean over a day's trades so far. "
            f"The day's largest values dominate such a mean.{cut}",
        ),
        table("Daily averages", ["Day", *days.columns], rows),
    ]


def _passages(result: Result, trade: int) -> list[Block]:
    passages = explain.first_passages(result, trade)
    rows = [
        (name, *("–" if pd.isna(first) else f"{first:,}" for first in firsts))
        for name, *firsts in passages.itertuples()
    ]
    return [
        *section(
            "First passages",
            "The trade at which each factor first became strong or decisive, either way. "
            "A dash means not yet.",
        ),
        table("First passages", ["Factor", *map(str.capitalize, passages.columns)], rows),
    ]


TABLES = Topic(sheet)
