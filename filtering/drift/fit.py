"""One series under fixed settings: its evidence after any row, and its fitted drift."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, softmax

from ..errors import InputError
from ..packs import available_cores
from ..priors import Floats
from .candidates import Candidates
from .diffusion import Diffusion, fit_diffusion, possible_laws
from .kernels import Models, log_evidences, posterior_nodes
from .observations import Observations
from .priors import Prior, make_prior
from .settings import DriftSettings
from .sums import Steps, Sums

# A curve has a point at every row if that takes few enough integrals, and is thinned otherwise.
CURVE_INTEGRALS, FEWEST_POINTS, MOST_POINTS = 40_000, 30, 2500
BAND = 0.9
_WORTH_A_THREAD = 64  # Candidates.
_NOISELESS = 1e-9  # Residuals this small, beside the moves themselves, are rounding.


class Evidence(NamedTuple):
    """For each candidate, relative to zero drift."""

    log_evidence: Floats
    error: Floats


class Band(NamedTuple):
    """The drift over the move that starts at each row: its posterior mean and a 90% band."""

    rows: NDArray[np.intp]
    mean: Floats
    low: Floats
    high: Floats


class SeriesFit:
    """The diffusion and the priors come from all rows, and stay fixed through time."""

    def __init__(
        self, observations: Observations, name: str, candidates: Candidates, settings: DriftSettings
    ) -> None:
        self.name, self.candidates, self._settings = name, candidates, settings
        self.rows = np.flatnonzero(~np.isnan(observations.series[name]))
        time, values = observations.time[self.rows], observations.series[name][self.rows]
        if not settings.fits_diffusion:
            sigma = settings.sigma or settings.sigmas[list(observations.series).index(name)]
            self.diffusions = (Diffusion("constant", 1.0, sigma, 0.0),)
        else:
            laws = possible_laws(values)
            if settings.diffusion and settings.diffusion not in laws:
                at = int(np.argmax(values <= 0))
                raise InputError(
                    f"the {settings.diffusion} diffusion needs positive values, but {name} is "
                    f"{values[at]:g} at {observations.when(self.rows[at])}; use the constant one"
                )
            self.diffusions = tuple(fit_diffusion(law, time, values) for law in laws)
            typical = np.sqrt(np.mean(np.diff(values) ** 2 / np.diff(time)))
            if self.diffusions[0].sigma < _NOISELESS * typical:
                raise InputError(f"{name} has no noise from which to fit a diffusion; give a sigma")
        allowed = (each for each in self.diffusions if settings.diffusion in (None, each.law))
        self.diffusion = min(allowed, key=lambda each: each.bic)
        covariates = observations.standardised
        if len(self.rows) < len(covariates):
            covariates = covariates[self.rows]
        self._data = time, values, covariates

    def steps(self) -> Steps:
        """Made when needed, as many long series would fill the memory."""
        time, values, covariates = self._data
        with np.errstate(all="ignore"):  # `evidence` refuses what overflows.
            return Steps(time, values, covariates, self.diffusion.at(values[:-1]))

    @cached_property
    def prior(self) -> Prior:
        with np.errstate(all="ignore"):
            return make_prior(self.steps(), self.candidates, self._settings)

    def evidence(self) -> Evidence:
        """After the last row."""
        return next(self.evidence_at([int(self.rows[-1])]))

    def checkpoints(self) -> NDArray[np.intp]:
        """The rows of a curve through time, evenly spread from the first to the last."""
        points = np.clip(CURVE_INTEGRALS // len(self.candidates), FEWEST_POINTS, MOST_POINTS)
        places = np.linspace(0, len(self.rows) - 1, min(points, len(self.rows)))
        return self.rows[places.round().astype(int)]

    def evidence_at(self, rows: Iterable[int]) -> Iterator[Evidence]:
        """After each of these rows, which must not decrease."""
        steps, done = self.steps(), 0
        sums = steps.sums(0, 0)
        for row in rows:
            stop = self._moves_by(row)
            if stop < done:
                raise InputError("the rows of a curve must not decrease")
            with np.errstate(all="ignore"):
                # Summed in one go, the last row is the same whichever rows came before.
                sums = steps.sums() if stop == len(steps) else sums.plus(steps.sums(done, stop))
                found, done = self._integrate(sums), stop
            yield found if stop else Evidence(*np.zeros((2, len(self.candidates))))

    def drift(self, candidate: int, row: int | None = None) -> Band:
        """One candidate's drift along the path up to a row, given the data up to there."""
        steps, (widths, models) = self.steps(), self.prior
        stop = len(steps) if row is None else self._moves_by(row)
        sums = steps.sums(0, stop).scaled(widths)
        radius, log_weight, angle = posterior_nodes(*sums, models, candidate).T
        weight = softmax(log_weight)
        counts = weight > 1e-10
        beta = (radius * [np.cos(angle), np.sin(angle)]).T[counts] @ models.basis[candidate].T
        kept, weight = np.flatnonzero(models.members[candidate]), weight[counts]
        score, information = sums.given_beta(beta)
        spread = np.linalg.pinv(
            information[:, kept][:, :, kept] + np.eye(len(kept)), hermitian=True
        )
        xi = np.einsum("nij,nj->ni", spread, score[:, kept] + models.xi[candidate, kept])

        # The drift is linear in the products of beta and xi, so their two moments are enough.
        products = np.einsum("na,ni->nai", beta, xi).reshape(len(xi), -1)
        mean = weight @ products / weight.sum()
        within = np.einsum("nab,nij->aibj", np.einsum("n,na,nb->nab", weight, beta, beta), spread)
        between = (products - mean).T * weight @ (products - mean)
        covariance = within.reshape(len(mean), -1) + between
        terms = (steps.terms[:stop] * widths)[:, kept]
        design = np.hstack([terms, terms * steps.x[:stop, None]])
        variance = np.maximum((design @ covariance * design).sum(axis=1), 0)
        middle, half = design @ mean, ndtri((1 + BAND) / 2) * np.sqrt(variance)
        return Band(self.rows[:stop], middle, middle - half, middle + half)

    def _moves_by(self, row: int) -> int:
        return max(0, int(np.searchsorted(self.rows, row, "right")) - 1)

    def _integrate(self, sums: Sums) -> Evidence:
        found = _on_all_cores(sums.scaled(self.prior.widths), self.prior.models)
        if not np.isfinite(found).all():
            raise InputError(
                f"the evidence for {self.name} overflows: its sigma or priors are far from the "
                "scale of the data"
            )
        return Evidence(*found)


def _on_all_cores(sums: Sums, models: Models) -> Floats:
    count = len(models.betas)
    threads = min(available_cores(), count // _WORTH_A_THREAD)
    if threads < 2:
        return log_evidences(*sums, models)
    # Dealt in turn, as the larger sets come last.
    hands = [Models._make(each[k::threads].copy() for each in models) for k in range(threads)]
    found = np.empty((2, count))
    with ThreadPoolExecutor(threads) as pool:
        for k, part in enumerate(pool.map(partial(log_evidences, *sums), hands)):
            found[:, k::threads] = part
    return found
