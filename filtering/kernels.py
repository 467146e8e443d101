"""The filter of one pack of lanes: propagate (4.7), condition (4.8), trim, for each trade.

Positions are in lattice nodes, so the value x is the node's number and the rates of (4.3) are
(sigma² x² ± mu x) / 2. With x frozen at its filtered mean, the move over a step is the difference
of two Poisson counts (Skellam), and one convolution replaces the paper's Euler steps.

The functions stay in one file because numba's cache misses edits to callees elsewhere. None
allocates: the caller lends the workspace, and is told when it is too small.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .priors import Floats
from .simd import WIDTH, Pack, Singles, all_below, flush, fma, largest, load, magnitude, splat, store

# Mass below exp(-DEPTH) is trimmed from the window's ends.
DEPTH = 20.0
# Factors below TINY become zero, so that no product is a (slow) denormal float.
TINY = 1e-18
# A price less probable than this is redone in logs, as the flushed tails may decide it.
SURPRISE = 1e-13
# The convolution makes this many nodes at once; buffers have that much slack on each side.
STRIDE = 4
# The rows of a pack's parameter table. Each factor's effect on sigma follows.
MU, RHO, SIGMA0, EFFECTS = range(4)

_inner = njit(_nrt=False, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Workspace(NamedTuple):
    mass: Singles  # (nodes, lane): the filtered distribution over the window
    moved: Singles  # the same, while a step works on it
    ratios: Singles
    law: Singles  # the transition law, from -reach to reach
    noise: Singles  # P(price | rounded value), by their distance in ticks
    logs: Floats  # (3, nodes): one lane's mass, law and result, in logs


@_inner
def _reach(variance: float, depth: float) -> int:
    """How many nodes the value can move before its probability falls below exp(-depth)."""
    if variance <= 0:
        return 0
    return int(math.sqrt(2 * variance * depth) + depth / math.log(20 + depth / variance)) + 2


@_inner
def _skellam_ratios(ratios: Singles, up: Pack, down: Pack, reach: int) -> None:
    """Fill s, where P(k) = up s[k] P(k - 1) and P(-k) = down s[k] P(1 - k).

    The recurrence k P(k) = up P(k - 1) - down P(k + 1) is stable backwards, and forgets its start.
    """
    product = up * down
    ratio = splat(1.0 / (reach + 1 + math.sqrt(largest(product))))
    for k in range(reach, 0, -1):
        ratio = splat(1.0) / fma(product, ratio, splat(float(k)))
        store(ratios, k, ratio)


@_inner
def _transition_law(law: Singles, ratios: Singles, up: Pack, down: Pack, reach: int) -> Pack:
    """Fill the law up to a constant, centred on reach + STRIDE, and return that constant."""
    centre = reach + STRIDE
    rise = fall = total = splat(1.0)
    store(law, centre, total)
    for k in range(1, reach + 1):
        ratio = load(ratios, k)
        rise = flush(rise * (up * ratio), splat(TINY))
        fall = flush(fall * (down * ratio), splat(TINY))
        store(law, centre + k, rise)
        store(law, centre - k, fall)
        total = total + (rise + fall)
    for k in range(reach + 1, reach + STRIDE + 1):
        store(law, centre + k, splat(0.0))
        store(law, centre - k, splat(0.0))
    return total


@_inner
def _propagate(
    moved: Singles, mass: Singles, law: Singles, reach: int, size: int, shift: int, new_size: int
) -> None:
    """moved[j] = sum over i of mass[i] P(j + shift - i), four sums at a time."""
    for j in range(0, new_size, STRIDE):
        start, stop = max(0, j + shift - reach), min(size, j + shift + reach + STRIDE)
        tap = reach + STRIDE + j + shift
        sum0 = sum1 = sum2 = sum3 = splat(0.0)
        if start < stop:
            law1 = load(law, tap - start + 1)
            law2 = load(law, tap - start + 2)
            law3 = load(law, tap - start + 3)
            for i in range(start, stop):
                here, law0 = load(mass, i), load(law, tap - i)
                sum0, sum1 = fma(here, law0, sum0), fma(here, law1, sum1)
                sum2, sum3 = fma(here, law2, sum2), fma(here, law3, sum3)
                law1, law2, law3 = law0, law1, law2
        store(moved, j, sum0)
        store(moved, j + 1, sum1)
        store(moved, j + 2, sum2)
        store(moved, j + 3, sum3)


@_inner
def _condition(
    moved: Singles, noise: Singles, near: Singles, rho: Pack, left: int, size: int, nodes: int
) -> Pack:
    """Multiply by P(price | value) and return the sum. The price is at node 0."""
    tick, within = divmod(left + nodes // 2, nodes)
    chance = total = splat(0.0)
    for distance in range(max(-tick, tick + size // nodes + 1) + 1):
        chance = load(near, distance) if distance < len(near) else flush(chance * rho, splat(TINY))
        store(noise, distance, chance)
    for j in range(size):
        joint = flush(load(moved, j), splat(TINY)) * load(noise, abs(tick))
        store(moved, j, joint)
        total = total + joint
        within += 1
        if within == nodes:
            tick, within = tick + 1, 0
    return total


@_inner
def _step_in_logs(
    work: Workspace,
    log_near: Floats,
    lane: int,
    rates: tuple[float, float, float],
    old: tuple[int, int],
    new: tuple[int, int],
    reach: int,
    nodes: int,
) -> float:
    """One lane's step, with no underflow. Leaves `moved` normalised; returns log P(price)."""
    (up, down, rho), (old_left, old_size), (left, size) = rates, old, new
    logs = work.logs
    for i in range(old_size):
        logs[0, i] = np.log(np.float64(work.mass[i, lane]))
    logs[1, reach] = 0.0
    for k in range(1, reach + 1):
        logs[1, reach + k] = logs[1, reach + k - 1] + np.log(up * work.ratios[k, lane])
        logs[1, reach - k] = logs[1, reach - k + 1] + np.log(down * work.ratios[k, lane])
    log_law_total = _log_sum(logs[1], 2 * reach + 1)

    for j in range(size):
        offset = left + j - old_left
        start, stop = max(0, offset - reach), min(old_size, offset + reach + 1)
        peak, total = -np.inf, 0.0
        for i in range(start, stop):
            peak = max(peak, logs[0, i] + logs[1, reach + offset - i])
        for i in range(start, stop):
            gap = logs[0, i] + logs[1, reach + offset - i] - peak
            if gap > -DEPTH:
                total += math.exp(gap)
        distance = abs((left + j + nodes // 2) // nodes)
        beyond = max(0, distance - len(log_near) + 1)
        noise = log_near[distance - beyond, lane] + beyond * math.log(rho)
        logs[2, j] = peak + np.log(total) + noise

    log_total = _log_sum(logs[2], size)
    for j in range(size):
        work.moved[j, lane] = math.exp(max(logs[2, j] - log_total, -80.0))
    return log_total - log_law_total


@_inner
def _log_sum(logs: Floats, size: int) -> float:
    peak, total = -np.inf, 0.0
    for i in range(size):
        peak = max(peak, logs[i])
    for i in range(size):
        total += math.exp(logs[i] - peak)
    return peak + math.log(total)


@_inner
def _trim(mass: Singles, moved: Singles, size: int, total: Pack) -> tuple[int, int]:
    """Normalise `moved` into `mass`, less its negligible ends. Returns (nodes cut, nodes kept)."""
    limit = total * splat(math.exp(-DEPTH))
    start, stop = 0, size
    while start < stop - 1 and all_below(load(moved, start), limit):
        start += 1
    while stop > start + 1 and all_below(load(moved, stop - 1), limit):
        stop -= 1
    scale = splat(1.0) / total
    for j in range(start, stop):
        store(mass, j - start, flush(load(moved, j) * scale, splat(TINY)))
    return start, stop - start


@_inner
def _moments(mass: Singles, size: int) -> tuple[Pack, Pack]:
    """The mean, counted from the window's first node, and the variance."""
    middle = splat(0.5 * size)
    position = splat(-0.5 * size)
    mean = square = splat(0.0)
    for j in range(size):
        weighted = load(mass, j) * position
        mean, square = mean + weighted, fma(weighted, position, square)
        position = position + splat(1.0)
    return mean + middle, square - mean * mean


@njit(cache=True, nogil=True, _nrt=False, error_model="numpy")
def filter_pack(
    work: Workspace,
    first: int,
    size: int,
    parameters: Singles,
    near: Singles,
    log_near: Floats,
    nodes: int,
    ticks: NDArray[np.int64],
    years: Floats,
    factors: Floats,
    out: Singles,
    pack: int,
) -> tuple[int, int]:
    """Advance the distribution in `work.mass`, of `size` nodes from node `first`, over the trades.

    `near[kind, distance]` is the noise law close to a price (see noise.py). A negative duration in
    `years` starts the value afresh. `out[:, trade, pack]` receives log P(price), the value's mean
    in nodes from the price, and its variance. Returns the new (first, size), or (0, -n) if the
    workspace needs n nodes.
    """
    rho, step = load(parameters, RHO), near.shape[1] - 1
    gentlest = -math.log(largest(rho))  # The noise's log chance falls this much a tick.
    steepest = math.log(largest(splat(1.0) / rho))
    noise_reach = nodes * (int(DEPTH / gentlest) + step + 1)
    mean, _ = _moments(work.mass, size)

    for trade in range(len(ticks)):
        price = ticks[trade] * nodes
        kind = 0 if ticks[trade] % step else 2 - ticks[trade] // step % 2
        near_price, result = near[kind], out[0, trade, pack]
        if years[trade] < 0:
            left, new_size = -noise_reach, 2 * noise_reach + 1
            if new_size + 4 * STRIDE > len(work.mass):
                return 0, -(new_size + 4 * STRIDE)
            for j in range(new_size):
                store(work.moved, j, splat(1.0))
            total = _condition(work.moved, work.noise, near_price, rho, left, new_size, nodes)
            store(result, 0, splat(0.0))
        else:
            sigma = load(parameters, SIGMA0)
            for factor in range(factors.shape[1]):
                effect = load(parameters, EFFECTS + factor)
                sigma = fma(effect, splat(factors[trade, factor]), sigma)
            value, half = mean + splat(float(first)), splat(0.5 * years[trade])
            spread = sigma * value * sigma * value * half
            drift = load(parameters, MU) * value * half
            up, down = flush(spread + drift, splat(TINY)), flush(spread - drift, splat(TINY))
            variance, drifted = largest(up + down), int(2 * largest(magnitude(drift)))
            old_left = first - price
            miss = int(largest(magnitude(mean + splat(float(old_left))))) + drifted + 1
            # A surprising price pulls on the law's tail, which must then be followed further.
            reach = drifted + _reach(variance, DEPTH + min(DEPTH, steepest * miss / nodes))
            in_logs = False
            while True:
                left = max(old_left - reach, -miss - noise_reach)
                new_size = min(old_left + size + reach, miss + noise_reach + 1) - left
                needed = size + 2 * reach + miss + 4 * STRIDE
                if needed > len(work.mass):
                    return 0, -needed
                _skellam_ratios(work.ratios, up, down, reach)
                if in_logs:
                    total = splat(1.0)
                    store(work.law, 0, up)
                    store(work.law, 1, down)
                    for lane in range(WIDTH):
                        rates = (
                            np.float64(work.law[0, lane]),
                            np.float64(work.law[1, lane]),
                            np.float64(parameters[RHO, lane]),
                        )
                        old, new = (old_left, size), (left, new_size)
                        result[lane] = _step_in_logs(
                            work, log_near[kind], lane, rates, old, new, reach, nodes
                        )
                    break
                law_total = _transition_law(work.law, work.ratios, up, down, reach)
                _propagate(work.moved, work.mass, work.law, reach, size, left - old_left, new_size)
                total = _condition(work.moved, work.noise, near_price, rho, left, new_size, nodes)
                if all_below(splat(SURPRISE), total / law_total):
                    store(result, 0, total / law_total)
                    for lane in range(WIDTH):
                        result[lane] = math.log(result[lane])
                    break
                # The noise tilts the law by exp(steepest) a tick, as far as the price.
                in_logs = True
                pulled = int(min(miss + size, variance * math.exp(steepest / nodes)))
                reach = drifted + pulled + _reach(variance + pulled, DEPTH)

        cut, size = _trim(work.mass, work.moved, new_size, total)
        first = price + left + cut
        mean, value_variance = _moments(work.mass, size)
        store(out[1, trade], pack, mean + splat(float(left + cut)))
        store(out[2, trade], pack, value_variance)
    return first, size
