"""Run every day of many files, keeping each as soon as it is done."""

import json
import re
import sys
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic, sleep
from typing import Any, NamedTuple

import pandas as pd

from ...data import Calendar, Settings
from ...data.order import DATE_IN_NAME, date_in
from ...data.report import counted
from ...filtering import InputError
from ...filtering.packs import available_cores
from ..files import check_outputs, is_stream, writing
from ..folder import TABLE_SUFFIXES
from ..tables import check_table_name, write_table
from .day import Row, Sent, failure, list_days, run_day
from .inputs import Input, checksum, find_inputs, read_input
from .pool import LocalPool, Pool
from .progress import Progress, open_progress, progress_path
from .recipe import Recipe
from .table import FAILED, UNFINISHED, batch_table, foreign_columns

_DEFAULTS = Settings()
_WRITING_SHARE = 0.05  # Of the time, at most, goes on keeping the output up to date.
_WAIT_SECONDS = 1.0
_NAMED = 5
_DIED = InputError("its worker died, also when it ran alone; it may need more memory")


class Watcher:
    """Hears how a batch is going."""

    def say(self, line: str) -> None: ...

    def count(self, done: int, known: int) -> None:
        """A file counts as one day until it has been read."""


_NOBODY = Watcher()


def run_batch(
    files: str | Path | Iterable[str | Path],
    out: str | Path,
    settings: Settings = _DEFAULTS,
    calendar: Calendar | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    others: Sequence[Path] = (),
    watcher: Watcher = _NOBODY,
) -> pd.DataFrame:
    """The table that is written to `out`. A day that fails is a row in it, with its reason.

    `others` are files that may lie among the trades and are not trades, such as the calendar.
    """
    if workers is not None and scheduler is not None:
        raise InputError("give --workers or --scheduler, not both: a cluster has its own workers")
    if workers is not None and workers < 1:
        raise InputError(f"there must be at least 1 worker, not {workers}")
    out, recipe = Path(out), Recipe(settings, calendar)
    recipe.check()
    _check_out(out)
    paths = [Path(each) for each in ([files] if isinstance(files, str | Path) else files)]
    inputs, strays = find_inputs(paths, [out, progress_path(out), *others])
    if strays:
        watcher.say(f"Passed over {_listed(strays)}, as not trades.")
    with closing(_pool(workers, scheduler, watcher)) as pool, open_progress(out) as progress:
        return _Batch(inputs, recipe, progress, out, watcher).run(pool)


def _check_out(out: Path) -> None:
    check_table_name(out)
    if is_stream(out):
        raise InputError(f"--out must be a file, which a batch can go on from, and {out} is not")
    check_outputs({"--out": out}, {})
    if not (out.exists() and out.stat().st_size):
        return
    try:
        added = foreign_columns(read_input(out))
    except InputError:
        raise InputError(
            f"--out would overwrite {out}, which is not a batch's result; choose another name"
        ) from None
    if added:
        raise InputError(
            f"--out would overwrite the column {added[0]!r:.60} that was added to {out}; "
            "move that file away, or choose another name"
        )


def _pool(workers: int | None, scheduler: str | None, watcher: Watcher) -> Pool:
    if scheduler is None:
        return LocalPool(workers or available_cores())
    try:
        from .cluster import Cluster
    except ImportError as error:
        raise InputError(
            f"--scheduler needs Dask ({error}); in the clone, run: "
            f"{sys.executable} -m pip install -e '.[dask]'"
        ) from None
    return Cluster(scheduler, watcher.say)


@dataclass(eq=False)
class _File:
    paths: list[Path]  # The trades, and perhaps their quotes.
    checksums: list[str] = field(default_factory=list)
    days: list[Row] = field(default_factory=lambda: [{}])  # Until it is read, it stands for one.


class _Task(NamedTuple):
    file: _File
    day: Row | None  # None lists the file's days.
    is_alone: bool = False  # A second try, with the memory to itself.


class _Batch:
    def __init__(
        self, inputs: list[Input], recipe: Recipe, progress: Progress, out: Path, watcher: Watcher
    ) -> None:
        self._recipe, self._progress, self._out, self._watcher = recipe, progress, out, watcher
        self._fingerprint = recipe.fingerprint()
        self._files = [_File([path for path in each if path]) for each in inputs]
        self._waiting: deque[_Task] = deque()
        self._done, self._known, self._write_at = 0, len(inputs), 0.0
        for file in reversed(self._files):
            self._resume(file)
        if kept := sum(day.get("status", FAILED) != FAILED for f in self._files for day in f.days):
            watcher.say(f"Kept {counted(kept, 'day')} that an earlier run finished.")

    def run(self, pool: Pool) -> pd.DataFrame:
        running: dict[Future[Any], _Task] = {}
        try:
            while self._waiting or running:
                self._watcher.count(self._done, self._known)
                self._hand_out(pool, running)
                if not running:
                    sleep(_WAIT_SECONDS * bool(self._waiting))  # A cluster may have no workers.
                finished = wait(running, _WAIT_SECONDS, FIRST_COMPLETED).done
                for future in finished:
                    self._collect(running.pop(future), future)
                if finished and monotonic() > self._write_at:
                    self._write()
        finally:
            table = self._write()
        if empty := [file.paths[0] for file in self._files if not file.days]:
            said = f"no trades of the chosen symbol and span in {_listed(empty)}"
            if table.empty:
                raise InputError(f"there are {said}")
            self._watcher.say(f"There are {said}.")
        return table

    def _resume(self, file: _File) -> None:
        try:
            file.checksums = [checksum(read_input(path)) for path in file.paths]
        except InputError as error:
            self._take(_Task(file, None), [failure(error)])
            return
        task = _Task(file, None)
        if (days := self._progress.get(self._key(task))) is None:
            self._waiting.appendleft(task)
        else:
            self._take(task, days)

    def _hand_out(self, pool: Pool, running: dict[Future[Any], _Task]) -> None:
        room = pool.room
        while self._waiting and len(running) < room:
            if running and any(task.is_alone for task in (self._waiting[0], *running.values())):
                return
            file, day, _ = task = self._waiting.popleft()
            try:
                sent = [
                    Sent(path.name, known, pool.share(path, known))
                    for path, known in zip(file.paths, file.checksums, strict=True)
                ]
            except InputError as error:
                self._fail(task, error)
                continue
            if day is None:
                running[pool.submit(list_days, self._recipe, sent[0])] = task
            else:
                arguments = self._recipe, day["source"], pool.threads, *sent
                running[pool.submit(run_day, *arguments)] = task

    def _collect(self, task: _Task, future: Future[Any]) -> None:
        try:
            outcome = future.result()
        except BrokenExecutor:
            if task.is_alone:
                self._fail(task, _DIED)
            else:
                self._waiting.append(task._replace(is_alone=True))
            return
        # A failure is tried again by the next run, as its cause may have passed.
        if all(row.get("status") != FAILED for row in ([outcome] if task.day else outcome)):
            self._progress.put(self._key(task), outcome)
        self._take(task, outcome)

    def _fail(self, task: _Task, error: InputError) -> None:
        self._take(task, failure(error) if task.day else [failure(error)])

    def _take(self, task: _Task, outcome: Any) -> None:
        file = task.file
        if task.day:
            task.day.update(outcome)
            self._done += 1
            return
        file.days = outcome
        self._known += len(outcome) - 1
        # They go first, while a worker still has the file parsed.
        for day in reversed(file.days):
            if "status" not in day:
                day.update(self._progress.get(self._key(_Task(file, day))) or {})
            if "status" in day:
                self._done += 1
            else:
                self._waiting.appendleft(_Task(file, day))

    def _key(self, task: _Task) -> str:
        """A file's name may give its date and symbol, but its folder plays no part."""
        names, source = [path.name for path in task.file.paths], task.day and task.day["source"]
        parts = self._fingerprint, names, task.file.checksums, source
        return checksum(json.dumps(parts, sort_keys=True).encode())

    def _write(self) -> pd.DataFrame:
        began = monotonic()
        rows = [_row(file, day) for file in self._files for day in file.days]
        table = batch_table(rows, [each.name for each in self._recipe.settings.candidates])
        if not table.empty:
            with writing(self._out) as file:
                write_table(table, file, self._out)
        self._write_at = began + (monotonic() - began) / _WRITING_SHARE
        return table


def _row(file: _File, day: Row) -> Row:
    path = file.paths[0]
    row = {
        "status": UNFINISHED,
        **dict(zip(("file", "quotes"), (each.as_posix() for each in file.paths), strict=False)),
        **dict(zip(("checksum", "quotes_checksum"), file.checksums, strict=False)),
        **day,
        "symbol": day.get("symbol") or _symbol_in(path),
        "date": day.get("date") or str(date_in([path.name]) or ""),
    }
    row["reason"] = row.get("reason", "").removeprefix(f"{path.name}: ")
    # A file's name may hold bytes that are not text.
    return {k: v.encode(errors="replace").decode() if type(v) is str else v for k, v in row.items()}


def _symbol_in(path: Path) -> str:
    """For a file that names none: its name less any date, or else that of its folder."""
    stem = path
    while stem.suffix.lower() in TABLE_SUFFIXES:
        stem = stem.with_suffix("")
    for name in (stem.name, *reversed(path.absolute().parent.parts)):
        words = re.sub(r"(?i)(?<![a-z])(trades?|ticks?)(?![a-z])", "", DATE_IN_NAME.sub("", name))
        if words := re.sub(r"([-_ .])[-_ .]+", r"\1", words).strip("-_ ./"):
            return words
    return stem.name


def _listed(paths: list[Path]) -> str:
    more = f" and {len(paths) - _NAMED:,} more" if paths[_NAMED:] else ""
    return ", ".join(map(str, paths[:_NAMED])) + more
