"""Stage 1: the log likelihood of the prices at every point of a grid.

Lanes that differ only in the effect of a rare factor, such as news, are the same filter until that
factor acts, and forget their differences soon after. So one copy runs, splits when the factor acts,
and merges again once the copies agree. `offsets` keeps what they gained while apart.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .lanes import Lanes
from .packs import NO_BELIEF, Belief, Runner
from .priors import Floats
from .simd import Packs, kernel

# Copies merge at a multiple of _CHECK_EVERY trades, after _CALM trades of agreement.
_CHECK_EVERY, _CALM = 16, 8
_AGREE_IN_LOG, _AGREE_IN_NODES = 1e-4, 1e-3
_BLOCK_TRADES, _BLOCK_VALUES = 1024, 1 << 19


@dataclass(frozen=True)
class Segment:
    """Consecutive trades, all merged or all split. Fields are by (trade, copy, lane)."""

    lanes: Lanes
    start: int
    summed: Floats  # The log likelihood so far; less `offsets`, when merged.
    offsets: Floats | None  # By (copy, lane). None when split, or when nothing can split.
    mean: Packs  # Of the value, in nodes from the price.
    variance: Packs

    def __len__(self) -> int:
        return len(self.summed)

    @property
    def stop(self) -> int:
        return self.start + len(self.summed)

    @property
    def nbytes(self) -> int:
        return self.summed.nbytes + self.mean.nbytes + self.variance.nbytes

    def part(self, start: int, stop: int) -> "Segment":
        rows = slice(start - self.start, stop - self.start)
        return Segment(
            self.lanes, start, self.summed[rows], self.offsets, self.mean[rows], self.variance[rows]
        )

    def compact(self) -> "Segment":
        """A copy that holds on to nothing more than stage 2 reads."""
        kept = len(self.lanes.layout.grid.kept)
        mean, variance = (
            each[..., :kept].astype(np.float32) for each in (self.mean, self.variance)
        )
        return Segment(self.lanes, self.start, self.summed.copy(), self.offsets, mean, variance)

    def total(self, row: int) -> Floats:
        """The whole log likelihood after one trade, by (copy, lane)."""
        return self.summed[row] + (0 if self.offsets is None else self.offsets)

    def of_copy(self, rows: slice, copy: int) -> Floats:
        """One copy's whole log likelihood, by (trade, lane)."""
        if self.offsets is None:
            return self.summed[rows, copy]
        return self.summed[rows, 0] + self.offsets[copy]


@dataclass(frozen=True)
class Surface:
    """The state after `position` trades. It never changes, so any one can be resumed."""

    lanes: Lanes
    position: int
    beliefs: list[Belief]
    shared: Floats  # By (1, lane): summed over the merged trades.
    offsets: Floats  # By (copy, lane): summed over the split trades.
    last_apart: int = -1
    before_split: Self | None = None

    @classmethod
    def start(cls, lanes: Lanes) -> Self:
        beliefs, zeros = (
            [NO_BELIEF] * lanes.packs_per_copy,
            np.zeros((lanes.copies, lanes.per_copy)),
        )
        return cls(lanes, 0, beliefs, zeros[:1], zeros)

    @property
    def total(self) -> Floats:
        """The log likelihood by (copy, lane)."""
        return self.shared + self.offsets

    def advance(self, runner: Runner, limit: int) -> tuple[Self, Segment]:
        """Filter one segment, which ends at `limit` or before."""
        lanes, start = self.lanes, self.position
        limit = min(limit, start + _BLOCK_TRADES)
        active = np.atleast_1d(runner.history.factors[start:limit, lanes.rare_columns].any(axis=1))
        was_split = len(self.beliefs) > lanes.packs_per_copy
        split = was_split or bool(active[0])
        copies = lanes.copies if split else 1
        active = active[: max(1, _BLOCK_VALUES // (copies * lanes.per_copy))]
        stop = start + (self._until_check(active) if split else first_true(active))
        beliefs = self.beliefs * (1 if was_split else copies)
        beliefs, out = runner.filter(lanes.packs, beliefs, start, stop)
        out, summed = (
            out.reshape(3, stop - start, copies, -1),
            np.empty((stop - start, copies, lanes.per_copy)),
        )
        _accumulate(summed, self.offsets if split else self.shared, out[0])
        out = out[..., : lanes.per_copy]
        if not split:
            after = replace(self, position=stop, beliefs=beliefs, shared=summed[-1].copy())
            offsets = self.offsets if lanes.copies > 1 else None
            return after, Segment(lanes, start, summed, offsets, *out[1:])

        recent = out[:2, -_CALM:]
        gaps = np.abs(recent - recent[:, :, :1]).max(axis=(2, 3))
        apart = active[: stop - start].copy()
        apart[-_CALM:] |= (gaps[0] > _AGREE_IN_LOG) | (gaps[1] > _AGREE_IN_NODES)
        last_apart = stop - 1 - first_true(apart[::-1]) if apart.any() else self.last_apart
        if stop % _CHECK_EVERY == 0 and stop - last_apart > _CALM:
            beliefs = beliefs[: lanes.packs_per_copy]
        after = replace(
            self,
            position=stop,
            beliefs=beliefs,
            offsets=summed[-1].copy(),
            last_apart=last_apart,
            before_split=self.before_split or self,
        )
        return after, Segment(lanes, start, summed + self.shared, None, *out[1:])

    def redo(self, lanes: Lanes, runner: Runner, position: int, only_rare: bool) -> Self:
        """The surface of other lanes after so many trades.

        If they differ from these in `only_rare` axes, the trades before the first split are kept.
        """
        surface, kept = self.start(lanes), self.before_split or self
        if only_rare and kept.position <= position:
            surface = replace(
                surface, position=kept.position, beliefs=kept.beliefs, shared=kept.shared
            )
        while surface.position < position:
            surface, _ = surface.advance(runner, position)
        return surface

    def _until_check(self, active: np.ndarray) -> int:
        """The number of trades up to the next point where the copies might merge."""
        for ahead in range(_CHECK_EVERY - self.position % _CHECK_EVERY, len(active), _CHECK_EVERY):
            if not active[max(0, ahead - _CALM) : ahead].any():
                return ahead
        return len(active)


@kernel
def _accumulate(summed: Floats, carry: Floats, terms: Packs) -> None:
    """Running sums over the trades, by (trade, copy, lane). `terms` may have spare lanes."""
    for trade in range(len(summed)):
        for copy in range(summed.shape[1]):
            before = summed[trade - 1, copy] if trade else carry[copy]
            for lane in range(summed.shape[2]):
                summed[trade, copy, lane] = before[lane] + terms[trade, copy, lane]


def first_true(flags: np.ndarray) -> int:
    """The index of the first true flag, or their number if there is none."""
    return int(np.argmax(flags)) if flags.any() else len(flags)
