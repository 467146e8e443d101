"""The page's slow work, in threads, done once for all the tabs that ask for the same."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from ...filtering import Cancelled
from ...filtering.drift import Candidates, DriftSettings, Observations
from ...filtering.drift.fit import Band, SeriesFit
from ...filtering.drift.result import Progress
from ...filtering.priors import Floats
from ..analyses import Analyses, Stopped, Work
from ..thinning import Indices

# Apart, so that a long study holds up no curve.
CURVES = Analyses(threads=1, kept_bytes=60_000_000)
RESULTS = Analyses(threads=1, kept_bytes=100_000_000)
STUDIES = Analyses(threads=1, kept_bytes=2_000_000)
_TURN_SECONDS = 0.1


class Trace(NamedTuple):
    """One series' answers so far."""

    key: Hashable
    candidates: Candidates
    checkpoints: Indices  # All of them, though `log_evidence` may not have reached the last.
    log_evidence: Floats  # Checkpoint × candidate.
    probability: Floats
    ready: int  # How many rows it covers.
    leader: str  # After the last row, ...
    band: Band  # ... and its drift.

    def at(self, rows: Any) -> Any:
        """The latest checkpoint of each of these rows."""
        return np.maximum(np.searchsorted(self.checkpoints, rows, "right") - 1, 0)


def trace_series(
    key: Hashable,
    observations: Observations,
    name: str,
    candidates: Candidates,
    settings: DriftSettings,
) -> Iterator[Trace]:
    fit = SeriesFit(observations, name, candidates, settings)
    leader = int(candidates.probability(fit.evidence().log_evidence).argmax())
    last = candidates.labels[leader], fit.drift(leader)
    rows, found, due = fit.checkpoints(), [], monotonic() + _TURN_SECONDS
    ends = np.r_[rows[1:], len(observations)].tolist()
    for evidence, ready in zip(fit.evidence_at(rows), ends, strict=True):
        found.append(evidence.log_evidence)
        if monotonic() > due or ready == ends[-1]:
            so_far = np.array(found)
            yield Trace(key, candidates, rows, so_far, candidates.probability(so_far), ready, *last)
            due = monotonic() + _TURN_SECONDS


@dataclass
class Gauge:
    share: float = 0.0  # Of the work, that is done.


def gauged(run: Callable[[Progress], Any]) -> Work:
    """Its first value is a `Gauge`, which moves while the second, the answer, is worked out."""

    def work(stopped: Stopped) -> Iterator[Any]:
        yield (gauge := Gauge())

        def progress(done: int, total: int) -> None:
            gauge.share = done / total
            if stopped():
                raise Cancelled

        yield run(progress)

    return work
