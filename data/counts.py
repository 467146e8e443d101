"""Times written as numbers: since 1970, since midnight, as 93000, or as a spreadsheet's days."""

import re
from contextlib import suppress
from datetime import UTC
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..filtering import InputError
from .formats.sheet import compute
from .numerals import read_either
from .questions import Option, Question
from .rows import Nanoseconds
from .stamps import DAY, SECOND, Stamps
from .table import Column

_UNITS = {"s": SECOND, "ms": 10**6, "us": 10**3, "ns": 1}
_NAMES = {
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
    "hhmmss": "hours, minutes and seconds run together",
    "days": "a spreadsheet's days",
}
# Epoch seconds from 1979 to 2096. No two units overlap, nor does any with 20131009093000.
_EPOCH_LOW, _EPOCH_HIGH = 3e8, 4e9
_MOST_SECONDS = 1e6  # Beyond this, a count with no date is more likely to be milliseconds.
_DAYS_TO_1970 = 25_569  # In a spreadsheet.

Numbers = NDArray[Any]  # Whole if they are written so: a float cannot hold nanoseconds since 1970.


def read_counts(time: Column, unit: str | None, has_date: bool, mark: str) -> Stamps:
    numbers = _numbers(time, mark)
    middle = float(np.median(numbers[:: 1 + len(numbers) // 1000]))
    for name, size in _UNITS.items():
        low, high = _EPOCH_LOW * SECOND / size, _EPOCH_HIGH * SECOND / size
        if low < middle < high and unit in (None, name):
            time.require((numbers > low) & (numbers < high), f"is not in {_NAMES[name]}")
            note = f"The times are read as {_NAMES[name]} since 1970, in UTC."
            return Stamps(_scaled(numbers, size, -3), zone=UTC, in_utc=True, notes=(note,))

    time.require(numbers >= 0, "is negative")
    unit = unit or _guess_unit(time, numbers, has_date)
    notes, complaint = (f"The times are read as {_NAMES[unit]}.",), f"is not in {_NAMES[unit]}"
    if unit == "hhmmss":
        clock, valid = _run_together(numbers)
        time.require(valid, complaint)
        return Stamps(clock, dated=False, notes=notes)
    if unit == "days":
        time.require(numbers < 100_000, complaint)
        dated = bool(middle > 1)
        return Stamps(_scaled(numbers - dated * _DAYS_TO_1970, DAY, -6), dated=dated, notes=notes)
    time.require(numbers < _EPOCH_LOW * SECOND / _UNITS[unit], complaint)
    return Stamps(_scaled(numbers, _UNITS[unit], 0), dated=False, notes=notes)


def _numbers(time: Column, mark: str) -> Numbers:
    if time.is_text and re.fullmatch(r"\d[.,]\d{1,5}E\+1\d", time.text(0)):
        raise InputError(time.blame(0, "was rounded by a spreadsheet; use the original file"))
    if not pa.types.is_floating(time.cells.type) and not time.cells.null_count:
        with suppress(pa.ArrowInvalid):
            padded = time.is_text and time.cells[0].as_py() != time.text(0)
            cells = compute.utf8_trim_whitespace(time.cells) if padded else time.cells
            return cells.cast(pa.int64()).to_numpy()
    # A count that starts below 1,000, as in 1,250, has decimals rather than thousands.
    has_decimals = re.fullmatch(r"\d{1,3}([.,])\d+", time.text(0))
    numbers = read_either(time, has_decimals[1] if has_decimals else mark)
    time.require(~np.isnan(numbers), "is not a number, as the first time is")
    return numbers


def _guess_unit(time: Column, numbers: Numbers, has_date: bool) -> str:
    clock, valid = _run_together(numbers)
    # Of other counts, 6 in 10 pass for a clock: many in a row, over several minutes, do not.
    if valid.all() and np.ptp(clock) > 120 * SECOND and len(np.unique(clock // SECOND % 60)) >= 30:
        return "hhmmss"
    most, whole = numbers.max(), not (numbers % 1).any()
    too_late = 86_400 < most < 24e4 or 864e5 < most < 24e7  # To count from that day's midnight.
    if valid.all() and ((has_date and too_late) or re.fullmatch(r"0\d{5}", time.text(0))):
        return "hhmmss"
    # A spreadsheet counts days from 1900, so its times lie close together, around 40,000.
    like_days = not whole and (25_000 < most < 60_000 and np.ptp(numbers) < 100)
    like_days |= has_date and most < 1
    like_clock = valid.all() and most > 100 and has_date
    if most <= _MOST_SECONDS and not like_days and not like_clock:
        return "s"
    units = [unit for unit, size in _UNITS.items() if most < _MOST_SECONDS * SECOND / size]
    units += ["hhmmss"] * bool(valid.all()) + ["days"] * bool(like_days)
    cause = "may be seconds or a spreadsheet's day number"
    cause = cause if like_days else "is a number in no known unit"
    if not units:
        raise InputError(time.blame(int(numbers.argmax()), cause))
    message = time.blame(0, f"{cause}; give the time unit: {', '.join(units)}")
    raise Question(message, "time_unit", [Option(unit, _NAMES[unit]) for unit in units])


def _run_together(numbers: Numbers) -> tuple[Nanoseconds, NDArray[np.bool_]]:
    """Times such as 93000, 93000.5 or 93000500, and whether each is on the clock."""
    size = next((size for size in _UNITS.values() if numbers.max() * float(size) < 24e13), 1)
    whole, fraction = np.divmod(_scaled(np.minimum(numbers, 10**15), size, 0), SECOND)
    hour, minute, second = whole // 10_000, whole // 100 % 100, whole % 100
    valid = (hour < 24) & (minute < 60) & (second < 60)
    return (3600 * hour + 60 * minute + second) * SECOND + fraction, valid


def _scaled(numbers: Numbers, size: int, digits: int) -> Nanoseconds:
    """Digits of a nanosecond beyond `digits` are a float's rounding error."""
    if numbers.dtype.kind == "i":
        return numbers * size
    whole = np.floor(numbers)
    return whole.astype(np.int64) * size + np.round((numbers - whole) * size, digits).astype(
        np.int64
    )
