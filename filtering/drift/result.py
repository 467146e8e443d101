"""Compare the covariate sets of every series, and read the answer as tables."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from ..errors import InputError
from ..priors import Floats
from ..verdict import format_factor, format_probability, strength
from .candidates import Candidates, list_candidates
from .fit import SeriesFit
from .joint import best_combinations
from .observations import Observations
from .settings import DriftSettings

MOST_INTEGRALS = 250_000  # Series × candidates.
ACCURATE = 0.01  # A larger error in a log evidence is pointed out.

Progress = Callable[[int, int], object]  # Told how much is done, of how much. It may raise to stop.


@dataclass(frozen=True, eq=False)
class DriftResult:
    """After the last row. Where there is one series, its name may be left out."""

    observations: Observations
    settings: DriftSettings
    candidates: Candidates
    fits: dict[str, SeriesFit]
    log_evidence: Floats  # Series × candidate.
    error: Floats

    def table(self) -> pd.DataFrame:
        """A row for each series and candidate."""
        count = len(self.fits)
        forms = {"form": self.candidates.forms * count}
        return pd.DataFrame(
            {
                "series": [name for name in self.fits for _ in self.candidates.sets],
                "covariates": self.candidates.sets * count,
                **({} if set(self.candidates.forms) == {"affine"} else forms),
                "log_evidence": self.log_evidence.ravel(),
                "probability": self.candidates.probability(self.log_evidence).ravel(),
            }
        )

    def inclusion(self) -> pd.DataFrame:
        """Series × covariate: the probability that the covariate is in that series' set."""
        chances = self.candidates.inclusion(self.log_evidence)
        return pd.DataFrame(chances, self._series, self.candidates.covariates)

    def leaders(self) -> pd.DataFrame:
        """Each series' most probable set, like Table 8.1. The factor is against no covariates."""
        chances, rows = self.candidates.probability(self.log_evidence), np.arange(len(self.fits))
        best = chances.argmax(axis=1)
        bare = [_without_covariates(self.candidates, k) for k in best]
        against = [np.nan if k is None else self.log_evidence[s, k] for s, k in enumerate(bare)]
        columns = {
            "covariates": [self.candidates.labels[k] for k in best],
            "probability": chances[rows, best],
            "log_factor": self.log_evidence[rows, best] - against,
        }
        return pd.DataFrame(columns, self._series)

    def combinations(self, count: int = 10) -> pd.DataFrame:
        """The most probable choices of a set for every series at once.

        The columns are `log_evidence` (7.5), `probability`, and `covariates`, a set per series.
        """
        log_chances = log_softmax(self.log_evidence + self.candidates.log_prior, axis=1)
        picks = list(islice(best_combinations(log_chances), max(count, 1)))
        rows = np.arange(len(self.fits))
        columns = {
            "log_evidence": self.log_evidence[rows, picks].sum(axis=1),
            "probability": np.exp(log_chances[rows, picks].sum(axis=1)),
            "covariates": [tuple(self.candidates.labels[k] for k in pick) for pick in picks],
        }
        return pd.DataFrame(columns, pd.RangeIndex(1, len(picks) + 1, name="rank"))

    def diffusions(self) -> pd.DataFrame:
        """Each law that was tried: sigma(X) = scale × X^power."""
        rows = [
            (name, d.law, d.scale, d.power, d.log_likelihood, d.bic, d is fit.diffusion)
            for name, fit in self.fits.items()
            for d in fit.diffusions
        ]
        columns = ["series", "law", "scale", "power", "log_likelihood", "bic", "chosen"]
        return pd.DataFrame(rows, columns=columns)

    def log_evidence_through_time(self, series: str | None = None) -> pd.DataFrame:
        """Time × candidate, at the series' checkpoints."""
        fit = self.fit(series)
        rows = fit.checkpoints()
        values = [each.log_evidence for each in fit.evidence_at(rows)]
        return pd.DataFrame(np.array(values), self.observations.clock[rows], self.candidates.labels)

    def probability_through_time(self, series: str | None = None) -> pd.DataFrame:
        curves = self.log_evidence_through_time(series)
        chances = self.candidates.probability(curves.to_numpy())
        return pd.DataFrame(chances, curves.index, curves.columns)

    def drift(self, series: str | None = None, candidate: str | None = None) -> pd.DataFrame:
        """The `mean`, `low` and `high` of the drift along the path; by default, the leader's."""
        fit, labels = self.fit(series), self.candidates.labels
        label = candidate or str(self.leaders()["covariates"][fit.name])
        if label not in labels:
            raise InputError(f"there is no candidate {label!r:.60}; one is {labels[-1]!r}")
        rows, mean, low, high = fit.drift(labels.index(label))
        return pd.DataFrame({"mean": mean, "low": low, "high": high}, self.observations.clock[rows])

    def verdict(self, series: str | None = None) -> str:
        row = list(self.fits).index(self.fit(series).name)
        return drift_verdict(self.candidates, self.log_evidence[row])

    def notes(self) -> list[str]:
        notes = [*self.observations.notes, *self.observations.warnings, self.settings.prior_text]
        lone = [name for name, fit in self.fits.items() if len(fit.diffusions) == 1]
        if lone and self.settings.fits_diffusion and self.settings.diffusion is None:
            notes.append(
                f"{', '.join(lone)} {'are' if lone[1:] else 'is'} not always positive, as CKLS and "
                "its kin need, so only the constant diffusion is tried there."
            )
        notes += [
            f"The log evidence of {name} is approximate: its error may reach {error:.2g}."
            for name, error in zip(self.fits, self.error.max(axis=1), strict=True)
            if error > ACCURATE
        ]
        return notes

    def clearest(self) -> str:
        """The series that is expected to have the most covariates."""
        return str(self.inclusion().sum(axis=1).idxmax())

    def fit(self, series: str | None = None) -> SeriesFit:
        if series is None and len(self.fits) == 1:
            return next(iter(self.fits.values()))
        if series not in self.fits:
            raise InputError(f"name one of the series: {', '.join(self.fits)}")
        return self.fits[series]

    @property
    def _series(self) -> "pd.Index[str]":
        return pd.Index(list(self.fits), name="series")


def compare_drifts(
    observations: Observations,
    settings: DriftSettings | None = None,
    progress: Progress | None = None,
) -> DriftResult:
    """The series are independent given the covariates, and each has its own set."""
    settings = settings or DriftSettings()
    candidates = list_candidates(list(observations.covariates), settings)
    names = list(observations.series)
    if len(settings.sigmas) not in (0, len(names)):
        raise InputError(f"there are {len(names)} series, but {len(settings.sigmas)} sigmas")
    if len(names) * len(candidates) > MOST_INTEGRALS:
        raise InputError(
            f"{len(names)} series with {len(candidates):,} candidates each are more than the limit "
            f"of {MOST_INTEGRALS:,} in all; take fewer series at a time, or fewer covariates"
        )
    fits, found = {}, []
    for name in names:
        fits[name] = SeriesFit(observations, name, candidates, settings)
        found.append(fits[name].evidence())
        if progress:
            progress(len(found), len(names))
    log_evidence, error = np.array(found).swapaxes(0, 1)
    return DriftResult(observations, settings, candidates, fits, log_evidence, error)


def drift_verdict(candidates: Candidates, log_evidence: Floats) -> str:
    """One sentence on which set leads, and how strongly against having no covariates."""
    labels, chances = candidates.labels, candidates.probability(log_evidence)
    if len(labels) == 1:
        return f"{labels[0]} is the only candidate, so there is nothing to compare."
    if np.ptp(log_evidence) < 1e-9:
        return "The data so far do not tell the sets apart."
    best, second = np.argsort(-(log_evidence + candidates.log_prior), kind="stable")[:2]
    bare = _without_covariates(candidates, best)
    rival = second if bare in (None, best) else bare
    name = f"The set {labels[best]}"
    if bare == best:
        name = f"Having no covariates{labels[best].removeprefix(candidates.sets[best])}"
    lead = f"{name} leads with probability {format_probability(float(chances[best]))}"
    log_factor = log_evidence[best] - log_evidence[rival]
    factor = f"Bayes factor {format_factor(log_factor)}"
    if log_factor < 1e-9:
        return f"{lead}, but only by prior weight ({factor} against {labels[rival]})."
    return f"{lead}; the evidence over {labels[rival]} is {strength(log_factor)} ({factor})."


def _without_covariates(candidates: Candidates, like: int) -> int | None:
    """The candidate of the same form that has none."""
    bare = np.flatnonzero(~candidates.members.any(axis=1))
    return next((int(k) for k in bare if candidates.forms[k] == candidates.forms[like]), None)
