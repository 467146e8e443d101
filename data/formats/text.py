"""CSV and its kin. Arrow reads a file whose rows are alike; the rest are read row by row."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from io import BytesIO, TextIOWrapper
from itertools import chain, takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from ...filtering import InputError
from ..unpack import check_rows, count_byte
from .sheet import TOP_ROWS, Cells, Sheet, gather

_SEPARATORS = "\t;|, "  # A comma may be a decimal mark, and a space part of a time.
_WINDOW = 1 << 16  # Bytes at either end, which are looked at first.
_TAIL = 12  # Lines.
_END = "\x00"  # A line put after the last, which an open quote would swallow.


def text_sheets(content: bytes) -> list[Sheet]:
    """The file under each separator that it may have, the likeliest first."""
    if not content[:_WINDOW].removeprefix(b"\xef\xbb\xbf").strip():
        raise InputError("the file is empty")
    if re.search(rb"[\x00-\x08]", content[:_WINDOW]):
        raise InputError(
            "this is not UTF-8 text (is it UTF-16, or an old .xls workbook?); "
            "save it as CSV in UTF-8, as .xlsx or as Parquet"
        )
    ends = count_byte(content, b"\n") or count_byte(content, b"\r")
    check_rows(ends)
    if not content.isascii():
        content = content.decode("utf-8-sig", "replace").encode()
    top = content[:_WINDOW].splitlines(keepends=True)[:TOP_ROWS]
    lines = [line.decode(errors="replace") for line in top]
    counts = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    counts[" "] //= 2
    separators = sorted(_SEPARATORS, key=lambda mark: -counts[mark])
    starts = np.cumsum([0, *map(len, top)]).tolist()
    tops = {mark: [_split(line, mark) for line in lines] for mark in separators}
    return [
        Sheet(rows, partial(_load, content, starts, ends, mark, rows), "line", mark)
        for mark, rows in tops.items()
    ]


def _split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _load(
    content: bytes,
    starts: list[int],
    ends: int,
    separator: str,
    top: list[list[str]],
    first: int,
    width: int,
    positions: Sequence[int],
) -> Cells:
    open_ended = not content.endswith((b"\n", b"\r"))
    tail = content[-_WINDOW:].splitlines(keepends=True)[-_TAIL:]
    cells = [_split(line.decode(errors="replace"), separator) for line in tail]
    lines = ends + open_ended
    if _is_cut(cells, width, open_ended):
        raise InputError(
            f"the file looks cut short: its last line, line {lines}, has fewer than {width} "
            f"fields: {tail[-1].decode(errors='replace').strip()[:60]!r}"
        )
    # Some programs end every row but the header with a separator.
    fields = max(width, *map(len, top[first : first + 1]), 0)
    # A footer is read apart, so that it does not slow the rest.
    alike = (
        len(row) == fields and line.count(b'"') % 2 == 0
        for row, line in zip(cells, tail, strict=True)
    )
    footer = tail[len(list(takewhile(bool, alike))) :]
    stop, rows = len(content) - sum(map(len, footer)), lines - len(footer) - first
    body = pa.py_buffer(content)[starts[first] : stop]
    columns = _read_alike(body, separator, fields, [*positions, *range(width, fields)], rows)
    if not columns or not all(map(_is_empty, columns[len(positions) :])):
        columns, rows, stop = [pa.chunked_array([], pa.string())] * len(positions), 0, starts[first]
    rest = gather(_rows(content, stop, first + rows, separator, width), positions)
    return Cells(
        [
            pa.chunked_array([*start.chunks, *end.chunks], pa.string())
            for start, end in zip(columns, rest.columns, strict=False)
        ],
        np.r_[first + 1 : first + 1 + rows, rest.lines],
        open_ended,
    )


def _is_cut(tail: list[list[str]], width: int, open_ended: bool) -> bool:
    """Whether the last line is the start of a row, and not a footer or a row typed short."""
    *above, last = tail
    if not any(last) or len(last) >= width:
        return False
    if not open_ended and (len(tail) < _TAIL or any(len(row) < width for row in above)):
        return False
    starts_alike = any(row[0].startswith(last[0]) for row in above if row)
    return starts_alike or last[0][:1].isdigit()


def _is_empty(column: pa.ChunkedArray) -> bool:
    return column.unique().to_pylist() == [""]


def _read_alike(
    body: pa.Buffer, separator: str, fields: int, positions: Sequence[int], rows: int
) -> list[pa.ChunkedArray] | None:
    """None unless each line is one row with that many fields. All stay text: 1.150 may be 1150."""
    arrow: Any = import_module("pyarrow.csv")

    names = [str(at) for at in range(fields)]
    wanted = [names[at] for at in positions]
    try:
        table = arrow.read_csv(
            pa.BufferReader(body),
            arrow.ReadOptions(column_names=names),
            arrow.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow.ConvertOptions(
                include_columns=list(dict.fromkeys(wanted)),
                column_types=dict.fromkeys(wanted, pa.string()),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [table[name] for name in wanted] if len(table) == rows else None


def _rows(
    content: bytes, start: int, first: int, separator: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Numbered rows from the byte `start`, which has `first` lines above it."""
    (stream := BytesIO(content)).seek(start)
    lines: Iterator[str] = TextIOWrapper(stream, "utf-8", "replace")
    if separator == " ":
        lines = map(str.strip, lines)
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    line = first + 1
    try:
        for row in reader:
            if row == [_END]:
                return
            following = first + reader.line_num + 1
            # A cell may hold line breaks, but not whole rows.
            if following > line + 1 and any(
                _END in cell or ("\n" in cell and cell.count(separator) >= width - 1)
                for cell in row
            ):
                break
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError(
                    f"line {line}: more fields than the {width} expected; is a comma left unquoted?"
                )
            yield line, row
            line = following
    except csv.Error:  # A cell has grown past any sense.
        pass
    raise InputError(f"line {line}: a quote is never closed; is the file cut short?")
