"""The probability that each factor or part is in the model."""

import numpy as np

from ....filtering.subsets import inclusion
from ...palette import curve_style
from ...thinning import bucket_edges, thin
from ..headline import percent
from .blocks import Block, axis, chart, line, section, table, text
from .moment import Moment, Topic, trade_axis

_BUCKETS = 300


def sheet(moment: Moment) -> list[Block]:
    answers = moment.run.answers
    paths = inclusion(answers.candidates, answers.probability(slice(moment.trade)))
    if not paths:
        return [text("No factor or part is in some of the candidates and not in others.")]
    trades = np.arange(1.0, moment.trade + 1)
    edges, series = bucket_edges(trades, 1, moment.trade, _BUCKETS), []
    for k, (name, path) in enumerate(paths.items()):
        rows = thin({"x": trades, "y": 100 * path}, edges)
        series.append(line(name, rows["x"], rows["y"], curve_style(k)._replace(width=1.8)))
    cells = [(name, percent(path[0]), percent(path[-1])) for name, path in paths.items()]
    return [
        *section(
            f"What is in the model, after trade {moment.trade:,}?",
            "Each curve adds up the probabilities of the candidates that have that factor or part.",
        ),
        chart("Inclusion", trade_axis(moment), axis("Probability, %", reach=[0, 100]), series),
        table("Inclusion probabilities", ["", "Before any trade", "Now"], cells),
        *(text(note) for factor, note in moment.constant.items() if factor in paths),
    ]


INCLUSION = Topic(sheet)
