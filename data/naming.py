"""Say which file a refusal is about."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..filtering import InputError


@contextmanager
def errors_of(name: str | None) -> Iterator[None]:
    """The error keeps its type, so that a `Question` can still be answered."""
    try:
        yield
    except InputError as error:
        if name:
            error.args = (f"{name}: {error}",)
        raise
