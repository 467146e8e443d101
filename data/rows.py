"""What a reader gives to the cleaning: one symbol's prints, whatever the vendor."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..filtering.priors import Floats
from .arrays import Mask
from .columns import OtherColumns

Nanoseconds = NDArray[np.int64]  # In UTC if the rows have a zone, else on their own clock.


class Quotes(NamedTuple):
    """Oldest first. NaN means that a row leaves that side as it was, and 0 that it is withdrawn."""

    time: Nanoseconds
    bid: Floats
    ask: Floats
    venue: NDArray[np.intp] | None = None  # Codes from 0, where each exchange quotes apart.


@dataclass(frozen=True, eq=False)
class Rows:
    """Oldest first, and neither cleaned nor merged. An array has a value for each print."""

    time: Nanoseconds
    price: Floats  # May be zero or negative.
    line: NDArray[np.int64]  # Where the print stands in its file, from 1.
    size: Floats | None = None
    sign: Floats | None = None  # The taker's: +1 for a buy, -1 for a sell, 0 for unknown.
    news: Floats | None = None
    corrected: Mask | None = None  # The vendor marks it corrected or cancelled.
    irregular: Mask | None = None  # Its sale condition is not a regular trade's.
    quotes: Quotes | None = None  # From the same file or a second one.
    zone: datetime.tzinfo | None = None
    dated: bool = True  # If not, the times fall on 1 January 1970.
    # The market's regular hours, if the layout knows.
    session: tuple[datetime.time, datetime.time] | None = None
    skipped: Mapping[str, int] = field(default_factory=dict)  # The file's other rows, by reason.
    notes: tuple[str, ...] = ()
    symbol: str | None = None
    layout: str = "plain"
    zone_from: str | None = None  # "file", "layout" or "user".
    columns: OtherColumns | None = None
