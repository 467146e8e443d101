"""Lanes that were drawn at random, and their importance weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from .kernels import PackLaw
from .lanes import lane_table
from .packs import NO_BELIEF, Belief, Runner, pack_lanes
from .plan import Lattice, Plan
from .priors import Floats
from .proposal import Proposal, shares
from .simd import WIDTH
from .unbounded import Unbounded

_BLOCK_VALUES = 1 << 17
_SPARE_PROBES = 6
_WORTH_KEEPING = 0.5  # A batch stays if it cuts the variance this well, against the average lane.


@dataclass(frozen=True)
class Batch:
    """Draws from one proposal, filtered up to some trade."""

    proposal: Proposal
    points: Floats  # In unbounded coordinates.
    at: Floats  # In the axes' own.
    log_prior: Floats
    packs: list[PackLaw]
    beliefs: list[Belief]
    last: Floats  # By (3, lane): the log likelihood so far, the value's mean and its variance.

    @classmethod
    def drawn(
        cls,
        space: Unbounded,
        proposal: Proposal,
        points: Floats,
        lattices: Sequence[Lattice],
        runner: Runner,
        stop: int,
    ) -> Self:
        """The points are filtered on each lattice in turn."""
        at, log_prior = space.placed(points)
        table = lane_table(space.plan, space.values(at))
        packs = [pack for lattice in lattices for pack in pack_lanes(lattice, table)]
        beliefs, last = [NO_BELIEF] * len(packs), np.zeros((3, len(packs) * WIDTH))
        block = _BLOCK_VALUES // last.shape[1]
        for start in range(0, stop, block):
            beliefs, out = runner.filter(packs, beliefs, start, min(stop, start + block))
            last = np.vstack([last[0] + out[0].sum(axis=0, dtype=float), out[1:, -1]], dtype=float)
        return cls(proposal, points, at, log_prior, packs, beliefs, last)

    @classmethod
    def of_probes(cls, space: Unbounded, proposal: Proposal, runner: Runner, stop: int) -> Self:
        """A few draws on the grid's lattice and on the plan's finer one."""
        count = whole_packs(len(proposal.mean) + 1 + _SPARE_PROBES)
        points, lattices = (
            proposal.draw(2 * count, 0)[::2],
            [coarse(space.plan), space.plan.lattice],
        )
        return cls.drawn(space, proposal, points, lattices, runner, stop)


class Weighed(NamedTuple):
    """By trade, and then by draw."""

    log_weights: Floats
    shares: Floats
    log_evidence: Floats
    sampling_error: Floats  # Standard errors of the log evidence.
    correction_error: Floats


@dataclass(frozen=True)
class Pool:
    """Batches that are weighted as if drawn from the mixture of their proposals.

    A plane through what the finer lattice adds at the `probes` corrects all the draws.
    """

    batches: tuple[Batch, ...]
    probes: Batch | None

    @cached_property
    def points(self) -> Floats:
        return np.concatenate([batch.points for batch in self.batches])

    @cached_property
    def at(self) -> Floats:
        return np.concatenate([batch.at for batch in self.batches])

    @cached_property
    def log_mixture(self) -> Floats:
        return np.logaddexp.reduce(self._log_parts, axis=0) - np.log(len(self))

    @property
    def last(self) -> Floats:
        """The `out` of the last trade."""
        return np.concatenate([batch.last for batch in self._members], axis=1)[:, None]

    @property
    def error(self) -> float:
        """The sampling error after the last trade."""
        return float(self.weighed(self.last[0]).sampling_error[0])

    @property
    def correction_error(self) -> float:
        return float(self.weighed(self.last[0]).correction_error[0])

    def __len__(self) -> int:
        return len(self.points)

    def advanced(self, runner: Runner, start: int, stop: int) -> tuple[Self, Floats]:
        """Also `Batch.last` after each trade, by (3, trade, lane)."""
        packs = [pack for batch in self._members for pack in batch.packs]
        before = [belief for batch in self._members for belief in batch.beliefs]
        beliefs, out = runner.filter(packs, before, start, stop)
        out = out.astype(float)
        out[0, 0] += self.last[0, 0]  # So that the sums do not depend on how trades are chunked.
        np.cumsum(out[0], axis=0, out=out[0])
        members, first = [], 0
        for batch in self._members:
            end = first + len(batch.packs)
            last = out[:, -1, first * WIDTH : end * WIDTH].copy()
            members.append(replace(batch, beliefs=beliefs[first:end], last=last))
            first = end
        probes = members.pop() if self.probes else None
        after = type(self)(tuple(members), probes)
        # What is cached depends on the draws alone.
        vars(after).update(vars(self) | vars(after))
        return after, out

    def weighed(self, totals: Floats) -> Weighed:
        """From log likelihoods by (trade, lane)."""
        log_weights, misfit, withheld = totals[:, : len(self)] + self._log_ratio, 0.0, 0.0
        if self.probes:
            rough, fine = np.split(totals[:, len(self) :, None], 2, axis=1)
            to_draws, to_misses = self._corrections
            gain = fine - rough
            # Followed up beyond the probes, the plane could make a peak where there is none.
            # Not followed down, it would let the coarse lattice's own peak through.
            plane = (to_draws @ gain)[..., 0]
            withheld = np.maximum(0, plane - gain.max(axis=1))
            log_weights = log_weights + (plane - withheld)
            squares = ((to_misses @ gain) ** 2).sum(axis=(1, 2))
            misfit = np.sqrt(squares / np.trace(to_misses) / len(to_misses))
        peak = log_weights.max(axis=1)
        weights = np.exp(log_weights - peak[:, None])
        total = weights.sum(axis=1)
        weights /= total[:, None]
        # Or there is a peak, and the posterior presses towards it.
        correction_error = np.hypot(misfit, (weights * withheld).sum(axis=1))
        # Mirrored draws are not independent, but their pairs are.
        pairs = weights[:, ::2] + weights[:, 1::2]
        counts = np.array([len(batch.points) // 2 for batch in self.batches])
        by_batch = np.add.reduceat(pairs, np.cumsum(counts) - counts, axis=1)
        variance = np.maximum(0, (pairs**2).sum(axis=1) - (by_batch**2 / counts).sum(axis=1))
        log_evidence = peak + np.log(total / len(self))
        return Weighed(log_weights, weights, log_evidence, np.sqrt(variance), correction_error)

    def pruned(self, most: int) -> Self:
        """Without old batches that no longer pay their way, nor more than `most` draws."""
        if len(self.batches) == 1:
            return self
        squares = self.weighed(self.last[0]).shares[0] ** 2
        others = np.maximum(1 - shares(self._log_parts.T)[:, :-1], 1e-6)
        sizes = np.array([len(batch.points) for batch in self.batches[:-1]])
        worth = (squares @ (1 / others) / squares.sum() - 1) * len(self) / sizes
        if worth.min() > _WORTH_KEEPING and len(self) <= most:
            return self
        kept = tuple(batch for k, batch in enumerate(self.batches) if k != worth.argmin())
        return replace(self, batches=kept).pruned(most)

    @property
    def _members(self) -> tuple[Batch, ...]:
        return (*self.batches, self.probes) if self.probes else self.batches

    @cached_property
    def _log_parts(self) -> Floats:
        """By (batch, draw): how densely that batch draws there."""
        return np.array(
            [b.proposal.log_density(self.points) + np.log(len(b.points)) for b in self.batches]
        )

    @cached_property
    def _log_ratio(self) -> Floats:
        return np.concatenate([batch.log_prior for batch in self.batches]) - self.log_mixture

    @cached_property
    def _corrections(self) -> tuple[Floats, Floats]:
        """From the gains at the probes to those at the draws, and to the plane's misses."""
        assert self.probes
        middle, spread = self.probes.at.mean(axis=0), self.probes.at.std(axis=0) + 1e-9
        at_probes, at_draws = (
            np.column_stack([np.ones(len(at)), (at - middle) / spread])
            for at in (self.probes.at, self.at)
        )
        fit = np.linalg.pinv(at_probes, rtol=1e-4)
        return at_draws @ fit, np.eye(len(at_probes)) - at_probes @ fit


def coarse(plan: Plan) -> Lattice:
    return replace(plan.lattice, nodes_per_tick=plan.grid_nodes)


def whole_packs(count: float) -> int:
    return WIDTH * ceil(count / WIDTH)
