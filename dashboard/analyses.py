"""Work on results in background threads, done once for all the tabs that ask for it.

A tab asks again at every frame. Work that nobody has asked for lately is cancelled, so a tab that
is closed, or has moved on, has nothing to hand back.
"""

import logging
import pickle
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import Any, NamedTuple

from cachetools import LRUCache

from ..filtering import Cancelled, InputError

Stopped = Callable[[], bool]
Work = Callable[[Stopped], Any]  # Gives a value, or an iterator of ever fuller ones.
_PATIENCE = 3.0  # Seconds.
_BYTES_PER_KEY = 2000
_log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    value: Any = None
    steps: int = 0  # How many values there have been.
    finished: bool = False
    error: str | None = None


class Analyses:
    """Threads start when first needed. Finished work is kept, up to a size."""

    def __init__(
        self, threads: int, kept_bytes: int, clock: Callable[[], float] = monotonic
    ) -> None:
        self._pool, self._clock = ThreadPoolExecutor(threads, "analysis"), clock
        self._lock = threading.Lock()
        self._asked: dict[Hashable, float] = {}
        self._running: dict[Hashable, Outcome] = {}
        self._kept: LRUCache[Hashable, tuple[Outcome, int]] = LRUCache(
            kept_bytes, getsizeof=lambda entry: entry[1]
        )

    def ask(self, key: Hashable, work: Work) -> Outcome:
        """What there is so far. The key outlives the work, so it must hold nothing large."""
        with self._lock:
            if kept := self._kept.get(key):
                return kept[0]
            self._asked[key] = self._clock()
            if key not in self._running:
                self._running[key] = Outcome()
                self._pool.submit(self._step, key, _values(work, lambda: self._is_unwanted(key)))
            return self._running[key]

    def _is_unwanted(self, key: Hashable) -> bool:
        return self._clock() - self._asked[key] > _PATIENCE

    def _step(self, key: Hashable, values: Iterator[tuple[Any, bool]]) -> None:
        so_far = self._running[key]
        try:
            if self._is_unwanted(key):
                raise Cancelled
            value, finished = next(values)
            outcome = Outcome(value, so_far.steps + 1, finished)
            size = len(pickle.dumps(value))
        except Cancelled:
            self._end(key)
        except Exception as error:
            message = str(error)
            if not isinstance(error, InputError):
                _log.exception("An analysis failed")
                message = f"this could not be worked out ({type(error).__name__}: {error})"
            self._end(key, (Outcome(None, so_far.steps + 1, True, message), len(message)))
        else:
            if finished:
                self._end(key, (outcome, size))
                return
            self._running[key] = outcome
            self._pool.submit(self._step, key, values)  # At the back, so that others get a turn.

    def _end(self, key: Hashable, kept: tuple[Outcome, int] | None = None) -> None:
        with self._lock:
            del self._running[key], self._asked[key]
            if kept:
                self._kept[key] = kept[0], min(kept[1] + _BYTES_PER_KEY, int(self._kept.maxsize))


def _values(work: Work, stopped: Stopped) -> Iterator[tuple[Any, bool]]:
    """Each value, and whether it is the last."""
    value = work(stopped)
    if isinstance(value, Iterator):
        steps, value = value, None
        for value in steps:
            yield value, False
    yield value, True
