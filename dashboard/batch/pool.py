"""Workers on this machine. Each is a process on a pipe of its own, so that one that dies takes only
its own task with it. The stock pools share queues, whose semaphores a kill would leak."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from ..importing import importing

_SPAWN = multiprocessing.get_context("spawn")  # A fork of a process with threads can hang.


class Pool(Protocol):
    """A task whose worker dies ends in `BrokenExecutor`."""

    threads: int | None  # For each task. None is one for each core.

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
        self.room, self.threads = workers, 1 if workers > 1 else None
        self._workers: dict[int, _Worker] = {}  # Each starts when first needed.
        self._tasks: dict[int, Future[Any]] = {}
        self._listeners = ThreadPoolExecutor(workers)
        # Nothing is sent. Workers end when this end closes, which even a kill -9 does.
        self._far_end, self._lifeline = _SPAWN.Pipe(duplex=False)

    def share(self, path: Path, checksum: str) -> Path:
        return path

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        place = next(k for k in range(self.room) if k not in self._tasks or self._tasks[k].done())
        if place not in self._workers or not self._workers[place].process.is_alive():
            self._workers[place] = _Worker(self._far_end)
        self._tasks[place] = self._listeners.submit(self._workers[place].run, task, arguments)
        return self._tasks[place]

    def close(self) -> None:
        self._lifeline.close()
        self._listeners.shutdown()
        for worker in self._workers.values():
            worker.process.join()
        self._far_end.close()


class _Worker:
    def __init__(self, lifeline: Connection) -> None:
        self._line, far_end = _SPAWN.Pipe()
        self.process = _SPAWN.Process(target=_serve, args=(far_end, lifeline), daemon=True)
        with far_end, _starting_workers():
            self.process.start()

    def run(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        try:
            self._line.send((task, arguments))
            return self._line.recv()
        except (EOFError, OSError):
            self.process.join()
            raise BrokenExecutor from None


def _serve(line: Connection, lifeline: Connection) -> None:
    """A task returns its failures. One that raises ends the worker."""

    def watch() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    with suppress(EOFError, ConnectionError):  # The parent has gone.
        with importing():  # The first task brings in the libraries.
            task, arguments = line.recv()
        while True:
            line.send(task(*arguments))
            task, arguments = line.recv()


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
