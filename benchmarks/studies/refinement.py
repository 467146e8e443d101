"""Does the stated error cover the change to a grid with twice the nodes?"""

from dataclasses import replace
from functools import partial

import numpy as np

from tickbayes.filtering import PAPER_CANDIDATES, Filter, compare

from .days import DAYS, chosen, load
from .study import Finding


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
    result = compare(trades)
    finer = {}
    for candidate, posterior in zip(PAPER_CANDIDATES, result.posteriors, strict=True):
        if posterior not in finer:
            again = Filter(doubled(result.plan, posterior), [candidate], 1).update(trades)
            finer[posterior] = again.curves.log_evidence[-1, 0]
    before = result.curves.log_evidence[-1]
    shift = np.array([finer[posterior] for posterior in result.posteriors]) - before
    change, stated = np.subtract.outer(shift, shift), result.accuracy.error
    # The pair that comes nearest to its stated error, or goes furthest past it.
    share = np.tril(np.abs(change) / np.maximum(stated, 1e-9))
    pair = np.unravel_index(share.argmax(), share.shape)
    return Finding(
        f"Twice the nodes, {title}",
        f"of all pairs, ln B{pair[0] + 1}{pair[1] + 1} = {before[pair[0]] - before[pair[1]]:.2f} "
        f"comes nearest: it changes by {change[pair]:+.3f}",
        "none",
        f"within the stated {stated[pair]:.3f}",
        share.max() <= 1,
    )


def refine_day(options, name):
    trades = load(options.data, name, DAYS[name].release, options.trades)
    return refine(f"{name}, {len(trades):,} trades", trades)


def finer_grid(options):
    names = chosen(options, "bitcoin", "aapl", "ibm", "gold", "bac")
    yield from options.map(partial(refine_day, options._replace(map=map)), names)
