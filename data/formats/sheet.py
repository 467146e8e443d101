"""What every file format gives: its first rows to look at, then the columns that are wanted."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute
from numpy.typing import NDArray

TOP_ROWS = 120  # A header is looked for in these.
_BATCH = 50_000

# pyarrow has no type annotations, and makes its functions when it is imported.
Arrow = Any  # A ChunkedArray.
compute: Any = pyarrow.compute


class Cells(NamedTuple):
    columns: list[Arrow]
    lines: NDArray[np.int64]
    open_ended: bool = False  # The last row has no line end, so its last cell may be cut.


class Sheet(NamedTuple):
    top: list[list[str]]
    # Takes the first row of data (from 0), how many cells a row has, and the positions to keep.
    load: Callable[[int, int, Sequence[int]], Cells]
    unit: str = "row"
    separator: str = ""
    named: bool = False  # The first row is certain to be the header.


def gather(rows: Iterable[tuple[int, Sequence[str]]], positions: Sequence[int]) -> Cells:
    """Columns from numbered rows, which may be short."""
    rows, lines, chunks = iter(rows), [np.empty(0, np.int64)], [[] for _ in positions]
    kept = ((line, *[row[at] if at < len(row) else "" for at in positions]) for line, row in rows)
    while batch := list(islice(kept, _BATCH)):
        numbers, *columns = zip(*batch, strict=True)
        lines.append(np.array(numbers, np.int64))
        for chunk, column in zip(chunks, columns, strict=True):
            chunk.append(pa.array(column, pa.string()))
    return Cells([pa.chunked_array(chunk, pa.string()) for chunk in chunks], np.concatenate(lines))
