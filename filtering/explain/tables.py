"""Tables that need only the curves. Each uses the trades up to `trade`; by default, all."""

from decimal import Decimal
from math import log

import numpy as np
import pandas as pd

from ..priors import Floats
from ..result import Result
from ..verdict import DECISIVE, STRONG, format_factor, strength

_TIE = 1e-9


def pairwise_factors(result: Result, trade: int | None = None) -> pd.DataFrame:
    """Each Bayes factor, with Kass and Raftery's word for it (a row of the paper's Table 4.1)."""
    evidence, rows = result.curves.log_evidence[result.row(trade)], {}
    for name, (k, j) in result.pairs.items():
        log_factor = evidence[k] - evidence[j]
        favoured = result.candidates[k if log_factor > 0 else j].name
        words = f"{strength(log_factor)} for {favoured}" if abs(log_factor) > _TIE else "none"
        rows[name] = format_factor(log_factor), log_factor, words
    return _table(rows, "factor", ["value", "log_value", "evidence"])


def first_passages(result: Result, trade: int | None = None) -> pd.DataFrame:
    """The trade at which each Bayes factor first passed 20 and 150, either way; NA if never."""
    bars = {f"above {bar}": log(bar) for bar in (STRONG, DECISIVE)}
    bars |= {f"below 1/{bar}": -log(bar) for bar in (STRONG, DECISIVE)}
    rows = {}
    for name, curve in _log_factors(result, trade).items():
        passed = (curve / bar > 1 for bar in bars.values())
        rows[name] = [result.start + int(p.argmax()) + 1 if p.any() else None for p in passed]
    return _table(rows, "factor", list(bars)).astype("Int64")


def daily_factors(result: Result, trade: int | None = None) -> pd.DataFrame:
    """The log of each Bayes factor's mean over each day's trades (the paper's Table 4.2)."""
    days = result.trades[: result.row(trade) + 1].clock.tz_localize(None).normalize()
    starts = np.flatnonzero(np.r_[True, days[1:] != days[:-1]])
    log_counts = np.log(np.diff(starts, append=len(days)))
    means = {
        name: np.logaddexp.reduceat(curve, starts) - log_counts
        for name, curve in _log_factors(result, trade).items()
    }
    return pd.DataFrame(means, pd.Index(days[starts].date, name="day"))


def influential_trades(result: Result, trade: int | None = None, count: int = 10) -> pd.DataFrame:
    """The trades that moved some log Bayes factor most, with that factor and its `change`."""
    stop = result.row(trade) + 1
    gains = np.diff(result.curves.log_evidence[:stop], axis=0)
    sizes = np.ptp(gains, axis=1)
    largest = np.argsort(-sizes, kind="stable")[: max(0, count)]
    largest, pairs = largest[sizes[largest] > _TIE], result.pairs
    changes = np.array([gains[largest, k] - gains[largest, j] for k, j in pairs.values()])
    table = result.trades[largest + 1].to_frame().loc[:, ["time", "price", "side", "news"]]
    price = result.trades.price
    table.insert(2, "move", np.array([price_move(*price[k : k + 2]) for k in largest], float))
    most = np.abs(changes).argmax(axis=0) if len(largest) else largest
    table["factor"] = [list(pairs)[pair] for pair in most]
    table["change"] = [changes[pair, row] for row, pair in enumerate(most)]
    return table.set_index(pd.Index(result.start + largest + 2, name="trade"))


def bayes_rule(result: Result, trade: int | None = None) -> pd.DataFrame:
    """One trade's update: `before` × the `chance` of its price, rescaled, is `after`."""
    row = result.row(trade)
    curves = result.curves.take([max(0, row - 1), row])
    before, after = curves.probability(result.candidates)
    log_chance = curves.log_evidence[1] - curves.log_evidence[0]
    names = pd.Index([candidate.name for candidate in result.candidates], name="candidate")
    columns = {"before": before, "chance": np.exp(log_chance), "log_chance": log_chance}
    return pd.DataFrame({**columns, "after": after}, names)


def price_move(before: float, after: float) -> float:
    """As prices are written: 0.21, not 0.21000000000000796."""
    return float(Decimal(str(after)) - Decimal(str(before)))


def _log_factors(result: Result, trade: int | None) -> dict[str, Floats]:
    evidence = result.curves.log_evidence[: result.row(trade) + 1]
    return {name: evidence[:, k] - evidence[:, j] for name, (k, j) in result.pairs.items()}


def _table(rows: dict, index: str, columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=index), columns)
