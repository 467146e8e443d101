"""Runs in background threads, shared by every tab of a server.

Jobs take turns, a block of trades at a time, so a huge one cannot starve the rest. Its planning
and its checks are single long steps, so huge jobs have a queue and workers of their own. A worker
only publishes immutable results; tabs pull them.
"""

import logging
import threading
from collections.abc import Generator, Hashable
from dataclasses import replace
from queue import SimpleQueue
from time import monotonic

from cachetools import LRUCache

from ..filtering import Cancelled, InputError, Memory, ModelSettings, Result, Trades, run_in_steps

_WORKERS = 2  # For each queue. The filter spreads each block over all cores by itself.
_FIRST_BLOCK = 64
_KEPT_BYTES = 400_000_000
_BYTES_PER_JOB = 200_000  # For its plan and last posteriors.
_MANY_TRADES, _LONG_STEP = 50_000, 2.0  # Either makes a job huge. The step is in seconds.
_log = logging.getLogger(__name__)


class Job:
    def __init__(
        self, trades: Trades, settings: ModelSettings, memory: Memory | None = None
    ) -> None:
        self.trades, self.settings = trades, settings
        self.key = job_key(trades, settings)
        self.subscribers = 0
        self.newest: Result | None = None
        # The same, but a finished pass stays until the refinement after it has finished too.
        self.best: Result | None = None
        self.error: str | None = None
        self.passes = 0  # Of the present run.
        self.is_huge = len(trades) > _MANY_TRADES
        self.is_confirming = False
        self._steps = self._run(memory)

    @property
    def finished(self) -> bool:
        return self.newest is not None and self.newest.accuracy is not None

    @property
    def nbytes(self) -> int:
        arrays = (self.trades.time, self.trades.price, *self.trades.factors.values())
        held = sum(array.nbytes for array in arrays) + (self.newest.nbytes if self.newest else 0)
        return _BYTES_PER_JOB + held

    def serves(self, trades: Trades, settings: ModelSettings) -> bool:
        """Whether its curves answer these settings. Weights and extra candidates play no part."""
        own = set(self.key[1])
        problem, models = job_key(trades, settings)
        return problem == self.key[0] and own.issuperset(models)

    def step(self) -> bool:
        """Do one block. Returns whether there is more to do."""
        began = monotonic()
        try:
            result = next(self._steps)
        except Cancelled:
            return False
        except InputError as error:
            self.error = str(error)
            return False
        except Exception as error:
            _log.exception("The filter failed")
            self.error = f"the filter failed ({type(error).__name__}: {error})"
            return False
        self.is_huge = len(self.trades) > _MANY_TRADES or monotonic() - began > _LONG_STEP
        is_whole = self.passes == 1 or len(result.trades) == len(self.trades)
        if result.accuracy or (is_whole and not self.is_confirming):
            self.best = result
        self.newest = result
        if self.finished:
            self._steps.close()
        return not self.finished

    def _run(self, memory: Memory | None) -> Generator[Result, None, None]:
        """Curves from reused surfaces come first. Then a run of its own confirms them, so that
        the final figures never depend on what the server ran before."""
        for result in self._passes(memory):
            if result.is_reused:
                yield replace(result, accuracy=None)
                self.is_confirming = True
                yield from self._passes(None)
            else:
                yield result

    def _passes(self, memory: Memory | None) -> Generator[Result, None, None]:
        self.passes, plan = 0, None
        for result in run_in_steps(
            self.trades, self.settings, lambda: self.subscribers == 0, _FIRST_BLOCK, memory
        ):
            self.passes, plan = self.passes + (result.plan is not plan), result.plan
            yield result


def job_key(trades: Trades, settings: ModelSettings) -> tuple[Hashable, tuple[Hashable, ...]]:
    models = tuple((each.name, each.factors, each.own_parts) for each in settings.candidates)
    return (
        trades,
        settings.market,
        settings.grid,
        settings.priors,
        settings.integrates_background,
    ), models


class JobStore:
    """A job runs while it has a subscriber. Finished ones are kept, up to a size."""

    def __init__(self) -> None:
        self._lock, self._memory = threading.Lock(), Memory()
        self._wanted: dict[Hashable, Job] = {}
        self._kept: LRUCache[Hashable, Job] = LRUCache(_KEPT_BYTES, lambda job: job.nbytes)
        self._turns: dict[bool, SimpleQueue[Job | None]] = {
            is_huge: SimpleQueue() for is_huge in (False, True)
        }
        self._workers = [
            threading.Thread(target=self._work, args=(turns,), daemon=True)
            for turns in [*self._turns.values()] * _WORKERS
        ]
        for worker in self._workers:
            worker.start()

    def subscribe(self, trades: Trades, settings: ModelSettings) -> Job:
        key = job_key(trades, settings)
        with self._lock:
            known = self._wanted.get(key) or self._kept.pop(key, None)
            job = self._wanted[key] = (
                known if known and not known.error else Job(trades, settings, self._memory)
            )
            job.subscribers += 1
        if job is not known:
            self._turns[job.is_huge].put(job)
        return job

    def release(self, job: Job) -> None:
        with self._lock:
            job.subscribers -= 1
            if job.subscribers == 0 and self._wanted.get(job.key) is job:
                del self._wanted[job.key]
                if job.finished and job.nbytes <= _KEPT_BYTES:
                    self._kept[job.key] = job

    def close(self) -> None:
        """Cancel everything, and end the threads."""
        with self._lock:
            for job in self._wanted.values():
                job.subscribers = 0
        for turns in [*self._turns.values()] * _WORKERS:
            turns.put(None)
        for worker in self._workers:
            worker.join()

    def _work(self, turns: SimpleQueue[Job | None]) -> None:
        while job := turns.get():
            if job.subscribers > 0 and job.step():
                self._turns[job.is_huge].put(job)
            del job  # Or the last one would be held while this thread waits.
