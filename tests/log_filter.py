"""One parameter point, filtered in logs on a whole lattice: nothing is trimmed or can underflow."""

from typing import NamedTuple

import numba
import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, xlogy
from twin import YEAR, log_noise

log_sum = np.logaddexp.reduce


class Point(NamedTuple):
    sigma0: float
    rho: float
    mu: float = 0.0
    news: float = 0.0  # Effects are multiples of sigma0.
    side: float = 0.0


class Background(NamedTuple):
    jump_chance: float = 0.0
    jump_ticks: float = 1.0
    levels: int = 1
    level_ratio: float = 2.0
    level_up: float = 0.02
    level_down: float = 0.03
    bursts: bool = False
    burst_ratio: float = 2.0
    burst_on: float = 0.04
    burst_off: float = 0.09
    uneven: bool = False
    idle_chance: float = 0.0


@numba.njit
def log_convolve(a, b, first, count):
    """The logs of the convolution's terms from `first` on, given the logs of two sequences."""
    out = np.full(count, -np.inf)
    for n in range(first, first + count):
        terms = range(max(0, n - len(b) + 1), min(len(a), n + 1))
        top, total = -np.inf, 0.0
        for i in terms:
            top = max(top, a[i] + b[n - i])
        for i in terms:
            if a[i] + b[n - i] > top - 40:  # Smaller terms cannot change a float64 sum.
                total += np.exp(a[i] + b[n - i] - top)
        if total:
            out[n - first] = top + np.log(total)
    return out


def log_births_less_deaths(births, deaths, reach):
    """The law of a difference of Poisson counts, from -reach to reach."""
    counts = np.arange(reach + int(2 * max(births, deaths)) + 60)
    up, down = (xlogy(counts, mean) - mean - gammaln(counts + 1) for mean in (births, deaths))
    return log_convolve(up, down[::-1].copy(), len(counts) - 1 - reach, 2 * reach + 1)


def log_uneven(births, deaths, idle, reach):
    """No move, or the chain's over an exponential time: a race of births, deaths and the clock."""
    steps, law = np.arange(-reach, reach + 1), np.full(2 * reach + 1, -np.inf)
    if births + deaths == 0:
        return np.where(steps == 0, 0.0, law)
    births, deaths = births / (1 - idle), deaths / (1 - idle)
    # The chance of ever getting one node up, or down, before the clock stops.
    up, down = (
        np.roots([against, -(1 + births + deaths), along]).min()
        for along, against in ((births, deaths), (deaths, births))
    )
    stays = 1 / (1 + births + deaths - births * down - deaths * up)
    law = np.log((1 - idle) * stays) + np.where(
        steps > 0, steps * np.log(up), -steps * np.log(down)
    )
    law[reach] = np.log(np.exp(law[reach]) + idle)
    return law


def log_jump(chance, size, reach):
    """No jump, or one with P(k) in proportion to q^|k| and variance 2 size²."""
    q = brentq(lambda q: 2 * q / (1 - q) ** 2 - 2 * size**2, 0, 1 - 1e-9, xtol=1e-15)
    law = np.log(chance * (1 - q) / (1 + q)) + np.abs(np.arange(-reach, reach + 1)) * np.log(q)
    law[reach] = np.logaddexp(law[reach], np.log(1 - chance))
    return law


def hidden_chain(background):
    """The logs of the chances (from, to), and of the stationary law."""
    count = background.levels
    moves = background.level_up * np.eye(count, k=1) + background.level_down * np.eye(count, k=-1)
    if background.bursts:
        flips = [[0, background.burst_on], [background.burst_off, 0]]
        moves = np.kron(np.eye(2), moves) + np.kron(flips, np.eye(count))
    moves += np.diag(1 - moves.sum(axis=1))
    with np.errstate(divide="ignore"):
        return np.log(moves), np.log(np.linalg.matrix_power(moves, 2**16)[0])


def log_filter(seconds, prices, news, sides, market, point, background, margin=40):
    """(log evidence, the value's mean, its sd) after each trade."""
    factors = 1 + point.news * np.asarray(news), point.side * np.asarray(sides)
    return filter_parts(seconds, prices, *factors, market, point, background, margin)[:3]


def filter_parts(seconds, prices, lift, side_lift, market, point, background, margin, rate_ratio=1):
    """Also the mean of the hidden scale, and the chance of a jump. `lift` multiplies jumps too."""
    ticks, per_tick = [round(price / market.tick) for price in prices], market.nodes_per_tick
    nodes = np.arange((min(ticks) - margin) * per_tick, (max(ticks) + margin) * per_tick)
    reach, node = len(nodes) - 1, market.tick / per_tick
    scales = background.level_ratio ** (np.arange(background.levels) - (background.levels - 1) / 2)
    bursts = (1, background.burst_ratio)[: 1 + background.bursts]
    states = [(scale, burst) for burst in bursts for scale in scales]
    moves, stationary = hidden_chain(background)
    belief, mean, log_evidence, rows = np.empty(0), 0.0, 0.0, []
    waits = np.tile(float(rate_ratio) ** -np.arange(background.levels), len(bursts))
    usual = [wait for wait in np.diff(seconds) if wait <= market.break_seconds]
    waits *= np.mean(usual) / (np.exp(stationary) @ waits)

    def moved(mass, scale, years, sigma, jumpiness):
        """By any way, and with no jump."""
        spread, drift = (sigma * scale * mean) ** 2 * years, point.mu * mean * years
        rates = (spread + drift) / 2, (spread - drift) / 2
        if background.uneven:
            laws = [log_uneven(*rates, background.idle_chance, reach)]
        else:
            laws = [log_births_less_deaths(*rates, reach)]
        if background.jump_chance:
            size = background.jump_ticks * scale * jumpiness * per_tick
            laws.append(log_jump(background.jump_chance, size, reach))
        mass = calm = log_convolve(mass, laws[0], reach, len(nodes))
        for law in laws[1:]:
            mass = log_convolve(mass, law, reach, len(nodes))
        return mass, calm + np.log1p(-background.jump_chance)

    for i, price in enumerate(ticks):
        noise = log_noise(price, nodes, point.rho, market)
        if i == 0 or seconds[i] - seconds[i - 1] > market.break_seconds:
            belief = calm = stationary[:, None] + noise
        else:
            years = (seconds[i] - seconds[i - 1]) / YEAR
            sigma = point.sigma0 * (lift[i] + side_lift[i])
            mixed = log_sum(moves[:, :, None] + belief[:, None], axis=0)
            mixed -= (np.log(waits) + (seconds[i] - seconds[i - 1]) / waits)[:, None]
            mixed -= log_sum(mixed, axis=None)
            ways = [
                moved(mass, scale, years, sigma * burst, lift[i])
                for mass, (scale, burst) in zip(mixed, states, strict=True)
            ]
            belief, calm = noise + np.swapaxes(ways, 0, 1)
            log_evidence += log_sum(belief, axis=None)
        jumped = -np.expm1(log_sum(calm, axis=None) - log_sum(belief, axis=None))
        belief = belief - log_sum(belief, axis=None)
        level = np.exp(belief).sum(axis=1) @ np.prod(states, axis=1)
        mass = np.exp(belief).sum(axis=0)
        mean = mass @ nodes
        sd = np.sqrt(mass @ (nodes - mean) ** 2)
        rows.append((log_evidence, node * mean, node * sd, level, jumped))
    return np.transpose(rows)
