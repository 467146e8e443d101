"""ln B31 by a dense product rule on a fine lattice. It shares no code with the engine or peer."""

from types import SimpleNamespace

import numpy as np
from scipy import fft
from scipy.special import logsumexp

from tests.twin import log_noise

RING = 48  # Ticks. The lattice closes on itself, far from any price that it must explain.
HOPELESS = 30  # A point is dropped once its log likelihood is so far below the best.


def log_factor(problem, nodes_per_tick, points):
    """`points` gives the size of the Gauss-Legendre rule on each axis."""
    rules = {name: _rule(*problem["ranges"][name], count) for name, count in points.items()}
    (log_sigma0, by_sigma0), (rho, by_rho) = rules["log_sigma0"], rules["rho"]
    noise = _noise(problem, nodes_per_tick, rho)

    def log_evidence(effect):
        surface = _log_likelihood(problem, nodes_per_tick, noise, np.exp(log_sigma0), effect)
        return logsumexp(surface, b=np.outer(by_sigma0, by_rho))

    effects, by_effect = rules["side"]
    return logsumexp([log_evidence(effect) for effect in effects], b=by_effect) - log_evidence(0)


def _rule(low, high, count):
    places, weights = np.polynomial.legendre.leggauss(count)
    return low + (high - low) * (places + 1) / 2, weights / 2


def _noise(problem, nodes_per_tick, rho):
    """For each price, its chance by (rho, node of the ring)."""
    step, odd, even = problem["clustering"]
    market = SimpleNamespace(
        nodes_per_tick=nodes_per_tick, cluster_step=step, cluster_odd=odd, cluster_even=even
    )
    size, tables = RING * nodes_per_tick, {}
    for price in set(problem["ticks"]):
        first = price * nodes_per_tick - size // 2
        chances = np.exp(log_noise(price, first + np.arange(size), rho[:, None], market))
        tables[price] = np.roll(chances, first, axis=1)
    return tables


def _log_likelihood(problem, nodes_per_tick, noise, sigma0, effect):
    """By (sigma0, rho). The lattice chain moves by its characteristic function."""
    ticks, size = problem["ticks"], RING * nodes_per_tick
    decay = 1 - np.cos(2 * np.pi * fft.rfftfreq(size))
    surface = np.full((len(sigma0), len(noise[ticks[0]])), -np.inf)
    rows, columns = np.indices(surface.shape).reshape(2, -1)
    mass, total = noise[ticks[0]][columns], np.zeros(surface.size)
    for t in range(1, len(ticks)):
        sigma = sigma0[:, None] * (1 + effect * problem["side"][t])
        law = np.exp(-((sigma * ticks[t - 1] * nodes_per_tick) ** 2) * problem["years"][t] * decay)
        moved = fft.irfft(fft.rfft(mass) * (law[rows] / mass.sum(axis=1, keepdims=True)), size)
        mass = np.maximum(moved, 0) * noise[ticks[t]][columns]  # Rounding leaves some below zero.
        total += np.log(mass.sum(axis=1))
        if (hopeless := total < total.max() - HOPELESS).any():
            mass, total, rows, columns = (each[~hopeless] for each in (mass, total, rows, columns))
    surface[rows, columns] = total
    return surface
