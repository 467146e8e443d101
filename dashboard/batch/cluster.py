"""Workers of a Dask cluster. They are sent each file's content, so they need no shared disk."""

import logging
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from importlib.metadata import version
from pathlib import Path
from time import monotonic
from typing import Any

from cachetools import LRUCache
from distributed import Client, KilledWorker

from ...filtering import InputError
from .inputs import read_input

_CONNECT_SECONDS, _PATIENCE_SECONDS, _LOOK_SECONDS = 10, 600, 2
_KEPT_FILES = 4  # Besides those that a running task needs.
_CLIENTS_LOG = logging.getLogger("distributed.client")


class Cluster:
    threads: int | None = 1  # Dask gives a worker as many tasks as it has threads.

    def __init__(self, address: str, say: Callable[[str], None]) -> None:
        self._address, self._say = address, say
        _CLIENTS_LOG.addFilter(self._is_worth_logging)
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            _CLIENTS_LOG.removeFilter(self._is_worth_logging)
            raise InputError(
                f"cannot reach a Dask scheduler at {address} ({error}); give the address that it "
                "prints, such as tcp://127.0.0.1:8786"
            ) from None
        self._files: LRUCache[str, Any] = LRUCache(_KEPT_FILES)
        self._running: set[Any] = set()  # Dask cancels a task that nobody holds.
        self._checked: set[str] = set()  # Workers whose release is known.
        self._thread_count, self._looked_at, self._idle_since = 0, -float("inf"), None

    @property
    def room(self) -> int:
        """Workers may come and go. Each has one task waiting, to hide the time in transit."""
        if monotonic() - self._looked_at > _LOOK_SECONDS:
            self._look()
        return 2 * self._thread_count

    def share(self, path: Path, checksum: str) -> Any:
        """As a task's result, which the scheduler can make again if its worker dies."""
        if checksum not in self._files:
            self._files[checksum] = self._send(bytes, read_input(path))
        return self._files[checksum]

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        outcome: Future[Any] = Future()

        def finish() -> None:
            try:
                outcome.set_result(remote.result())
            except KilledWorker:
                outcome.set_exception(BrokenExecutor())
            except BaseException as error:
                outcome.set_exception(self._lost(error))
            self._running.discard(remote)

        remote = self._send(task, *arguments)
        self._running.add(remote)
        # Not in Dask's own thread, which the exit would wait for if the client closed meanwhile.
        remote.add_done_callback(lambda _: threading.Thread(target=finish, daemon=True).start())
        return outcome

    def close(self) -> None:
        self._client.close(timeout=_CONNECT_SECONDS)
        _CLIENTS_LOG.removeFilter(self._is_worth_logging)

    def _is_worth_logging(self, record: logging.LogRecord) -> bool:
        """Dask logs a traceback of a lost connection, which `_lost` explains."""
        return not record.exc_info

    def _send(self, task: Callable[..., Any], *arguments: Any) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                return self._client.submit(task, *arguments, pure=False)
        except Exception as error:  # Dask has no type for a client that has closed.
            raise self._lost(error) from None

    def _look(self) -> None:
        try:
            threads: dict[str, int] = self._client.nthreads()
            new = [worker for worker in threads if worker not in self._checked]
            run = self._client.run
            found = run(version, "tickbayes", workers=new, on_error="return") if new else {}
        except Exception as error:
            raise self._lost(error) from None
        for worker, theirs in found.items():
            if theirs != (ours := version("tickbayes")) and not isinstance(theirs, OSError):
                has = f"has tickbayes {theirs}" if isinstance(theirs, str) else "lacks tickbayes"
                raise InputError(f"the Dask worker at {worker} {has}; install {ours} there")
        self._checked = set(threads)
        self._thread_count, self._looked_at = sum(threads.values()), monotonic()
        if threads:
            self._idle_since = None
        elif self._idle_since is None:
            self._idle_since = monotonic()
            self._say(f"Waiting for workers to join {self._address}.")
        elif monotonic() - self._idle_since > _PATIENCE_SECONDS:
            raise InputError(f"{self._address} has had no workers for {_PATIENCE_SECONDS} seconds")

    def _lost(self, error: BaseException) -> InputError:
        cause = getattr(error, "reason", None) or f"{type(error).__name__}: {error!s:.200}"
        return InputError(
            f"the Dask cluster at {self._address} failed ({cause}); the same command goes on from "
            "the finished days"
        )
