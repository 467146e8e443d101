"""The diffusion sigma(X) = A X^B, which is fitted first and then held fixed, as in section 8."""

from math import log, pi
from typing import NamedTuple

import numpy as np

from ..priors import Floats
from .settings import LAWS, Law

_POWERS: dict[Law, float] = {"constant": 0.0, "square-root": 0.5, "proportional": 1.0}
_CKLS_POWERS = np.linspace(-4, 4, 9)  # Its range, and where the search for it starts.


class Diffusion(NamedTuple):
    law: Law
    level: float  # A value of X, ...
    sigma: float  # ... and the diffusion there. A itself can overflow.
    power: float
    log_likelihood: float = np.nan  # Neither is known for a diffusion that was given.
    bic: float = np.nan

    @property
    def scale(self) -> float:
        """The paper's A."""
        return self.sigma * self.level**-self.power

    def at(self, values: Floats) -> Floats:
        return self.sigma * (values / self.level) ** self.power


def possible_laws(values: Floats) -> tuple[Law, ...]:
    return LAWS if values.min() > 0 else ("constant",)


def fit_diffusion(law: Law, time: Floats, values: Floats) -> Diffusion:
    """By Euler's likelihood, beside an affine drift with no covariates."""
    start, wait = values[:-1], np.diff(time)
    slope, steps = np.diff(values) / wait, len(wait)
    log_start = np.zeros(steps) if law == "constant" else np.log(start)
    log_level = float(log_start.mean())
    log_ratio, log_waits = log_start - log_level, float(np.log(wait).sum())

    def variance(power: float) -> float:
        weight = wait * np.exp(np.clip(-2 * power * log_ratio, -200, 200))
        x, y = (each - np.average(each, weights=weight) for each in (start, slope))
        spread = weight @ (x * x)
        residual = y - x * (weight @ (x * y) / spread if spread else 0)
        return max(float(weight @ (residual * residual)) / steps, np.finfo(float).tiny)

    if law == "ckls":
        from scipy.optimize import minimize_scalar  # Slow to import, and many runs do without.

        # The log variance is all that depends on the power, as the log ratios sum to 0.
        near = min(_CKLS_POWERS, key=variance)
        bounds = np.clip([near - 1, near + 1], _CKLS_POWERS[0], _CKLS_POWERS[-1])
        best = minimize_scalar(lambda p: log(variance(p)), bounds=bounds, options={"xatol": 1e-8})
        power = float(best.x)  # pyright: ignore[reportAttributeAccessIssue]
    else:
        power = _POWERS[law]
    fitted = variance(power)
    log_likelihood = -0.5 * (steps * (log(2 * pi * fitted) + 1) + log_waits)
    bic = (4 if law == "ckls" else 3) * log(steps) - 2 * log_likelihood
    return Diffusion(law, float(np.exp(log_level)), fitted**0.5, power, log_likelihood, bic)
