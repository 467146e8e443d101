"""File formats, each known by its first bytes."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

import pandas as pd

from ...filtering import InputError
from .. import unpack
from .sheet import Sheet
from .text import text_sheets
from .typed import frame_sheet, parquet_sheet
from .workbook import workbook_sheets


class Part(NamedTuple):
    """One table: a whole file, a workbook's sheet or a file in an archive."""

    label: str  # Blank for a whole file.
    names: tuple[str, ...]  # Where a date or a symbol may be written, the nearest first.
    sheets: Callable[[], list[Sheet]]  # The ways to read it.


def parts_of(file: bytes | pd.DataFrame, name: str) -> list[Part]:
    if isinstance(file, pd.DataFrame):
        return [Part("", (name,), lambda: [frame_sheet(file)])]
    unpack.check_size(len(file), unpack.MAX_BYTES)
    parts = _parts(file, "", (name,))
    if len(parts) > unpack.MAX_PARTS:
        raise InputError(f"there are more files or sheets than the limit of {unpack.MAX_PARTS:,}")
    if not parts:
        raise InputError("the archive is empty")
    return parts


def _parts(content: bytes, label: str, names: tuple[str, ...]) -> list[Part]:
    content = unpack.gunzip(content)
    if not content.startswith(unpack.ZIP):
        return [Part(label, names, partial(_sheets, content))]
    archive, files = unpack.open_zip(content)
    if any(file.filename == "xl/workbook.xml" for file in files):
        sheets = workbook_sheets(content, files)
        return [Part(title, (title, *names), sheet) for title, sheet in sheets.items()]
    if label:
        raise InputError("the archive holds another archive; unpack it first")
    if len(files) == 1:
        path = files[0].filename
        return _parts(unpack.unzip(archive, files[0]), path, (PurePosixPath(path).name, *names))
    return [
        Part(
            file.filename,
            (PurePosixPath(file.filename).name, *names),
            lambda file=file: _sheets(unpack.unzip(archive, file)),
        )
        for file in files
    ]


def _sheets(content: bytes) -> list[Sheet]:
    if content.startswith((unpack.GZIP, *unpack.ZIP)):
        raise InputError("the archive holds other archives or workbooks; unpack it first")
    return [parquet_sheet(content)] if content.startswith(unpack.PARQUET) else text_sheets(content)
