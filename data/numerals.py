"""Numbers as people write them: 1320.4, 1320,4, 1,320.40, 1.320,40, $1 320.4 or 99-16+."""

from contextlib import suppress
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa

from ..filtering.priors import Floats
from .questions import Option, Question
from .table import Column

_THIRTY_SECONDS = r"^(?P<whole>\d+)(?P<mark>[-'’])(?P<count>[0-2]\d|3[01]) ?(?P<part>.*)$"
_HALVES = {"": 0, "+": 0.5, ".00": 0} | {str(Fraction(n, 8)): n / 8 for n in range(1, 8)}
_HALVES |= {f"{mark}{part}": float(f".{part}") for mark in ".," for part in (0, 25, 5, 50, 75)}
# A third digit counts eighths of a 32nd, or, on CME's screens, is their first decimal.
_EIGHTHS = _HALVES | {str(eighths): eighths / 8 for eighths in range(8)}
_DECIMALS = _HALVES | {str(10 * eighths // 8): eighths / 8 for eighths in range(8)}


def decimal_mark(prices: Column, separator: str, decimal_comma: bool | None) -> str:
    """The mark under which more of the prices are numbers."""
    if decimal_comma is not None:
        return "," if decimal_comma else "."
    if not prices.is_text:
        return "."
    codes, text = prices.distinct
    marked = text.str.contains(",").to_numpy(bool)
    if not text.str.contains("[.,]").any():
        return "," if separator == ";" else "."
    if not marked.any() and not text.str.fullmatch(r"\d{1,3}(\.\d{3})*").all():
        return "."
    readings = {mark: _parse(text, mark) for mark in ".,"}
    point, comma = (np.isfinite(each)[codes].sum() for each in readings.values())
    if point != comma:
        return "," if comma > point else "."
    # 995 beside 1,005 settles it: read the other way, they would be a thousandfold apart.
    point, comma = (
        np.ptp(np.log10(each[each > 0])) if (each > 0).any() else 0 for each in readings.values()
    )
    if abs(point - comma) > 2 and (marked.any() or separator == ";"):
        return "," if comma < point else "."
    # Semicolons go with decimal commas, so beside them it is a point that is in doubt.
    if marked.any() == (separator == ";"):
        return "," if marked.any() else "."
    row = int(np.argmax(text.str.contains("," if marked.any() else r"\.").to_numpy(bool)[codes]))
    if np.isnan(readings["."][codes[row]]):  # No reading helps, and the cell will be refused.
        return "."
    name = "comma" if marked.any() else "point"
    raise Question(
        prices.blame(row, f"may have a decimal {name} or a thousands separator; say which"),
        "decimal_comma",
        [Option(mark == ",", f"{each[codes[row]]:g}") for mark, each in readings.items()],
    )


def read_numbers(column: Column, mark: str = ".") -> Floats:
    """NaN for a cell that is blank or no number."""
    if pa.types.is_timestamp(column.cells.type):
        return np.full(len(column.cells), np.nan)
    if mark == "." or not column.is_text:
        with suppress(pa.ArrowInvalid):
            return _finite(column.cells.cast(pa.float64(), safe=False).to_numpy())
    codes, text = column.distinct
    return _parse(text, mark)[codes]


def read_either(column: Column, mark: str) -> Floats:
    """Under the other decimal mark if that reads more cells: whole prices say nothing of it."""
    numbers = read_numbers(column, mark)
    if unread := np.isnan(numbers).sum():
        other = read_numbers(column, "," if mark == "." else ".")
        return other if np.isnan(other).sum() < unread else numbers
    return numbers


def read_prices(column: Column, mark: str) -> Floats:
    """Decimals or fractions. NaN for a blank cell; anything else is refused."""
    if not column.is_text and not pa.types.is_timestamp(column.cells.type):
        return read_numbers(column)
    codes, text = column.distinct
    prices = _parse(text, mark).copy()
    if (unread := np.isnan(prices)).any():
        prices[unread] = _fractions(text[unread])
        blank = column.words.isin(["", "-"]).to_numpy()
        column.require((blank | ~np.isnan(prices))[codes], "is not a number")
    return prices[codes]


def _finite(numbers: Floats) -> Floats:
    infinite = np.isinf(numbers)
    return np.where(infinite, np.nan, numbers) if infinite.any() else numbers


def _parse(text: "pd.Series[str]", mark: str) -> Floats:
    """NaN for what is not a number under this decimal mark."""
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return _finite(np.asarray(pa.array(text).cast(pa.float64())))
    group = f"[{',' if mark == '.' else '.'} ]"
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"
    number = rf"[+-]?(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    bare = text.str.strip("$€£¥ ").str.replace("−", "-")
    bare = bare.str.replace(r"^(\d{1,3})['’](\d{3}[.,]\d+)$", r"\1\2", regex=True)  # Swiss.
    plain = bare.str.replace(group, "", regex=True).str.replace(mark, ".")
    return _finite(np.asarray(plain.where(bare.str.fullmatch(number)), np.float64))


def _fractions(text: "pd.Series[str]") -> Floats:
    """Treasuries in 32nds, grains in eighths, and prices such as 105 3/8. NaN for the rest."""
    text = text.str.replace("⁄", "/")  # What ½ has become.
    # After a dash, an odd digit could as well be a 32nd that lacks its leading zero.
    grain = text.str.extract(r"^(\d+)(?:['’]([0-7])|-([0246]))$").astype(float)
    if grain[0].notna().eq(text.str.contains(r"\d")).all():
        return (grain[0] + grain[1].fillna(grain[2]) / 8).to_numpy()
    cut = text.str.extract(_THIRTY_SECONDS)
    dashed = cut["mark"] == "-"
    digits = set(cut["part"][dashed])
    # Eighths write a half as 4 or +, and three quarters as 6. CME writes 5 and 7, and has an 8.
    in_eighths = bool(digits & {"4", "+"}) or ("6" in digits and not digits & {"5", "8"})
    part = cut["part"].map(_EIGHTHS).where(dashed & in_eighths, cut["part"].map(_DECIMALS))
    prices = cut["whole"].astype(float) + (cut["count"].astype(float) + part.astype(float)) / 32
    whole, above, below = (
        text.str.extract(r"^(\d+)[ -](\d+)/(2|4|8|16|32|64|128|256)$").astype(float).T.to_numpy()
    )
    return np.where(prices.isna() & (above < below), whole + above / below, prices.to_numpy())
