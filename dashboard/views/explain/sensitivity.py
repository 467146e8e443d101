"""How far the Bayes factors depend on each effect's prior, and on the paper's grid."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....filtering import explain, run_in_steps
from ....filtering.verdict import format_factor
from ...analyses import Outcome, Stopped
from ...palette import curve_style
from ..parameter_names import about
from .blocks import Block, actions, axis, chart, line, section, table, text
from .moment import Moment, Run, Topic, awaited

_STRETCHES = {-4.0: "1/16", -2.0: "1/4", 0.0: "1", 2.0: "4", 4.0: "16"}


class Sums(NamedTuple):
    """Log Bayes factors by name, after the last trade."""

    integral: dict[str, float]
    by_points: dict[int, dict[str, float]]


def sheet(moment: Moment, sums: Outcome) -> list[Block]:
    if not moment.run.result.pairs:
        return [text("There is only one candidate, so there are no Bayes factors.")]
    return [
        *section(
            f"Would another prior change the verdict after {moment.checkpoint}?",
            "A curve that stays on one side of zero gives the same answer for any of these priors. "
            "Dashed parts are estimated, and a curve ends where this run cannot tell.",
        ),
        *_priors(moment),
        *section(
            "Would the paper's sum agree with the integral?",
            "The paper adds up a grid of parameter values in place of an integral. "
            "Each row filters all the trades again on a finer grid, until that gets too slow.",
        ),
        *_grids(moment, sums),
    ]


def _priors(moment: Moment) -> list[Block]:
    rows = explain.prior_sensitivity(moment.run.result, moment.trade)
    effects = list(dict.fromkeys(rows["effect"]))
    if not effects:
        return [
            text(
                "This needs the integral (see Grid), and two candidates that differ in one effect "
                "whose prior is not a point."
            )
        ]
    tested = [effect for effect in effects if effect not in moment.constant]
    return [
        *(_stretched(moment, effect, rows.loc[rows["effect"] == effect]) for effect in tested),
        *(text(moment.constant[effect]) for effect in effects if effect not in tested),
    ]


def _stretched(moment: Moment, effect: str, rows: pd.DataFrame) -> Block:
    result, series = moment.run.result, []
    for factor, own in rows.groupby("factor", sort=False):
        style, estimated = moment.style(own["candidate"].iloc[0]), own["estimated"].to_numpy(bool)
        x, y = np.log2(own["scale"].to_numpy()), own["log_factor"].to_numpy()
        joined = estimated | np.r_[False, estimated[:-1]]  # So that the two parts meet.
        series += [
            line(str(factor), x, np.where(estimated, np.nan, y), style._replace(dash=())),
            line("", x, np.where(joined, y, np.nan), style._replace(dash=(5, 4))),
        ]
    prior = result.plan.prior(effect)
    yours = {0.0: f"Yours: {prior.low:.3g} to {prior.high:.3g}"}
    x_axis = axis("The prior's width, as a multiple of yours", yours, ticks=_STRETCHES)
    y_axis = axis("ln Bayes factor", {0.0: "Even evidence"})
    return chart(about(effect).label, x_axis, y_axis, series)


def _grids(moment: Moment, sums: Outcome) -> list[Block]:
    if not moment.has_ended:
        return [
            text("This is about the last trade, so it waits until the playhead has been there."),
            actions({"Go to the last trade": {"go": len(moment.run.tape.trades)}}),
        ]
    if sums.value is None:
        return [awaited(sums, "the first sum")]
    integral, by_points = sums.value
    points = list(by_points)
    series = [
        line(
            name,
            np.log(points),
            [logs[name] - exact for logs in by_points.values()],
            curve_style(k)._replace(width=1.8, dash=()),
            dots=True,
        )
        for k, (name, exact) in enumerate(integral.items())
    ]
    ticks = {float(np.log(count)): str(count) for count in points}
    x_axis = axis("Points along each parameter", ticks=ticks)
    y_axis = axis("Difference in ln B", {0.0: ""})
    named = {f"Sum, {count} points": logs for count, logs in by_points.items()}
    rows = [
        (label, *map(format_factor, logs.values()))
        for label, logs in (named | {"Integral": integral}).items()
    ]
    return [
        chart("The sum minus the integral", x_axis, y_axis, series),
        table("Sums and the integral", ["Evidence", *integral], rows),
        *([] if sums.finished else [text("Working out a finer grid…")]),
    ]


def _sums(run: Run, stopped: Stopped) -> Iterator[Sums]:
    exact, by_points = run.result, {}
    if exact.plan.evidence == "sum":
        automatic = {name: {"points": None} for name, prior in run.settings.priors if prior}
        settings = run.settings.replace(grid={"evidence": "integral"}, priors=automatic)
        (exact,) = deque(run_in_steps(exact.trades, settings, stopped), maxlen=1)
    last = exact.curves.log_evidence[-1]
    integral = {name: last[k] - last[j] for name, (k, j) in exact.pairs.items()}
    for points, logs in explain.grid_sensitivity(run.result, stopped):
        by_points = by_points | {points: logs}
        yield Sums(integral, by_points)


def _studies(moment: Moment) -> list[Outcome]:
    is_wanted = moment.has_ended and len(moment.run.answers.candidates) > 1
    return [moment.run.study(_sums) if is_wanted else Outcome()]


SENSITIVITY = Topic(sheet, _studies, "posterior")
