"""After a pass: a better plan, where something automatic fell short of its goal."""

from dataclasses import replace
from math import ceil

import numpy as np

from .accuracy import ORDER, Accuracy
from .cost import check_cost
from .errors import InputError
from .parameters import Continuous
from .plan import Choice, Plan, far_deeper, two_digits
from .priors import Prior
from .result import Result
from .settings import ModelSettings

_MOST_NODES, _MOST_DEEP_NODES = 99, 21
_WORST_ON_THE_WAY, _WORST_WITH_STATES = 0.2, 0.5  # Stated errors, of a grid that probes correct.


def refined(result: Result, settings: ModelSettings) -> Plan:
    """A plan that mends what is automatic and fell short; the same plan if there is none."""
    plan, accuracy = _with_wider_ranges(result, settings), result.accuracy
    assert accuracy is not None
    if plan == result.plan and (accuracy.error > accuracy.goal).any():
        plan = _with_less_error(result, accuracy, settings)
    if plan == result.plan and _is_miscorrected_on_the_way(result):
        plan = _with_finer_grid(plan, settings)
    try:
        check_cost(result.trades, plan, settings.candidates)
    except InputError:
        return result.plan
    return plan


def _with_wider_ranges(result: Result, settings: ModelSettings) -> Plan:
    plan = result.plan
    for name in ("sigma0", "rho"):
        if getattr(settings.priors, name) is not None:
            continue
        prior: Prior = getattr(plan, name)
        piles = [p.piled_up([axis.name for axis in p.axes].index(name)) for p in result.posteriors]
        down, up = np.any(piles, axis=0)
        if name == "rho":
            low, high = min(prior.low, 0.001), 0.9 if prior.high < 0.9 else 0.98
        else:
            low, high = two_digits(prior.low / 4), two_digits(prior.high * 4)
        wider = prior.replace(low=low if down else prior.low, high=high if up else prior.high)
        if wider != prior:
            plan = replace(plan, priors=plan.priors.replace(**{name: wider}))
            plan = _noting(
                plan,
                Choice(f"priors.{name}", wider, "widened, as the posterior piled up at an end"),
            )
    return plan


def _with_less_error(result: Result, accuracy: Accuracy, settings: ModelSettings) -> Plan:
    plan = result.plan
    goal, nodes = accuracy.goal, plan.lattice.nodes_per_tick
    if (accuracy.trimming > goal / 3).any() and (deeper := _deepened(plan)) != plan:
        return deeper
    if (accuracy.trimming > goal).any():
        return plan  # Nothing else would show.

    has_points = any(prior and prior.points for _, prior in plan.priors)
    correction = max(posterior.correction_error for posterior in result.posteriors)
    is_miscorrected = correction > max(plan.tolerance, accuracy.interpolation.max() / 3)
    # A filter that ended far above its tolerance found that more nodes do not help.
    is_rough = (accuracy.interpolation > 5 * plan.tolerance) & (not is_miscorrected)
    is_rough |= any(posterior.is_exhausted for posterior in result.posteriors)
    if ((accuracy.interpolation > 0.8 * goal) & ~is_rough).any() and not has_points:
        if is_miscorrected:
            plan = _with_finer_grid(plan, settings)
        else:
            plan = replace(plan, tolerance=plan.tolerance / 2)
    room = np.sqrt(np.maximum(goal**2 - accuracy.interpolation**2, 0.25 * goal**2))
    excess = np.where(is_rough & (accuracy.interpolation > goal), 0, accuracy.lattice / room).max()
    if settings.grid.nodes_per_tick or excess <= 1 or nodes >= _MOST_NODES:
        return plan
    wanted = nodes * (1.4 * excess) ** (1 / ORDER)  # Aims a little under the goal.
    most = _MOST_DEEP_NODES if plan.lattice.is_deep else _MOST_NODES
    if (plan.parts or plan.lattice.is_deep) and wanted > most:
        return plan  # Such a pass would take many times longer, and may still fall short.
    finer = min(_MOST_NODES, ceil(wanted) | 1)
    # The integral's grid stays on its lattice, and the probes correct it.
    grid_nodes = finer if plan.evidence == "sum" else plan.grid_nodes
    plan = replace(plan, lattice=replace(plan.lattice, nodes_per_tick=finer), grid_nodes=grid_nodes)
    reason = f"with {nodes}, the lattice's error in ln B was {accuracy.lattice.max():.2g}"
    return _noting(plan, Choice("grid.nodes_per_tick", finer, reason))


def _is_miscorrected_on_the_way(result: Result) -> bool:
    """A quadratic cannot correct a posterior with a long flat tail, which later trades may end."""
    on_grid = [isinstance(posterior, Continuous) for posterior in result.posteriors]
    if result.plan.lattice.is_deep or any(each.is_exhausted for each in result.posteriors):
        return False  # There it is kinks that the probes miss, and a finer grid has them too.
    worst = _WORST_WITH_STATES if result.plan.background.states > 1 else _WORST_ON_THE_WAY
    return result.curves.error[:, on_grid].max(initial=0) > worst


def _with_finer_grid(plan: Plan, settings: ModelSettings) -> Plan:
    nodes = min(plan.lattice.nodes_per_tick, 3 * plan.grid_nodes)
    if settings.grid.coarse_nodes or nodes == plan.grid_nodes:
        return plan
    reason = f"with {plan.grid_nodes}, the correction to the nodes per tick was too rough"
    return _noting(replace(plan, grid_nodes=nodes), Choice("grid.coarse_nodes", nodes, reason))


def _deepened(plan: Plan) -> Plan:
    if plan.parts:
        steady, moving = map(far_deeper, plan.calm_depths)
        return replace(plan, calm_depths=(steady, moving))
    return replace(plan, lattice=replace(plan.lattice, depth=far_deeper(plan.lattice.depth)))


def _noting(plan: Plan, choice: Choice) -> Plan:
    return replace(plan, choices=tuple(choice if c.key == choice.key else c for c in plan.choices))
