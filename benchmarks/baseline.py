"""The paper's algorithm, compiled fairly: a fixed lattice, Euler steps, each grid point apart."""

from itertools import product
from time import process_time

import numba
import numpy as np

from tickbayes.filtering.noise import log_noise_table
from tickbayes.filtering.settings import SECONDS_PER_YEAR

POINTS = {"sigma0": 13, "side": 7, "news": 7, "rho": 12}
MARGIN = 10  # Ticks of lattice beyond the highest and lowest prices.
# The share of its mass that a node may lose in a step. Above a half, Euler's scheme oscillates.
LONGEST_STEP = 0.5


@numba.njit(cache=True, fastmath=True)
def _filter(x, rounded, ticks, kinds, noise, variances, longest_step):
    """`variances` is sigma² × years for each trade. mu is 0, so both rates are sigma² x² / 2."""
    q, new = np.ones(len(x)), np.zeros(len(x))
    rate, total = 0.5 * x * x, 0.0
    for i in range(len(ticks)):
        steps = int(np.ceil(2 * rate[-1] * variances[i] / longest_step))
        for _ in range(steps):
            length = variances[i] / steps
            for w in range(len(x) - 2):  # (4.7)
                flow = rate[w] * q[w] - 2 * rate[w + 1] * q[w + 1] + rate[w + 2] * q[w + 2]
                new[w + 1] = q[w + 1] + length * flow
            q, new = new, q
        chance = 0.0
        for w in range(len(x)):  # (4.8)
            q[w] *= noise[kinds[i], abs(ticks[i] - rounded[w])]
            chance += q[w]
        for w in range(len(x)):
            # Denormal numbers are very slow, and would make the baseline look worse than it is.
            q[w] = q[w] / chance if q[w] > 1e-100 else 0.0
        if i:
            total += np.log(chance)
    return total


class Baseline:
    """For trades with no break, and settings that pin the market and have relative effects."""

    def __init__(self, trades, settings):
        self.trades, self.market = trades, settings.market
        self.years = np.nan_to_num(trades.waits(np.inf)) / SECONDS_PER_YEAR
        self.ticks = np.rint(trades.price / self.market.tick).astype(np.int64)
        step, nodes = self.market.cluster_step, settings.grid.nodes_per_tick
        self.kinds = np.where(self.ticks % step, 0, 2 - self.ticks // step % 2)
        low, high = self.ticks.min() - MARGIN, self.ticks.max() + MARGIN
        self.x = np.arange(low * nodes, high * nodes + 1, dtype=float)
        self.rounded = np.rint(self.x / nodes).astype(np.int64)
        axes = [getattr(settings.priors, name).equal_grid(n)[0] for name, n in POINTS.items()]
        self.grid = np.array(list(product(*axes)))

    def log_likelihood(self, sigma0, side, news, rho, longest_step=LONGEST_STEP):
        market, step = self.market, self.market.cluster_step
        near = log_noise_table(np.array(rho), step, market.cluster_odd, market.cluster_even)
        distance = np.arange(np.ptp(self.rounded) + 1)
        noise = np.exp(near[:, np.minimum(distance, step)]) * rho ** np.maximum(0, distance - step)
        variances = self._variances(sigma0, side, news)
        return _filter(self.x, self.rounded, self.ticks, self.kinds, noise, variances, longest_step)

    def seconds(self, samples):
        """The whole grid's CPU seconds, from one random point in each of so many bands of cost."""
        cost = [self._variances(*point[:3]).sum() for point in self.grid]
        random, total = np.random.default_rng(0), 0.0
        self.log_likelihood(*self.grid[0])  # Compiles.
        for band in np.array_split(self.grid[np.argsort(cost)], samples):
            point, began = random.choice(band), process_time()
            self.log_likelihood(*point)
            total += len(band) * (process_time() - began)
        return total

    def _variances(self, sigma0, side, news):
        factors = self.trades.factors
        return (sigma0 * (1 + side * factors["side"] + news * factors["news"])) ** 2 * self.years
