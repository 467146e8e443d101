"""Which prints a file marks as corrected, cancelled or irregular."""

import re
from collections.abc import Callable

from .arrays import Mask
from .layouts.layout import Role
from .layouts.taq import is_regular_sale
from .table import Table

Judge = Callable[[str], bool | None]  # Whether a code marks its print. None if it is not known.

_WITHDRAWN = re.compile(r"cancel|cxl|bust|delet|corrected|void|reject|revers|annul")
_USUAL = {"", "ok", "regular", "normal", "valid", "original", "new", "filled", "executed", "done"}


def marked_prints(table: Table, notes: list[str]) -> dict[str, Mask]:
    """By the fields of `Rows`."""
    layout, columns = table.head.layout, table.columns
    is_regular = layout.is_regular
    # Only the US tapes write a regular sale as @.
    if not is_regular and "condition" in columns:
        words = columns["condition"].words
        is_taq = words.str.startswith("@").any() and words.str.len().max() <= 4
        is_regular = is_regular_sale if is_taq else None
    judges: dict[Role, tuple[str, Judge]] = {
        "correction": ("corrected", layout.is_corrected or _is_corrected),
        "status": ("corrected", _is_withdrawn),
        "condition": ("irregular", (lambda c: not is_regular(c)) if is_regular else _is_withdrawn),
        "suspicious": ("irregular", "1".__eq__),
    }
    fields: dict[str, Mask] = {}
    for role, (name, judge) in judges.items():
        if role not in columns:
            continue
        column = columns[role]
        fields[name] = column.decode(judge, bool) | fields.get(name, False)
        if unknown := [word for word in column.words if judge(word) is None]:
            header = table.head.header[table.head.roles[role]]
            notes.append(
                f"The column {header!r} is not judged where its codes are unknown, such as "
                f"{unknown[0].upper()!r:.30}: those prints are kept."
            )
    return fields


def _is_withdrawn(word: str) -> bool | None:
    if word in _USUAL or re.match(r"(not|un)[ _-]?(cancel|correct)", word):
        return False
    return True if _WITHDRAWN.search(word) else None


def _is_corrected(word: str) -> bool | None:
    if word.isdecimal():
        return int(word) != 0
    if word in ("true", "yes", "y", "false", "no", "n"):
        return word[0] in "ty"
    return _is_withdrawn(word)
