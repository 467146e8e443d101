"""Each parameter's prior and posterior, its interval through time, and the averaged volatility."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ....data import factor_values
from ....filtering import explain
from ....filtering.background import PARAMETERS, Parts
from ....filtering.explain import AVERAGED, PRIOR
from ....filtering.explain.posteriors import Posteriors
from ...analyses import Outcome, Stopped
from ...palette import GREY, VALUE_COLOR, CurveStyle
from ..headline import percent
from ..parameter_names import about, in_order
from .blocks import INK, Block, axis, band, chart, choice, line, section, table, text
from .moment import Moment, Run, Topic, awaited, trade_axis

_AVERAGE = CurveStyle("#009E73", 1.8, ())
_VOLATILITY, _TRUTH = CurveStyle(VALUE_COLOR, 1.8, ()), CurveStyle(INK, 1.3, (2, 3))
_POINTS, _BUCKETS = 250, 200
_NARROW = 0.1  # Posteriors that take less of the prior's range are zoomed in on.


def sheet(moment: Moment, study: Outcome) -> list[Block]:
    intervals, volatility = (study._replace(value=part) for part in study.value or (None, None))
    known = explain.posteriors(moment.run.result, moment.trade)
    learned = [name for name in in_order(known.prior) if _spread(known, name)]
    if not learned:
        fixed = text("Every prior is a point, so there is no parameter to learn.")
        return [fixed, *_value_and_volatility(moment, volatility)]
    # Effects that cannot be tested go last, so that the first one shown has something to show.
    learned.sort(key=lambda name: name in moment.constant)
    name = moment.chosen("parameter", learned)
    whose = {AVERAGED: "All, averaged"} | {c: c for c in known.posterior[name] if c != AVERAGED}
    candidate, truth = moment.chosen("interval", whose), _truth(moment.run, name)
    marks = {} if truth is None else {truth: f"Simulated truth: {truth:.4g}"}
    return [
        *section(
            f"What the trades say after {moment.checkpoint}",
            "A posterior much narrower than the grey prior means that the trades have spoken. "
            "The average weighs each candidate by its probability; one that lacks an effect holds "
            "it at zero, which the interval counts and the density leaves out.",
        ),
        choice("parameter", "Parameter", {n: about(n).label for n in learned}, name),
        choice("interval", "Interval under", whose, candidate),
        text(" ".join(filter(None, [_about(moment.run, name), moment.constant.get(name)]))),
        _densities(moment, known, name, marks),
        _through_time(moment, intervals, name, candidate, marks),
        _summaries(known, name),
        *_value_and_volatility(moment, volatility),
    ]


def _spread(known: Posteriors, name: str) -> bool:
    return len(known.prior[name].values) > 1


def _is_multiple(run: Run, name: str) -> bool:
    effects = run.result.plan.priors.effects
    return name in effects and effects[name].relative


def _about(run: Run, name: str) -> str:
    return about(name).help + ", as a multiple of σ₀" * _is_multiple(run, name) + "."


def _truth(run: Run, name: str) -> float | None:
    if (truth := run.tape.truth) is None:
        return None
    if name not in run.result.plan.priors.effects:
        simulated = Parts(
            truth.jump_chance > 0, truth.levels, truth.bursts, truth.uneven, truth.levels > 1
        )
        return (
            getattr(truth, name) if name in simulated.parameters or name not in PARAMETERS else None
        )
    return truth.effects.get(name, 0.0) * (1 if _is_multiple(run, name) else truth.sigma0)


def _densities(moment: Moment, known: Posteriors, name: str, marks: dict[float, str]) -> Block:
    curves, tails = known.densities(name), np.array([1e-4, 1 - 1e-4])
    own = {c: each for c, each in known.posterior[name].items() if c != AVERAGED}
    ends = [*np.ravel([each.quantiles(tails) for each in own.values()]), *marks]
    low, high = min(ends), max(ends)
    zoomed = curves.loc[2 * low - high : 2 * high - low]
    is_narrow = high - low < _NARROW * np.ptp(curves.index) and len(zoomed) > 10
    curves = zoomed if is_narrow else curves
    curves = curves.iloc[:: 1 + len(curves) // _POINTS]
    series = [
        band("Prior", curves.index, np.zeros(len(curves)), curves[PRIOR], GREY),
        band("Averaged", curves.index, np.zeros(len(curves)), curves[AVERAGED], _AVERAGE.color),
        *(line(c, curves.index, curves[c], moment.style(c)) for c in own if moment.is_drawn(c)),
    ]
    title = "Prior and posterior" + " (zoomed in)" * bool(is_narrow)
    return chart(title, axis(about(name).label, marks), axis("Density", reach=[0]), series)


def _through_time(
    moment: Moment, intervals: Outcome, name: str, candidate: str, marks: dict[float, str]
) -> Block:
    if (rows := intervals.value) is None:
        return awaited(intervals, "the intervals through time")
    is_own = (rows["parameter"] == name) & (rows["candidate"] == candidate)
    rows = rows[is_own & (rows["trade"] <= moment.trade)]
    style = _AVERAGE if candidate == AVERAGED else moment.style(candidate)._replace(dash=())
    series = [
        band("90% interval", rows["trade"], rows["low"], rows["high"], style.color),
        line("Mean", rows["trade"], rows["mean"], style),
    ]
    title = "Through time, " + ("averaged" if candidate == AVERAGED else f"under {candidate}")
    return chart(title, trade_axis(moment), axis(about(name).label, marks), series)


def _summaries(known: Posteriors, name: str) -> Block:
    rows = []
    for whose, marginal in {"Prior": known.prior[name], **known.posterior[name]}.items():
        mean, low, high = marginal.summary()
        share = percent(known.shares[whose]) if whose in known.shares else ""
        label = "Averaged" if whose == AVERAGED else whose
        rows.append((label, share, f"{mean:.4g}", f"{low:.4g} to {high:.4g}"))
    return table("Means and intervals", ["Under", "Probability", "Mean", "90% interval"], rows)


def _value_and_volatility(moment: Moment, volatility: Outcome) -> list[Block]:
    result = moment.run.result
    curves = result.curves.take(result.row(moment.trade))
    value, sd = map(float, curves.average_value(curves.probability(result.candidates)))
    digits = max(0, 2 - int(np.floor(np.log10(result.plan.lattice.tick))))
    blocks = [
        *section(
            "Value and volatility, averaged over the candidates",
            "The value is the price without its noise: the blue line of the middle plot. "
            "Volatility is σ₀ plus the effects that act on a trade, as estimated at the time, "
            "and leaves out any jumps and moving volatility.",
        ),
        text(
            f"Value after trade {moment.trade:,}: {value:,.{digits}f} ± {2 * sd:.{digits}f} (2 sd)."
        ),
    ]
    if (rows := volatility.value) is None:
        return [*blocks, awaited(volatility, "the volatility")]
    rows = rows.loc[: moment.trade]
    series = [
        band("Lowest to highest", rows.index, rows["low"], rows["high"], _VOLATILITY.color),
        line("Mean of nearby trades", rows.index, rows["mean"], _VOLATILITY),
    ]
    if "truth" in rows:
        series.append(line("Simulated truth", rows.index, rows["truth"], _TRUTH))
    return [*blocks, chart("Volatility", trade_axis(moment), axis("σ, a year", reach=[0]), series)]


def _histories(run: Run, stopped: Stopped) -> Iterator[tuple[pd.DataFrame, pd.DataFrame | None]]:
    """In turn: side by side, they would fight over the interpreter's lock."""
    yield (intervals := explain.intervals(run.result, stopped)), None
    yield intervals, _volatility(run, stopped)


def _volatility(run: Run, stopped: Stopped) -> pd.DataFrame:
    """In buckets, by each one's last trade."""
    sigma = explain.volatility(run.result, stopped).to_numpy()
    edges = np.unique(np.linspace(0, len(sigma), _BUCKETS + 1).astype(int))
    starts, counts = edges[:-1], np.diff(edges)
    columns = {
        "low": np.minimum.reduceat(sigma, starts),
        "high": np.maximum.reduceat(sigma, starts),
        "mean": np.add.reduceat(sigma, starts) / counts,
    }
    if truth := run.tape.truth:
        added = sum(
            (size * factor_values(run.tape, f) for f, size in truth.effects.items()),
            np.zeros(len(sigma)),
        )
        columns["truth"] = truth.sigma0 * (1 + np.add.reduceat(added, starts) / counts)
    return pd.DataFrame(columns, edges[1:])


POSTERIORS = Topic(sheet, lambda moment: [moment.run.study(_histories)], "posterior")
