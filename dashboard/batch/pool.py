"""Workers on this machine. Each is a process with an executor of its own, so that one that dies
takes only its own task with it."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

_SPAWN = multiprocessing.get_context("spawn")  # A fork of a process with threads can hang.


class Pool(Protocol):
    """A task whose worker dies ends in `BrokenExecutor`."""

    @property
    def room(self) -> int:
        """How many tasks to hand it at once."""
        ...

    def share(self, path: Path, checksum: str) -> Any:
        """What to pass to a task, for it to get the file's path or its content."""

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def close(self) -> None:
        """Drops what is still running."""


class LocalPool:
    def __init__(self, workers: int) -> None:
        self.room = workers
        self._executors: dict[int, ProcessPoolExecutor] = {}  # Each starts when first needed.
        self._tasks: dict[int, Future[Any]] = {}
        # Nothing is sent. Workers end when this end closes, which even a kill -9 does.
        self._far_end, self._lifeline = _SPAWN.Pipe(duplex=False)

    def share(self, path: Path, checksum: str) -> Path:
        return path

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        place = next(k for k in range(self.room) if k not in self._tasks or self._tasks[k].done())
        # The offset lets batches that run side by side start from different cores.
        call = on_one_core, os.getpid() + place, task, *arguments
        try:
            self._tasks[place] = self._executors[place].submit(*call)
        except (KeyError, BrokenExecutor):
            self._executors[place] = ProcessPoolExecutor(1, _SPAWN, _hold_on, (self._far_end,))
            with _starting_workers():
                self._tasks[place] = self._executors[place].submit(*call)
        return self._tasks[place]

    def close(self) -> None:
        self._lifeline.close()
        for executor in self._executors.values():
            executor.shutdown()
        self._far_end.close()


def on_one_core(place: int, task: Callable[..., Any], *arguments: Any) -> Any:
    """The filter starts a thread for each core that it may use, and other workers need those."""
    if not hasattr(os, "sched_setaffinity"):
        return task(*arguments)
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[place % len(cores)]])  # For this thread, and those it starts.
    try:
        return task(*arguments)
    finally:
        os.sched_setaffinity(0, cores)


def _hold_on(lifeline: Connection) -> None:
    def watch() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _starting_workers() -> Iterator[None]:
    """They inherit deafness to Ctrl-C, which is their parent's to answer. And with the main module
    hidden, they do not run the caller's script again."""
    is_main = threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN) if is_main else None
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
        if handler is not None:
            signal.signal(signal.SIGINT, handler)
