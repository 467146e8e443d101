"""The files of `--data DIR`. The page can open these, and no others on the disk."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from ..filtering import InputError
from .batch.table import MARK
from .glimpse import glimpse

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".parquet", ".pq", ".gz", ".zip")
_MOST_FILES = 2000  # In a menu.


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    @cached_property
    def names(self) -> list[str]:
        """For a menu of inputs, which a batch's result is not."""
        inputs = (name for name in self.walk() if self._result_time(name) is None)
        return sorted(islice(inputs, _MOST_FILES))

    def results(self) -> list[str]:
        """Of batches, the newest first."""
        times = ((self._result_time(name), name) for name in self.walk())
        found = [(-time, name) for time, name in times if time is not None]
        return [name for _, name in sorted(found)]

    def walk(self, called: str | None = None) -> Iterator[str]:
        """All of its files, or those with this name in any subfolder."""
        paths = (path for path in self._root.rglob("*") if called in (None, path.name))
        return filter(self.offers, (path.relative_to(self._root).as_posix() for path in paths))

    def path(self, name: str) -> Path:
        """Checked again, as a file may have become a link since it was listed."""
        if not self.offers(name):
            raise InputError(f"{name} is not among the files of the data folder any more")
        return self._root / name

    def offers(self, name: str) -> bool:
        path = self._root / name
        return (
            name.lower().endswith(TABLE_SUFFIXES)
            and all(part and not part.startswith(".") for part in name.split("/"))
            and os.path.isfile(path)
            and path.resolve().is_relative_to(self._root)
        )

    def _result_time(self, name: str) -> int | None:
        """When it was written, if it is a batch's result."""
        with suppress(OSError):  # It has just gone.
            status = (path := self._root / name).stat()
            if _is_result(path, status.st_mtime_ns, status.st_size):
                return status.st_mtime_ns
        return None


@lru_cache(4 * _MOST_FILES)
def _is_result(path: Path, *stamp: int) -> bool:
    """Every new tab asks, so a file is opened again only when its stamp changes."""
    return MARK.encode() in glimpse(path)
