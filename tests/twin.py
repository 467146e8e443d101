"""Section 4.2 of the paper, slowly and literally. It shares no code with the engine.

Prices are in ticks and the value is in lattice nodes, so that the spacing in (4.3) is 1.
"""

from itertools import product
from typing import NamedTuple

import numba
import numpy as np

YEAR = 252 * 6.5 * 3600
PARAMETERS = ("mu", "sigma0", "news", "side", "rho")


class Market(NamedTuple):
    tick: float
    nodes_per_tick: int
    cluster_step: int
    cluster_odd: float
    cluster_even: float
    break_seconds: float = 3600


class Answer(NamedTuple):
    """One model of a pair, after each trade."""

    bayes_factor: np.ndarray  # Against the other.
    log_evidence: np.ndarray
    value: np.ndarray
    value_sd: np.ndarray


def cluster(noisy, market):
    """Every (price, chance) that clustering can make of a noisy price."""
    step = market.cluster_step
    if noisy % step == 0:
        return [(noisy, 1.0)]
    multiples = range(noisy // step - 2, noisy // step + 3)
    even, odd = (
        min((m * step for m in multiples if m % 2 == parity), key=lambda p: abs(p - noisy))
        for parity in (0, 1)
    )
    stays = 1 - market.cluster_odd - market.cluster_even
    return [(odd, market.cluster_odd), (even, market.cluster_even), (noisy, stays)]


def log_noise(price, nodes, rho, market):
    """log p(price | value at each node), adding up every way that the rule can give the price."""
    rounded = np.rint(nodes / market.nodes_per_tick)
    total = np.full(np.broadcast(rounded, rho).shape, -np.inf)
    for noisy in range(price - 2 * market.cluster_step, price + 2 * market.cluster_step + 1):
        size = np.abs(noisy - rounded)
        log_chance = np.log(1 - rho) + np.where(size == 0, 0, np.log(0.5) + size * np.log(rho))
        for outcome, chance in cluster(noisy, market):
            if outcome == price and chance > 0:
                total = np.logaddexp(total, log_chance + np.log(chance))
    return total


@numba.njit
def euler(q, birth, death, years, chance_per_step):
    """(4.7) for each row, in steps so short that no node loses more than that share."""
    for v in range(len(q)):
        steps = int((birth[v] + death[v]).max() * years / chance_per_step) + 1
        old = np.empty(q.shape[1])
        for _ in range(steps):
            for w in range(len(old)):
                old[w] = q[v, w]
            for w in range(1, len(old) - 1):
                arriving = birth[v, w - 1] * old[w - 1] + death[v, w + 1] * old[w + 1]
                leaving = (birth[v, w] + death[v, w]) * old[w]
                q[v, w] = old[w] + (arriving - leaving) * (years / steps)


class Model:
    """The ratio conditional measure q, by (grid point, node).

    `grid` gives each parameter's (values, weights). Effects in `relative` are multiples of sigma0.
    """

    def __init__(self, grid, relative, nodes):
        axes = [grid.get(name, ([0.0], [1.0])) for name in PARAMETERS]
        points = np.array(list(product(*(values for values, _ in axes))))
        self.theta = {name: points[:, [k]] for k, name in enumerate(PARAMETERS)}
        for name in relative:
            self.theta[name] = self.theta[name] * self.theta["sigma0"]
        weights = np.prod(list(product(*(weights for _, weights in axes))), axis=1)
        self.q = np.outer(weights / weights.sum(), np.full(len(nodes), 1 / len(nodes)))
        self.x = nodes.astype(float)

    def propagate(self, years, news, side):
        theta, x = self.theta, self.x
        sigma = theta["sigma0"] + theta["news"] * news + theta["side"] * side
        birth = 0.5 * (sigma**2 * x**2 + theta["mu"] * x)  # (4.3)
        death = 0.5 * (sigma**2 * x**2 - theta["mu"] * x)
        euler(self.q, birth, death, years, 0.002)

    def place(self, noise):
        """Start the value afresh, and leave each grid point's mass as it is."""
        self.q = self.q.sum(axis=1, keepdims=True) * noise / noise.sum(axis=1, keepdims=True)

    def moments(self):
        mass = self.q.sum(axis=0) / self.q.sum()
        mean = mass @ self.x
        return mean, np.sqrt(mass @ (self.x - mean) ** 2)


def compare_pair(seconds, prices, news, sides, market, grids, relative=(), margin=25):
    """An `Answer` for each of two models. The lattice reaches `margin` ticks past the prices."""
    ticks, per_tick = [round(price / market.tick) for price in prices], market.nodes_per_tick
    nodes = np.arange((min(ticks) - margin) * per_tick, (max(ticks) + margin) * per_tick)
    pair = [Model(grid, relative, nodes) for grid in grids]
    log_evidence, rows = np.zeros(2), []
    for i, price in enumerate(ticks):
        noises = [np.exp(log_noise(price, nodes, model.theta["rho"], market)) for model in pair]
        if i == 0 or seconds[i] - seconds[i - 1] > market.break_seconds:
            for model, noise in zip(pair, noises, strict=True):
                model.place(noise)
        else:
            for model in pair:
                model.propagate((seconds[i] - seconds[i - 1]) / YEAR, news[i], sides[i])
            before = np.array([model.q.sum() for model in pair])
            after = np.array([(model.q * p).sum() for model, p in zip(pair, noises, strict=True)])
            for k, other in ((0, 1), (1, 0)):
                pair[k].q = pair[k].q * noises[k] / after[other] * before[other]  # (4.8)
            log_evidence = log_evidence + np.log(after / before)
        rows.append(
            [
                (model.q.sum(), total, *np.multiply(model.moments(), market.tick / per_tick))
                for model, total in zip(pair, log_evidence, strict=True)
            ]
        )
    return [Answer(*columns) for columns in np.transpose(rows, (1, 2, 0))]
