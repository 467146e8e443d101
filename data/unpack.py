"""A file's bytes, within limits."""

import gzip
import zlib
from io import BytesIO
from pathlib import Path

from ..filtering import InputError

MAX_BYTES = 10**9  # Of a trade file, both as it is stored and unpacked.


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        size = path.stat().st_size
        if size <= limit:
            with path.open("rb") as file:
                content = file.read(size or limit + 1)  # A pipe has no size.
            if len(content) <= limit:
                return content
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    raise InputError(f"{path} is larger than the limit of {_megabytes(limit)}")


def unpack(content: bytes) -> bytes:
    """Gzip is known by its first bytes, whatever the file is called."""
    if len(content) > MAX_BYTES:
        raise InputError(f"the file is larger than the limit of {_megabytes(MAX_BYTES)}")
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        with gzip.open(BytesIO(content)) as file:
            # Seeking keeps nothing, so a file past the limit is refused without filling memory.
            if file.seek(MAX_BYTES + 1) > MAX_BYTES:
                raise InputError(f"the file unpacks to over the limit of {_megabytes(MAX_BYTES)}")
        return gzip.decompress(content)
    except EOFError:
        raise InputError("the gzip file is cut short; copy or download it again") from None
    except (OSError, zlib.error) as error:
        raise InputError(f"the gzip file is damaged ({error})") from None


def _megabytes(size: int) -> str:
    return f"{size / 10**6:,g} MB"
