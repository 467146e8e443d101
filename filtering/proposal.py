"""Where to draw lanes: a Student t that is fitted to the posterior, in unbounded coordinates."""

from functools import cache
from math import lgamma, log, pi
from typing import NamedTuple

import numpy as np

from .priors import Floats

_STEADY = 0.35  # A fit tempers the weights until this share of the lanes counts.
_FLATTEST, _LONGEST_STEP = 0.3, 3.0  # Of one fit, against the old spread.
_WIDEST = 1.3  # The prior's spread is about 1.


class Proposal(NamedTuple):
    mean: Floats
    root: Floats  # Times its transpose, the covariance.

    @classmethod
    def of_prior(cls, dimensions: int) -> "Proposal":
        return cls(np.zeros(dimensions), np.eye(dimensions))

    def draw(self, count: int, batch: int = 0) -> tuple[Floats, Floats]:
        """Points and their log density. Each pair of neighbours is mirrored about the mean."""
        standard, log_density = _standard(len(self.mean), count, batch)
        return self.mean + standard @ self.root.T, log_density - np.linalg.slogdet(self.root)[1]

    def fitted(self, points: Floats, log_posterior: Floats, log_weights: Floats) -> "Proposal":
        """A better one, from its own points.

        A parabola through the log posterior finds a normal one exactly, from few points and from
        afar. What the parabola misses then corrects its moments.
        """
        z = np.linalg.solve(self.root, (points - self.mean).T).T.astype(float)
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


def standard_error(weights: Floats) -> Floats:
    """Of the log of the weights' mean, from `shares` by (..., lane) of mirrored pairs."""
    pairs = weights[..., ::2] + weights[..., 1::2]
    return np.sqrt(np.maximum(0, (pairs**2).sum(axis=-1) - 1 / pairs.shape[-1]))


@cache
def _standard(dimensions: int, count: int, batch: int) -> tuple[Floats, Floats]:
    from scipy.special import fdtri  # Slow to import, and most runs do without.

    if not dimensions:
        return np.empty((count, 0)), np.zeros(count)
    random, freedom = np.random.default_rng([dimensions, count, batch]), 6 + dimensions
    directions = random.standard_normal((count // 2, dimensions))
    for _ in range(3):  # Spread evenly, so that a parabola's noise cancels.
        directions = directions @ np.linalg.inv(_root(directions.T @ directions))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    quantiles = (random.permutation(count // 2) + random.random(count // 2)) / (count // 2)
    squares = dimensions * fdtri(dimensions, freedom, quantiles)
    half = directions * np.sqrt(squares)[:, None]
    constant = lgamma((freedom + dimensions) / 2) - lgamma(freedom / 2)
    constant -= dimensions / 2 * log(freedom * pi)
    log_density = constant - (freedom + dimensions) / 2 * np.log1p(squares / freedom)
    return np.stack([half, -half], axis=1).reshape(count, -1), np.repeat(log_density, 2)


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
