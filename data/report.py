"""What became of every row of a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..filtering.priors import Floats
from .session import Hours

# The rules in the order that they act, by their keys in [cleaning], each with what it drops.
RULES = {
    "zero_prices": "prices of zero or less",
    "corrections": "corrected or cancelled",
    "session": "outside session hours",
    "conditions": "irregular sale conditions",
    "wrong_units": "prices in another unit",
    "outliers": "stray prices",
}
# The ways to find a side, best first.
METHODS = {
    "file": "from the file",
    "quotes": "by the quote",
    "trend": "with a strong trend",
    "tick": "by the tick rule",
    "neighbour": "from a neighbouring trade",
    "unknown": "unknown",
}


class Dropped(NamedTuple):
    """The prints that a rule dropped, oldest first. Their times are on the trades' scale."""

    time: NDArray[np.datetime64]
    price: Floats
    line: NDArray[np.int64]
    rule: NDArray[np.int8]  # A position in RULES.

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(RULES, np.bincount(self.rule, minlength=len(RULES)).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Report:
    skipped: Mapping[str, int]  # The rows that the reader passed over, by its reason.
    dropped: Dropped
    merged: int  # The rows that joined another with the same timestamp.
    sides: Mapping[str, int]  # The trades, by their key in METHODS.
    session: Hours | None  # None if no hours were applied.
    extended: int  # The prints outside those hours that were spared for the sake of news.

    @property
    def counts(self) -> dict[str, int]:
        """Every row of the file, by what became of it. Empty entries are left out."""
        counts = [
            *((f"skipped: {reason}", count) for reason, count in self.skipped.items()),
            *((f"dropped: {RULES[rule]}", count) for rule, count in self.dropped.counts.items()),
            ("merged into a trade with the same timestamp", self.merged),
            ("trades", sum(self.sides.values())),
        ]
        return {fate: count for fate, count in counts if count}

    @property
    def rows(self) -> int:
        return sum(self.counts.values())

    @property
    def about_session(self) -> str:
        kept = f" Extended hours are kept where news falls ({self.extended:,} prints)."
        return f"Session hours: {self.session or 'all'}." + kept * bool(self.extended)

    def sentences(self) -> tuple[str, ...]:
        *lost, (_, trades) = self.counts.items()
        sides = [f"{count:,} {METHODS[method]}" for method, count in self.sides.items() if count]
        return (
            f"Read {self.rows:,} rows, which give {trades:,} trades.",
            *(f"{fate[0].upper()}{fate[1:]} ({counted(count, 'row')})." for fate, count in lost),
            f"Sides: {', '.join(sides)}.",
            self.about_session,
        )


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
