"""Tell a last cell that is cut short from a file that only lacks its last line end."""

import re

import numpy as np

from ..filtering import InputError
from ..filtering.priors import Floats
from .rows import Nanoseconds
from .table import Column, Table

_NEIGHBOURS, _ENOUGH = 200, 20


def check_last_cell(table: Table, price: Floats | None, time: Nanoseconds) -> None:
    if table.open_ended is None or len(time) < 2:
        return
    column = table.columns[table.open_ended]
    *above, last = (column.text(row) for row in range(max(0, len(time) - _NEIGHBOURS), len(time)))
    shorter = len(last) < len(above[-1])
    cut = False
    if table.open_ended == "price" and price is not None:
        cut = shorter and _is_odd_price(above, last, price[-_NEIGHBOURS:])
        cut = cut or (len(above) >= _ENOUGH and _starts_another(column, above, last))
    elif table.open_ended == "time":
        cut = shorter and np.sign(time[-1] - time[-2]) * np.sign(time[-2] - time[0]) < 0
    elif table.open_ended in ("symbol", "contract"):
        cut = _starts_another(column, above, last)
    if cut:
        complaint = "looks cut short, and has no line end after it; if it is whole, add one"
        raise InputError(column.blame(len(time) - 1, complaint))


def _starts_another(column: Column, above: list[str], last: str) -> bool:
    """Whether the last cell is found nowhere else, except as the start of one near it."""
    codes = column.distinct[0]
    return any(cell.startswith(last) for cell in above) and (codes == codes[-1]).sum() == 1


def _is_odd_price(above: list[str], last: str, prices: Floats) -> bool:
    if last.endswith((".", ",")) or abs(prices[-1]) < abs(prices[-2]) / 5:
        return True
    if len(above) < _ENOUGH:
        return False
    decimals = [len(re.sub(r"^[^.,]*", "", cell)) for cell in (*above, last)]
    moves = np.nan_to_num(np.abs(np.diff(prices)))
    lost_decimals = len(set(decimals[:-1])) == 1 and decimals[-1] < decimals[0]
    return lost_decimals or moves[-1] > 1.5 * moves[:-1].max() > 0
