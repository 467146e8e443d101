"""Does the stated error cover the change to a grid with twice the nodes?"""

from dataclasses import replace
from functools import partial

from tickbayes.filtering import PAPER_CANDIDATES, Filter, ModelSettings, compare

from .days import DAYS, chosen, load
from .study import Finding

M1, M2, M3, _ = PAPER_CANDIDATES


def doubled(plan, posterior):
    """The plan with 2n + 1 nodes per tick, and twice the nodes that each axis ended with."""
    points = {
        axis.name: {"points": 2 * span.count}
        for axis, span in zip(posterior.axes, posterior.box, strict=True)
        if not axis.prior.is_point
    }
    lattice = replace(plan.lattice, nodes_per_tick=2 * plan.lattice.nodes_per_tick + 1)
    priors = plan.priors.replace(**points)
    return replace(plan, lattice=lattice, grid_nodes=2 * plan.grid_nodes + 1, priors=priors)


def refine(title, trades):
    """For B31, or B21 if there are no sides: doubling all four of M4's axes costs too much."""
    candidates = (M1, M3 if trades.factors["side"].any() else M2)
    result = compare(trades, ModelSettings(candidates=candidates))
    plain, rival = (
        Filter(doubled(result.plan, posterior), [candidate])
        .update(trades)
        .curves.log_evidence[-1, 0]
        for candidate, posterior in zip(candidates, result.posteriors, strict=True)
    )
    name, stated = candidates[1].name, result.accuracy.error[1, 0]
    before = result.log_bayes_factor(name, "M1").iloc[-1]
    change = rival - plain - before
    return Finding(
        f"Twice the nodes, {title}",
        f"ln B({name}, M1) = {before:.2f} changes by {change:+.3f}",
        "none",
        f"within the stated {stated:.3f}",
        abs(change) <= stated,
    )


def refine_day(options, name):
    trades = load(options.data, name, DAYS[name].release)
    # Gold has no sides, so a part of its day must hold the release.
    middle = int(trades.factors["news"].argmax())
    first = max(0, middle - options.trades // 2) if options.trades else 0
    part = trades[first:][: options.trades]
    return refine(f"{name}, trades {first + 1:,} to {first + len(part):,} of {len(trades):,}", part)


def finer_grid(options):
    names = chosen(options, "ibm", "bac", "aapl", "gold", "bitcoin")
    yield from options.map(partial(refine_day, options._replace(map=map)), names)
