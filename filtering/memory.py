"""Likelihood surfaces that were filtered before, so that a new prior needs only stage 2."""

import threading
from bisect import bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from cachetools import LRUCache

from .axes import Axis
from .chebyshev import Span
from .lanes import Lanes
from .packs import Runner
from .plan import Plan
from .priors import Effect, Floats
from .surface import Segment, Surface
from .trades import Trades

_MOST_BYTES = 300_000_000
_SHARE_OF_ONE = 0.3  # Of all the bytes, for one model. Later trades are filtered again.
_WORTH_REPLACING = 0.3  # The share of a recording that had to be filtered anew.


class Stretch(NamedTuple):
    """Consecutive trades on one box."""

    segment: Segment
    box: tuple[Span, ...]
    norm: float
    error: float  # The highest that the run which filtered it stated.
    is_new: bool = True  # Whether it was filtered for this recording.


@dataclass(frozen=True)
class Recording:
    """One model's surface over consecutive trades."""

    stretches: tuple[Stretch, ...] = ()

    @cached_property
    def nbytes(self) -> int:
        return sum(stretch.segment.nbytes for stretch in self.stretches)

    @property
    def stop(self) -> int:
        return self.stretches[-1].segment.stop if self.stretches else 0

    @property
    def new_share(self) -> float:
        lengths = [len(stretch.segment) for stretch in self.stretches if stretch.is_new]
        return sum(lengths) / (self.stop - self.stretches[0].segment.start)

    def holding(self, segment: Segment) -> Stretch | None:
        stretch = self.at(segment.start)
        return stretch if stretch and stretch.segment.lanes is segment.lanes else None

    def at(self, trade: int) -> Stretch | None:
        place = bisect_right(self.stretches, trade, key=lambda stretch: stretch.segment.start)
        return self.stretches[place - 1] if place and trade < self.stop else None


@dataclass(frozen=True)
class Replayed:
    """Stands in for a `Surface` within one stretch, and filters nothing."""

    stretch: Stretch
    position: int

    @property
    def lanes(self) -> Lanes:
        return self.stretch.segment.lanes

    @property
    def has_ended(self) -> bool:
        return self.position == self.stretch.segment.stop

    @property
    def total(self) -> Floats:
        segment = self.stretch.segment
        return segment.total(self.position - 1 - segment.start)

    def advance(self, runner: Runner, limit: int) -> tuple[Self, Segment]:
        segment = self.stretch.segment.part(self.position, limit)
        return replace(self, position=segment.stop), segment

    def redo(self, lanes: Lanes, runner: Runner, position: int, only_rare: bool) -> Surface:
        return Surface.start(lanes).redo(lanes, runner, position, only_rare=False)


class Memory:
    """Give the same one to several runs on the same `Trades`, and each reuses what it can.

    It holds at most `most_bytes`, and any threads may share it.
    """

    def __init__(self, most_bytes: int = _MOST_BYTES) -> None:
        self.lock = threading.Lock()
        self.recordings: LRUCache[Hashable, Recording] = LRUCache(most_bytes, lambda r: r.nbytes)


class Shelf:
    """One run's view of a memory: what *other* runs found on its trades."""

    def __init__(self, memory: Memory, trades: Trades) -> None:
        self.memory, self.trades, self.was_used = memory, trades, False
        self._own: set[Hashable] = set()

    def get(self, plan: Plan, axes: Sequence[Axis]) -> Recording:
        if (key := self._key(plan, axes)) in self._own:
            return Recording()
        with self.memory.lock:
            return self.memory.recordings.get(key, Recording())

    def has_room(self, recording: Recording) -> bool:
        return recording.nbytes < _SHARE_OF_ONE * self.memory.recordings.maxsize

    def offer(self, plan: Plan, axes: Sequence[Axis], recording: Recording) -> None:
        key, recordings = self._key(plan, axes), self.memory.recordings
        with self.memory.lock:
            gained = recording.stop - recordings.get(key, Recording()).stop
            is_better = gained > 0 or (gained == 0 and recording.new_share > _WORTH_REPLACING)
            if is_better and recording.nbytes <= recordings.maxsize:
                recordings[key] = recording
                self._own.add(key)

    def _key(self, plan: Plan, axes: Sequence[Axis]) -> Hashable:
        """All that a surface depends on, which leaves out the priors' shapes and free ranges."""
        meanings = tuple(
            (
                *(axis.name, axis.shift, axis.rare, axis.base is None, axis.prior.points),
                axis.bounds if axis.prior.is_point or axis.prior.points else None,
                isinstance(axis.prior, Effect) and axis.prior.relative,
            )
            for axis in axes
        )
        return self.trades, plan.lattice, plan.background, plan.grid_nodes, plan.tolerance, meanings
