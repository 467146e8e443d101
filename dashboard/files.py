"""Write output files whole or not at all, and never over an input."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO
from uuid import uuid4

from ..filtering import InputError
from .tables import check_table_name

Writer = Callable[[BinaryIO, PurePath], None]  # The name's suffix gives the format.

_TABLES = ("--out", "--dropped", "--releases", "--curves")
_SUFFIXES = {"--figure": (".png", ".svg", ".pdf"), "--report": (".html", ".htm")}


def check_outputs(outputs: Mapping[str, Path | None], inputs: Mapping[str, Path | None]) -> None:
    """Refuse now what would fail after the long work. Keys say what each path is for."""
    taken = {role: path for role, path in inputs.items() if path}
    for role, path in outputs.items():
        if path is None:
            continue
        if role in _TABLES:
            check_table_name(path, role)
        if (suffixes := _SUFFIXES.get(role)) and path.suffix.lower() not in suffixes:
            raise InputError(f"{role} must end in one of {', '.join(suffixes)}, not {path.name!r}")
        for other, used in taken.items():
            if same_file(path, used):
                raise InputError(f"{role} would overwrite {other}, {path}; choose another name")
        with _explained(path):
            if path.is_dir():
                raise InputError(f"{role} needs a file name, and {path} is a folder")
            if not path.parent.is_dir():
                raise InputError(f"cannot write {path}: there is no folder {path.parent}")
            if path.exists() and not os.access(path, os.W_OK):
                raise InputError(f"cannot write {path}: it is read-only")
            if not is_stream(path):
                probe = _scratch(path)
                probe.touch()
                probe.unlink()
        taken[role] = path


def same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def is_stream(path: Path) -> bool:
    """Whether this is a pipe or a device, which can be written to but must not be replaced."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    with _explained(path):
        if is_stream(path):
            with path.open("wb") as file:
                yield file
            return
        scratch = _scratch(path)
        try:
            with scratch.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())  # Or a power cut could leave the name on an empty file.
            scratch.replace(os.path.realpath(path))
        finally:
            scratch.unlink(missing_ok=True)


def _scratch(path: Path) -> Path:
    """Beside the file that `path` leads to, since a rename cannot cross disks."""
    return Path(os.path.realpath(path)).with_name(f".tickbayes-{uuid4().hex}.part")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
