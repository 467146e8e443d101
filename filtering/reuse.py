"""The integral, on a recorded surface wherever that holds the posterior, and else on its own."""

from math import hypot

import numpy as np

from .axes import Axis
from .box import Review, overlaps_prior
from .chebyshev import Span
from .evidence import ERROR
from .integral import Integral
from .memory import Recording, Replayed, Shelf, Stretch
from .packs import Runner
from .parameters import Snapshot
from .plan import Plan
from .priors import Floats
from .stage_two import Watch
from .surface import Segment, first_true

_SLACK = 3.0  # A recorded box may be pressed this much harder, or its own prior could fail on it.
_ALLOWED = 2.0  # The stated error that any recording may have, in tolerances.


class Reusing(Integral):
    def __init__(self, plan: Plan, shelf: Shelf) -> None:
        super().__init__(plan)
        self._shelf = shelf
        self._worst_error = 0.0  # Of the trades that are scored but not yet kept.
        self._recall(0)

    def advance(self, runner: Runner, stop: int) -> tuple[Floats, dict[int, Snapshot]]:
        found = super().advance(runner, stop)
        self._shelf.offer(self._plan, self._axes, self._recording)
        return found

    def _begin(self, runner: Runner, position: int, only_rare: bool) -> None:
        if not self._recall(position):
            super()._begin(runner, position, only_rare)

    def _next_segment(self, runner: Runner, stop: int) -> Segment:
        surface = self._surface
        if (
            isinstance(surface, Replayed)
            and surface.has_ended
            and not self._follow(surface.position)
        ):
            self._filter_again(runner, surface.position, only_rare=False)
        return super()._next_segment(runner, stop)

    def _rows_while_fit(self, segment: Segment, trades: slice, spared: int) -> Floats:
        rows = super()._rows_while_fit(segment, trades, spared)
        if self._is_replaying:
            return rows[: spared + first_true(rows[spared:, ERROR] > self._allowed_error)]
        self._worst_error = rows[:, ERROR].max(initial=self._worst_error)
        return rows

    def _keep(self, segment: Segment, box: dict[Axis, Span], norm: float) -> None:
        if len(segment) and self._shelf.has_room(self._recording):
            stretch = self._known.holding(segment)
            if stretch is None:
                stretch = Stretch(segment.compact(), tuple(box.values()), norm, self._worst_error)
            else:
                stretch = stretch._replace(segment=segment, is_new=False)
            self._recording = Recording((*self._recording.stretches, stretch))
        self._worst_error = 0.0

    def _refit(self, segment: Segment, row: int, runner: Runner) -> Segment:
        segment = super()._refit(segment, row, runner)
        if self._is_replaying:
            self._error_limit = self._correction_limit = np.inf  # `_allowed_error` stands in.
            self._watch = _slackened(self._watch)
            if self._refitted_at < self._plan.last_trade:
                self._refit_at = min(self._refit_at, self._plan.last_trade)
        return segment

    def _settle(
        self, segment: Segment, trade: int, review: Review, runner: Runner
    ) -> tuple[Segment, Review]:
        if self._is_replaying:
            if self._serves(segment, trade - segment.start, review):
                return segment, review
            self._filter_again(runner, trade, only_rare=False)
            segment = self._next_segment(runner, trade + 1)
            review = self._review(segment, 0)
        elif (stretch := self._known.at(trade)) and review.lies_within(stretch.box):
            before = dict(vars(self))
            if self._follow(trade):
                recorded = self._next_segment(runner, trade + 1)
                if self._serves(recorded, 0, its_review := self._review(recorded, 0)):
                    return recorded, its_review
            vars(self).update(before)
        return super()._settle(segment, trade, review, runner)

    @property
    def _is_replaying(self) -> bool:
        return isinstance(self._surface, Replayed)

    @property
    def _allowed_error(self) -> float:
        """A recording's error is as low as its own run could get it, but only for that prior."""
        assert isinstance(self._surface, Replayed)
        return max(_ALLOWED * self._plan.tolerance, 1.2 * self._surface.stretch.error)

    def _recall(self, position: int) -> bool:
        """Look up the recording for the present axes, and follow it if it starts by now."""
        self._recording, self._known = Recording(), self._shelf.get(self._plan, self._axes)
        return self._follow(position)

    def _follow(self, position: int) -> bool:
        """Take the recorded surface from this trade on, if there is one that meets the priors."""
        stretch = self._known.at(position)
        if stretch is None or not all(map(overlaps_prior, self._axes, stretch.box)):
            return False
        if (probes := stretch.segment.lanes.layout.probes) and not probes.cover(self._axes):
            return False
        if not self._is_replaying or self._surface.lanes is not stretch.segment.lanes:
            self._refit_at = 0
        self._box, self._norm = dict(zip(self._axes, stretch.box, strict=True)), stretch.norm
        self._surface, self._shelf.was_used = Replayed(stretch, position), True
        return True

    def _serves(self, segment: Segment, row: int, review: Review) -> bool:
        """Whether a recorded box holds the posterior, near enough to its probes."""
        probed = segment.total(row)[self._best_copy]
        if not self._probes.speak_for(probed, self._focus.mean_log_likelihood):
            return False
        if hypot(review.error, review.rare_error, self._correction_error) > self._allowed_error:
            return False
        if not review.pressed:
            return True
        # On every copy, since merged trades would hide a press along a rare axis.
        watch, total = _slackened(self._focus.watch()), segment.total(row)[None]
        return len(segment.lanes.layout.averages(self._rule, total, watch)[0]) > 0


def _slackened(watch: Watch) -> Watch:
    limits = watch.limits * [_SLACK, _SLACK, 1]
    return watch._replace(limits=limits, most_overhanging=_SLACK * watch.most_overhanging)
