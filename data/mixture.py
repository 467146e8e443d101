"""Find the column that tells instruments apart, when its header does not say so."""

import numpy as np
import pandas as pd

from ..filtering.priors import Floats
from .arrays import Indices, Mask
from .header import names_sides
from .rows import Nanoseconds
from .table import Column, Table

_SAMPLE, _LAG = 20_000, 100
_APART = 4  # A flip is this many times a tick, and the instrument's own step.
_FEWEST_FLIPS, _LEAST_SHARE = 4, 0.005
_SIDES = ["buy", "sell", "bid", "ask", "offer"]  # These trade a spread apart.


def hidden_symbol(
    table: Table, time: Nanoseconds, price: Floats, is_trade: Mask, symbol: Indices | None
) -> tuple[str, Column] | None:
    """With its header. The other columns are loaded only if prices flip between levels."""
    head = table.head
    spare = [
        at
        for at, name in enumerate(head.header)
        if at not in head.roles.values() and not names_sides(name)
    ]
    if not spare:
        return None
    rows = np.arange(min(len(time), _SAMPLE))
    if len(time) > _SAMPLE:  # At random, as a stride could land on one instrument every time.
        rows = np.unique(np.random.default_rng(0).integers(len(time), size=_SAMPLE))
    rows = rows[is_trade[rows] & (price[rows] > 0)]
    known = np.zeros(len(rows), np.intp) if symbol is None else symbol[rows]
    order = np.lexsort((time[rows], known))
    rows, known = rows[order], known[order]
    price = price[rows]
    gaps = np.diff(np.unique(price))
    if len(rows) < 2 * _FEWEST_FLIPS or not len(gaps) or not _flips(price, known, gaps.min()):
        return None

    lines = table.columns["time"].lines
    cells = head.sheet.load(head.first, len(head.header), spare)
    places = np.searchsorted(cells.lines, lines)
    found: list[tuple[int, int, Column]] = []
    for at, each in zip(spare, cells.columns, strict=True):
        glimpse = Column("symbol", each.take(places[rows]), lines[rows], head.sheet.unit)
        codes, values = glimpse.distinct
        is_few = len(values) <= len(rows) / 4 and not glimpse.words.isin(_SIDES).any()
        if is_few and _separates(price, known, codes, gaps.min()):
            found.append(
                (len(values), at, Column("symbol", each.take(places), lines, glimpse.unit))
            )
    if not found:
        return None
    _, at, column = min(found)
    return head.header[at] or str(at + 1), column


def _flips(price: Floats, known: Indices, tick: float) -> bool:
    """One price drifts further in many steps than in one. A mixture jumps as far at once."""
    lag = min(_LAG, len(price) // 4)
    near, far = (np.abs(price[n:] - price[:-n])[known[n:] == known[:-n]] for n in (1, lag))
    if (near > _APART * tick).sum() < max(_FEWEST_FLIPS, _LEAST_SHARE * len(near)):
        return False
    return not len(far) or near.mean() > min(0.5, 2 / lag**0.5) * far.mean()


def _separates(price: Floats, known: Indices, codes: np.ndarray, tick: float) -> bool:
    """Whether a print is far nearer to its own group's last than to another's just before it."""
    own = pd.Series(price).groupby([known, codes]).diff().abs().to_numpy()[1:]
    switches = (np.diff(codes) != 0) & (np.diff(known) == 0) & ~np.isnan(own)
    apart = np.abs(np.diff(price))[switches] > _APART * np.maximum(own[switches], tick)
    # A column that only repeats the price has groups that never move.
    return bool(apart.sum() >= _FEWEST_FLIPS and apart.mean() > 0.6 and (own > 0).any())
