"""What a run gives: evidence after every trade, and all that follows from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from .accuracy import Accuracy
from .errors import InputError
from .parameters import Parameters, Snapshot
from .plan import Plan
from .priors import Floats
from .settings import Candidate
from .subsets import inclusion
from .trades import Trades
from .verdict import format_factor, untestable, verdict

Snapshots = Mapping[int, tuple[Snapshot, ...]]  # By trade number, in order: one for each candidate.


class Curves(NamedTuple):
    """Arrays by (trade, candidate), each given the trades up to and including that one."""

    log_evidence: Floats  # The log probability of the prices from the second trade on.
    value: Floats  # The mean of the value X.
    value_sd: Floats
    error: Floats  # An estimate of what interpolation adds to log_evidence.

    @classmethod
    def join(cls, parts: Iterable["Curves"]) -> "Curves":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, index: Any) -> "Curves":
        return Curves(*(array[index] for array in self))

    def probability(self, candidates: Sequence[Candidate]) -> Floats:
        log_joint = self.log_evidence + np.log([candidate.weight for candidate in candidates])
        joint = np.exp(log_joint - log_joint.max(axis=-1, keepdims=True))
        return joint / joint.sum(axis=-1, keepdims=True)

    def average_value(self, probability: Floats) -> tuple[Floats, Floats]:
        """The value's mean and sd, averaged over the candidates."""
        mean = (probability * self.value).sum(axis=-1)
        spread = self.value_sd**2 + (self.value - mean[..., None]) ** 2
        return mean, np.sqrt((probability * spread).sum(axis=-1))


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Tables have one row per trade, numbered from 1, and one column per candidate."""

    trades: Trades
    candidates: tuple[Candidate, ...]
    plan: Plan
    curves: Curves
    posteriors: tuple[Parameters, ...]  # One for each candidate, after the last trade.
    snapshots: Snapshots
    start: int = 0  # How many trades the filter had seen before these.
    accuracy: Accuracy | None = None  # Known once a whole run has been checked.
    is_reused: bool = False  # From a `Memory`: as accurate as a run of its own, but not the same.

    @property
    def log_evidence(self) -> pd.DataFrame:
        return self._table(self.curves.log_evidence)

    @property
    def probability(self) -> pd.DataFrame:
        return self._table(self.curves.probability(self.candidates))

    @property
    def inclusion(self) -> pd.DataFrame:
        """The probability that each factor or part is in, for those that only some have."""
        chances = self.curves.probability(self.candidates)
        return pd.DataFrame(inclusion(self.candidates, chances), self._index)

    @property
    def value(self) -> pd.DataFrame:
        """The filtered value's `mean` and `sd`, averaged over the candidates."""
        mean, sd = self.curves.average_value(self.curves.probability(self.candidates))
        return pd.DataFrame({"mean": mean, "sd": sd}, self._index)

    @property
    def parameters(self) -> pd.DataFrame:
        """Each parameter's `mean` and 90% interval (`low`, `high`) after the last trade."""
        rows = {
            (candidate.name, axis.name): posterior.marginal(k).summary()
            for candidate, posterior in zip(self.candidates, self.posteriors, strict=True)
            for k, axis in enumerate(posterior.axes)
        }
        index = pd.MultiIndex.from_tuples(list(rows), names=["candidate", "parameter"])
        return pd.DataFrame(list(rows.values()), index, ["mean", "low", "high"])

    @property
    def nbytes(self) -> int:
        """About how much memory it holds, besides its trades."""
        totals = {id(each): each.total for row in self.snapshots.values() for each in row}
        return sum(array.nbytes for array in (*self.curves, *totals.values()))

    def among(self, candidates: Sequence[Candidate]) -> Self:
        """The result for some of its candidates, which may have other weights."""
        columns = [self.column(candidate.name) for candidate in candidates]
        return replace(
            self,
            candidates=tuple(candidates),
            curves=self.curves.take(np.s_[:, columns]),
            posteriors=tuple(self.posteriors[k] for k in columns),
            snapshots={t: tuple(row[k] for k in columns) for t, row in self.snapshots.items()},
            accuracy=self.accuracy and self.accuracy.among(columns),
        )

    def column(self, name: str | None = None) -> int:
        """A candidate's place. With no name, that of the leader after the last trade."""
        names = [candidate.name for candidate in self.candidates]
        if name is None:
            return int(self.curves.take(-1).probability(self.candidates).argmax())
        if name not in names:
            raise InputError(f"no candidate is named {name!r}; there are {names}")
        return names.index(name)

    def row(self, trade: int | None = None) -> int:
        """A trade's place in the curves, from its number. With none, the last."""
        if trade is not None and trade not in self._index:
            raise InputError(f"there is no trade {trade} in this result")
        return len(self.trades) - 1 if trade is None else trade - 1 - self.start

    def posteriors_by(self, trade: int | None = None) -> tuple[int, tuple[Parameters, ...]]:
        """The latest posteriors that were kept at or before a trade, and after which trade."""
        trade, last = self.start + self.row(trade) + 1, self.start + len(self.trades)
        if trade == last:
            return last, self.posteriors
        if (kept := max((t for t in self.snapshots if t <= trade), default=None)) is None:
            raise InputError(f"no posterior was kept by trade {trade} in this result")
        read = {id(each): each.parameters() for each in self.snapshots[kept]}
        return kept, tuple(read[id(each)] for each in self.snapshots[kept])

    def log_bayes_factor(self, favoured: str, against: str) -> "pd.Series[float]":
        one, other = (self.curves.log_evidence[:, self.column(n)] for n in (favoured, against))
        return pd.Series(one - other, self._index, name=f"ln B({favoured}, {against})")

    def verdict(self) -> str:
        """Which candidate leads after the last trade, and how strongly."""
        return verdict(self.candidates, self.curves.log_evidence[-1], untestable(self.trades))

    def notes(self) -> list[str]:
        """What to know before trusting the verdict."""
        constant = untestable(self.trades)
        used = {factor for candidate in self.candidates for factor in candidate.factors}
        notes = [note for factor, note in constant.items() if factor in used]
        return notes + (self.accuracy.notes(self.candidates) if self.accuracy else [])

    def summary(self, trades: Iterable[int] | None = None) -> pd.DataFrame:
        """Bayes factors and probabilities as text, like the paper's Table 4.1.

        By default the rows are the first tenth, around the first news, and the end.
        """
        rows = sorted(set(self._landmarks() if trades is None else trades))
        curves = self.curves.take([self.row(trade) for trade in rows])
        evidence, probability = curves.log_evidence, curves.probability(self.candidates)
        table = {
            name: list(map(format_factor, evidence[:, k] - evidence[:, j]))
            for name, (k, j) in self.pairs.items()
        }
        for candidate, chances in zip(self.candidates, probability.T, strict=True):
            table[f"P({candidate.name})"] = [f"{chance:.4f}" for chance in chances]
        return pd.DataFrame(table, pd.Index(rows, name="trade"))

    @property
    def pairs(self) -> dict[str, tuple[int, int]]:
        """Bayes factors by name, with their two columns. Of many, only those against the first."""
        names = [candidate.name for candidate in self.candidates]
        return {
            bayes_factor_name(names[k], names[j]): (k, j)
            for k in range(len(names))[::-1]
            for j in range(k if len(names) < 6 else min(k, 1))
        }

    def to_frame(self) -> pd.DataFrame:
        """The trades, with log_evidence_NAME and probability_NAME for each candidate."""
        parts = [
            self.trades.to_frame().set_index(self._index),
            self.log_evidence.add_prefix("log_evidence_"),
            self.probability.add_prefix("probability_"),
        ]
        return pd.concat(parts, axis=1)

    def __repr__(self) -> str:
        if not len(self.trades):
            return "Result(no trades)"
        table = self.summary().reset_index().to_string(index=False)
        return "\n".join([table, "", self.verdict(), *self.notes()])

    @property
    def _index(self) -> pd.RangeIndex:
        return pd.RangeIndex(self.start + 1, self.start + len(self.trades) + 1, name="trade")

    def _table(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values, self._index, [candidate.name for candidate in self.candidates])

    def _landmarks(self) -> list[int]:
        count = len(self.trades)
        edges = np.flatnonzero(np.diff(self.trades.factors["news"], prepend=0, append=0))
        around = [edges[0], edges[0] + 1, edges[1]] if len(edges) else [count // 2]
        return [self.start + int(row) for row in (count // 10, *around, count) if row > 0]


def bayes_factor_name(favoured: str, against: str) -> str:
    """B41 for M4 against M1, as in the paper."""
    if all(len(name) == 2 and name[0] == "M" and name[1].isdigit() for name in (favoured, against)):
        return f"B{favoured[1]}{against[1]}"
    return f"B({favoured}, {against})"
