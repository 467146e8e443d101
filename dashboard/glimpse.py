"""Tell what a table is without reading it."""

import gzip
import os
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from ..data.unpack import GZIP, PARQUET, ZIP

_GLIMPSE = 1 << 14


def glimpse(path: Path) -> bytes:
    """The part of a table that names its columns, at little cost. Empty if it cannot be had."""
    if not os.path.isfile(path):
        return b""
    try:
        with path.open("rb") as file:
            start = file.read(_GLIMPSE)
            if start.startswith(PARQUET):
                file.seek(max(0, path.stat().st_size - 4 * _GLIMPSE))
                return file.read()
            file.seek(0)
            if start.startswith(GZIP):
                return gzip.GzipFile(fileobj=file).read(_GLIMPSE)
            if start.startswith(ZIP):
                book = ZipFile(file)
                texts = {"xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"} & {*book.namelist()}
                return b"".join(book.open(name).read(_GLIMPSE) for name in texts)
            return start
    except (OSError, EOFError, ValueError, RuntimeError, BadZipFile, zlib.error):
        return b""
