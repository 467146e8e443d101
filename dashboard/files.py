"""Write output files whole or not at all, and never over an input."""

import gzip
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

import pandas as pd

from ..filtering import InputError

# Suffixes that would promise something other than CSV.
_NOT_CSV = {".parquet", ".xlsx", ".xls", ".json", ".tsv", ".zip", ".bz2", ".xz", ".zst"}


def check_outputs(outputs: Mapping[str, Path | None], inputs: Mapping[str, Path | None]) -> None:
    """Refuse now what would fail after the long work. Keys say what each path is for."""
    taken = {role: path for role, path in inputs.items() if path}
    for role, path in outputs.items():
        if path is None:
            continue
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


def check_csv_name(path: Path, option: str = "--out") -> None:
    if path.suffix.lower() in _NOT_CSV:
        raise InputError(f"{option} writes CSV, so name it .csv or .csv.gz, not {path.suffix}")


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
            scratch.replace(os.path.realpath(path))
        finally:
            scratch.unlink(missing_ok=True)


def write_text(text: str, path: Path) -> None:
    with writing(path) as file:
        file.write(text.encode())


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Gzipped if the name ends in .gz."""
    frame = frame.assign(time=_as_text(frame["time"]))
    with writing(path) as file:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile(path.name, "wb", 6, file, mtime=0) as packed:
                frame.to_csv(packed, index=False, lineterminator="\n")
        else:
            frame.to_csv(file, index=False, lineterminator="\n")


def _as_text(time: "pd.Series[pd.Timestamp]") -> "pd.Series[str]":
    """One width for every row. With a zone, pandas would drop the fraction on whole seconds."""
    if time.dt.tz is None or time.empty:
        return time.astype(str)
    local = time.dt.tz_localize(None)
    minutes = (local - time.dt.tz_convert(None)) // pd.Timedelta(minutes=1)
    offsets = {
        m: f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in set(minutes)
    }
    return local.astype(str) + minutes.map(offsets)


def _scratch(path: Path) -> Path:
    """Beside the file that `path` leads to, since a rename cannot cross disks."""
    return Path(os.path.realpath(path)).with_name(f".tickbayes-{uuid4().hex}.part")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
