"""How a vendor's file is described."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import time
from typing import Literal

Role = Literal[
    "time", "date", "minute", "second", "millisecond", "microsecond", "nanosecond",
    "half", "zone",  # AM or PM, and each row's time zone.
    "price", "size", "side", "news", "bid", "ask",
    "symbol", "contract", "strike", "right",  # Together they name the instrument.
    "kind",  # Whether a row is a trade or a quote.
    "condition", "correction", "status", "suspicious",
    "venue",  # Of a quote, where each exchange quotes apart.
    "id",  # Rises with time; a repeat is the same trade again.
]  # fmt: skip
Kind = Literal["trade", "bid", "ask", "quote"]

NUMBER = r"[+-]?[\d.]+(e[+-]?\d+)?"
NEW_YORK, US_HOURS = "America/New_York", (time(9, 30), time(16))


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Headers, codes and patterns are in lower case; headers have only letters and digits."""

    name: str  # As written in the settings.
    title: str

    marks: str = ""  # Headers that together tell this layout from others; a|b is either.
    headers: Mapping[Role, str] = field(default_factory=dict)  # Each role's, best first.
    # With no header: a pattern for a row's cells joined by commas, and each cell's role or "-".
    rows: Mapping[str, str] = field(default_factory=dict)
    file_name: str = ""  # A pattern, whose groups make up the symbol.
    needs_name: bool = False  # The rows alone could be another vendor's.

    zone: str | None = None
    session: tuple[time, time] | None = None
    time_unit: str | None = None  # Of times that count from midnight.
    price_scale: float = 1  # What prices are multiplied by when they are written as whole numbers.
    sides: Mapping[str, int] | None = None  # The taker's side by code, if not the usual words.
    # By a pattern for the cell; the first that fits counts. Rows of other kinds are skipped.
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    is_regular: Callable[[str], bool] | None = None  # Of a condition, if the codes are known.
    is_corrected: Callable[[str], bool] | None = None  # Likewise.
    zero_withdraws: bool = True  # If not, a quote of 0 leaves that side as it was.

    def kind_of(self, word: str) -> Kind | None:
        return next((kind for form, kind in self.kinds.items() if re.fullmatch(form, word)), None)
