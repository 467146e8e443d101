"""A table as CSV text.

Arrow spells numbers many times faster than pandas, but its own writer quotes every word and time.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

pc: Any = pyarrow.compute  # Its functions are made at run time.
Speller = Callable[[slice], Any]  # Gives some rows of one column as Arrow strings, or nulls.

_CELLS = 500_000  # In a block.
_EXPONENT_FROM = 1e10  # Arrow writes such numbers as 1e+10.
_FORMULA = re.compile(r"[\t\n]|\s*[=+\-@]")
_SIGNED_FIGURE = re.compile(r"[+-][\d.,]+[%KMBT]?")  # Such as -0.3%, which runs nothing.


def csv_blocks(frame: pd.DataFrame) -> Iterator[bytes]:
    """The header, and then many rows at a time. Every number reads back exactly."""
    yield (",".join(map(_word, frame.columns)) + "\n").encode()
    spellers = [_speller(column) for _, column in frame.items()]
    size = 1 + _CELLS // len(spellers)
    for start in range(0, len(frame), size):
        cells = [spell(slice(start, start + size)) for spell in spellers]
        lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        yield text[0].as_buffer().to_pybytes() + b"\n"


def _speller(column: "pd.Series[Any]") -> Speller:
    match column.dtype.kind:
        case "f":
            return lambda rows: _floats(pa.Array.from_pandas(column.iloc[rows]))
        case "i" | "u":
            return lambda rows: pa.Array.from_pandas(column.iloc[rows]).cast(pa.string())
        case "M":
            return _times(column)
        case _:
            return _few(column, _word)


def _floats(numbers: Any) -> Any:
    """Whole ones keep their point, so that the column reads back as floats."""
    is_whole = pc.and_(
        pc.equal(numbers, pc.floor(numbers)), pc.less(pc.abs(numbers), _EXPONENT_FROM)
    )
    return pc.binary_join_element_wise(
        numbers.cast(pa.string()), pc.if_else(is_whole, ".0", ""), ""
    )


def _times(column: "pd.Series[pd.Timestamp]") -> Speller:
    """One width for every row: the least that loses nothing."""
    local = column.dt.tz_localize(None)
    exact = local.to_numpy()
    units = ("s", "ms", "us", "ns") if column.dt.tz else ("D", "s", "ms", "us", "ns")
    rounded = (exact.astype(f"datetime64[{unit}]") for unit in units)
    clock = pa.array(next(each for each in rounded if np.array_equal(each, exact, equal_nan=True)))
    if column.dt.tz is None:
        return lambda rows: clock[rows].cast(pa.string())
    offsets = _few((local - column.dt.tz_convert(None)) // pd.Timedelta(minutes=1), _offset)
    return lambda rows: pc.binary_join_element_wise(
        clock[rows].cast(pa.string()), offsets(rows), ""
    )


def _offset(minutes: float) -> str:
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02.0f}:{abs(minutes) % 60:02.0f}"


def _few(column: "pd.Series[Any]", spell: Callable[[Any], str]) -> Speller:
    """Each distinct value is spelt once."""
    codes, values = pd.factorize(column)
    words = pa.array(map(spell, values), pa.string())
    return lambda rows: words.take(pa.array(codes[rows], mask=codes[rows] < 0))


def _word(value: object) -> str:
    text = _inert(value) if isinstance(value, str) else str(value)
    return '"' + text.replace('"', '""') + '"' if re.search('[,"\n]', text) else text


def _inert(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    text = text.replace("\r", " ")  # It would go unquoted, and start a row.
    return "'" * bool(_FORMULA.match(text) and not _SIGNED_FIGURE.fullmatch(text)) + text


def as_typed(cell: str) -> str:
    """Undo `_inert`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell
