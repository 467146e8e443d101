"""A job's result as one tab sees it: its own candidates, with its own weights."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..filtering import Candidate, Result
from ..filtering.priors import Floats
from ..filtering.result import Curves
from ..filtering.settings import Factor
from ..filtering.verdict import verdict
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

    def continues(self, earlier: "Answers | None") -> bool:
        """Whether these are the same curves, perhaps longer."""
        return (
            earlier is not None
            and earlier.result.plan is self.result.plan
            and earlier.candidates == self.candidates
        )

    def curves(self, trades: slice | Indices) -> Curves:
        names = [candidate.name for candidate in self.result.candidates]
        columns = [names.index(candidate.name) for candidate in self.candidates]
        return self.result.curves.take(trades).take(np.s_[:, columns])

    def columns(self, trades: slice | Indices, against: str) -> dict[str, Floats]:
        """What is drawn and hovered over, by column name."""
        curves = self.curves(trades)
        probability = curves.probability(self.candidates)
        value, sd = curves.average_value(probability)
        columns = {"value": value, "low": value - 2 * sd, "high": value + 2 * sd}
        names = [candidate.name for candidate in self.candidates]
        for k, name in enumerate(names):
            columns[f"probability_{name}"] = probability[:, k]
            if against in names and name != against:
                log_factor = (
                    curves.log_evidence[:, k] - curves.log_evidence[:, names.index(against)]
                )
                columns[f"factor_{name}"] = log_factor
        return columns

    def at(self, position: int, constant: Collection[Factor]) -> tuple[str, dict[str, float]]:
        """The verdict and each candidate's probability, after so many trades."""
        curves = self.curves(slice(position - 1, position))
        probability = np.ravel(curves.probability(self.candidates)).tolist()
        named = {c.name: chance for c, chance in zip(self.candidates, probability, strict=True)}
        return verdict(self.candidates, curves.log_evidence[0], constant), named
