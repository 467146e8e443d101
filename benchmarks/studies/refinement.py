"""Does the stated error cover the change to a grid with twice the nodes?"""

from dataclasses import replace
from functools import partial

import numpy as np

from tickbayes.filtering import chebyshev, compare
from tickbayes.filtering.focus import Focus
from tickbayes.filtering.history import History
from tickbayes.filtering.lanes import Lanes
from tickbayes.filtering.packs import Runner
from tickbayes.filtering.surface import Surface
from tickbayes.filtering.tensors import SparseGrid

from .days import DAYS, chosen, load
from .study import Finding


def twice(spans):
    return [span._replace(count=2 * span.count) if span.width else span for span in spans]


def doubled(result, posterior):
    """The last log evidence, with twice the nodes on every axis of the run's last box.

    Every lane of the whole product grid runs on 2n + 1 nodes per tick, with no probes' correction.
    """
    plan, axes = result.plan, posterior.axes
    nodes = 2 * plan.lattice.nodes_per_tick + 1
    plan = replace(plan, lattice=replace(plan.lattice, nodes_per_tick=nodes), grid_nodes=nodes)
    box = twice(posterior.box)
    common = tuple(span.count for axis, span in zip(axes, box, strict=True) if not axis.rare)
    lanes = Lanes(plan, axes, list(map(chebyshev.nodes, box)), SparseGrid(common, np.inf))
    runner = Runner(History.of(result.trades, plan.lattice), lambda: False)
    surface = Surface.start(lanes).redo(lanes, runner, len(result.trades), only_rare=False)
    values = lanes.layout.on_grid(surface.total)
    windows = twice(Focus.fit(axes, box, posterior.windows, values).windows)
    return Focus(axes, box, windows, values).posterior.log_evidence


def refine(title, trades):
    result = compare(trades)
    finer = {posterior: doubled(result, posterior) for posterior in set(result.posteriors)}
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
    names = chosen(options, "bac", "gold", "ibm", "aapl", "bitcoin")
    yield from options.map(partial(refine_day, options._replace(map=map)), names)
