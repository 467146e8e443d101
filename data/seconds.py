"""Find the written times that differ from the one before only in their seconds.

Reading a time in any spelling takes microseconds. With this, it is done once a minute.
"""

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray

from .formats.sheet import Arrow
from .rows import Nanoseconds

_FEW = 20_000  # These are read one by one sooner than the kernel is loaded.
_COLON, _POINT, _COMMA, _ZERO = b":.,0"


def split_seconds(cells: Arrow) -> tuple[NDArray[np.bool_], Nanoseconds]:
    """Which cells start a new minute, and how far into its minute each cell is."""
    fresh, seconds = np.ones(len(cells), bool), np.zeros(len(cells), np.int64)
    start = 0
    for chunk in cells.chunks if len(cells) > _FEW else ():
        _, offsets, text = chunk.cast(pa.string()).buffers()
        if len(chunk) and text is not None:
            ends = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
            _scan(np.frombuffer(text, np.uint8), ends, fresh[start:], seconds[start:])
        start += len(chunk)
    return fresh, seconds


@njit(cache=True, nogil=True)
def _scan(
    text: NDArray[np.uint8], ends: NDArray[np.int32], fresh: NDArray[np.bool_], seconds: Nanoseconds
) -> None:
    head = tail = -1  # How much of the cell before stood to either side of its seconds.
    for row in range(len(ends) - 1):
        start, stop = ends[row], ends[row + 1]
        colon = start
        digits = 0  # More than two before a colon are a year, as in 08MAY2019:09:30:00.
        while colon < stop and (text[colon] != _COLON or digits > 2):
            digits = digits + 1 if _ZERO <= text[colon] <= _ZERO + 9 else 0
            colon += 1
        at = colon + 6  # Past :MM:SS.
        if not (
            at <= stop
            and text[colon + 3] == _COLON
            and _ZERO <= text[at - 2] <= _ZERO + 5
            and _ZERO <= text[at - 1] <= _ZERO + 9
        ):
            head = -1
            continue
        seconds[row] = (10 * (text[at - 2] - _ZERO) + text[at - 1] - _ZERO) * 10**9
        if at + 1 < stop and text[at] in (_POINT, _COMMA, _COLON):
            first, fraction = at + 1, 0
            digit = first
            while digit < stop and _ZERO <= text[digit] <= _ZERO + 9:
                if digit < first + 9:
                    fraction = 10 * fraction + text[digit] - _ZERO
                digit += 1
            for _ in range(digit - first, 9):
                fraction *= 10
            seconds[row] += fraction
            at = digit if digit > first else at
        same = head == colon + 3 - start and tail == stop - at
        head, tail = colon + 3 - start, stop - at
        if same:
            for n in range(head):
                same &= text[start + n] == text[ends[row - 1] + n]
            for n in range(1, tail + 1):
                same &= text[stop - n] == text[start - n]
        fresh[row] = not same
