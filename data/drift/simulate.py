"""Paths of (7.1) and covariates of (7.2), by Euler's steps."""

from typing import NamedTuple

import numpy as np

from ...filtering.priors import Floats

SPAN, POINTS = 5.0, 500  # As in section 7.
_MOST_GROWTH = 20  # The factor by which a path may magnify its own noise.


class Truth(NamedTuple):
    xi: Floats  # xi0, then one for each standardised covariate.
    beta: Floats
    sigma: float

    def factor(self, covariates: Floats) -> Floats:
        """The paper's phi (2.3) at each row."""
        return self.xi[0] + covariates @ self.xi[1:]

    def drift(self, covariates: Floats, values: Floats) -> Floats:
        return self.factor(covariates) * (self.beta[0] + self.beta[1] * values)


def simulate_paths(
    truth: Truth, time: Floats, covariates: Floats, count: int, random: np.random.Generator
) -> Floats:
    """Row × path, from X = 0."""
    wait = np.diff(time)
    push = truth.factor(covariates)[:-1] * wait
    noise = random.standard_normal((count, len(wait))) * (truth.sigma * np.sqrt(wait))
    paths = np.zeros((len(time), count))
    paths[1:] = (noise + push * truth.beta[0]).T
    for row, growth in enumerate(1 + push * truth.beta[1]):
        paths[row + 1] += growth * paths[row]
    return paths


def paper_covariates(time: Floats, random: np.random.Generator) -> Floats:
    """The three of (7.2), standardised."""
    theta = random.normal(0, 0.01, 4)
    betas = ((theta[0], theta[1]), (theta[2], 0), (0, theta[3]))
    none = np.empty((len(time), 0))
    truths = (Truth(np.ones(1), np.array(beta), 1.0) for beta in betas)
    paths = np.hstack([simulate_paths(truth, time, none, 1, random) for truth in truths])
    return (paths - paths.mean(axis=0)) / paths.std(axis=0)


def paper_truth(
    members: Floats, sigma: float, covariates: Floats, random: np.random.Generator
) -> Truth:
    """Section 7.1's recipe, as the paper does not print the values that it drew.

    Many such draws make X explode, which the paper's did not, so those are drawn again.
    """
    while True:
        drawn = random.normal(random.standard_normal(len(members) + 3), 0.001)
        truth = Truth(drawn[:-2] * np.r_[1, members], drawn[-2:], sigma)
        log_growth = np.cumsum(truth.factor(covariates)) * truth.beta[1] * SPAN / len(covariates)
        if (log_growth - np.minimum.accumulate(log_growth)).max() < np.log(_MOST_GROWTH):
            return truth
