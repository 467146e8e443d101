"""How the Bayes factors depend on an effect's prior, and on the paper's grid."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from ..axes import Axis
from ..cost import estimate_cost
from ..errors import InputError
from ..filter import Filter
from ..parameters import Drawn, Marginal
from ..priors import Floats
from ..result import Result, bayes_factor_name
from .posteriors import posteriors

_SCALES = np.geomspace(1 / 32, 32, 61)
_DOUBT = 0.1  # The most that the unseen part of the likelihood may add to a reported ln B.
_GRID_POINTS = (2, 3, 4, 5, 7, 9, 13, 17, 25)
_GRID_SECONDS, _LONGEST_GRID_SECONDS = 10.0, 60.0
_MOST_PAIRS = 2  # For one effect.
_SAMPLED_TAIL = 0.02  # Below this share of their peak, draws say little of a density.


def prior_sensitivity(result: Result, trade: int | None = None) -> pd.DataFrame:
    """The `log_factor` for each `effect`, had its prior been stretched about zero by `scale`.

    It reweights the posterior, and filters nothing. A prior too narrow to reach the posterior gets
    an `estimated` value, and one that is too wide for what the run looked at gets NaN.
    """
    known, rows = posteriors(result, trade), []
    evidence = result.curves.log_evidence[result.row(known.trade)]
    for effect, k, j in _nested_pairs(result, known.shares):
        richer, simpler = result.candidates[k], result.candidates[j]
        axis = next(axis for axis in result.plan.of(richer).axes([effect]) if axis.name == effect)
        marginal, log_factor = known.posterior[effect][richer.name], evidence[k] - evidence[j]
        if isinstance(result.posteriors[k], Drawn):
            marginal = _bulk(marginal)
        if not marginal.widths.all():  # A point, or the paper's sum.
            continue
        name = bayes_factor_name(richer.name, simpler.name)
        profile = _Profile(axis, marginal, log_factor)
        for scale in _SCALES:
            found = profile.log_factor(scale)
            is_estimated = bool(np.isnan(found) and scale < 1)
            found = profile.estimate(scale) if is_estimated else found
            ends = scale * axis.prior.low, scale * axis.prior.high
            rows.append((effect, richer.name, name, scale, *ends, found, is_estimated))
    columns = ["effect", "candidate", "factor", "scale", "low", "high", "log_factor", "estimated"]
    return pd.DataFrame(rows, columns=columns)


def grid_sensitivity(
    result: Result, stopped: Callable[[], bool] = lambda: False
) -> Iterator[tuple[int, dict[str, float]]]:
    """The last log Bayes factors by the paper's sum, with more and more points on every axis.

    Each is a run of its own, so they end where one would take over about ten seconds.
    """
    plan = replace(result.plan, evidence="sum", grid_nodes=result.plan.lattice.nodes_per_tick)
    for points in _GRID_POINTS:
        counts = {name: {"points": points} for name, p in plan.priors if p and not p.is_point}
        plan = replace(plan, priors=plan.priors.replace(**counts))
        cost = estimate_cost(result.trades, plan, result.candidates).seconds
        if cost > _GRID_SECONDS and points > _GRID_POINTS[1]:
            return
        if cost > _LONGEST_GRID_SECONDS:
            if points == _GRID_POINTS[0]:
                raise InputError("even the coarsest grid is too slow for these candidates")
            return
        curves = Filter(plan, result.candidates).update(result.trades, stopped).curves
        last = curves.log_evidence[-1]
        yield points, {name: last[k] - last[j] for name, (k, j) in result.pairs.items()}


def _nested_pairs(result: Result, shares: dict[str, float]) -> list[tuple[str, int, int]]:
    """Each effect, with the candidates that differ only in it. Of many, the most probable."""
    pairs = []
    for (k, richer), (j, simpler) in permutations(enumerate(result.candidates), 2):
        extra = set(richer.factors) ^ set(simpler.factors)
        if (
            len(extra) == 1
            and extra <= set(richer.factors)
            and richer.own_parts == simpler.own_parts
        ):
            pairs.append((extra.pop(), k, j))
    chances = list(shares.values())
    ranked = sorted(pairs, key=lambda pair: -chances[pair[1]] - chances[pair[2]])
    return [p for p in pairs if p in [q for q in ranked if q[0] == p[0]][:_MOST_PAIRS]]


def _bulk(marginal: Marginal) -> Marginal:
    kept = np.flatnonzero(marginal.mass > _SAMPLED_TAIL * marginal.mass.max())
    return Marginal(*(part[kept[0] : kept[-1] + 1] for part in marginal))


class _Profile:
    """The log Bayes factor of each fixed size of an effect, as far as its posterior shows it."""

    def __init__(self, axis: Axis, posterior: Marginal, log_factor: float) -> None:
        self._axis, (self._values, mass, widths) = axis, posterior
        self._edges = np.r_[self._values[0] - widths[0] / 2, self._values + widths / 2]
        self._logs = log_factor + np.log(mass / widths) - axis.prior.log_density(self._values)
        self._prior = Marginal.of_prior(axis)

    def log_factor(self, scale: float) -> float:
        """NaN if what lies beyond the posterior could matter."""
        peak = self._logs.max()
        heights = np.exp(self._logs - peak)
        seen, unseen = heights @ np.diff(self._prior_below(self._edges / scale)), 0.0
        for end, inner, all_beyond in ((0, 1, 0.0), (-1, -2, 1.0)):
            here, fall = self._edges[end], self._logs[inner] - self._logs[end]
            # A falling likelihood is taken to fall on as fast. Of a rising one nothing is known.
            length = (self._values[end] - self._values[inner]) / max(fall, 1e-12)
            at_end, further = self._prior_below(np.array([here, here + length]) / scale)
            if abs(at_end - all_beyond) > 1e-3:
                unseen += heights[end] * abs(further - at_end) if fall > -1e-9 else np.inf
        return float(peak + np.log(seen)) if unseen < _DOUBT * seen else np.nan

    def estimate(self, scale: float) -> float:
        """A parabola joins the nearer end of the posterior to a zero effect, where ln B is 0."""
        if self._edges[0] <= 0 <= self._edges[-1]:
            return np.nan
        end, inner = (0, 1) if self._edges[0] > 0 else (-1, -2)
        zero = self._axis.coordinate(0.0)
        known, at = (
            self._axis.coordinate(v) - zero for v in (self._values, scale * self._prior.values)
        )
        slope = (self._logs[inner] - self._logs[end]) / (known[inner] - known[end])
        bend = min(0.0, (slope - self._logs[end] / known[end]) / known[end])
        joined = at * (self._logs[end] / known[end] + bend * (at - known[end]))
        logs = np.where(at / known[end] < 1, joined, np.interp(at, known, self._logs))
        return float(np.logaddexp.reduce(logs + np.log(self._prior.mass + 1e-300)))

    def _prior_below(self, values: Floats) -> Floats:
        middles, mass, widths = self._prior
        return np.interp(
            values, np.r_[self._axis.prior.low, middles + widths / 2], np.r_[0, np.cumsum(mass)]
        )
