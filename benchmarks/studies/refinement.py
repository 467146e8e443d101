"""Does the stated error cover the change to a grid with twice the nodes?"""

from dataclasses import replace
from functools import partial

import numpy as np

from tickbayes.filtering import PAPER_CANDIDATES, Filter, ModelSettings, compare

from .days import DAYS, chosen, describe, load
from .study import Finding


def doubled(result):
    """The plan with 2n + 1 nodes per tick, and twice the nodes that each axis ended with."""
    plan, nodes = result.plan, {}
    for posterior in result.posteriors:
        for axis, span in zip(posterior.axes, posterior.box, strict=True):
            if not axis.prior.is_point:
                nodes[axis.name] = max(span.count, nodes.get(axis.name, 0))
    return replace(
        plan,
        lattice=replace(plan.lattice, nodes_per_tick=2 * plan.lattice.nodes_per_tick + 1),
        priors=plan.priors.replace(**{name: {"points": 2 * n} for name, n in nodes.items()}),
    )


def refine(title, trades):
    """Of the last Bayes factors, the one whose change is largest against its stated error."""
    testable = [c for c in PAPER_CANDIDATES if all(trades.factors[f].any() for f in c.factors)]
    result = compare(trades, ModelSettings(candidates=testable))
    finer = Filter(doubled(result), testable).update(trades)
    moved = (finer.curves.log_evidence - result.curves.log_evidence)[-1]
    pairs = np.tril_indices(len(testable), -1)
    change, stated = np.abs(moved[:, None] - moved)[pairs], result.accuracy.error[pairs]
    worst = np.argmax(change / stated)
    names = ", ".join(testable[side[worst]].name for side in pairs)
    return Finding(
        f"Twice the nodes, {title}",
        f"ln B({names}) changes by {change[worst]:.3f}",
        "none",
        f"within the stated {stated[worst]:.3f}",
        change[worst] <= stated[worst],
    )


def refine_day(options, name):
    trades = load(options.data, name, DAYS[name].release, options.trades)
    return refine(describe(options, [name]), trades)


def finer_grid(options):
    names = chosen(options, "ibm", "bac", "aapl", "gold", "bitcoin")
    yield from options.map(partial(refine_day, options._replace(map=map)), names)
