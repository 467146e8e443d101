"""One drift tab's state, with no widgets: the data, the settings, the playhead and the answers."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import param

from ...data.drift import DRIFT_SCENARIOS, Simulated
from ...filtering.drift import Candidates, DriftResult, DriftSettings, Observations, compare_drifts
from ...filtering.drift.candidates import list_candidates
from ...filtering.drift.result import drift_verdict
from ...filtering.priors import Floats
from ..leaders import Leaders
from ..playhead import Playhead
from ..thinning import Indices
from .work import CURVES, RESULTS, Gauge, Trace, gauged, trace_series

FIRST_SCENARIO = "two-of-three"


class Dataset(NamedTuple):
    key: tuple[str, int]  # A name, and a seed or a random number. Equal keys share work.
    observations: Observations
    simulated: Simulated | None = None


def scenario_data(name: str, seed: int = 1) -> Dataset:
    simulated = DRIFT_SCENARIOS[name].simulate(seed)
    return Dataset((name, seed), simulated.observations, simulated)


class DriftReplay(param.Parameterized):
    data: Dataset = param.Parameter()  # pyright: ignore[reportAssignmentType]
    settings: DriftSettings = param.Parameter()  # pyright: ignore[reportAssignmentType]
    series: str = param.String(doc="The one that is played.")  # pyright: ignore

    def __init__(self, data: Dataset, settings: DriftSettings) -> None:
        super().__init__()
        self.playhead = Playhead(data.observations.time)
        self.leaders = Leaders()
        self.open(data, settings)

    def open(self, data: Dataset, settings: DriftSettings) -> None:
        """Play other data from the start."""
        observations = data.observations
        self.candidates: Candidates = list_candidates(list(observations.covariates), settings)
        self.trace: Trace | None = None
        self.ghost: Trace | None = None  # Before the last change of settings.
        self._start_over()
        self.playhead.restart(observations.time)
        series = self.series if self.series in observations.series else None
        self.param.update(
            data=data, settings=settings, series=series or next(iter(observations.series))
        )

    def change(self, **changes: Any) -> None:
        """Other settings, from where the playhead is. Bad ones raise, and change nothing."""
        settings = self.settings.replace(**changes)
        if settings != self.settings:
            self.candidates = list_candidates(self.candidates.covariates, settings)
            self.ghost, self.trace = self.trace or self.ghost, None
            self._start_over()
            self.settings = settings

    def show(self, series: str) -> None:
        if series != self.series and series in self.data.observations.series:
            self.trace = self.ghost = self._trace_error = None
            self.series = series

    def tick(self, elapsed: float) -> None:
        """Take what the workers have, and move on. Work goes on only while it is asked for."""
        observations, candidates, settings = self.data.observations, self.candidates, self.settings
        key = self.data.key, settings
        if self.ready < len(observations) and not self._trace_error:
            own = (*key, self.series)
            work = partial(trace_series, own, observations, self.series, candidates, settings)
            outcome = CURVES.ask(own, lambda _: work())
            self.trace, self._trace_error = outcome.value or self.trace, outcome.error
        if self.result is None and not self._result_error:
            outcome = RESULTS.ask(key, gauged(partial(compare_drifts, observations, settings)))
            self._result_error = outcome.error
            if isinstance(outcome.value, Gauge):
                self.result_share = outcome.value.share
            else:
                self.result = outcome.value
        self.playhead.advance(elapsed, self.ready)

    @property
    def ready(self) -> int:
        return self.trace.ready if self.trace else 0

    @property
    def error(self) -> str | None:
        return self._trace_error or self._result_error

    @property
    def log_evidence(self) -> Floats | None:
        """At the playhead, once the curves have reached it."""
        row, trace = self.playhead.position - 1, self.trace
        return trace.log_evidence[trace.at(row)] if trace and row < trace.ready else None

    @property
    def chances(self) -> Floats | None:
        row, trace = self.playhead.position - 1, self.trace
        return trace.probability[trace.at(row)] if trace and row < trace.ready else None

    def verdict(self) -> str:
        if (evidence := self.log_evidence) is None:
            return "" if self._trace_error else "Working out the probabilities…"
        return drift_verdict(self.candidates, evidence)

    def caveats(self) -> list[str]:
        simulated, trace, notes = self.data.simulated, self.trace, []
        if simulated:
            notes.append(f"The true set is {simulated.true_set(self.series)}.")
        if self.settings.prior_centre == "mle":
            notes.append("This prior is centred on the estimate, so it favours larger sets.")
        if trace and len(trace.checkpoints) <= len(trace.band.rows):
            notes.append(f"The curves are worked out at {len(trace.checkpoints):,} of the rows.")
        return notes

    @property
    def curves(self) -> pd.DataFrame | None:
        """The log evidence through time, once it is complete."""
        trace, clock = self.trace, self.data.observations.clock
        if trace is None or trace.ready < len(clock):
            return None
        return pd.DataFrame(trace.log_evidence, clock[trace.checkpoints], self.candidates.labels)

    @property
    def typical_sigma(self) -> float:
        """A rounded constant diffusion of about the right size, for a form to start from."""
        observations = self.data.observations
        squares = np.diff(observations.series[self.series]) ** 2 / np.diff(observations.time)
        known = squares[squares > 0]
        return float(f"{np.sqrt(known.mean()):.2g}") if len(known) else 1.0

    def path_columns(self, trace: Trace, rows: Indices) -> dict[str, Floats]:
        """The series, its drift and the covariates at these rows. Gaps repeat the row before."""
        observations, simulated, band = self.data.observations, self.data.simulated, trace.band
        values, covariates = observations.series[self.series], observations.standardised[rows]
        latest = np.maximum(np.searchsorted(band.rows, rows, "right") - 1, 0)
        value = np.where(np.isnan(values[rows]), values[band.rows[latest]], values[rows])
        truth = np.full(len(rows), np.nan)
        if simulated:
            truth = simulated.truths[self.series].drift(covariates, value)
        fitted = {"drift": band.mean[latest], "low": band.low[latest], "high": band.high[latest]}
        numbered = {f"covariate_{k}": column for k, column in enumerate(covariates.T)}
        return {"value": value, "truth": truth, **fitted, **numbered}

    def _start_over(self) -> None:
        self.result: DriftResult | None = None
        self.result_share = 0.0
        self._trace_error: str | None = None
        self._result_error: str | None = None
