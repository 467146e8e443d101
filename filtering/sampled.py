"""The evidence of a model with too many parameters for a grid, by importance sampling.

Its lanes are draws from around the posterior, so their number grows with the square of the number
of parameters and not as a power. Once the posterior has left them they are drawn again, and the
trades so far are filtered again. That happens on trade numbers and uses no later trade.
"""

from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Self

import numpy as np

from .evidence import ERROR, LOG_EVIDENCE, MEAN, SQUARE
from .lanes import lane_table
from .packs import NO_BELIEF, Belief, PackLaw, Runner, pack_lanes
from .parameters import Drawn, Parameters, Snapshot
from .plan import Plan
from .priors import Floats
from .proposal import Proposal, shares, standard_error
from .settings import Factor
from .simd import WIDTH
from .unbounded import Unbounded

# Standard errors of the log evidence, in tolerances of the plan: to draw again, and to stop.
_STALE, _FRESH, _AT_THE_END = 8.0, 5.0, 1.25
_STATED = 2.0  # Standard errors in the error that is stated.
_TRIES, _FEWEST, _MOST_ON_THE_WAY, _MOST = 8, 64, 4, 2048
_BLOCK_VALUES = 1 << 17


@dataclass(frozen=True)
class _Lanes:
    """Draws that have been filtered up to `position`."""

    points: Floats  # In unbounded coordinates.
    at: Floats  # In the axes' own.
    log_prior: Floats
    log_proposal: Floats
    packs: list[PackLaw]  # Any on the plan's finer lattice come last, and repeat some draws.
    spread_gain: Floats  # From what that lattice adds at those draws, to all of them.
    position: int
    beliefs: list[Belief]
    total: Floats

    @property
    def count(self) -> int:
        return len(self.points)

    def advanced(self, runner: Runner, stop: int) -> tuple[Self, Floats]:
        """Also the log likelihood so far, the value's mean and its variance, by (trade, lane)."""
        beliefs, out = runner.filter(self.packs, self.beliefs, self.position, stop)
        out = out.astype(float)
        out[0, 0] += self.total  # So that the sums do not depend on how trades are chunked.
        np.cumsum(out[0], axis=0, out=out[0])
        return replace(self, position=stop, beliefs=beliefs, total=out[0, -1].copy()), out

    def log_weights(self, totals: Floats) -> tuple[Floats, Floats]:
        """By (trade, draw), and the standard error of the lattice's correction."""
        log_weights = totals[:, : self.count] + (self.log_prior - self.log_proposal)
        if not (probes := self.spread_gain.shape[1]):
            return log_weights, np.zeros(len(totals))
        gain = totals[:, self.count :] - totals[:, : 2 * probes : 2]
        spread = (self.spread_gain @ gain[..., None])[..., 0]
        misses = ((spread[:, : 2 * probes : 2] - gain) ** 2).sum(axis=1)
        return log_weights + spread, np.sqrt(misses / (probes - self.points.shape[1] - 1) / probes)


class Sampled:
    def __init__(self, plan: Plan, factors: frozenset[Factor] = frozenset()) -> None:
        self._plan = plan
        self._space = Unbounded(plan, plan.axes(factors))
        size = len(self._space.names)
        self._proposal = Proposal.of_prior(size)
        self._usual = _rounded(max(_FEWEST, 2 * (size + 1) * (size + 2)))
        self._lanes: _Lanes | None = None
        self._position, self._limit, self._next_try = 0, 0.0, 0
        self._is_exhausted = False

    @classmethod
    def beyond(
        cls, plan: Plan, factors: frozenset[Factor], known: Parameters, position: int
    ) -> Self:
        """The model with these factors, from the posterior of one on a grid that has fewer."""
        larger = cls(plan, factors)
        values, mass = known.weighted_values()
        names = [name for name in larger._space.names if name in values]
        points = np.reshape([larger._space.roughly(n, values[n]) for n in names], (-1, len(mass)))
        mean = points @ mass
        covariance = (points.T - mean).T * mass @ (points.T - mean)
        larger._start_from(names, mean, covariance + 1e-10 * np.eye(len(names)), position)
        return larger

    def widened(self, factors: frozenset[Factor], runner: Runner) -> "Sampled":
        """The model with these factors, of which the new ones have not acted yet."""
        larger, (mean, root) = Sampled(self._plan, factors), self._proposal
        larger._start_from(self._space.names, mean, root @ root.T, self._position)
        return larger

    def advance(self, runner: Runner, stop: int) -> tuple[Floats, dict[int, Snapshot]]:
        """One row for each trade up to `stop`, and the snapshots among them by trade number."""
        rows, snapshots, last = [], {}, self._plan.last_trade
        while (start := self._position) < stop:
            lanes = self._lanes or self._filtered(self._usual, runner, start)[0]
            # What is filtered past a new draw is wasted.
            size = min(max(16, start // 8), _BLOCK_VALUES // lanes.count)
            end = min(stop, start + size, *[last + 1] * (start <= last))
            lanes, out = lanes.advanced(runner, end)
            block = self._rows(lanes, out)
            trades = np.arange(start, end)
            is_stale = (block[:, ERROR] > _STATED * self._limit) & (trades >= self._next_try)
            due = is_stale | (trades == last)
            kept = int(np.argmax(due)) if due.any() else len(due)
            rows.append(block[:kept])
            snapshots |= self._snapshots(lanes, start, out[0, :kept])
            if due.any():
                lanes, out = self._drawn_again(lanes, out[0, kept], runner, start + kept)
                rows.append(self._rows(lanes, out))
                snapshots |= self._snapshots(lanes, start + kept, out[0])
            self._lanes, self._position = lanes, lanes.position
        table = np.concatenate(rows)
        if len(table) == stop:
            table[0, [LOG_EVIDENCE, ERROR]] = 0.0  # The priors' total mass.
        return table, snapshots

    def parameters(self) -> Parameters:
        assert self._lanes is not None
        return self._snapshot(self._lanes, self._lanes.total).parameters()

    def _start_from(
        self, names: list[str], mean: Floats, covariance: Floats, position: int
    ) -> None:
        known = [self._space.names.index(name) for name in names]
        centre, root = (part.copy() for part in self._proposal)
        centre[known], root[np.ix_(known, known)] = mean, np.linalg.cholesky(covariance)
        self._proposal, self._position = Proposal(centre, root), position
        self._limit = _FRESH * self._plan.tolerance

    def _drawn_again(
        self, lanes: _Lanes, total: Floats, runner: Runner, trade: int
    ) -> tuple[_Lanes, Floats]:
        """Lanes that suit this trade and have been filtered through it, and its `out`."""
        tolerance, count, best = self._plan.tolerance, self._usual, np.inf
        is_last, tries = trade == self._plan.last_trade, 0
        while True:
            log_weights = lanes.log_weights(total[None])[0][0]
            error = float(standard_error(shares(log_weights)))
            self._proposal = self._proposal.fitted(
                lanes.points, log_weights + lanes.log_proposal, log_weights
            )
            is_final = is_last and (error < _FRESH * tolerance or tries >= _TRIES)
            if is_final:
                count = _rounded(lanes.count * 1.2 * (error / (_AT_THE_END * tolerance)) ** 2)
                count = min(max(count, self._usual), _MOST)
            lanes, out = self._filtered(count, runner, trade + 1, batch=tries)
            total, tries = lanes.total, tries + 1
            error = float(standard_error(shares(lanes.log_weights(total[None])[0][0])))
            if is_final and (error < 1.2 * _AT_THE_END * tolerance or count == _MOST):
                self._is_exhausted = count == _MOST
                break
            if not is_last and (error < _FRESH * tolerance or tries >= _TRIES):
                break
            if tries > _TRIES + 3:
                break
            if error > 0.7 * best:  # The posterior is not normal, so it takes more lanes.
                count = min(2 * count, _MOST_ON_THE_WAY * self._usual)
            best = min(best, error)
        self._limit = max(_STALE * tolerance, 1.3 * error)
        self._next_try = trade + 1 + (trade // 16 if tries >= _TRIES else 0)
        return lanes, out

    def _filtered(
        self, count: int, runner: Runner, stop: int, batch: int = 0
    ) -> tuple[_Lanes, Floats]:
        """New draws from the proposal, and the `out` of the last trade before `stop`."""
        plan, (points, log_proposal) = self._plan, self._proposal.draw(count, batch)
        at, log_prior = self._space.placed(points)
        coarse = replace(plan.lattice, nodes_per_tick=plan.grid_nodes)
        packs, spread = pack_lanes(coarse, self._table(at)), np.empty((count, 0))
        if coarse != plan.lattice:
            probes = WIDTH * ceil((points.shape[1] + 7) / WIDTH)
            packs += pack_lanes(plan.lattice, self._table(at[: 2 * probes : 2]))
            terms = np.column_stack([np.ones(count), at - at.mean(axis=0)])
            spread = terms @ np.linalg.pinv(terms[: 2 * probes : 2], rtol=1e-8)
        beliefs, total = [NO_BELIEF] * len(packs), np.zeros(len(packs) * WIDTH)
        lanes = _Lanes(points, at, log_prior, log_proposal, packs, spread, 0, beliefs, total)
        out = np.empty((3, 0, len(total)))
        while lanes.position < stop:
            lanes, out = lanes.advanced(runner, min(stop, lanes.position + _BLOCK_VALUES // count))
        return lanes, out[:, -1:]

    def _table(self, at: Floats) -> dict[str, Floats]:
        return lane_table(self._plan, self._space.values(at))

    def _rows(self, lanes: _Lanes, out: Floats) -> Floats:
        log_weights, correction_error = lanes.log_weights(out[0])
        peak = log_weights.max(axis=1)
        weights = np.exp(log_weights - peak[:, None])
        total = weights.sum(axis=1)
        weights /= total[:, None]
        mean, variance = out[1:, :, : lanes.count]
        rows = np.empty((len(weights), 4))
        rows[:, LOG_EVIDENCE] = peak + np.log(total / lanes.count)
        rows[:, MEAN] = (weights * mean).sum(axis=1)
        rows[:, SQUARE] = (weights * (variance + mean * mean)).sum(axis=1)
        rows[:, ERROR] = _STATED * np.hypot(standard_error(weights), correction_error)
        return rows

    def _snapshots(self, lanes: _Lanes, start: int, totals: Floats) -> dict[int, Snapshot]:
        trades = self._plan.snapshot_trades(start + 1, start + len(totals))
        return {trade: self._snapshot(lanes, totals[trade - 1 - start]) for trade in trades}

    def _snapshot(self, lanes: _Lanes, total: Floats) -> Snapshot:
        (log_weights,), (error,) = lanes.log_weights(total[None])
        read = partial(
            Drawn,
            self._space.axes,
            at=lanes.at,
            correction_error=_STATED * error,
            is_exhausted=self._is_exhausted,
        )
        return Snapshot(read, None, log_weights)


def _rounded(count: float) -> int:
    return WIDTH * ceil(count / WIDTH)
