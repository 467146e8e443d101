"""One model's evidence after each trade, and the paper's way to it: a sum over a grid."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from functools import partial, reduce
from typing import Self

import numpy as np

from .lanes import Lanes
from .memory import Replayed
from .packs import Runner
from .parameters import OnGrid, Parameters, Snapshot
from .plan import Plan, sum_points
from .priors import Floats
from .rule import UNWATCHED, Rule
from .settings import Factor
from .stage_two import Watch
from .surface import Segment, Surface
from .tensors import SparseGrid

# The columns that `advance` returns. The value's moments are in nodes from the price.
LOG_EVIDENCE, MEAN, SQUARE, ERROR = range(4)


class Evidence(ABC):
    """Starts as the model with no factor.

    Until a factor first acts, a model with it *is* the model without, so it is added only then.
    """

    _rule: Rule

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._axes = plan.axes(())
        self._merged: tuple[Rule, Floats, Rule] | None = None
        self._surface: Surface | Replayed = Surface.start(self._lay_out())
        self._snapshots: dict[int, Snapshot] = {}

    def widened(self, factors: frozenset[Factor], runner: Runner) -> Self:
        """The model with these factors, of which the new ones have not acted yet."""
        larger = copy(self)
        larger._axes = self._plan.axes(factors)
        only_rare = all(axis.rare for axis in larger._axes if axis not in self._axes)
        larger._begin(runner, self._surface.position, only_rare)
        return larger

    def advance(self, runner: Runner, stop: int) -> tuple[Floats, dict[int, Snapshot]]:
        """One row for each trade up to `stop`, and the snapshots among them by trade number."""
        rows, self._snapshots = [], {}
        while self._surface.position < stop:
            rows += self._score(self._next_segment(runner, stop), runner)
        return np.concatenate(rows), self._snapshots

    def parameters(self) -> Parameters:
        """The parameters' posterior after the trades so far."""
        return Snapshot(
            self._reader(), self._surface.lanes.layout, self._surface.total
        ).parameters()

    @abstractmethod
    def _reader(self) -> Callable[[Floats], Parameters]:
        """From a log likelihood on the present grid to its posterior."""

    @abstractmethod
    def _lay_out(self) -> Lanes:
        """Get ready for the present axes, and give their lanes."""

    @abstractmethod
    def _score(self, segment: Segment, runner: Runner) -> list[Floats]:
        """Rows for the segment, or for its first trades if the surface is replaced after those."""

    def _begin(self, runner: Runner, position: int, only_rare: bool) -> None:
        """Bring the lanes of new axes up to this trade."""
        self._surface = self._surface.redo(self._lay_out(), runner, position, only_rare)

    def _next_segment(self, runner: Runner, stop: int) -> Segment:
        self._surface, segment = self._surface.advance(runner, stop)
        return segment

    def _rule_for(self, segment: Segment) -> Rule:
        """Over merged trades the rare axes do not change, so they are summed out once."""
        if segment.offsets is None:
            return self._rule
        known = self._merged
        if known is None or known[0] is not self._rule or known[1] is not segment.offsets:
            offsets = segment.lanes.layout.on_grid(segment.offsets)
            summed = self._rule.sum_out(offsets, sum(axis.rare for axis in self._axes))
            known = self._merged = self._rule, segment.offsets, summed
        return known[2]

    def _averages(self, segment: Segment, trades: slice, watch: Watch) -> tuple[Floats, Floats]:
        """As `Rule.averages`."""
        return segment.lanes.layout.averages(self._rule_for(segment), segment.summed[trades], watch)

    def _rows(self, segment: Segment, row: int, log_evidence: Floats, weights: Floats) -> Floats:
        """From the averages of consecutive trades, which begin at this row of the segment."""
        layout, first = segment.lanes.layout, segment.start + row
        used = np.s_[row : row + len(weights), :, : weights.shape[2]]
        mean, rows = segment.mean[used], np.zeros((len(weights), 4))
        rows[:, LOG_EVIDENCE] = log_evidence
        rows[:, MEAN] = np.vecdot(weights, mean).sum(axis=1)
        rows[:, SQUARE] = np.vecdot(weights, segment.variance[used] + mean * mean).sum(axis=1)
        read = self._reader()
        for trade in self._plan.snapshot_trades(first + 1, first + len(mean)):
            total = segment.total(trade - 1 - segment.start)
            self._snapshots[trade] = Snapshot(read, layout, total)
        if first == 0:
            rows[:1, LOG_EVIDENCE] = 0.0  # The priors' total mass, without the rule's error.
        return rows


class GridSum(Evidence):
    def _reader(self) -> Callable[[Floats], Parameters]:
        return partial(OnGrid, self._axes, rule=self._rule)

    def _lay_out(self) -> Lanes:
        grids = [axis.prior.equal_grid(sum_points(axis)) for axis in self._axes]
        self._rule = Rule(
            (None,) * len(grids), reduce(np.add.outer, [weights for _, weights in grids])
        )
        whole = SparseGrid(tuple(sum_points(axis) for axis in self._axes if not axis.rare), np.inf)
        points = [
            axis.coordinate(values) for axis, (values, _) in zip(self._axes, grids, strict=True)
        ]
        return Lanes(self._plan, self._axes, points, whole)

    def _score(self, segment: Segment, runner: Runner) -> list[Floats]:
        return [self._rows(segment, 0, *self._averages(segment, slice(None), UNWATCHED))]
