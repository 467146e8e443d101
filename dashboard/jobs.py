"""Runs in background threads, shared by every tab of a server.

Jobs take turns, a block of trades at a time, so a huge one cannot starve the rest. A worker only
publishes immutable results; tabs pull them.
"""

import logging
import threading
from collections.abc import Hashable
from queue import SimpleQueue

from cachetools import LRUCache

from ..filtering import Cancelled, InputError, ModelSettings, Result, Trades, run_in_steps

_WORKERS = 2  # The filter spreads each block over all cores by itself.
_KEPT_BYTES = 400_000_000
_BYTES_PER_TRADE, _BYTES_PER_JOB = 200, 500_000
_log = logging.getLogger(__name__)


class Job:
    def __init__(self, trades: Trades, settings: ModelSettings) -> None:
        self.trades, self.settings = trades, settings
        self.key = job_key(trades, settings)
        self.subscribers = 0
        self.newest: Result | None = None
        # The same, but a finished pass stays until the refinement after it has finished too.
        self.best: Result | None = None
        self.error: str | None = None
        self.passes = 0
        self._steps = run_in_steps(trades, settings, lambda: self.subscribers == 0)

    @property
    def finished(self) -> bool:
        return self.newest is not None and self.newest.accuracy is not None

    def serves(self, trades: Trades, settings: ModelSettings) -> bool:
        """Whether its curves answer these settings. Weights and extra candidates play no part."""
        own = {(candidate.name, candidate.factors) for candidate in self.settings.candidates}
        return self.key[0] == job_key(trades, settings)[0] and all(
            (candidate.name, candidate.factors) in own for candidate in settings.candidates
        )

    def step(self) -> bool:
        """Do one block. Returns whether there is more to do."""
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
        self.passes += self.newest is None or self.newest.plan is not result.plan
        if self.passes == 1 or len(result.trades) == len(self.trades):
            self.best = result
        self.newest = result
        if self.finished:
            self._steps.close()
        return not self.finished


def job_key(trades: Trades, settings: ModelSettings) -> tuple[Hashable, Hashable]:
    models = tuple((candidate.name, candidate.factors) for candidate in settings.candidates)
    return (trades, settings.market, settings.grid, settings.priors), models


class JobStore:
    """A job runs while it has a subscriber. Finished ones are kept, up to a size."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._wanted: dict[Hashable, Job] = {}
        self._kept: LRUCache[Hashable, Job] = LRUCache(_KEPT_BYTES, getsizeof=_size)
        self._turns: SimpleQueue[Job | None] = SimpleQueue()
        self._workers = [threading.Thread(target=self._work, daemon=True) for _ in range(_WORKERS)]
        for worker in self._workers:
            worker.start()

    def subscribe(self, trades: Trades, settings: ModelSettings) -> Job:
        key = job_key(trades, settings)
        with self._lock:
            known = self._wanted.get(key) or self._kept.pop(key, None)
            job = self._wanted[key] = known if known and not known.error else Job(trades, settings)
            job.subscribers += 1
        if job is not known:
            self._turns.put(job)
        return job

    def release(self, job: Job) -> None:
        with self._lock:
            job.subscribers -= 1
            if job.subscribers == 0 and self._wanted.get(job.key) is job:
                del self._wanted[job.key]
                if job.finished and _size(job) <= _KEPT_BYTES:
                    self._kept[job.key] = job

    def close(self) -> None:
        """Cancel everything, and end the threads."""
        with self._lock:
            for job in self._wanted.values():
                job.subscribers = 0
        for _ in self._workers:
            self._turns.put(None)
        for worker in self._workers:
            worker.join()

    def _work(self) -> None:
        while job := self._turns.get():
            if job.subscribers > 0 and job.step():
                self._turns.put(job)
            del job  # Or the last one would be held while this thread waits.


def _size(job: Job) -> int:
    return _BYTES_PER_JOB + _BYTES_PER_TRADE * len(job.trades)
