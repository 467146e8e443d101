"""The filtered level of volatility, and each trade's chance of having been a jump."""

import numpy as np
import pandas as pd

from ....filtering import explain
from ....filtering.background import Background
from ...analyses import Outcome, Stopped
from ...palette import VALUE_COLOR, CurveStyle
from ...thinning import bucket_edges, thin
from ..headline import percent
from .blocks import Block, axis, chart, choice, line, section, table, text
from .moment import LEADER, Moment, Run, Topic, awaited, trade_axis

_BUCKETS, _LISTED = 400, 10
_LEVEL, _JUMP = CurveStyle(VALUE_COLOR, 1.4, ()), CurveStyle("#D55E00", 1.0, ())
_NEITHER = (
    "No candidate has jumps or levels of volatility. Add one under Candidates, or allow them for "
    "all at the foot of the sidebar."
)


def sheet(moment: Moment, *studies: Outcome) -> list[Block]:
    if not studies:
        return [text(_NEITHER)]
    backgrounds, (study,) = _backgrounds(moment), studies
    name = moment.candidate("hidden", backgrounds)
    options = {LEADER: "Whichever leads"} | {each: each for each in backgrounds}
    blocks = [
        *section(
            f"The hidden parts of {name}, up to trade {moment.trade:,}",
            "What it believed just after each trade. The level multiplies volatility.",
        ),
        choice("hidden", "Candidate to show", options, moment.chosen("hidden", options)),
        text(moment.run.result.plan.treatment),
    ]
    if study.value is None:
        return [*blocks, awaited(study, "the hidden parts")]
    rows, background = study.value.loc[: moment.trade], backgrounds[name]
    if background.states > 1:
        blocks.append(_chart(moment, "Volatility level", "Times σ", rows["level"], _LEVEL, [0]))
    if background.jump_chance:
        chances = 100 * rows["jump"]
        blocks.append(_chart(moment, "Chance of a jump", "%", chances, _JUMP, [0, 100]))
        blocks.append(_likeliest(moment, rows["jump"]))
    return blocks


def _backgrounds(moment: Moment) -> dict[str, Background]:
    """Of the candidates that have something hidden."""
    answers = moment.run.answers
    every = {each.name: answers.result.plan.of(each).background for each in answers.candidates}
    return {name: own for name, own in every.items() if own.jump_chance or own.states > 1}


def _chart(
    moment: Moment, title: str, unit: str, values: pd.Series, style: CurveStyle, reach: list[int]
) -> Block:
    trades = values.index.to_numpy(float)
    rows = thin(
        {"x": trades, "y": values.to_numpy()}, bucket_edges(trades, 1, trades[-1], _BUCKETS)
    )
    series = [line("", rows["x"], rows["y"], style)]
    return chart(title, trade_axis(moment), axis(unit, reach=reach), series)


def _likeliest(moment: Moment, chances: pd.Series) -> Block:
    result, top = moment.run.result, chances.nlargest(_LISTED)
    rows, price = top.index.to_numpy() - 1, result.trades.price
    moves = (price[rows] - price[np.maximum(0, rows - 1)]) / result.plan.lattice.tick
    cells = [
        (f"{row + 1:,}", f"{move:+,.0f}", percent(chance))
        for row, move, chance in zip(rows, moves, top, strict=True)
    ]
    return table(
        "Likeliest jumps", ["Trade", "Move, ticks", "Chance of a jump"], cells, [], rows + 1
    )


def _hidden(run: Run, name: str, stopped: Stopped) -> pd.DataFrame:
    return explain.hidden_parts(run.result, name, stopped)


def _studies(moment: Moment) -> list[Outcome]:
    among = _backgrounds(moment)
    return [moment.run.study(_hidden, moment.candidate("hidden", among))] if among else []


HIDDEN = Topic(sheet, _studies)
