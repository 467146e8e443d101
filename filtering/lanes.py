"""Lay a grid out as packs of lanes, and run the kernel over them on all cores."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from . import kernels
from .axes import Axis
from .errors import Cancelled, InputError
from .history import FACTORS, History
from .noise import log_noise_table
from .plan import Plan
from .priors import Floats
from .simd import WIDTH, Singles, aligned

MAX_NODES = 1 << 22
# Below this many (pack, trade) steps, handing work to another thread costs more than it saves.
_WORTH_A_THREAD = 2000
_local = threading.local()


class Belief(NamedTuple):
    """One pack's filtered distributions of the value, from lattice node `first` on."""

    first: int
    mass: Singles


NO_BELIEF = Belief(0, np.empty((0, WIDTH), np.float32))


class Lanes:
    """A product grid. Each point of the rare axes is one *copy* of the packs of the others."""

    def __init__(self, plan: Plan, axes: Sequence[Axis], values: Sequence[Floats]) -> None:
        self.nodes_per_tick = plan.nodes_per_tick
        self.shape = tuple(len(points) for points in values)
        self.merged_shape = tuple(1 if a.rare else n for a, n in zip(axes, self.shape, strict=True))
        self.rare_columns = [FACTORS.index(a.name) for a in axes if a.name in plan.rare]
        self.common = [(a.name, v.tolist()) for a, v in zip(axes, values, strict=True) if not a.rare]
        self.per_copy = prod(self.merged_shape)
        self.copies = prod(self.shape) // self.per_copy
        self.packs_per_copy = -(-self.per_copy // WIDTH)

        # The last lane is repeated to fill each copy's last pack.
        padded = np.minimum(np.arange(self.packs_per_copy * WIDTH), self.per_copy - 1)
        flat = (self.per_copy * np.arange(self.copies)[:, None] + padded).reshape(-1, WIDTH)
        place = np.unravel_index(flat, self.shape)
        column = {a.name: v[i] for a, v, i in zip(axes, values, place, strict=True)}
        effects = [
            column.get(name, 0 * flat) * (column["sigma0"] if prior.relative else 1)
            for name, prior in plan.priors.effects.items()
        ]
        rows = [column["mu"], column["rho"], column["sigma0"], *effects]
        self.parameters = np.stack(rows, axis=1).astype(np.float32)

        table = log_noise_table(values[-1], plan.cluster_step, plan.cluster_odd, plan.cluster_even)
        self.log_near = np.moveaxis(table[:, :, place[-1][: self.packs_per_copy]], 2, 0).copy()
        near = np.exp(self.log_near)
        self.near = np.where(near < kernels.TINY, 0, near).astype(np.float32)


@dataclass(frozen=True)
class Runner:
    """What filtering needs besides lanes: the trades, threads, and a way to be stopped."""

    history: History
    pool: Executor
    threads: int
    stopped: Callable[[], bool]

    def filter(
        self, lanes: Lanes, beliefs: Sequence[Belief], start: int, stop: int
    ) -> tuple[list[Belief], Singles]:
        """Advance one copy of the packs, or all.

        Returns the beliefs and (log P(price), mean, variance) by trade, copy and lane.
        """
        history, after = self.history, list(beliefs)
        trades = history.ticks[start:stop], history.years[start:stop], history.factors[start:stop]
        out = aligned(3, stop - start, len(beliefs))
        waiting = iter(range(len(beliefs)))

        def work_through_packs() -> None:
            for pack in waiting:
                if self.stopped():
                    raise Cancelled
                belief, noise = beliefs[pack], pack % lanes.packs_per_copy
                law = lanes.parameters[pack], lanes.near[noise], lanes.log_near[noise]
                size = -len(belief.mass)
                while True:
                    work = _workspace(-size)
                    work.mass[: len(belief.mass)] = belief.mass
                    first, size = kernels.filter_pack(
                        work,
                        belief.first,
                        len(belief.mass),
                        *law,
                        lanes.nodes_per_tick,
                        *trades,
                        out,
                        pack,
                    )
                    if size > 0:
                        after[pack] = Belief(first, work.mass[:size].copy())
                        break

        wanted = min(self.threads, len(beliefs), 1 + out[0].size // (WIDTH * _WORTH_A_THREAD))
        helpers = [self.pool.submit(work_through_packs) for _ in range(wanted - 1)]
        work_through_packs()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        by_copy = out.reshape(3, stop - start, -1, lanes.packs_per_copy * WIDTH)
        return after, by_copy[..., : lanes.per_copy]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _workspace(nodes: int) -> kernels.Workspace:
    """This thread's buffers, grown to hold at least so many nodes."""
    work = getattr(_local, "work", None)
    if work is None or len(work.mass) < nodes:
        if nodes > MAX_NODES:
            raise InputError(
                f"one step needs {nodes:,} lattice nodes, and the limit is {MAX_NODES:,}: look for "
                "a stray price, or use a larger tick or a lower top for sigma0"
            )
        room = max(4096, min(2 * nodes, MAX_NODES))
        buffers = [aligned(room) for _ in range(5)]
        work = _local.work = kernels.Workspace(*buffers, logs=np.empty((3, room)))
    return work
