"""The running sums (2.4), through which alone the data enter the likelihood (2.5).

With w = (1, z) and x = (1, X), the drift is (xi'w)(beta'x). X is centred and scaled here, so that
prices near 1,000 lose no digits; `Steps.basis` leads back to the file's units.
"""

from typing import NamedTuple

import numpy as np

from ..priors import Floats


class Sums(NamedTuple):
    score: Floats  # [a, i] = sum of w_i x^a dX / sigma², for a = 0, 1.
    information: Floats  # [a, i, j] = sum of w_i w_j x^a dt / sigma², for a = 0, 1, 2.

    def plus(self, other: "Sums") -> "Sums":
        return Sums(self.score + other.score, self.information + other.information)

    def scaled(self, widths: Floats) -> "Sums":
        """The sums for xi in units of these widths."""
        return Sums(self.score * widths, self.information * np.outer(widths, widths))

    def given_beta(self, beta: Floats) -> tuple[Floats, Floats]:
        """For each row of coefficients of (1, x): xi's linear and quadratic terms."""
        powers = np.column_stack([beta[:, 0] ** 2, 2 * beta.prod(axis=1), beta[:, 1] ** 2])
        return beta @ self.score, np.einsum("na,aij->nij", powers, self.information)


class Steps:
    """One series' moves, each with what was known at its start."""

    def __init__(self, time: Floats, values: Floats, covariates: Floats, sigma: Floats) -> None:
        """`sigma` has one value for each move, and the rest one more."""
        self.start, self.wait, self.move = values[:-1], np.diff(time), np.diff(values)
        self.terms = np.column_stack([np.ones(len(sigma)), covariates[:-1]])
        self.precision = sigma**-2.0
        self._centre, self._spread = float(np.median(self.start)), float(values.std())
        self.x = (self.start - self._centre) / self._spread

    def __len__(self) -> int:
        return len(self.wait)

    @property
    def basis(self) -> Floats:
        """Turns coefficients of (1, X) into those of (1, x)."""
        return np.array([[1, self._centre], [0, self._spread]])

    def sums(self, first: int = 0, stop: int | None = None) -> Sums:
        span = slice(first, stop)
        terms, x = self.terms[span], self.x[span]
        move, wait = (each[span] * self.precision[span] for each in (self.move, self.wait))
        return Sums(
            np.array([move, move * x]) @ terms,
            np.array([(terms.T * weight) @ terms for weight in (wait, wait * x, wait * x * x)]),
        )

    def log_likelihood(self, xi: Floats, beta: Floats) -> float:
        """Girsanov's (2.5), relative to zero drift, for parameters in the file's units."""
        drift = (self.terms @ xi) * (beta[0] + beta[1] * self.start)
        return float(self.precision @ (drift * (self.move - drift * self.wait / 2)))
