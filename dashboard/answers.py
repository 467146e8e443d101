"""A job's result as one tab sees it: its own candidates, with its own weights."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..filtering import Candidate, Result
from ..filtering.priors import Floats
from ..filtering.result import Curves
from ..filtering.settings import Factor
from ..filtering.verdict import verdict
from .leaders import Leaders
from .thinning import Indices


@dataclass(frozen=True)
class Answers:
    result: Result
    candidates: tuple[Candidate, ...]

    def __len__(self) -> int:
        """How many trades are ready."""
        return len(self.result.trades)

    @property
    def is_finished(self) -> bool:
        return self.result.accuracy is not None

    def own_result(self) -> Result:
        """The result with just these candidates and weights. It may copy the curves."""
        is_same = self.candidates == self.result.candidates
        return self.result if is_same else self.result.among(self.candidates)

    @property
    def names(self) -> list[str]:
        return [candidate.name for candidate in self.candidates]

    @property
    def key(self) -> object:
        """Equal for the same curves, however far they have come. Equal plans are not enough."""
        return id(self.result.plan), self.result.plan, self.candidates

    def curves(self, trades: slice | Indices) -> Curves:
        curves, names = self.result.curves.take(trades), self.names
        places = {candidate.name: k for k, candidate in enumerate(self.result.candidates)}
        return (
            curves if list(places) == names else curves.take(np.s_[:, [places[n] for n in names]])
        )

    def probability(self, trades: slice | Indices) -> Floats:
        """By (trade, candidate)."""
        return self.curves(trades).probability(self.candidates)

    def columns(self, trades: slice | Indices, against: str, leaders: Leaders) -> dict[str, Floats]:
        """What is drawn and hovered over, by column name. A pool has no Bayes factor."""
        # Sums over a few candidates are several times faster with each one's trades together.
        curves, names = Curves(*map(np.asfortranarray, self.curves(trades))), self.names
        probability = curves.probability(self.candidates)
        value, sd = curves.average_value(probability)
        columns = {"value": value, "low": value - 2 * sd, "high": value + 2 * sd}
        for number, k in factor_slots(leaders, names, against).items():
            evidence = curves.log_evidence
            columns[f"factor_{number}"] = evidence[:, k] - evidence[:, names.index(against)]
        return columns | leaders.columns(names, probability)

    def verdict(self, position: int, constant: Collection[Factor]) -> str:
        """After so many trades."""
        evidence = self.curves(slice(position - 1, position)).log_evidence[0]
        return verdict(self.candidates, evidence, constant)


def factor_slots(leaders: Leaders, names: list[str], against: str) -> dict[int, int]:
    """The slots that have a Bayes factor, each with its candidate's place."""
    if against not in names:
        return {}
    alone = (
        (slot.number, slot.members[0]) for slot in leaders.slots(names) if not slot.members[1:]
    )
    return {number: k for number, k in alone if names[k] != against}
