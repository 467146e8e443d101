"""Bayes' rule for the trade at a paused playhead."""

import numpy as np

from ....filtering import explain
from ....filtering.verdict import format_factor
from .blocks import Block, actions, section, table, text
from .moment import Moment, Topic

_HOW_TO_READ = (
    "Multiply each candidate's probability by the chance that it gave this price, then divide by "
    "the sum. A candidate gains (▲) when it expected the price more than the others did."
)
WHILE_PLAYING = [
    *section("Bayes' rule, one trade at a time", _HOW_TO_READ),
    actions({"Pause here": {"step": 0}}),
]


def sheet(moment: Moment) -> list[Block]:
    result, trade = moment.run.result, moment.trade
    blocks = [
        *section(f"Bayes' rule for trade {trade:,}", _HOW_TO_READ),
        actions({"Previous trade": {"step": -1}, "Next trade": {"step": 1}}),
        text(_about_trade(moment)),
    ]
    rule = explain.bayes_rule(result, trade)
    log_chance = rule["log_chance"].to_numpy()
    if not log_chance.any():
        return [*blocks, text("It only places the value, so no probability changes.")]
    # In logs, as a beaten candidate's probability is too small for a float.
    joint = result.curves.log_evidence[result.row(trade) - 1]
    joint = joint + np.log([candidate.weight for candidate in result.candidates])
    before = joint - np.logaddexp.reduce(joint)
    product = before + log_chance
    total = np.logaddexp.reduce(product)
    steps = np.column_stack([before, log_chance, product, product - total])
    rows = [
        (candidate.name, *map(_chance, logs), _change(logs[-1] - logs[0]))
        for candidate, logs in zip(result.candidates, steps, strict=True)
    ]
    rows.append(("Sum", _chance(0), "", _chance(total), _chance(0), ""))
    header = ["", "Before", "× chance of this price", "= product", "÷ sum = after", ""]
    return [*blocks, table("Bayes' rule", header, rows, words=[5])]


def _about_trade(moment: Moment) -> str:
    tape, row = moment.run.tape, moment.trade - 1
    trades = tape.trades
    kind = (
        ("A buy" if trades.factors["side"][row] > 0 else "A sell") if tape.has_sides else "A trade"
    )
    words = f"{kind} at {trades.price[row]:,.12g}" + " during news" * bool(
        trades.factors["news"][row]
    )
    if not row:
        return f"{words}."
    ticks = round((trades.price[row] - trades.price[row - 1]) / moment.run.result.plan.lattice.tick)
    move = f"{abs(ticks):,} tick{'s' * (abs(ticks) != 1)} {'up' if ticks > 0 else 'down'}"
    wait = (trades.time[row] - trades.time[row - 1]) / np.timedelta64(1, "s")
    seconds = (
        f"{wait:,.0f}" if wait >= 100 else np.format_float_positional(wait, 3, False, False, "-")
    )
    return f"{words}: {move if ticks else 'unchanged'}, {seconds} s after the trade before."


def _chance(log_chance: float) -> str:
    return f"{np.exp(log_chance):.4f}" if log_chance > np.log(0.001) else format_factor(log_chance)


def _change(log_ratio: float) -> str:
    return "" if abs(log_ratio) < 5e-5 else "▲" if log_ratio > 0 else "▼"


RULE = Topic(sheet, follows="pause")
