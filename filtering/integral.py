"""The evidence as an integral over the continuous prior.

The lanes sit on a box (box.py) and the rule on windows inside it (focus.py). Both are checked at
every trade, and refitted at the first that they do not suit, using no later trade.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from . import chebyshev
from .axes import Axis
from .box import Review, inside_prior, whole_range
from .chebyshev import Span
from .errors import Cancelled
from .evidence import ERROR, Evidence
from .focus import Focus
from .lanes import Lanes
from .packs import Runner
from .parameters import Continuous, Parameters
from .plan import Plan
from .priors import Floats
from .probes import Probes, growth
from .settings import EFFECT_NAMES
from .stage_two import Watch
from .surface import Segment, first_true
from .tensors import sparse_grid

_REFIT_GROWTH, _FEWEST_BETWEEN = 2, 24  # Of the trades between refits that nothing calls for.
# Before this trade the posterior changes fast, and a refit costs more than spare points and nodes.
_EARLY, _SPARE_POINTS, _SPARE_NODES = 256, 0.15, 0.6  # These two are powers of how early it is.
_WORTH_NARROWING = 1000  # Steps of one pack and state: fewer cost less than a move does.
_MOST_MOVES, _MOST_LANES = 12, 1500
_LATE = 1.6  # Between refits, the error may grow to this many times the tolerance.
_KINKED_PATIENCE = 4.0
# Kinks can be too sharp to follow. Past so many passes of a pack over the day, patience grows fast.
_PASSES_ON_THE_WAY, _PASSES_IN_ALL, _SHORTEST_DAY = 80, 160, 2000
# What a step counts for: a deep window is dear, and a smooth surface is cheap and worth following.
_DEEP_STEP, _SMOOTH_STEP = 4.0, 0.25
_ROUGH = 0.25  # A smaller error is always worth more nodes.
_SPARSEST = 1.35  # The norm of a new sparse grid.
_FIRST_POINTS = 12
_FARTHEST = 2.5  # From the probes' middle to the posterior, in half widths of their region.


class Integral(Evidence):
    _focus: Focus
    _watch: Watch

    def __init__(self, plan: Plan) -> None:
        # These are replaced, never changed, since a widened model starts as a shallow copy.
        self._box: dict[Axis, Span] = {}
        self._windows: dict[Axis, Span] = {}
        self._probed: dict[Axis, Span] = {}
        self._escapes, self._tolerance = 0, plan.tolerance
        self._rare_error = self._correction_error = self._error_limit = self._correction_limit = 0.0
        self._distance = 0.0  # As for _FARTHEST.
        self._norm = _SPARSEST  # Of the sparse grid.
        self._best_copy = self._refitted_at = 0
        self._spent = 0.0  # Steps of one pack.
        super().__init__(plan)

    def _reader(self) -> Callable[[Floats], Parameters]:
        return partial(
            Continuous,
            self._axes,
            box=self._focus.box,
            windows=self._focus.windows,
            correction_error=self._correction_error,
            is_exhausted=self._passes > _PASSES_IN_ALL,
        )

    def _lay_out(self) -> Lanes:
        self._box = {
            axis: inside_prior(axis, self._box[axis]) if axis in self._box else whole_range(axis)
            for axis in self._axes
        }
        self._refit_at = 0
        common = [axis for axis in self._axes if not axis.rare]
        spans = [self._box[axis] for axis in common]
        is_fixed = any(axis.prior.points for axis in common)
        grid = sparse_grid(tuple(s.count for s in spans), np.inf if is_fixed else self._norm)
        probes = Probes(common, spans, [self._probed_region(axis) for axis in common], grid)
        points = [chebyshev.nodes(span) for span in self._box.values()]
        return Lanes(self._plan, self._axes, points, grid, probes)

    def _next_segment(self, runner: Runner, stop: int) -> Segment:
        # What is filtered past a move of the box is wasted.
        stop = min(stop, max(self._refit_at, self._surface.position) + 1)
        return super()._next_segment(runner, stop)

    def _score(self, segment: Segment, runner: Runner) -> list[Floats]:
        rows, done, fitted = [], 0, -1
        while True:
            if runner.stopped():
                raise Cancelled
            if done < (stop := min(self._refit_at - segment.start, len(segment))):
                rows.append(self._rows_while_fit(segment, slice(done, stop), int(done == fitted)))
                done += len(rows[-1])
            if done == len(segment):
                self._keep(segment, self._box, self._norm)
                return rows
            box, norm = self._box, self._norm
            if (moved := self._refit(segment, done, runner)) is not segment:
                self._keep(segment.part(segment.start, segment.start + done), box, norm)
                segment, done = moved, 0
            fitted = done

    def _rows_while_fit(self, segment: Segment, trades: slice, spared: int) -> Floats:
        """So many of the first trades count as fit, since the rule was just fitted to them."""
        probed = segment.of_copy(trades, self._best_copy)
        error, misfit = self._probes.error(probed), self._misfit(probed)
        is_over = (error > self._error_limit) | (misfit > self._correction_limit)
        if not (count := spared + first_true(is_over[spared:])):
            return np.empty((0, 4))
        log_evidence, weights = self._averages(
            segment, slice(trades.start, trades.start + count), self._watch._replace(spared=spared)
        )
        correction_error = misfit[: len(weights)]
        if self._is_corrected:
            correction_error = correction_error * growth(self._probes.distance(weights))
        count = spared + first_true(correction_error[spared:] > self._correction_limit)
        rows = self._rows(segment, trades.start, log_evidence[:count], weights[:count])
        others = np.hypot(correction_error[:count], self._rare_error)
        rows[:, ERROR] = np.hypot(error[:count], others)
        return rows

    def _keep(self, segment: Segment, box: dict[Axis, Span], norm: float) -> None:
        """These trades have been scored on this box."""

    def _refit(self, segment: Segment, row: int, runner: Runner) -> Segment:
        """Suit the box and the rule to one trade. If the box moves, gives its new segment."""
        trade = segment.start + row
        self._spend(segment.lanes, runner, self._refitted_at, trade)
        self._refitted_at = trade
        segment, review = self._settle(segment, trade, self._review(segment, row), runner)
        self._rare_error = review.rare_error
        self._watch = self._focus.watch(_earliness(trade) ** _SPARE_POINTS)
        late = max(_LATE, self._patience(trade + 1, 0))
        self._error_limit = max(late * self._tolerance, 1.3 * review.error)
        self._correction_limit = max(
            max(2 * _LATE, late) * self._tolerance, 1.5 * self._correction_error
        )
        self._refit_at = max(trade + _FEWEST_BETWEEN, trade * _REFIT_GROWTH)
        if (self._is_kinked or late > _LATE) and trade < self._plan.last_trade:
            self._refit_at = min(self._refit_at, self._plan.last_trade)
        return segment

    def _settle(
        self, segment: Segment, trade: int, review: Review, runner: Runner
    ) -> tuple[Segment, Review]:
        """Move the box until it serves."""
        to_beat = np.inf
        for moves in range(_MOST_MOVES):
            old = list(self._box.values())
            too_many = segment.lanes.per_copy > _MOST_LANES * 8**self._slanting
            self._adapt_tolerance(review, moves, too_many or review.error > to_beat)
            patience = self._patience(trade, moves)
            aim, limit = self._tolerance * max(1.0, patience / 2), patience * self._tolerance
            is_stale = not moves and self._probes_are_stale(aim)
            may_thin = self._tolerance < _LATE * self._plan.tolerance
            aim /= _earliness(trade) ** _SPARE_NODES
            is_dear = (
                segment.lanes.packs_per_copy * trade * self._plan.background.states
                > _WORTH_NARROWING
            )
            better = review.box(aim, limit, self._escapes, may_thin, is_dear)
            same_place = [span[:2] for span in better] == [span[:2] for span in old]
            norm = self._better_norm(review, limit, same_place)
            if (better, norm) == (old, self._norm) and not is_stale:
                break
            only_more_nodes = same_place and norm == self._norm == np.inf
            to_beat = max(_ROUGH, 0.6 * review.error) if only_more_nodes else np.inf
            segment = self._move(review, better, norm, trade, runner)
            review = self._review(segment, 0)
        return segment, review

    def _misfit(self, probed: Floats) -> Floats:
        """Kinks make the fit miss at random, and the posterior averages half of that away."""
        return self._probes.misfit(probed) * (0.5 if self._is_kinked else 1.5)

    def _probes_are_stale(self, limit: float) -> bool:
        """They correct the lattice poorly if far wider than the posterior, or away from it."""
        return self._correction_error > _LATE * limit or self._distance > _FARTHEST

    def _probed_region(self, axis: Axis) -> Span:
        span = self._box[axis]
        middle = Span(span.low + 0.1 * span.width, span.high - 0.1 * span.width, 1)
        region = self._probed.get(axis, middle)
        return region if span.low <= region.low and region.high <= span.high else middle

    def _adapt_tolerance(self, review: Review, moves: int, is_futile: bool) -> None:
        """Where more lanes do not help, as when trimming has roughened the surface, the error is
        reported instead. The tolerance comes back down with it."""
        if not moves:
            recovered = min(self._tolerance, 2 * review.error)
            self._tolerance = max(self._plan.tolerance, recovered)
        elif is_futile and not review.pressed:
            self._tolerance = max(self._tolerance, review.error)

    def _better_norm(self, review: Review, limit: float, same_place: bool) -> float:
        """Denser if mixed terms are what is missing; sparse again on a new box that needs none."""
        if review.is_mixed and review.error > limit and not review.pressed:
            return 2.0 if self._norm < 2 else np.inf
        return self._norm if same_place or review.is_mixed or self._slanting else _SPARSEST

    def _move(
        self, review: Review, spans: list[Span], norm: float, trade: int, runner: Runner
    ) -> Segment:
        """Filter the trades so far again on another box. Gives the last one's segment."""
        box = dict(zip(self._axes, spans, strict=True))
        moved = [axis for axis in box if box[axis] != self._box[axis]]
        only_rare = norm == self._norm and bool(moved) and all(axis.rare for axis in moved)
        if not only_rare:
            self._probed = {axis: review.bulk(k, box[axis]) for k, axis in enumerate(box)}
        self._box, self._norm, self._escapes = box, norm, self._escapes + review.pressed
        self._filter_again(runner, trade, only_rare)
        return self._next_segment(runner, trade + 1)

    def _filter_again(self, runner: Runner, position: int, only_rare: bool) -> None:
        self._surface = self._surface.redo(self._lay_out(), runner, position, only_rare)
        self._spend(self._surface.lanes, runner, 0, position)

    def _spend(self, lanes: Lanes, runner: Runner, start: int, stop: int) -> None:
        split = np.count_nonzero(runner.history.factors[start:stop, lanes.rare_columns])
        steps = lanes.packs_per_copy * (stop - start + lanes.copies * int(split))
        weight = (
            _DEEP_STEP if self._plan.lattice.is_deep else 1 if self._is_kinked else _SMOOTH_STEP
        )
        self._spent += weight * steps

    @property
    def _probes(self) -> Probes:
        assert self._surface.lanes.layout.probes
        return self._surface.lanes.layout.probes

    @property
    def _is_corrected(self) -> bool:
        return self._plan.grid_nodes != self._plan.lattice.nodes_per_tick

    @property
    def _slanting(self) -> int:
        """How many common effects are not sheared. Each leaves a ridge, which takes many lanes."""
        effects = [axis for axis in self._axes if axis.name in EFFECT_NAMES]
        return sum(not (axis.rare or axis.base or axis.prior.is_point) for axis in effects)

    @property
    def _is_kinked(self) -> bool:
        """Hidden levels put kinks in the surface, and so does a move that only far tails explain.

        They are dear to follow closely, so the model gets slack until the plan's last trade.
        """
        return self._plan.background.states > 1 or self._plan.lattice.is_deep

    @property
    def _passes(self) -> float:
        return self._spent / max(_SHORTEST_DAY, self._plan.last_trade, self._refitted_at)

    def _patience(self, trade: int, moves: int) -> float:
        """How many times the tolerance the error must be before the box moves for it."""
        usual, last = 1.5 if moves else 1.0, self._plan.last_trade
        if trade == last:
            return usual * max(1.0, self._passes / _PASSES_IN_ALL) ** 2
        slack = _KINKED_PATIENCE if self._is_kinked else usual
        return slack * max(1.0, self._passes / _PASSES_ON_THE_WAY) ** 2

    def _review(self, segment: Segment, row: int) -> Review:
        """Fit the rule to one trade, and see how well the box serves it."""
        lanes, probes = segment.total(row), self._probes
        self._best_copy = int(lanes.max(axis=1).argmax()) if len(lanes) > 1 else 0
        values = segment.lanes.layout.on_grid(lanes)
        guess = [
            self._windows.get(axis)
            or Span(*axis.bounds, 1 if axis.prior.is_point else _FIRST_POINTS)
            for axis in self._axes
        ]
        spare = _earliness(segment.start + row) ** _SPARE_POINTS
        self._focus = Focus.fit(self._axes, list(self._box.values()), guess, values, spare)
        self._rule = self._focus.rule
        self._windows = dict(zip(self._axes, self._focus.windows, strict=True))
        probed = lanes[self._best_copy, None]
        review = Review(self._focus, values, float(probes.error(probed)[0]))
        if self._is_corrected:
            self._distance = review.distance(probes.regions)
            self._correction_error = float(self._misfit(probed)[0] * growth(self._distance))
        return review


def _earliness(trade: int) -> float:
    return min(16.0, max(1.0, _EARLY / max(1, trade)))
