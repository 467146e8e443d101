"""Find a batch's trade files, and know each by its content."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...data.unpack import read_table_file
from ...filtering import InputError
from ..files import is_stream
from ..folder import TABLE_SUFFIXES
from ..glimpse import glimpse

_NOT_TRADES = re.compile(
    r"(?i)(readme|licen[cs]e|notice|changelog)(?![a-z])|~\$|.*\.(md|toml|progress-journal)$"
)


class Input(NamedTuple):
    trades: Path
    quotes: Path | None = None


def find_inputs(paths: Sequence[Path], others: Iterable[Path]) -> tuple[list[Input], list[Path]]:
    """Each file once, and those that are passed over. `others` have another use in the batch."""
    if not any(map(os.path.lexists, paths)):
        raise InputError(f"there is no file or folder {paths[0] if paths else 'to read'}")
    seen, found, strays = set(map(os.path.realpath, others)), [], []
    for path, is_named in _walk(paths, seen, True):
        if path.suffix == ".progress":  # Another batch's, and not worth a mention.
            continue
        is_table = is_named or (path.name.lower().endswith(TABLE_SUFFIXES) and not is_stream(path))
        # A shell's * names strays too. What `run` wrote would count its day twice.
        is_stray = _NOT_TRADES.match(path.name) or not is_table or b"log_evidence_" in glimpse(path)
        (strays if is_stray else found).append(path)
    if not found:
        raise InputError(
            f"there are no trade files in {', '.join(map(str, paths)):.200}; in a folder, their "
            f"names must end in one of {', '.join(TABLE_SUFFIXES)}"
        )
    return _with_quotes(found), strays


def checksum(content: bytes) -> str:
    """The prefix keeps a spreadsheet from taking it for a number."""
    return f"sha256-{hashlib.sha256(content).hexdigest()[:32]}"


def read_input(path: Path) -> bytes:
    if is_stream(path):
        raise InputError(f"{path} is a pipe or a device, and a batch needs files")
    return read_table_file(path)


def _walk(paths: Iterable[Path], seen: set[str], is_named: bool) -> Iterator[tuple[Path, bool]]:
    """Links are followed, once."""
    for path in paths:
        if (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        if not os.path.isdir(path):
            yield path, is_named
            continue
        try:
            inside = sorted(each for each in path.iterdir() if not each.name.startswith("."))
        except OSError:
            yield path, True  # Reading it fails too, and that gives its row the reason.
            continue
        yield from _walk(inside, seen, False)


def _with_quotes(paths: list[Path]) -> list[Input]:
    """As vendors name them: 20131007_quote.zip beside 20131007_trade.zip."""
    known = {(path.parent, path.name.lower()): path for path in paths}
    quotes = {
        path: known.get((path.parent, path.name.lower().replace("trade", "quote")))
        for path in paths
        if "trade" in path.name.lower()
    }
    paired = set(quotes.values())
    return [Input(path, quotes.get(path)) for path in paths if path not in paired]
