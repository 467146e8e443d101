"""A file's bytes, within limits, and the files inside gzip and zip archives."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np

from ..filtering import InputError

MAX_BYTES = 2 * 10**9  # Of a trade file, both as it is stored and unpacked.
MAX_ROWS = 20_000_000
MAX_PARTS = 1000  # Files in an archive, or sheets in a workbook.
GZIP, ZIP, PARQUET = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06"), b"PAR1"
_CHUNK = 1 << 20
_SMALL = 200 * 10**6  # Anything larger is measured against the limits before it is kept.
_USUAL_RATIO = 12  # Trade files shrink by less than this when packed.


def read_bytes(path: Path, limit: int) -> bytes:
    with _opened(path, limit) as (file, size):
        content = file.read(size or limit + 1)  # A pipe has no size.
    check_size(len(content), limit, str(path))
    return content


def read_table_file(path: Path) -> bytes:
    with _opened(path, MAX_BYTES) as (file, size):
        if size > _SMALL:
            _measure(file, keep=0)
    return read_bytes(path, MAX_BYTES)


@contextmanager
def _opened(path: Path, limit: int) -> Iterator[tuple[IO[bytes], int]]:
    try:
        size = path.stat().st_size
        check_size(size, limit, str(path))
        with path.open("rb") as file:
            yield file, size
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def check_size(size: int, limit: int, what: str = "the file") -> None:
    if size > limit:
        raise InputError(f"{what} is larger than the limit of {limit / 10**6:,g} MB")


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS + 1:  # One may be the header.
        raise InputError(f"there are too many rows: the limit is {MAX_ROWS:,}")


def count_byte(content: bytes, byte: bytes) -> int:
    """Several times faster than `bytes.count`."""
    codes = np.frombuffer(content, np.uint8)
    starts = range(0, len(codes), _CHUNK)
    return sum(int(np.count_nonzero(codes[at : at + _CHUNK] == ord(byte))) for at in starts)


def gunzip(content: bytes) -> bytes:
    """Gzip is known by its first bytes, whatever the file is called."""
    if not content.startswith(GZIP):
        return content
    with _explained("gzip"):
        return _inflate(lambda: gzip.GzipFile(fileobj=BytesIO(content)), len(content))


def open_zip(content: bytes) -> tuple[ZipFile, list[ZipInfo]]:
    """The archive and its files, less those that operating systems add."""
    if content.count(b"PK\x01\x02") > 10 * MAX_PARTS:  # Listing them would fill memory.
        raise InputError(f"the archive holds more files than the limit of {MAX_PARTS:,}")
    with _explained("zip"):
        archive = ZipFile(BytesIO(content))
    files = [
        file
        for file in archive.infolist()
        if not file.is_dir() and not PurePosixPath(file.filename).name.startswith(".")
    ]
    # No file yields more than its stated size.
    check_size(sum(file.file_size for file in files), MAX_BYTES, "the unpacked file")
    if any(file.flag_bits & 1 for file in files):
        raise InputError("the zip file has a password; unpack it first")
    if any(file.compress_type not in (0, 8) for file in files):  # Others cannot be read in steps.
        raise InputError("the zip file is packed by an unusual method; unpack it first")
    return archive, files


def unzip(archive: ZipFile, file: ZipInfo) -> bytes:
    with _explained("zip"):
        return _inflate(lambda: archive.open(file), file.compress_size)


def _inflate(stream: Callable[[], IO[bytes] | BufferedIOBase], packed: int) -> bytes:
    """What unpacks to an unusual size is measured first, and then unpacked again."""
    with stream() as file:
        content = _measure(file, keep=max(_SMALL // 4, _USUAL_RATIO * packed))
    if content is None:
        with stream() as file:
            content = _measure(file, keep=MAX_BYTES)
    return content or b""


def _measure(file: IO[bytes] | BufferedIOBase, keep: int) -> bytes | None:
    """Read to the end or to a limit. None if there was more than `keep` bytes."""
    kept, size, rows, is_text = BytesIO(), 0, 0, True
    while chunk := file.read(_CHUNK):
        if not size:
            is_text = not chunk.startswith((GZIP, *ZIP, PARQUET))
        size += len(chunk)
        check_size(size, MAX_BYTES, "the unpacked file")
        if is_text:
            lines = count_byte(chunk, b"\n") or count_byte(chunk, b"\r")
            if not lines and len(chunk) == _CHUNK:
                raise InputError("this is not a table: a line is longer than the limit of 1 MB")
            check_rows(rows := rows + lines)
        if size <= keep:
            kept.write(chunk)
    return kept.getvalue() if size <= keep else None


@contextmanager
def _explained(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except EOFError:
        raise InputError(f"the {kind} file is cut short; copy or download it again") from None
    except (OSError, ValueError, NotImplementedError, BadZipFile, zlib.error) as error:
        raise InputError(f"the {kind} file is damaged or cut short ({error})") from None
