"""Where to draw lanes: a Student t that is fitted to the posterior, in unbounded coordinates."""

from functools import lru_cache
from math import lgamma, log, pi
from typing import NamedTuple

import numpy as np

from .priors import Floats

_STEADY = 0.35  # A fit tempers the weights until this share of the lanes counts.
_FLATTEST, _LONGEST_STEP = 0.3, 3.0  # Of one fit, against the old spread.
_PATCH_VARIANCE = 4.0
_WIDEST = 1.3  # The prior's spread is about 1.


class Proposal(NamedTuple):
    mean: Floats
    root: Floats  # Times its transpose, the covariance.

    @classmethod
    def of_prior(cls, dimensions: int) -> "Proposal":
        return cls(np.zeros(dimensions), np.eye(dimensions))

    def draw(self, count: int, seed: int) -> Floats:
        """Each pair of neighbours is mirrored about the mean."""
        return self.mean + _standard(len(self.mean), count, seed) @ self.root.T

    def standardised(self, points: Floats) -> Floats:
        return (points - self.mean) @ np.linalg.inv(self.root).T

    def log_density(self, points: Floats) -> Floats:
        size, squares = len(self.mean), (self.standardised(points) ** 2).sum(axis=1)
        freedom = _freedom(size)
        constant = lgamma((freedom + size) / 2) - lgamma(freedom / 2) - size / 2 * log(freedom * pi)
        constant -= np.linalg.slogdet(self.root)[1]
        return constant - (freedom + size) / 2 * np.log1p(squares / freedom)

    def patch(self, points: Floats, log_weights: Floats) -> "Proposal":
        """One for the region that has too few draws for its mass: around the heaviest."""
        z = self.standardised(points)
        near = -0.5 * ((z - z[log_weights.argmax()]) ** 2).sum(axis=1) / _PATCH_VARIANCE
        mean, root = _moments(z, shares(2 * log_weights + near))
        return Proposal(self.mean + self.root @ mean, self.root @ root)

    def fitted(self, points: Floats, log_posterior: Floats, log_weights: Floats) -> "Proposal":
        """A better one, from weighted points.

        A parabola through the log posterior finds a normal one exactly, from few points and from
        afar. What the parabola misses then corrects its moments.
        """
        z = self.standardised(points)
        heat = _tempering(log_weights)
        weights = shares(heat * log_weights)
        slope, precision, misses = _parabola(z, log_posterior, weights)
        sizes, directions = np.linalg.eigh(precision)
        covariance = directions / np.maximum(sizes, _FLATTEST) @ directions.T
        centre = weights @ z
        step = covariance @ (slope - precision @ centre)
        mean = centre + step / max(1.0, float(np.linalg.norm(step)) / _LONGEST_STEP)

        true_mean, true_root = _moments(z, weights)
        smooth = -0.5 * np.sum((z - mean) * np.linalg.solve(covariance, (z - mean).T).T, axis=1)
        smooth_weights = shares(heat * (smooth - log_posterior + log_weights))
        smooth_mean, smooth_root = _moments(z, smooth_weights)
        root = _root(covariance)
        if misses > 0.05:
            change = true_root @ np.linalg.inv(smooth_root)
            mean, root = true_mean + change @ (mean - smooth_mean), change @ root
        root = self.root @ root
        return Proposal(self.mean + self.root @ mean, _root(root @ root.T, _WIDEST**2))


def shares(log_weights: Floats) -> Floats:
    """By (..., lane), summing to 1."""
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def _freedom(dimensions: int) -> int:
    return 6 + dimensions


@lru_cache(256)
def _standard(dimensions: int, count: int, seed: int) -> Floats:
    from scipy.special import fdtri  # Slow to import, and most runs do without.

    if not dimensions:
        return np.empty((count, 0))
    random = np.random.default_rng([dimensions, count, seed])
    directions = random.standard_normal((count // 2, dimensions))
    for _ in range(3):  # Spread evenly, so that a parabola's noise cancels.
        directions = directions @ np.linalg.inv(_root(directions.T @ directions))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    quantiles = (random.permutation(count // 2) + random.random(count // 2)) / (count // 2)
    squares = dimensions * fdtri(dimensions, _freedom(dimensions), quantiles)
    half = directions * np.sqrt(squares)[:, None]
    return np.stack([half, -half], axis=1).reshape(count, -1)


def _tempering(log_weights: Floats) -> float:
    heat = 1.0
    while heat > 1e-9 and 1 / np.sum(shares(heat * log_weights) ** 2) < _STEADY * len(log_weights):
        heat *= 0.8
    return heat


def _parabola(z: Floats, heights: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
    """Its slope at 0, minus its second derivatives, and its r.m.s. miss."""
    rows, columns = np.triu_indices(z.shape[1])
    terms = np.column_stack([np.ones(len(z)), z, z[:, rows] * z[:, columns]])
    heights, scaled = heights - heights.max(), terms * weights[:, None]
    fit = np.linalg.solve(scaled.T @ terms + 1e-9 * np.eye(terms.shape[1]), scaled.T @ heights)
    bends = np.zeros((z.shape[1],) * 2)
    bends[rows, columns] = fit[1 + z.shape[1] :]
    misses = np.sqrt(weights @ (terms @ fit - heights) ** 2)
    return fit[1 : 1 + z.shape[1]].astype(float), -bends - bends.T, float(misses)


def _moments(z: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean and a root of the covariance, which leans on the proposal's where lanes are few."""
    mean, lean = weights @ z, z.shape[1] * weights @ weights
    covariance = (z - mean).T * weights @ (z - mean)
    return mean, _root((covariance + lean * np.eye(len(mean))) / (1 + lean))


def _root(covariance: Floats, most: float = np.inf) -> Floats:
    sizes, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(np.clip(sizes, 1e-14, most)) @ directions.T
