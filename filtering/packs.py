"""Turn a flat table of lanes into packs, and run the kernel over them on all cores."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from . import kernels
from .background import SPARES_JUMPS, state_rows
from .errors import Cancelled, InputError
from .history import History
from .kernels import LOG_ROWS, SPARE, WORK_ROWS, PackLaw
from .noise import log_noise_table
from .plan import Lattice
from .priors import Floats
from .simd import WIDTH, Packs, aligned

MAX_NODES = 1 << 22  # Of one window, times its states.
# Below this many steps of one pack and state, another thread costs more than it saves.
_WORTH_A_THREAD = 2000
_BLOCK = 4096
THROUGHOUT = np.empty(0)  # As depths by trade: the lattice's own holds at each.
_local = threading.local()


class Belief(NamedTuple):
    """One pack's filtered distributions, by (state, node, lane), from lattice node `first` on."""

    first: int
    mass: Packs
    mean: Packs  # In nodes from `first`.


NO_BELIEF = Belief(0, np.empty((1, 0, WIDTH), np.float32), np.zeros(WIDTH, np.float32))


def pack_lanes(lattice: Lattice, table: Mapping[str, Any]) -> list[PackLaw]:
    """`table` has mu, rho, sigma0, each factor's absolute effect and the fields of `Background`.

    Each is a number, or an array with a value for every lane; `levels` and the switches are
    numbers. The last lane is repeated to fill the last pack. Lanes of one pack share a window, so
    should be alike.
    """
    dtype, tiny = (np.float32, 1e-18) if lattice.depth < 40 else (np.float64, 1e-150)
    table = {name: np.asarray(values) for name, values in table.items()}
    count = max(values.size for values in table.values())
    padded = np.minimum(np.arange(-(-count // WIDTH) * WIDTH), count - 1).reshape(-1, WIDTH)
    ones = np.ones(padded.shape)
    lane = {name: v[padded] if v.size > 1 else ones * v for name, v in table.items()}
    rows = [lane[row] for row in ("mu", "rho", "sigma0", "jump_chance", "idle_chance")]
    for factor in lattice.factors:
        rows += [lane[factor], lane[factor] / lane["sigma0"] * (factor not in SPARES_JUMPS)]
    parameters = np.stack(rows, axis=1).astype(dtype)

    nodes, is_timed = lattice.nodes_per_tick, bool(np.any(lane["rate_ratio"] != 1))
    states = state_rows(lane, int(table["levels"]), bool(table["bursts"]), nodes, lattice.mean_wait)

    rho, which = np.unique(lane["rho"], return_inverse=True)
    noise = log_noise_table(rho, lattice.cluster_step, lattice.cluster_odd, lattice.cluster_even)
    log_near = np.ascontiguousarray(noise[:, :, which].transpose(2, 0, 1, 3))
    return [
        PackLaw(*arrays, nodes, lattice.depth, tiny, bool(table["uneven"]), is_timed)
        for arrays in zip(parameters, states.astype(dtype), log_near, strict=True)
    ]


@dataclass(frozen=True)
class Runner:
    """What filtering needs besides lanes: the trades, a way to be stopped, and threads."""

    history: History
    stopped: Callable[[], bool]
    pool: Executor | None = None
    threads: int = 1
    depths: Floats = field(default_factory=lambda: THROUGHOUT)  # As in depths.py.

    def filter(
        self,
        packs: Sequence[PackLaw],
        beliefs: Sequence[Belief],
        start: int,
        stop: int,
        rows: int = 3,
    ) -> tuple[list[Belief], Packs]:
        """Advance one pack for each belief.

        Returns the new beliefs, and (log P(price), mean, variance) by trade and lane. The kernel
        names two more `rows`.
        """
        history, after = self.history, list(beliefs)
        trades = history.ticks[start:stop], history.years[start:stop], history.factors[start:stop]
        depths = self.depths[start:stop]
        states, dtype = len(packs[0].states), packs[0].states.dtype
        out = aligned((rows, stop - start, len(beliefs)), dtype)
        waiting = iter(range(len(beliefs)))
        nothing = Belief(0, np.empty((states, 0, WIDTH), dtype), np.zeros(WIDTH, dtype))

        def work_through_packs() -> None:
            for pack in waiting:
                if self.stopped():
                    raise Cancelled
                belief = beliefs[pack] if beliefs[pack].mass.size else nothing
                needed = belief.mass.shape[1]
                while True:
                    work, logs = _workspace(states, needed, dtype)
                    first, size = kernels.filter_pack(
                        work, logs, *belief, packs[pack], *trades, depths, out, pack
                    )
                    if size > 0:
                        break
                    needed = -size
                after[pack] = Belief(first, work[-states:, :size].copy(), work[SPARE, 0].copy())

        steps = (stop - start) * len(beliefs) * states
        extra = min(self.threads - 1, len(beliefs) - 1, steps // _WORTH_A_THREAD)
        helpers = [self.pool.submit(work_through_packs) for _ in range(extra)] if self.pool else []
        work_through_packs()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return after, out.reshape(rows, stop - start, -1)

    def log_chances(self, packs: Sequence[PackLaw]) -> Iterator[Packs]:
        """log P(price) by (trade, lane) for the whole history, a block at a time."""
        beliefs, length = [NO_BELIEF] * len(packs), self.history.length
        for start in range(0, length, _BLOCK):
            beliefs, out = self.filter(packs, beliefs, start, min(length, start + _BLOCK))
            yield out[0]

    def totals(self, packs: Sequence[PackLaw]) -> Floats:
        """Each lane's log likelihood of the whole history."""
        return np.sum([block.sum(axis=0, dtype=float) for block in self.log_chances(packs)], axis=0)


def needs_compiling() -> bool:
    """Whether the first run will wait for numba, as no kernel newer than its source is cached."""
    if cast(Any, kernels.filter_pack).signatures:
        return False
    edited = Path(kernels.__file__).stat().st_mtime
    indexes = Path(cast(Any, kernels.filter_pack).stats.cache_path).glob(
        "kernels.filter_pack-*.nbi"
    )
    return not any(index.stat().st_mtime >= edited for index in indexes)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _workspace(states: int, room: int, dtype: np.dtype[Any]) -> tuple[Packs, Floats]:
    """This thread's rows and logs for the kernel, grown to at least this room."""
    kind, work = getattr(_local, "work", (None, None))
    if work is None or kind != (states, dtype) or work[0].shape[1] < room:
        if room * states > 2 * MAX_NODES:
            raise InputError(
                f"one step needs {room // 2:,} lattice nodes; the limit is "
                f"{MAX_NODES // states:,}: look for a stray price, or use a larger tick or a lower "
                "top for sigma0"
            )
        # Rows that are a whole number of pages apart would fight over the same cache lines.
        room = max(4096, min(2 * room, room + (1 << 18))) // 64 * 64 + 69
        rows = aligned((WORK_ROWS + 2 * states, room), dtype)
        rows[kernels.ONES] = 1
        work = rows, aligned((LOG_ROWS + states, room), float)
        _local.work = (states, dtype), work
    return work
