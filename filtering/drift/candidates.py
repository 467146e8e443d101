"""The candidates: subsets of the covariates, each with a form of the second factor."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, compress
from math import comb, log

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ..errors import InputError
from ..priors import Floats
from .settings import DriftSettings, Form

MOST_SETS = 4096  # Every subset of 12 covariates.
NONE = "none"


@dataclass(frozen=True, eq=False)
class Candidates:
    covariates: tuple[str, ...]
    members: NDArray[np.bool_]  # Candidate × covariate.
    forms: tuple[Form, ...]
    log_prior: Floats  # Not normalised.

    def __len__(self) -> int:
        return len(self.forms)

    @cached_property
    def sets(self) -> tuple[str, ...]:
        return tuple(set_name(self.covariates, row) for row in self.members)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The sets, each with its form if those differ."""
        if len(set(self.forms)) == 1:
            return self.sets
        return tuple(f"{name} ({form})" for name, form in zip(self.sets, self.forms, strict=True))

    def probability(self, log_evidence: Floats) -> Floats:
        """Candidates are on the last axis."""
        return softmax(log_evidence + self.log_prior, axis=-1)

    def inclusion(self, log_evidence: Floats) -> Floats:
        """The probability that each covariate is in the set."""
        return np.minimum(self.probability(log_evidence) @ self.members, 1)


def list_candidates(covariates: Sequence[str], settings: DriftSettings) -> Candidates:
    """Smaller sets come first, unless the settings list their own."""
    playing = sorted({*range(len(covariates))} - {*_places(settings.left_out, covariates)})
    count, most = len(playing), settings.most_covariates
    sizes = range(1 + (count if most is None else min(most, count)))
    total = len(settings.sets) or sum(comb(count, size) for size in sizes)
    if total > MOST_SETS:
        raise InputError(
            f"{count} covariates make {total:,} sets, and the limit is {MOST_SETS:,} (every subset "
            "of 12); use fewer covariates, limit the size of a set, or list the sets"
        )
    if settings.sets:
        listed = dict.fromkeys(_places(names, covariates) for names in settings.sets)
        subsets = [places for places in listed if len(places) in sizes and {*places} <= {*playing}]
        if not subsets:
            raise InputError("every listed set is too large, or has a covariate that is left out")
    else:
        subsets = [places for size in sizes for places in combinations(playing, size)]
    forms = tuple(dict.fromkeys(settings.forms))
    members = np.zeros((len(subsets), len(covariates)), bool)
    for row, places in zip(members, subsets, strict=True):
        row[list(places)] = True
    members = np.tile(members, (len(forms), 1))
    odds = log(settings.inclusion / (1 - settings.inclusion))
    each: tuple[Form, ...] = tuple(form for form in forms for _ in subsets)
    found = Candidates(tuple(covariates), members, each, odds * members.sum(axis=1))
    if len(set(found.labels)) < len(found):
        raise InputError(
            f"two sets would have the same name; rename the covariate that is called {NONE!r} "
            "or has a + in its name"
        )
    return found


def _places(names: Sequence[str], covariates: Sequence[str]) -> tuple[int, ...]:
    for name in names:
        if name not in covariates:
            known = ", ".join(covariates)
            raise InputError(f"{name!r:.60} is not among the covariates: {known}")
    return tuple(sorted({covariates.index(name) for name in names}))


def set_name(covariates: Sequence[str], members: NDArray[np.bool_]) -> str:
    """Such as z1+z3, or none."""
    return "+".join(compress(covariates, members)) or NONE


def read_set(text: str, covariates: Sequence[str]) -> tuple[str, ...]:
    """From its name, such as z1+z3 or none."""
    if (text := text.strip()) in covariates:
        return (text,)
    return () if text.lower() == NONE else tuple(name.strip() for name in text.split("+"))
