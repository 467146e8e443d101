"""One model's evidence after each trade: the paper's sum over a grid, or the integral."""

from abc import ABC, abstractmethod
from copy import copy
from math import ceil
from typing import Self

import numpy as np

from . import box as boxes
from . import chebyshev
from .axes import Axis
from .chebyshev import Span
from .errors import Cancelled
from .focus import Focus
from .lanes import Lanes
from .packs import Runner
from .parameters import Continuous, OnGrid, Parameters
from .plan import Plan, sum_points
from .priors import Floats
from .rule import Posterior, Rule
from .settings import Factor
from .surface import Segment, Surface

# The columns that `advance` returns. The value's moments are in nodes from the price.
LOG_EVIDENCE, MEAN, SQUARE, ERROR = range(4)
_BLOCK_POINTS = 1 << 17  # Of a rule, times trades: about what stays in cache.
_REFIT_GROWTH = 1.5
_MOST_MOVES = 12


class Evidence(ABC):
    """Starts as the model with no factor.

    Until a factor first acts, a model with it *is* the model without, so it is added only then.
    """

    _surface: Surface
    _rule: Rule

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.factors: frozenset[Factor] = frozenset()
        self._axes = plan.axes(self.factors)
        self._error = 0.0
        self._merged: tuple[Rule, Floats, Rule] | None = None
        self._surface = Surface.start(self._lay_out())

    def adding(self, factors: frozenset[Factor], runner: Runner) -> Self:
        """The larger model, at the same trade."""
        larger = copy(self)
        larger.factors = self.factors | factors
        larger._axes = self._plan.axes(larger.factors)
        larger._surface = self._surface.redo(larger._lay_out(), runner, self._surface.position)
        return larger

    def advance(self, runner: Runner, stop: int) -> Floats:
        """One row for each trade up to `stop`."""
        rows = []
        while self._surface.position < stop:
            limit = min(stop, self._look_ahead())
            self._surface, segment = self._surface.advance(runner, limit)
            rows += self._score(segment, runner)
        return np.concatenate(rows)

    @abstractmethod
    def parameters(self) -> Parameters:
        """The parameters' posterior after the trades so far."""

    @abstractmethod
    def _lay_out(self) -> Lanes:
        """Get ready for the present axes, and give their lanes."""

    @abstractmethod
    def _score(self, segment: Segment, runner: Runner) -> list[Floats]:
        """Rows for the segment, or for its first trades if the surface is replaced after those."""

    def _look_ahead(self) -> float:
        return np.inf

    def _rule_for(self, segment: Segment) -> Rule:
        if segment.offsets is None:
            return self._rule
        known = self._merged
        if known is None or known[0] is not self._rule or known[1] is not segment.offsets:
            offsets = segment.lanes.on_grid(segment.offsets)
            summed = self._rule.sum_out(offsets, sum(axis.rare for axis in self._axes))
            known = self._merged = self._rule, segment.offsets, summed
        return known[2]

    def _posterior(self, segment: Segment, rows: slice) -> Posterior:
        return self._rule_for(segment).posterior(segment.lanes.on_grid(segment.summed[rows]))

    def _rows(self, segment: Segment, first: int, count: int, posterior: Posterior) -> Floats:
        mean, variance = segment.mean[first : first + count], segment.variance[first : first + count]
        moments = segment.lanes.on_grid(np.stack([mean, variance + mean * mean], axis=1))
        marginals = [marginal[:count] for marginal in posterior.marginals]
        rows = np.empty((count, 4))
        rows[:, LOG_EVIDENCE] = posterior.log_evidence[:count]
        rows[:, [MEAN, SQUARE]] = self._rule_for(segment).expect(moments, marginals)
        rows[:, ERROR] = self._error
        if segment.start + first == 0:
            rows[0, LOG_EVIDENCE] = 0.0  # The priors' total mass, without the rule's error.
        return rows


class GridSum(Evidence):
    def parameters(self) -> Parameters:
        return OnGrid(self._axes, self._surface.log_likelihood, self._rule)

    def _lay_out(self) -> Lanes:
        grids = [axis.prior.equal_grid(sum_points(axis)) for axis in self._axes]
        self._rule = Rule.product([None] * len(grids), [weights for _, weights in grids])
        return Lanes(self._plan, self._axes, [values for values, _ in grids])

    def _score(self, segment: Segment, runner: Runner) -> list[Floats]:
        return [self._rows(segment, 0, len(segment), self._posterior(segment, slice(None)))]


class Integral(Evidence):
    """Every choice of box and rule falls on a trade number and uses no later trade."""

    _focus: Focus

    def __init__(self, plan: Plan) -> None:
        self._box: dict[Axis, Span] = {}
        self._windows: dict[Axis, Span] = {}
        self._escapes = 0
        super().__init__(plan)

    def parameters(self) -> Parameters:
        box, windows = list(self._box.values()), self._focus.windows
        return Continuous(self._axes, self._surface.log_likelihood, box, windows)

    def _lay_out(self) -> Lanes:
        self._box = {axis: self._box.get(axis) or boxes.whole_range(axis) for axis in self._axes}
        self._refit_at = 0
        values = [axis.value(chebyshev.nodes(span)) for axis, span in self._box.items()]
        sparse = not any(axis.prior.points for axis in self._axes if not axis.rare)
        return Lanes(self._plan, self._axes, values, sparse)

    def _look_ahead(self) -> float:
        # What is filtered past a move of the box is wasted.
        return max(self._refit_at, self._surface.position) + 1

    def _score(self, segment: Segment, runner: Runner) -> list[Floats]:
        rows, done = [], 0
        while done < len(segment):
            if runner.stopped():
                raise Cancelled
            due = self._refit_at - segment.start
            if done < due:
                rule = self._rule_for(segment)
                stop = min(due, done + max(1, _BLOCK_POINTS // rule.log_weights.size))
                posterior = self._posterior(segment, slice(done, stop))
                unfit = self._focus.outgrown(posterior)
                count = int(np.argmax(unfit)) if unfit.any() else len(unfit)
                if count:
                    rows.append(self._rows(segment, done, count, posterior))
                done += count
                if not unfit.any():
                    continue
            fitted = self._refit(segment, done, runner)
            row = done if fitted is segment else 0
            posterior = self._posterior(fitted, slice(row, row + 1))
            rows.append(self._rows(fitted, row, 1, posterior))
            if fitted is not segment:
                break
            done += 1
        return rows

    def _refit(self, segment: Segment, row: int, runner: Runner) -> Segment:
        """Suit the box and the rule to one trade. If the box moves, gives that trade's new segment."""
        trade = segment.start + row
        for moves_left in range(_MOST_MOVES, -1, -1):
            box, values = list(self._box.values()), segment.total(row)
            guess = [self._windows.get(a, span._replace(count=min(span.count**2, 12))) for a, span in self._box.items()]
            self._focus = Focus.fit(self._axes, box, guess, values)
            self._rule = self._focus.rule
            self._windows = dict(zip(self._axes, self._focus.windows, strict=True))
            better, self._error = boxes.review(self._focus, values, self._escapes, moves_left < _MOST_MOVES)
            if better == box or not moves_left:
                break
            self._escapes += any(any(self._focus.beyond(k)) for k in self._focus.free)
            self._box = dict(zip(self._axes, better, strict=True))
            before = self._surface.redo(self._lay_out(), runner, trade)
            (self._surface, segment), row = before.advance(runner, trade + 1), 0
        self._refit_at = max(trade + 8, ceil(trade * _REFIT_GROWTH))
        return segment
