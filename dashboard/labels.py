"""Names as people see them: on a label, on a file, or in a refusal."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..filtering import InputError


def shortened(text: str, length: int) -> str:
    """Not at a space, which some names and scripts lack."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def file_stem(title: str) -> str:
    """figure-4.1-simulated, for "Figure 4.1 (simulated)"; ibm, for ibm.csv.gz."""
    bare = re.sub(r"(\.[a-z]{2,7})+$", "", title.lower())
    return "-".join(re.findall(r"\w[\w.]*", bare))[:80] or "trades"


@contextmanager
def keys_called(names: Mapping[str, str]) -> Iterator[None]:
    """A refusal of these settings names the field or option that set them, and not their key."""
    try:
        yield
    except InputError as error:
        key = rf"\b({'|'.join(names)})(\.\d+)?: "
        raise InputError(re.sub(key, lambda found: f"{names[found[1]]} ", str(error))) from None
