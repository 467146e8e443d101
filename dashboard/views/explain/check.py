"""Is a candidate any good? Its predictions, beside what traded."""

import numpy as np

from ....filtering import explain
from ...analyses import Outcome, Stopped
from .blocks import INK, Block, axis, band, bars, chart, choice, section, text
from .moment import LEADER, Moment, Run, Topic, awaited

_MOST_BARS = 100
_FEWEST_CHECKED = 100  # Five to a bin, as the chi-square test needs.
_SURPRISING = 0.01


def sheet(moment: Moment, pit: Outcome) -> list[Block]:
    name = _candidate(moment)
    options = {LEADER: "Whichever leads"} | {c.name: c.label for c in moment.run.result.candidates}
    price, about_price = _price(moment, name)
    places, about_places = _places(moment, name, pit)
    return [
        *section(
            "Does it predict the prices?",
            "The first chart is what the candidate expected just before this trade. The second "
            "counts where each price fell in its own prediction (the randomised PIT): flat if the "
            "model is right, a U if it expects too little movement, a hump if too much.",
        ),
        choice("checked", "Candidate to check", options, moment.chosen("checked", options)),
        text(f"Checking {name}, up to trade {moment.trade:,}."),
        *price,
        *places,
        about_price,
        about_places,
    ]


def _candidate(moment: Moment) -> str:
    return moment.candidate("checked", moment.chances)


def _price(moment: Moment, name: str) -> tuple[list[Block], Block]:
    result = moment.run.result
    rows, tick = explain.next_price(result, moment.trade, name), result.plan.lattice.tick
    if rows.empty:
        return [], text("This trade opens the trading, so there was no prediction of its price.")
    price, chance, traded = (rows[column].to_numpy() for column in ("price", "chance", "traded"))
    ticks = np.round((price - price[0]) / tick).astype(int)
    grouped = 1 + int(ticks[-1]) // _MOST_BARS
    heights = 100 * np.bincount(ticks // grouped, chance)
    middles = price[0] + tick * (grouped * np.arange(len(heights)) + (grouped - 1) / 2)
    own, paid, step = ticks[traded] // grouped, float(price[traded][0]), grouped * tick
    series = [
        bars(f"Predicted by {name}", middles, heights, step, moment.style(name).color),
        bars("Traded", middles[own], heights[own], step, INK),
    ]
    x_axis = axis("Price" + f", {grouped:,} ticks to a bar" * (grouped > 1), {paid: "Traded"})
    drawn = chart(
        f"The price of trade {moment.trade:,}", x_axis, axis("Chance, %", reach=[0]), series
    )
    given = 100 * float(chance[traded][0])
    words = f"about {given:.{'0f' if given >= 10 else '2g'}}%" if given >= 0.01 else "under 0.01%"
    return [drawn], text(f"It traded at {paid:,.12g}, to which {name} gave a chance of {words}.")


def _places(moment: Moment, name: str, pit: Outcome) -> tuple[list[Block], Block]:
    if pit.value is None:
        return [], awaited(pit, "where the prices fell")
    counts = pit.value.histogram(moment.trade)
    total, p_value = int(counts.sum()), pit.value.p_value(moment.trade)
    series = [bars("", counts.index, counts, 1 / len(counts), moment.style(name).color)]
    if total >= _FEWEST_CHECKED:
        even = total / len(counts)
        spread = 2 * np.sqrt(even * (1 - 1 / len(counts)))
        low, high = [even - spread] * 2, [even + spread] * 2
        series.append(band("By chance, about 19 bars in 20 end here", [0, 1], low, high, INK))
    y_axis = axis("Trades", {total / len(counts): ""}, reach=[0], least_step=1)
    x_axis = axis("Place in the prediction, from lowest to highest")
    p_words = f"p = {p_value:.2g}" if p_value >= 0.001 else "p < 0.001"
    if total < _FEWEST_CHECKED:
        words = f"The shape is tested once {_FEWEST_CHECKED} prices have been checked."
    elif p_value < _SURPRISING:
        words = f"The counts are too uneven for chance ({p_words}): {name} misses something."
    else:
        words = (
            f"The counts are as even as chance allows ({p_words}). "
            "That is no proof: a model that lacks an effect can pass too."
        )
    title = f"Where the prices fell ({total:,} checked)"
    return [chart(title, x_axis, y_axis, series)], text(words)


def _pit(run: Run, name: str, stopped: Stopped) -> explain.Pit:
    return explain.pit(run.result, name, stopped)


CHECK = Topic(sheet, lambda moment: [moment.run.study(_pit, _candidate(moment))])
