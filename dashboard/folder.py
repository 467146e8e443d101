"""The files of `--data DIR`. The page can open these, and no others on the disk."""

import os
from itertools import islice
from pathlib import Path

from ..filtering import InputError

_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".parquet", ".pq", ".gz", ".zip")
_MOST_FILES = 2000


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        names = (path.relative_to(self._root).as_posix() for path in self._root.rglob("*"))
        self.names = sorted(islice(filter(self._offers, names), _MOST_FILES))

    def path(self, name: str) -> Path:
        """Checked again, as a file may have become a link since it was listed."""
        if name not in self.names or not self._offers(name):
            raise InputError(f"{name} is not among the files of the data folder any more")
        return self._root / name

    def _offers(self, name: str) -> bool:
        path = self._root / name
        return (
            name.lower().endswith(_SUFFIXES)
            and not any(part.startswith(".") for part in name.split("/"))
            and os.path.isfile(path)
            and path.resolve().is_relative_to(self._root)
        )
