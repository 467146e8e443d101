"""How far the log Bayes factors after the last trade are from those of an endlessly fine grid.

Interpolation reports its own error. That of the lattice, and that of trimming the value's tails,
are found by filtering a few lanes around each posterior mean again, on a finer or deeper lattice.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from math import ceil, log10

import numpy as np

from .history import History
from .lanes import lane_table
from .packs import THROUGHOUT, Runner, available_cores, pack_lanes
from .parameters import Drawn, Parameters
from .plan import DEPTHS, Lattice, Plan, far_deeper
from .priors import Floats
from .remarks import about_candidates, about_posterior, about_trades
from .settings import Candidate
from .trades import Trades
from .verdict import listed

GOAL, RELATIVE_GOAL = 0.1, 0.02
SAMPLED_GOAL = 0.3  # Halving a sampling error costs four times the work.
_QUADRATURE = 0.01  # The product rule's share, which is not estimated run by run.
_SAFETY = 1.1
# The lattice's error falls as this power of its spacing: 2 in the limit, less on real trades.
ORDER = 1.7


@dataclass(frozen=True, eq=False)
class Accuracy:
    """Errors in ln B, by (candidate, candidate)."""

    names: tuple[str, ...]
    lattice: Floats
    trimming: Floats
    interpolation: Floats
    goal: Floats
    remarks: tuple[tuple[str, ...], ...]  # For each candidate.
    general: tuple[str, ...]

    @property
    def error(self) -> Floats:
        return np.hypot(self.lattice, self.interpolation) + self.trimming

    def among(self, chosen: Sequence[int]) -> "Accuracy":
        pairs = np.ix_(chosen, chosen)
        return Accuracy(
            tuple(self.names[k] for k in chosen),
            self.lattice[pairs],
            self.trimming[pairs],
            self.interpolation[pairs],
            self.goal[pairs],
            tuple(self.remarks[k] for k in chosen),
            self.general,
        )

    def notes(self, candidates: Sequence[Candidate]) -> list[str]:
        """Sentences about these candidates, whose names must be among `names`."""
        own = self.among([self.names.index(candidate.name) for candidate in candidates])
        notes, error, goal = list(self.general), own.error, own.goal
        for remark in dict.fromkeys(remark for remarks in own.remarks for remark in remarks):
            names = [n for n, said in zip(own.names, own.remarks, strict=True) if remark in said]
            notes.append(f"In {listed(names)}, {remark}")
        if not error.any():
            return notes
        stated = (
            f"Numerical error of ln B at the last trade: at most about {_round_up(error.max())}"
        )
        if (error <= goal).all():
            is_small = error.max() <= own.goal.diagonal().max()
            return [*notes, f"{stated}." if is_small else f"{stated} (under 2%)."]
        if (own.trimming > goal).any():
            # Nothing bounds what was trimmed away, so no figure is given.
            return [
                *notes,
                "These results are approximate: some moves are too large without jumps.",
            ]
        lattice, grid = ((part / goal).max() for part in (own.lattice, own.interpolation))
        mend = "More nodes per tick" if lattice > grid else "More points, or narrower priors,"
        if lattice <= grid and own.goal.diagonal().max() > GOAL:
            return [*notes, f"{stated}, so these results are approximate."]  # From sampling.
        return [*notes, f"{stated}, so these results are approximate. {mend} would help."]


def assess(
    trades: Trades,
    plan: Plan,
    candidates: Sequence[Candidate],
    posteriors: Sequence[Parameters],
    log_evidence: Floats,
    interpolation: Floats,
    stopped: Callable[[], bool],
    threads: int | None = None,
    depths: Floats = THROUGHOUT,
) -> Accuracy:
    models = list(dict.fromkeys(posteriors))
    which = [models.index(posterior) for posterior in posteriors]
    alike: dict[Plan, list[Parameters]] = {}
    for model in models:
        alike.setdefault(plan.of(candidates[posteriors.index(model)]), []).append(model)
    runner, shifts = Runner(History.of(trades, plan.lattice), stopped, depths=depths), {}
    for own, group in alike.items():
        shifts.update(
            zip(group, _shifts(own, group, runner, threads or available_cores()), strict=True)
        )
    by_candidate = np.array([shifts[posterior] for posterior in posteriors]).T
    lattice, trimming = _SAFETY * np.abs(by_candidate[:, :, None] - by_candidate[:, None])
    differ = np.not_equal.outer(which, which)
    goals = [SAMPLED_GOAL if isinstance(each, Drawn) else GOAL for each in posteriors]
    gaps = np.abs(log_evidence[:, None] - log_evidence)
    return Accuracy(
        names=tuple(candidate.name for candidate in candidates),
        lattice=lattice,
        trimming=trimming,
        interpolation=differ * (np.hypot.outer(interpolation, interpolation) + _QUADRATURE),
        goal=np.maximum(np.maximum.outer(goals, goals), RELATIVE_GOAL * gaps),
        remarks=tuple(about_posterior(posterior) for posterior in posteriors),
        general=about_trades(trades, plan) + about_candidates(trades, plan, candidates),
    )


def _shifts(plan: Plan, models: Sequence[Parameters], runner: Runner, threads: int) -> Floats:
    """For each model, how its log evidence would move on an endless lattice, and a deeper one."""
    stencils = [_stencil(model) for model in models]
    points = [
        {axis.name: float(axis.value(at)) for axis, at in zip(model.axes, row, strict=True)}
        for model, stencil in zip(models, stencils, strict=True)
        for row in stencil
    ]
    names = {name for point in points for name in point}
    table = lane_table(plan, {n: np.array([point.get(n, 0.0) for point in points]) for n in names})

    def log_likelihood(lattice: Lattice, margin: float) -> Floats:
        own = replace(runner, depths=margin * runner.depths)
        return own.totals(pack_lanes(lattice, table))[: len(points)]

    def in_evidence(change: Floats) -> Floats:
        parts = np.split(change, np.cumsum([len(stencil) for stencil in stencils])[:-1])
        return np.array(list(map(_change_in_evidence, models, stencils, parts)))

    # The lattice is compared with a finer one if it is cheap, and with a coarser one if not.
    nodes, depth = plan.lattice.nodes_per_tick, plan.lattice.depth
    few, many = (nodes, 2 * nodes + 1) if nodes < 7 else (nodes // 2 | 1, nodes)
    other_depth = far_deeper(depth) if depth < DEPTHS[-1] else DEPTHS[-2]
    coarse = replace(plan.lattice, nodes_per_tick=few)
    lattices = replace(coarse, nodes_per_tick=many), replace(coarse, depth=other_depth), coarse
    with ThreadPoolExecutor(threads) as pool:
        finer, deeper, present = pool.map(log_likelihood, lattices, (1, 2, 1))
    remaining = nodes**-ORDER / (few**-ORDER - many**-ORDER)
    return np.c_[in_evidence(finer - present) * remaining, in_evidence(deeper - present)]


def _stencil(model: Parameters) -> Floats:
    """The posterior mean, then a step of one sd from it along each axis that has any spread."""
    means, sds = np.array([model.moments(k) for k in range(len(model.axes))]).T
    inward = np.where(means > [np.mean(axis.bounds) for axis in model.axes], -sds, sds)
    return np.vstack([means, (means + np.diag(inward))[sds > 1e-4]])


def _change_in_evidence(model: Parameters, stencil: Floats, change: Floats) -> float:
    steps = stencil[1:] - stencil[0]
    slopes = (change[1:] - change[0]) / (steps**2).sum(axis=1) @ steps
    return change[0] + model.gain(slopes)


def _round_up(error: float) -> str:
    unit = 10.0 ** (ceil(log10(error)) - (1 if error < 0.1 else 2))
    return f"{ceil(error / unit) * unit:g}"
