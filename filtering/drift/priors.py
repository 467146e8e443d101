"""Normal priors on xi and beta, as the changes of variable that make them standard."""

from typing import NamedTuple

import numpy as np

from ..priors import Floats
from .candidates import Candidates
from .kernels import Models, likeliest_angles
from .settings import DriftSettings, Form
from .sums import Steps

_FLAT = 1e13  # A prior with this many times the data's variance leaves the estimate alone.


class Prior(NamedTuple):
    widths: Floats  # Of xi0, xi1, ...
    models: Models


def make_prior(steps: Steps, candidates: Candidates, settings: DriftSettings) -> Prior:
    sd, terms = settings.prior_sd, steps.terms.shape[1]
    if sd is None:
        widths = settings.drift_width * np.r_[1, np.full(terms - 1, settings.effect_width)]
        return Prior(widths, _models(candidates, _unit_free_bases(steps)))
    one, x = sd * steps.basis.T
    models = _models(candidates, _bases(one, x, x))
    if settings.prior_centre == "mle":
        xi, beta = maximum_likelihood(steps, candidates)
        alone = np.array([form == "proportional" for form in candidates.forms])
        beta[alone] = beta[alone, ::-1]  # A lone beta comes first.
        models.xi[:], models.beta[:] = xi / sd, beta / sd
    return Prior(np.full(terms, sd), models)


def maximum_likelihood(steps: Steps, candidates: Candidates) -> tuple[Floats, Floats]:
    """Each candidate's xi and beta, in the file's units.

    Only their product is determined. Of all the pairs that give it, this is the nearest to zero:
    xi and beta are equally long. Turning both signs changes no evidence.
    """
    sums, models = steps.sums(), _models(candidates, _unit_free_bases(steps))
    angles = likeliest_angles(*sums, models, _FLAT**0.5)
    beta = np.einsum("nab,bn->na", models.basis, np.array([np.cos(angles), np.sin(angles)]))
    score, information = sums.given_beta(beta)
    kept = models.members
    information = information * (kept[:, :, None] & kept[:, None]) + np.eye(kept.shape[1]) / _FLAT
    xi = np.linalg.solve(information, (score * kept)[..., None])[..., 0]
    beta = np.linalg.solve(steps.basis, beta.T).T
    beta[[form == "proportional" for form in candidates.forms], 0] = 0
    long_xi, long_beta = (np.linalg.norm(each, axis=1, keepdims=True) for each in (xi, beta))
    balance = np.sqrt(long_xi / long_beta)
    return np.divide(xi, balance, out=np.zeros_like(xi), where=balance > 0), beta * balance


def _unit_free_bases(steps: Steps) -> dict[Form, Floats]:
    """Regressors that the whole series measures with a standard error of 1.

    The affine form's two are orthogonal, so that its prior does not depend on where X is zero.
    """
    weight = steps.wait * steps.precision
    centred = np.array([-(weight @ steps.x) / weight.sum(), 1])

    def unit(regressor: Floats) -> Floats:
        length = np.sqrt(weight @ (regressor[0] + regressor[1] * steps.x) ** 2)
        return regressor / (length or 1)

    one, x = steps.basis.T
    return _bases(unit(one), unit(centred), unit(x))


def _bases(one: Floats, slope: Floats, proportional: Floats) -> dict[Form, Floats]:
    nothing = np.zeros(2)
    return {
        "affine": np.column_stack([one, slope]),
        "constant": np.column_stack([one, nothing]),
        "proportional": np.column_stack([proportional, nothing]),
    }


def _models(candidates: Candidates, bases: dict[Form, Floats]) -> Models:
    count = len(candidates)
    members = np.column_stack([np.ones(count, bool), candidates.members])
    return Models(
        np.ascontiguousarray(members),
        np.array([2 if form == "affine" else 1 for form in candidates.forms], np.int64),
        np.array([bases[form] for form in candidates.forms]),
        np.zeros(members.shape),
        np.zeros((count, 2)),
    )
