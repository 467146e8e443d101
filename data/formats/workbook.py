"""Excel workbooks, streamed: a reader that lays out a whole sheet can be made to fill memory."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from io import BytesIO
from itertools import islice
from typing import Any
from zipfile import ZipInfo

from ...filtering import InputError
from ..unpack import check_size
from .sheet import TOP_ROWS, Cells, Sheet, gather

MAX_WORKBOOK_BYTES = 500 * 10**6  # Unpacked.
_MAX_RATIO = 100  # Sheets of trades shrink about tenfold when packed.
_SHEET_ROWS = 1 << 20  # All that Excel allows.
_TOP_COLUMNS = 256
_LONGEST = 200  # No time, price or code is longer, and a workbook can repeat a huge cell for free.
_LONG_TEXT = 10**8  # So longer cells, such as a batch's settings, are cut after so many characters.


def workbook_sheets(content: bytes, files: list[ZipInfo]) -> dict[str, Callable[[], list[Sheet]]]:
    from openpyxl import load_workbook

    limit = min(MAX_WORKBOOK_BYTES, max(10**7, _MAX_RATIO * len(content)))
    check_size(sum(file.file_size for file in files), limit, "the unpacked workbook")
    with _explained():
        book = load_workbook(BytesIO(content), read_only=True, data_only=True, keep_links=False)
    return {sheet.title: partial(_sheet, sheet) for sheet in book.worksheets}


def _sheet(sheet: Any) -> list[Sheet]:
    sheet.reset_dimensions()  # Programs often state them wrongly.
    with _explained():
        top = list(islice(_rows(sheet, 0, _TOP_COLUMNS), TOP_ROWS))
    width = max((at + 1 for row in top for at, cell in enumerate(row) if cell), default=0)
    if not width:
        raise InputError("the sheet is empty")
    return [Sheet([[cell.strip() for cell in row[:width]] for row in top], partial(_load, sheet))]


def _load(sheet: Any, first: int, _: int, positions: Sequence[int]) -> Cells:
    with _explained():
        rows = islice(_rows(sheet, first, max(positions) + 1, _LONG_TEXT), _SHEET_ROWS + 1)
        cells = gather(enumerate(rows, first + 1), positions)
    if len(cells.lines) > _SHEET_ROWS:
        raise InputError(f"the sheet has too many rows: the limit is {_SHEET_ROWS:,}")
    return cells


def _rows(sheet: Any, first: int, width: int, spare: int = 0) -> Iterator[list[str]]:
    for row in sheet.iter_rows(min_row=first + 1, max_col=width, values_only=True):
        texts = [_as_text(cell) for cell in row]
        if (
            max(map(len, texts), default=0) > _LONGEST
            and (spare := spare - sum(map(len, texts))) < 0
        ):
            texts = [text[:_LONGEST] for text in texts]
        yield texts


def _as_text(cell: object) -> str:
    if isinstance(cell, timedelta):  # A time of day in a format such as [h]:mm:ss.
        return str((datetime.min + cell).time())
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # On styles that it leaves out.
            yield
    except Exception as error:  # openpyxl lets through whatever its XML and zip readers raise.
        raise InputError(f"the workbook is damaged or cut short ({error!s:.100})") from None
