"""Numbers as people write them: 1320.4, 1320,4, 1,320.40, 1.320,40 or $1 320.4."""

import numpy as np
import pandas as pd

from ..filtering.priors import Floats
from .table import Column


def decimal_mark(prices: Column, separator: str) -> str:
    """The mark under which more of the prices are numbers."""
    codes, text = prices.distinct()
    commas = text.str.contains(",").to_numpy(bool)
    if not commas.any():
        return "."
    point, comma = (np.isfinite(_parse(text, mark))[codes].sum() for mark in ".,")
    if point == comma == len(codes) and separator != ";":  # Semicolons go with decimal commas.
        complaint = "may have a decimal comma or a thousands separator; write 1.234 or 1234"
        prices.require(~commas[codes], complaint)
    return "," if comma >= point else "."


def read_numbers(column: Column, mark: str, blank: float = np.nan) -> Floats:
    """Finite numbers. A blank cell is refused unless `blank` stands in for it."""
    codes, text = column.distinct()
    numbers = np.where(text == "", blank, _parse(text, mark))[codes]
    column.require(np.isfinite(numbers), "is not a number")
    return numbers


def _parse(text: "pd.Series[str]", mark: str) -> Floats:
    """NaN for what is not a number under this decimal mark."""
    group = f"[{',' if mark == '.' else '.'} \u00a0\u202f]"
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"
    number = rf"[+-]?(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    bare = text.str.strip("$€£¥ \u00a0")
    plain = bare.str.replace(group, "", regex=True).str.replace(mark, ".")
    return np.asarray(plain.where(bare.str.fullmatch(number)), np.float64)
