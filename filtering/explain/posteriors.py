"""The parameters' posteriors through time, for each candidate and averaged over them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..background import PARAMETERS
from ..errors import Cancelled, InputError
from ..lanes import lane_table
from ..parameters import Marginal, Parameters
from ..plan import Plan
from ..priors import Floats
from ..result import Result
from ..settings import Candidate

AVERAGED, PRIOR = "(averaged)", "(prior)"  # In brackets, to stand apart from candidates' names.
_PLOTTED = 200


class Posteriors(NamedTuple):
    trade: int  # They are those after this trade.
    prior: dict[str, Marginal]  # By parameter.
    posterior: dict[str, dict[str, Marginal]]  # By parameter, then candidate or AVERAGED.
    shares: dict[str, float]  # The candidates' probabilities.

    def densities(self, parameter: str) -> pd.DataFrame:
        """The prior and each posterior, ready to plot. The index is the parameter's value.

        A grid's point is spread over its cell. Candidates that lack an effect hold it at 0,
        and that share is left out of the average's density.
        """
        if parameter not in self.prior:
            raise InputError(f"there is no parameter {parameter!r}; use {', '.join(self.prior)}")
        curves = {PRIOR: self.prior[parameter], **self.posterior[parameter]}
        spread = [part.values for part in curves.values() if len(part.values) > 1]
        edges = np.unique([np.linspace(v[0], v[-1], _PLOTTED) for v in spread])
        middles = (edges[1:] + edges[:-1]) / 2
        table = {name: _density(part, middles) for name, part in curves.items() if name != AVERAGED}
        shared = [share * table[name] for name, share in self.shares.items() if name in table]
        table[AVERAGED] = np.sum(shared, axis=0)
        return pd.DataFrame(table, pd.Index(middles, name=parameter))


def posteriors(result: Result, trade: int | None = None) -> Posteriors:
    """Those that were kept last, at or before this trade. About 200 are kept in a run."""
    kept, models = result.posteriors_by(trade)
    shares = result.curves.take(result.row(kept)).probability(result.candidates)
    axes = [result.plan.of(each).axes(each.factors) for each in result.candidates]
    every = {axis.name: axis for own in sorted(axes, key=len, reverse=True) for axis in own}
    prior = {name: Marginal.of_prior(axis) for name, axis in every.items()}
    learned = {
        model: {axis.name: model.marginal(k) for k, axis in enumerate(model.axes)}
        for model in set(models)
    }
    posterior = {}
    for name in prior:
        # Until its factor first acts, an effect keeps its prior.
        own = {
            candidate.name: learned[model].get(name, prior[name])
            for candidate, model, has in zip(result.candidates, models, axes, strict=True)
            if any(axis.name == name for axis in has)
        }
        parts = [own.get(candidate.name, Marginal.atoms(0)) for candidate in result.candidates]
        # A candidate that lacks a part has no value for its parameters, not zero.
        counts = [name not in PARAMETERS or each.name in own for each in result.candidates]
        weights = counts * (shares + 1e-300)
        posterior[name] = own | {AVERAGED: Marginal.mixture(parts, weights / weights.sum())}
    names = [candidate.name for candidate in result.candidates]
    return Posteriors(kept, prior, posterior, dict(zip(names, shares.tolist(), strict=True)))


def intervals(result: Result, stopped: Callable[[], bool] = lambda: False) -> pd.DataFrame:
    """Each `parameter`'s `mean` and 90% interval (`low`, `high`), by `trade` and `candidate`."""
    rows = [
        (trade, parameter, name, *marginal.summary())
        for trade in _kept(result, stopped)
        for parameter, marginals in posteriors(result, trade).posterior.items()
        for name, marginal in marginals.items()
    ]
    return pd.DataFrame(rows, columns=["trade", "parameter", "candidate", "mean", "low", "high"])


def volatility(result: Result, stopped: Callable[[], bool] = lambda: False) -> "pd.Series[float]":
    """The mean of sigma(t) at each trade, averaged over the candidates, before any hidden level."""
    kept, factors = list(_kept(result, stopped)), result.trades.factors
    terms = []  # By (kept trade, candidate, term): sigma0, then what each factor adds.
    for trade in _kept(result, stopped):
        models = zip(result.candidates, result.posteriors_by(trade)[1], strict=True)
        terms.append([_volatility_terms(result.plan.of(own), own, model) for own, model in models])
    probability = result.probability
    latest = np.maximum(0, np.searchsorted(kept, probability.index, "right") - 1)
    acting = np.column_stack(
        [np.ones(len(latest)), *(factors[f] for f in result.plan.priors.effects)]
    )
    by_candidate = np.einsum("tck,tk->tc", np.array(terms)[latest], acting)
    return (probability * by_candidate).sum(axis=1).rename("volatility")


def draw(
    plan: Plan, candidate: Candidate, model: Parameters, count: int, random: np.random.Generator
) -> dict[str, Floats]:
    """Parameters from one candidate's posterior, spread evenly over it."""
    values, mass = model.weighted_values()
    shares = (np.arange(count) + random.random(count)) / count
    chosen = np.searchsorted(np.cumsum(mass), shares * mass.sum()).clip(max=len(mass) - 1)
    return {
        axis.name: values[axis.name][chosen]
        if axis.name in values
        else Marginal.of_prior(axis).quantiles(random.permutation(shares))
        for axis in plan.axes(candidate.factors)
    }


def _kept(result: Result, stopped: Callable[[], bool]) -> Iterator[int]:
    for trade in dict.fromkeys([*result.snapshots, result.start + len(result.trades)]):
        if stopped():
            raise Cancelled
        yield trade


def _volatility_terms(plan: Plan, candidate: Candidate, model: Parameters) -> list[float]:
    values, mass = model.weighted_values()
    for axis in plan.axes(candidate.factors):
        if axis.name not in values:
            values[axis.name] = np.array(Marginal.of_prior(axis).summary()[0])
    table = lane_table(plan, values)
    return [float(np.sum(table[name] * mass)) for name in ("sigma0", *plan.priors.effects)]


def _density(marginal: Marginal, at: Floats) -> Floats:
    if len(marginal.values) == 1:
        return np.zeros(len(at))
    widths = marginal.widths if marginal.widths.all() else np.gradient(marginal.values)
    low, high = marginal.values[[0, -1]] + np.array([-0.5, 0.5]) * marginal.widths[[0, -1]]
    return np.interp(at, marginal.values, marginal.mass / widths) * ((low <= at) & (at <= high))
