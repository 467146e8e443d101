"""What a batch has finished, kept beside its output. SQLite keeps it whole through any kill."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ...filtering import InputError

_APPLICATION = int.from_bytes(b"tkbs")


class Progress:
    """Values by key. A key is a checksum of all that its value depends on, so none goes stale."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, key: str) -> Any:
        found = self._database.execute("SELECT value FROM done WHERE key = ?", [key]).fetchone()
        return found and json.loads(found[0])

    def put(self, key: str, value: Any) -> None:
        self._database.execute("REPLACE INTO done VALUES (?, ?)", [key, json.dumps(value)])


def progress_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.progress")


@contextmanager
def open_progress(out: Path) -> Iterator[Progress]:
    """It stays locked, so that two batches cannot write one output."""
    path = progress_path(out)
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("BEGIN EXCLUSIVE")
            is_new = not database.execute("SELECT 1 FROM sqlite_master").fetchone()
            if is_new:
                database.execute(f"PRAGMA application_id = {_APPLICATION}")
                database.execute("CREATE TABLE done (key TEXT PRIMARY KEY, value TEXT)")
            elif database.execute("PRAGMA application_id").fetchone() != (_APPLICATION,):
                raise sqlite3.DatabaseError("it is another program's")
            database.execute("COMMIT")
            yield Progress(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"another batch is writing {out}; wait for it to end") from None
        raise InputError(
            f"cannot keep the batch's progress in {path} ({error}); remove that file, or choose "
            "another --out"
        ) from None
