"""What every study takes and gives."""

from collections.abc import Callable
from math import sqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv


class Options(NamedTuple):
    runs: int | None = None  # None leaves it to the study, as for `trades`.
    trades: int | None = None  # In each simulated run, or so many of a real day.
    every: int = 1  # Of the made-up news periods.
    data: Path | None = None
    days: tuple[str, ...] = ()  # Only these real days; none means all.
    map: Callable = map


class Finding(NamedTuple):
    study: str
    measured: str
    sampling_error: str
    goal: str
    met: bool


def share_finding(study, hits, goal, meets):
    """How often something happened. `meets` judges the share."""
    count, total = int(np.sum(hits)), len(hits)
    # The exact (Clopper-Pearson) interval, which has a width even when nothing happened.
    low = betaincinv(count, total - count + 1, 0.025) if count else 0
    high = betaincinv(count + 1, total - count, 0.975) if count < total else 1
    measured = f"{count} of {total} ({count / total:.1%})"
    return Finding(study, measured, f"{low:.1%} to {high:.1%} (95%)", goal, meets(count / total))


def allowance(chance, runs):
    """What "within sampling error" allows a share. Three standard errors, as rows are many."""
    return 3 * sqrt(chance * (1 - chance) / runs)
