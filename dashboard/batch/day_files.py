"""Find the files of a result's day, and load it as the batch did."""

from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any

from cachetools import LRUCache

from ...data import TradeFile
from ...filtering import InputError
from ..folder import Folder
from ..origin import Files, Loaded, load
from .inputs import checksum, read_input
from .table import settings_in

_MOST_TRIED = 20  # Files of one name, in different subfolders.


class MissingFile(InputError):
    """The user can mend this by opening the file."""


class DayFiles:
    """A result may come from anyone, so its paths are only compared with names, never opened."""

    def __init__(self, folder: Folder | None) -> None:
        self._folder = folder
        self._brought: LRUCache[str, bytes] = LRUCache(2)  # A day's trades and quotes.
        self._last: dict[tuple[str, ...], tuple[Files, bool]] = {}

    def bring(self, content: bytes, row: Mapping[str, Any]) -> None:
        if (found := checksum(content)) not in (row["checksum"], row["quotes_checksum"]):
            raise MissingFile(f"that is not the {_name(row['file'])} which the batch read")
        self._brought[found] = content

    def load(
        self, row: Mapping[str, Any], make: Callable[[str], bytes] | None = None
    ) -> tuple[Loaded, bool]:
        """Slow. Also says whether its files are all in the folder. `make` simulates a file."""
        settings = settings_in(row["settings"])
        if make:
            return load(Files(TradeFile(make(row["file"]), row["file"])), settings), False
        key = row["file"], row["checksum"], row["quotes"], row["quotes_checksum"]
        if not (known := self._last.get(key)):  # A file of many days is parsed once.
            found = [self._find(*pair) for pair in (key[:2], key[2:])[: 1 + bool(row["quotes"])]]
            trades, *quotes = (file for file, _ in found)
            files = Files(trades, quotes[0] if quotes else None)
            known = files, all(is_in_folder for _, is_in_folder in found)
            self._last = {key: known}
        return load(known[0], settings), known[1]

    def _find(self, path: str, expected: str) -> tuple[TradeFile, bool]:
        name, folder = _name(path), self._folder
        if not expected:
            raise InputError("its checksum cell is missing; use the file as batch wrote it")
        namesakes = sorted(folder.walk(name) if folder else (), key=lambda n: -_shared_end(n, path))
        for other in namesakes[:_MOST_TRIED]:
            assert folder is not None
            if checksum(read_input(place := folder.path(other))) == expected:
                return TradeFile(place, other), True
        if content := self._brought.get(expected):
            return TradeFile(content, name), False
        if namesakes:
            raise MissingFile(
                f"{namesakes[0]} in the data folder is not as it was when the batch read it. Run "
                "the batch again, or open the earlier file here"
            )
        where = "is not in the server's data folder" if folder else "is needed for the replay"
        raise MissingFile(
            f"{name} {where}. Open it here, or start the server with the folder that holds it: "
            "tickbayes serve --data FOLDER"
        )


def _name(path: str) -> str:
    return PurePosixPath(path).name


def _shared_end(one: str, other: str) -> int:
    """How many of their last parts two paths have in common."""
    pairs = zip(one.split("/")[::-1], other.split("/")[::-1], strict=False)
    return next((at for at, (a, b) in enumerate(pairs) if a != b), one.count("/") + 1)
