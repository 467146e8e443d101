"""What a reader asks when only the user can say how a file is meant."""

from collections.abc import Sequence
from typing import NamedTuple

from ..filtering import InputError

_LISTED = 8


class Option(NamedTuple):
    value: str | bool  # What to put in the field of `Source`.
    label: str
    trades: int | None = None  # Before cleaning.


class Preview(NamedTuple):
    """The first rows of a table, as text."""

    header: tuple[str, ...]  # Blank where the file has none.
    rows: tuple[tuple[str, ...], ...]
    found: dict[str, int]  # The position, from 1, of each field of `Columns` that is known.


class Question(InputError):
    """Reading can go on once `field` of `Source` is set. With no options, the answer is typed."""

    def __init__(
        self,
        message: str,
        field: str = "",  # A default lets the exception be pickled.
        options: Sequence[Option] = (),
        preview: Preview | None = None,
    ) -> None:
        super().__init__(message)
        self.field, self.options, self.preview = field, tuple(options), preview


def listed(options: Sequence[Option]) -> str:
    """Such as "IBM (2,000 trades), BAC (1 trade) and 3 more"."""
    shown = ", ".join(
        label if trades is None else f"{label} ({trades:,} trade{'s' * (trades != 1)})"
        for _, label, trades in options[:_LISTED]
    )
    return shown + (f" and {len(options) - _LISTED:,} more" if len(options) > _LISTED else "")
