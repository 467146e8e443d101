"""Every subset of some factors as candidates, and what they say of each factor."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb
from zlib import crc32

import numpy as np

from .errors import InputError
from .priors import Floats
from .settings import MOST_CANDIDATES, Candidate, Factor

_LONGEST_NAME = 60


def all_subsets(
    factors: Iterable[Factor],
    jumps: bool | None = None,
    levels: int | None = None,
    durations: bool | None = None,
) -> tuple[Candidate, ...]:
    """Each number of factors is as likely as any other, and so is each subset of that size.

    A factor then needs more evidence the more are tried (Scott and Berger, 2010).
    """
    names = list(dict.fromkeys([factors] if isinstance(factors, str) else factors))
    if 2 ** len(names) > MOST_CANDIDATES:
        raise InputError(
            f"{len(names)} factors have {2 ** len(names):,} subsets, and the limit is "
            f"{MOST_CANDIDATES} candidates; use at most {MOST_CANDIDATES.bit_length() - 1} factors"
        )
    nothing = "no factor" if "none" in names else "none"
    subsets = [each for size in range(len(names) + 1) for each in combinations(names, size)]
    return tuple(
        Candidate(
            name=name_of(subset or [nothing]),
            factors=subset,
            weight=1 / comb(len(names), len(subset)),
            jumps=jumps,
            levels=levels,
            durations=durations,
        )
        for subset in subsets
    )


def inclusion(candidates: Sequence[Candidate], probability: Floats) -> dict[str, Floats]:
    """For each factor or part that only some have, the summed probability of those that do.

    `probability` is by (..., candidate). A part is listed if every candidate sets it.
    """
    factors = dict.fromkeys(factor for each in candidates for factor in each.factors)
    having = {factor: [factor in each.factors for each in candidates] for factor in factors}
    if all(each.jumps is not None for each in candidates):
        having["jumps"] = [bool(each.jumps) for each in candidates]
    if all(each.levels is not None for each in candidates):
        having["levels"] = [each.levels != 1 for each in candidates]
    having["durations"] = [bool(each.durations) for each in candidates]
    return {name: probability @ np.array(has) for name, has in having.items() if len(set(has)) > 1}


def name_of(words: Sequence[str]) -> str:
    """Such as "news+side". One that is too long is cut, and ends in a checksum of the whole."""
    name = "+".join(words) or "none"
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 7]}…{crc32(name.encode()) % 16**6:06x}"
