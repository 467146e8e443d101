"""The files of `--data DIR`. The page can open these, and no others on the disk."""

import os
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from ..filtering import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".parquet", ".pq", ".gz", ".zip")
_MOST_FILES = 2000  # In a menu.


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    @cached_property
    def names(self) -> list[str]:
        return sorted(islice(self.walk(), _MOST_FILES))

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
