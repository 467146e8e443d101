"""Times as a file gives them, and the way between a zone's clock and UTC."""

from datetime import tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from .rows import Nanoseconds

SECOND = 10**9
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
NO_TIME = np.iinfo(np.int64).min
_STEP = 15 * MINUTE  # Clocks change on a quarter hour, so each is looked up once.


class Stamps(NamedTuple):
    time: Nanoseconds  # Since 1970, or since midnight if not `dated`.
    dated: bool = True
    zone: tzinfo | None = None  # As the file states it.
    in_utc: bool = False  # If not, `time` is what the clock showed.
    offset: Nanoseconds | None = None  # Each row's from UTC, where they differ.
    notes: tuple[str, ...] = ()


def to_utc(clock: Nanoseconds, zone: tzinfo) -> tuple[Nanoseconds, Nanoseconds]:
    """The earlier and the later moment at which the clock showed each time, or `NO_TIME`."""
    codes, steps = _steps(clock)
    early, late = (
        steps.tz_localize(zone, ambiguous=np.full(len(steps), summer), nonexistent="NaT").asi8
        for summer in (True, False)
    )
    early, late = np.minimum(early, late), np.maximum(early, late)

    def moments(starts: Nanoseconds) -> Nanoseconds:
        shifted = clock + (starts - steps.asi8)[codes]
        skipped = starts == NO_TIME
        return np.where(skipped[codes], NO_TIME, shifted) if skipped.any() else shifted

    first = moments(early)
    return first, first if (early == late).all() else moments(late)


def to_clock(utc: Nanoseconds, zone: tzinfo | None) -> Nanoseconds:
    if zone is None:
        return utc
    codes, steps = _steps(utc)
    shown = steps.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    return utc + (shown.asi8 - steps.asi8)[codes]


def _steps(time: Nanoseconds) -> tuple[np.ndarray, pd.DatetimeIndex]:
    codes, steps = pd.factorize(time // _STEP)
    return codes, pd.DatetimeIndex((steps * _STEP).view("datetime64[ns]"))
