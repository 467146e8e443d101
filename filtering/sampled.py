"""The evidence of a model with too many parameters for a grid, by importance sampling.

Its lanes are draws from around the posterior, so their number grows with the square of the number
of parameters and not as a power. As the posterior leaves them, new batches are drawn and filtered
over the trades so far. That happens on trade numbers and uses no later trade.
"""

from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from .draws import Batch, Pool, Weighed, coarse, whole_packs
from .evidence import ERROR, LOG_EVIDENCE, MEAN, SQUARE
from .packs import Runner
from .parameters import Drawn, Parameters, Snapshot
from .plan import Lattice, Plan
from .priors import Floats
from .proposal import Proposal
from .settings import Factor
from .unbounded import Unbounded

# Standard errors of the log evidence, in tolerances of the plan: to draw more, and to stop.
_STALE, _FRESH, _AT_THE_END = 7.0, 5.0, 1.6
# The same for the lattice's correction: to place its probes again, and to do without it.
_CORRECTED, _UNCORRECTABLE = 2.0, 5.0
_PATIENCE = 3  # It is tried again after this many times as many trades.
_STATED = 2.5  # Standard errors in the error that is stated.
_FEWEST, _BATCHES_ON_THE_WAY, _MOST = 64, 4, 2048
_TRIES, _WIDER = 5, 1.07
_FEW = 0.3  # With a larger standard error, too few draws count to show where more are needed.
_PROBES_SUIT = 0.25, 3.0  # Their mean square distance, in the posterior's variances.
_BLOCK_VALUES = 1 << 17


class Sampled:
    def __init__(self, plan: Plan, factors: frozenset[Factor] = frozenset()) -> None:
        self._plan = plan
        self._space = Unbounded(plan, plan.axes(factors))
        size = len(self._space.names)
        self._proposal = Proposal.of_prior(size)
        self._usual = whole_packs(max(_FEWEST, (size + 1) * (size + 2) * 1.5))
        self._pool: Pool | None = None
        self._position = self._next_try = self._drawn = 0
        self._limit, self._correction_limit = _FRESH * plan.tolerance, _CORRECTED * plan.tolerance
        self._lattice, self._coarse_again, self._is_exhausted = coarse(plan), 0, False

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
        pool = self._pool
        if pool is None:
            pool = self._with_batch(Pool((), None), self._proposal, self._usual, runner)
        while (start := self._position) < stop:
            # What is filtered past a new batch is wasted.
            size = min(max(8, start // 16), _BLOCK_VALUES // len(pool))
            end = min(stop, start + size, *[last + 1] * (start <= last))
            after, out = pool.advanced(runner, start, end)
            trades, weighed = np.arange(start, end), pool.weighed(out[0])
            is_stale = (weighed.sampling_error > self._limit) & (trades >= self._next_try)
            due = is_stale | (weighed.correction_error > self._correction_limit) | (trades == last)
            kept = int(np.argmax(due)) if due.any() else len(due)
            rows.append(self._rows(weighed, out)[:kept])
            snapshots |= self._snapshots(pool, weighed, start, start + kept)
            self._position = min(end, start + kept + 1)
            if due.any():
                if self._position < end:
                    after, _ = pool.advanced(runner, start, self._position)
                after = self._renewed(after, runner)
                weighed = after.weighed(after.last[0])
                rows.append(self._rows(weighed, after.last))
                snapshots |= self._snapshots(after, weighed, start + kept, self._position)
            self._pool = pool = after
        table = np.concatenate(rows)
        if len(table) == stop:
            table[0, [LOG_EVIDENCE, ERROR]] = 0.0  # The priors' total mass.
        return table, snapshots

    def parameters(self) -> Parameters:
        assert self._pool is not None
        return self._snapshot(self._pool, self._pool.weighed(self._pool.last[0]), 0).parameters()

    def _start_from(
        self, names: list[str], mean: Floats, covariance: Floats, position: int
    ) -> None:
        known = [self._space.names.index(name) for name in names]
        centre, root = (part.copy() for part in self._proposal)
        centre[known], root[np.ix_(known, known)] = mean, np.linalg.cholesky(covariance)
        self._proposal, self._position = Proposal(centre, root), position

    def _renewed(self, pool: Pool, runner: Runner) -> Pool:
        tolerance = self._plan.tolerance
        if self._position == self._plan.last_trade + 1:
            return self._finished(pool, runner)
        aim, most = _FRESH * tolerance, _BATCHES_ON_THE_WAY * self._usual
        pool = self._settled(pool, runner, aim, most, _TRIES)
        self._limit = max(_STALE * tolerance, min(_FEW, 1.3 * pool.error))
        self._correction_limit = max(_CORRECTED * tolerance, 1.5 * pool.correction_error)
        self._next_try = self._position + self._position // 8 * (pool.error > aim)
        return pool

    def _finished(self, pool: Pool, runner: Runner) -> Pool:
        """Draws that placed the proposals would understate the evidence, so all are made anew."""
        aim = _AT_THE_END * self._plan.tolerance
        trained = self._settled(pool, runner, 2 * aim, _MOST // 3, 3 * _TRIES)
        growth = min(max(1.0, (trained.error / aim) ** 2), _MOST / len(trained))
        pool = Pool((), trained.probes)
        for batch in trained.batches:
            wider = batch.proposal._replace(root=_WIDER * batch.proposal.root)
            count = whole_packs(max(growth * len(batch.points), self._usual))
            pool = self._with_batch(pool, wider, count, runner)
        if pool.error > 2 * aim:
            pool = self._grown(pool, runner, 2 * aim, 2 * _MOST, _TRIES)
        self._is_exhausted = pool.error > 2 * aim
        return pool

    def _settled(self, pool: Pool, runner: Runner, aim: float, most: int, tries: int) -> Pool:
        """Grown on the coarse lattice if probes can correct that, and else on the fine one."""
        plan = self._plan
        if self._lattice != coarse(plan) and self._position >= self._coarse_again:
            pool = self._moved(pool, coarse(plan), runner)
        for _ in range(2):
            if pool.correction_error > _CORRECTED * plan.tolerance:
                self._refit(pool)
                probes = Batch.of_probes(self._space, self._proposal, runner, self._position)
                pool = replace(pool, probes=probes)
            pool = self._grown(pool, runner, aim, most, tries)
            if pool.correction_error < _UNCORRECTABLE * plan.tolerance:
                return pool
        self._coarse_again = _PATIENCE * self._position
        return self._grown(self._moved(pool, plan.lattice, runner), runner, aim, most, tries)

    def _moved(self, pool: Pool, lattice: Lattice, runner: Runner) -> Pool:
        self._refit(pool)
        self._lattice = lattice
        return self._with_batch(Pool((), None), self._proposal, self._usual, runner)

    def _refit(self, pool: Pool) -> Floats:
        """Fit the proposal to the pool. Gives the pool's log weights."""
        log_weights = pool.weighed(pool.last[0]).log_weights[0]
        log_posterior = log_weights + pool.log_mixture
        self._proposal = self._proposal.fitted(pool.points, log_posterior, log_weights)
        return log_weights

    def _grown(self, pool: Pool, runner: Runner, aim: float, most: int, tries: int) -> Pool:
        """With new batches until the error is small: on the whole posterior, or on its gaps."""
        for tried in range(2 * tries):
            if pool.error < (aim if tried < tries else _FEW):
                break
            log_weights, proposal = self._refit(pool), self._proposal
            if tried % 2 and pool.error < _FEW:
                proposal = proposal.patch(pool.points, log_weights)
            pool = self._with_batch(pool, proposal, self._usual, runner).pruned(most)
        return pool

    def _with_batch(self, pool: Pool, proposal: Proposal, count: int, runner: Runner) -> Pool:
        space, lattice, self._drawn = self._space, self._lattice, self._drawn + 1
        points = proposal.draw(count, self._drawn)
        batch = Batch.drawn(space, proposal, points, [lattice], runner, self._position)
        pool = replace(pool, batches=(*pool.batches, batch))
        if lattice == self._plan.lattice or (pool.probes and self._suits(pool.probes)):
            return pool
        return replace(pool, probes=Batch.of_probes(space, self._proposal, runner, self._position))

    def _suits(self, probes: Batch) -> bool:
        squares = self._proposal.standardised(probes.points) ** 2
        return not squares.size or _PROBES_SUIT[0] < squares.mean() < _PROBES_SUIT[1]

    def _snapshots(
        self, pool: Pool, weighed: Weighed, start: int, stop: int
    ) -> dict[int, Snapshot]:
        trades = self._plan.snapshot_trades(start + 1, stop)
        return {trade: self._snapshot(pool, weighed, trade - 1 - start) for trade in trades}

    def _snapshot(self, pool: Pool, weighed: Weighed, row: int) -> Snapshot:
        read = partial(
            Drawn,
            self._space.axes,
            at=pool.at,
            is_exhausted=self._is_exhausted,
        )
        return Snapshot(read, None, weighed.log_weights[row].copy())

    def _rows(self, weighed: Weighed, out: Floats) -> Floats:
        unit = self._plan.grid_nodes / self._lattice.nodes_per_tick
        mean, variance = out[1:, :, : weighed.shares.shape[1]]
        rows = np.empty((len(mean), 4))
        rows[:, LOG_EVIDENCE] = weighed.log_evidence
        rows[:, MEAN] = unit * (weighed.shares * mean).sum(axis=1)
        rows[:, SQUARE] = unit**2 * (weighed.shares * (variance + mean * mean)).sum(axis=1)
        rows[:, ERROR] = _STATED * np.hypot(weighed.sampling_error, weighed.correction_error)
        return rows
