"""The filter of one pack of lanes: propagate (4.7), condition (4.8) and trim, for each trade.

Positions are in lattice nodes, so the value x is the node's number and the rates of (4.3) are
(sigma² x² ± mu x) / 2. With x frozen at its filtered mean, the move over a step is the difference
of two Poisson counts (Skellam), and one convolution replaces the paper's Euler steps. The
background adds a move of the hidden level before that, and a jump after it.

The functions stay in one file because numba's cache misses edits to callees elsewhere. None
allocates: the caller lends the workspace, and is told when it is too small.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .priors import Floats
from .simd import WIDTH, Pack, Packs, all_above, all_below, flush, largest, load, splat, store

# A price less probable than this many times `tiny` is redone in logs: flushed tails may decide it.
SURPRISE = 1e5
NEGLIGIBLE = 25.0  # In a sum of logs, a term this far below the largest.
STRIDE = 8  # The convolution makes this many nodes at once; buffers have slack for it.
# The rows of `PackLaw.parameters`; each factor's effect on sigma follows.
MU, RHO, SIGMA0, JUMP_CHANCE, LEVEL_UP, LEVEL_DOWN, EFFECTS = range(7)
# The rows of `PackLaw.ladder`: what multiplies sigma, P(jump of k + 1) / P(jump of k), P(level).
SCALE, JUMP_DECAY, STATIONARY = range(3)

# No reference counts and no checks; and inner functions need no entry from Python.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_inner = njit(**_OPTIONS, **_INNER)


class PackLaw(NamedTuple):
    """What a pack's lanes assume."""

    parameters: Packs
    ladder: Packs  # By (level, row).
    near: Packs  # The noise law close to a price, as in noise.py.
    log_near: Floats
    nodes: int  # Per tick.
    depth: float  # Mass below exp(-depth) is trimmed from the window's ends.
    tiny: float  # Factors below this become zero, so that no product is a (slow) denormal float.


class Workspace(NamedTuple):
    mass: Packs  # By (level, node): the filtered distribution over the window.
    moved: Packs  # The same, while a step works on it.
    ratios: Packs
    taps: Packs  # The transition law, from -reach to reach.
    spare: Packs
    logs: Floats  # One lane's mass, taps and spare, in logs.
    log_moved: Floats  # By (lane, level, node).


class Window(NamedTuple):
    left: int  # In nodes from the price.
    size: int


@_inner
def _reach(variance: float, depth: float) -> int:
    """How many nodes the value can diffuse before its probability falls below exp(-depth)."""
    if variance <= 0:
        return 0
    return int(math.sqrt(2 * variance * depth) + depth / math.log(20 + depth / variance)) + 1


@_inner
def _skellam_ratios(ratios: Packs, up: Pack, down: Pack, reach: int) -> None:
    """Fill s, where P(k) = up s[k] P(k - 1) and P(-k) = down s[k] P(1 - k).

    The recurrence k P(k) = up P(k - 1) - down P(k + 1) is stable backwards, and forgets its start.
    """
    product = up * down
    ratio = splat(ratios, 1.0 / (reach + 1 + math.sqrt(largest(product))))
    for k in range(reach, 0, -1):
        ratio = 1.0 / (product * ratio + float(k))
        store(ratios, k, ratio)


@_inner
def _transition_law(
    taps: Packs, ratios: Packs, up: Pack, down: Pack, reach: int, tiny: float
) -> Pack:
    """Fill the law times a constant, centred on reach + STRIDE, and return that constant."""
    centre = reach + STRIDE
    rise = fall = total = splat(taps, 1.0)
    store(taps, centre, total)
    for k in range(1, reach + 1):
        ratio = load(ratios, k)
        rise, fall = flush(rise * (up * ratio), tiny), flush(fall * (down * ratio), tiny)
        store(taps, centre + k, rise)
        store(taps, centre - k, fall)
        total = total + (rise + fall)
    for k in range(reach + 1, reach + STRIDE + 1):
        store(taps, centre + k, splat(taps, 0.0))
        store(taps, centre - k, splat(taps, 0.0))
    return total


@_inner
def _change_level(mass: Packs, size: int, law: PackLaw) -> None:
    up, down, top = load(law.parameters, LEVEL_UP), load(law.parameters, LEVEL_DOWN), len(mass) - 1
    for j in range(size):
        here = kept = load(mass[0], j)
        for level in range(top):
            above = load(mass[level + 1], j)
            rising = up * here - down * above
            store(mass[level], j, flush(kept - rising, law.tiny))
            here, kept = above, above + rising
        store(mass[top], j, flush(kept, law.tiny))


@_inner
def _diffuse(
    moved: Packs, mass: Packs, taps: Packs, scale: Pack, reach: int, old: Window, new: Window
) -> None:
    """moved[j] = scale × the sum over i of mass[i] P(j - i). Sums and taps stay in registers."""
    for j in range(0, new.size, STRIDE):
        source = j + new.left - old.left
        start, stop = max(0, source - reach), min(old.size, source + reach + STRIDE)
        tap = reach + STRIDE + source
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(moved, 0.0)
        if start < stop:
            at = tap - start
            t1, t2, t3 = load(taps, at + 1), load(taps, at + 2), load(taps, at + 3)
            t4, t5, t6 = load(taps, at + 4), load(taps, at + 5), load(taps, at + 6)
            t7 = load(taps, at + 7)
            for i in range(start, stop):
                here, t0 = load(mass, i), load(taps, tap - i)
                s0, s1, s2, s3 = s0 + here * t0, s1 + here * t1, s2 + here * t2, s3 + here * t3
                s4, s5, s6, s7 = s4 + here * t4, s5 + here * t5, s6 + here * t6, s7 + here * t7
                t1, t2, t3, t4, t5, t6, t7 = t0, t1, t2, t3, t4, t5, t6
        for k, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
            store(moved, j + k, total * scale)


@_inner
def _beyond(
    mass: Packs,
    taps: Packs,
    decay: Pack,
    reach: int,
    old: Window,
    edge: int,
    side: int,
    tiny: float,
) -> Pack:
    """What diffuses to `edge` or past it on one side (-1 or 1), less `decay` for each node past.

    That is all that a jump needs to know of the nodes outside the window.
    """
    total = carried = splat(taps, 0.0)
    nearest = side * (edge - old.left) - (old.size - 1 if side > 0 else 0)
    for distance in range(reach, nearest - 1, -1):
        carried = flush(carried * decay, tiny)
        if distance >= -reach:
            carried = carried + load(taps, reach + STRIDE + side * distance)
        if distance < nearest + old.size:
            total = total + load(mass, edge - side * distance - old.left) * carried
    return total


@_inner
def _jump(
    moved: Packs,
    spare: Packs,
    size: int,
    chance: Pack,
    decay: Pack,
    outside: tuple[Pack, Pack],
    tiny: float,
) -> None:
    """With this chance, a jump of k nodes with P(k) ∝ decay^|k|: one recursion each way."""
    jumped = chance * (1.0 - decay) / (1.0 + decay)
    stayed = 1.0 - chance - jumped  # Both recursions count k = 0.
    normal = tiny * tiny  # Keeps them clear of denormals; `_condition` flushes it away.
    carried = outside[0]
    for j in range(size):
        carried = carried * decay + (load(moved, j) + normal)
        store(spare, j, carried)
    carried = outside[1]
    for j in range(size - 1, -1, -1):
        here = load(moved, j)
        carried = carried * decay + (here + normal)
        store(moved, j, jumped * (carried + load(spare, j)) + stayed * here)


@_inner
def _condition(work: Workspace, law: PackLaw, kind: int, window: Window) -> Pack:
    """Multiply `moved` by P(price | value), and return its sum."""
    near, rho, nodes = law.near[kind], load(law.parameters, RHO), law.nodes
    first_tick, first_within = divmod(window.left + nodes // 2, nodes)
    chance = total = splat(near, 0.0)
    for distance in range(max(-first_tick, first_tick + window.size // nodes + 1) + 1):
        chance = flush(load(near, distance) if distance < len(near) else chance * rho, law.tiny)
        store(work.spare, distance, chance)
    for level in range(len(work.moved)):
        moved, tick, within = work.moved[level], first_tick, first_within
        for j in range(window.size):
            joint = flush(load(moved, j), law.tiny) * load(work.spare, abs(tick))
            store(moved, j, joint)
            total = total + joint
            within += 1
            if within == nodes:
                tick, within = tick + 1, 0
    return total


@_inner
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + math.log1p(math.exp(low - high)) if low > high - NEGLIGIBLE else high


@_inner
def _move_in_logs(
    work: Workspace, law: PackLaw, level: int, lane: int, reach: int, old: Window, new: Window
) -> None:
    """`_diffuse` and `_jump` with no underflow. The first two `taps` hold the rates up and down."""
    mass, taps, spare, moved = work.logs[0], work.logs[1], work.logs[2], work.log_moved[lane, level]
    lowest, highest = old.size, 0
    for i in range(old.size):
        mass[i] = np.log(np.float64(work.mass[level, i, lane]))
        if mass[i] > -np.inf:
            lowest, highest = min(lowest, i), i + 1
    # This lane's taps end where even the pull of the noise leaves them negligible.
    pull = -math.log(np.float64(law.parameters[RHO, lane])) / law.nodes
    taps[reach] = total = best = 0.0
    own = 0
    while own < reach:
        own += 1
        ratio = np.float64(work.ratios[own, lane])
        rise = taps[reach + own] = taps[reach + own - 1] + np.log(work.taps[0, lane] * ratio)
        fall = taps[reach - own] = taps[reach - own + 1] + np.log(work.taps[1, lane] * ratio)
        total = _log_add(total, _log_add(rise, fall))
        best = max(best, max(rise, fall) + pull * own)
        if max(rise, fall) + pull * own < best - law.depth - NEGLIGIBLE:
            break
    for j in range(new.size):
        source = j + new.left - old.left
        start, stop = max(lowest, source - own), min(highest, source + own + 1)
        peak, terms = -np.inf, 0.0
        for i in range(start, stop):
            peak = max(peak, mass[i] + taps[reach + source - i])
        for i in range(start, stop):
            gap = mass[i] + taps[reach + source - i] - peak
            if gap > -NEGLIGIBLE:
                terms += math.exp(gap)
        moved[j] = peak + np.log(terms) - total

    chance = np.float64(law.parameters[JUMP_CHANCE, lane])
    if chance > 0:
        decay = np.float64(law.ladder[level, JUMP_DECAY, lane])
        jumped, stayed = math.log(chance * (1 - decay) / (1 + decay)), math.log1p(-chance)
        log_decay, carried = math.log(decay), -np.inf
        for j in range(new.size):
            spare[j] = carried = _log_add(carried + log_decay, moved[j])
        carried = -np.inf
        for j in range(new.size - 1, -1, -1):
            here = moved[j]
            moved[j] = _log_add(jumped + _log_add(spare[j], carried), stayed + here)
            carried = _log_add(carried, here) + log_decay


@_inner
def _condition_in_logs(work: Workspace, law: PackLaw, kind: int, lane: int, new: Window) -> float:
    """Leaves the lane's `moved` normalised, and returns log P(price)."""
    near, moved, total = law.log_near[kind], work.log_moved[lane], -np.inf
    log_rho, floor = math.log(np.float64(law.parameters[RHO, lane])), 2 * math.log(law.tiny)
    for j in range(new.size):
        distance = abs((new.left + j + law.nodes // 2) // law.nodes)
        beyond = max(0, distance - len(near) + 1)
        for level in range(len(moved)):
            moved[level, j] += near[distance - beyond, lane] + beyond * log_rho
            total = _log_add(total, moved[level, j])
    for level in range(len(moved)):
        for j in range(new.size):
            work.moved[level, j, lane] = math.exp(max(moved[level, j] - total, floor))
    return total


@_inner
def _over_levels(packs: Packs, j: int) -> Pack:
    total = load(packs[0], j)
    for level in range(1, len(packs)):
        total = total + load(packs[level], j)
    return total


@_inner
def _trim(work: Workspace, window: Window, total: Pack, least: float, tiny: float) -> Window:
    """Normalise `moved` into `mass`, less its negligible ends."""
    scale, start, stop = 1.0 / total, 0, window.size
    while start < stop - 1 and all_below(_over_levels(work.moved, start) * scale, least):
        start += 1
    while stop > start + 1 and all_below(_over_levels(work.moved, stop - 1) * scale, least):
        stop -= 1
    for level in range(len(work.mass)):
        mass, moved = work.mass[level], work.moved[level]
        for j in range(start, stop):
            store(mass, j - start, flush(load(moved, j) * scale, tiny))
    return Window(window.left + start, stop - start)


@_inner
def _moments(mass: Packs, size: int) -> tuple[Pack, Pack]:
    """The mean, counted from the window's first node, and the variance."""
    position = splat(mass, -0.5 * size)
    mean = square = splat(mass, 0.0)
    for j in range(size):
        weighted = _over_levels(mass, j) * position
        mean, square, position = mean + weighted, square + weighted * position, position + 1.0
    return mean + 0.5 * size, square - mean * mean


@_inner
def _farthest(pack: Pack) -> int:
    return int(math.sqrt(largest(pack * pack)))


@njit(cache=True, nogil=True, **_OPTIONS)
def filter_pack(
    work: Workspace,
    first: int,
    size: int,
    law: PackLaw,
    ticks: NDArray[np.int64],
    years: Floats,
    factors: Floats,
    out: Packs,
    pack: int,
) -> tuple[int, int]:
    """Advance the distribution in `work.mass`, of `size` nodes from node `first`, over the trades.

    A negative duration in `years` starts the value afresh. `out[:, trade, pack]` receives
    log P(price), the value's mean in nodes from the price, and its variance. Returns the new
    (first, size), or (0, -n) if the workspace needs n nodes.
    """
    parameters, nodes, depth, tiny = law.parameters, law.nodes, law.depth, law.tiny
    step, levels = law.near.shape[1] - 1, len(law.ladder)
    least, deepest, surprising = math.exp(-depth), -math.log(tiny), SURPRISE * tiny
    rho, chance = load(parameters, RHO), load(parameters, JUMP_CHANCE)
    jumps = largest(chance) > 0
    # A slope is how much a log chance falls from one node to the next.
    gentlest, steepest = -math.log(largest(rho)) / nodes, math.log(largest(1.0 / rho)) / nodes
    jump_slope = -math.log(largest(load(law.ladder[-1], JUMP_DECAY))) if jumps else np.inf
    landing_reach = int(depth / (gentlest + jump_slope)) + 2 * nodes
    mean, _ = _moments(work.mass, size)

    for trade in range(len(ticks)):
        price, result = ticks[trade] * nodes, out[0, trade, pack]
        kind = 0 if ticks[trade] % step else 2 - ticks[trade] // step % 2
        noise_reach = int(depth / gentlest) + nodes * (step + 1 if kind else 2)
        if years[trade] < 0:
            new = Window(-noise_reach, 2 * noise_reach + 1)
            if new.size + 4 * STRIDE > len(work.spare):
                return 0, -(new.size + 4 * STRIDE)
            for level in range(levels):
                for j in range(new.size):
                    store(work.moved[level], j, load(law.ladder[level], STATIONARY))
            total = _condition(work, law, kind, new)
            store(result, 0, splat(result, 0.0))
        else:
            old = new = Window(first - price, size)
            sigma = load(parameters, SIGMA0)
            for factor in range(factors.shape[1]):
                sigma = sigma + load(parameters, EFFECTS + factor) * factors[trade, factor]
            value, half = mean + float(first), 0.5 * years[trade]
            spread = sigma * value * sigma * value * half
            drift = load(parameters, MU) * value * half
            drifted = _farthest(drift + drift)
            miss = _farthest(mean + float(old.left)) + drifted + 1
            # A surprising price pulls on the diffusion's tail, unless a jump explains it.
            tail = min(deepest, depth + min(steepest, jump_slope) * miss)
            if levels > 1:
                _change_level(work.mass, size, law)

            # If the price surprises some lanes, a second round redoes those in logs.
            sums, in_logs = out[1, trade, pack], False
            while True:
                for level in range(levels - 1, -1, -1):
                    scale = load(law.ladder[level], SCALE)
                    up = flush(spread * scale * scale + drift, tiny)  # Expected births (4.3).
                    down = flush(spread * scale * scale - drift, tiny)
                    variance = largest(up + down)
                    # The noise tilts the law by its slope, but no further than the price.
                    pulled = int(min(miss + size, variance * math.exp(steepest))) if in_logs else 0
                    reach = drifted + pulled + _reach(variance + pulled, tail)
                    if level == levels - 1:  # The top level moves furthest, and sets the window.
                        margin = miss + noise_reach + (int(depth / jump_slope) if in_logs else 0)
                        left = max(old.left - reach, -margin)
                        right = min(old.left + size + reach, margin)
                        if jumps:
                            left, right = min(left, -landing_reach), max(right, landing_reach)
                        new = Window(left, right - left)
                        needed = size + 2 * (reach + landing_reach) + miss + 4 * STRIDE
                        if needed > len(work.spare):
                            return 0, -needed
                    _skellam_ratios(work.ratios, up, down, reach)
                    if in_logs:
                        store(work.taps, 0, up)
                        store(work.taps, 1, down)
                        for lane in range(WIDTH):
                            if not result[lane] > surprising:
                                _move_in_logs(work, law, level, lane, reach, old, new)
                    mass, moved = work.mass[level], work.moved[level]
                    law_sum = _transition_law(work.taps, work.ratios, up, down, reach, tiny)
                    _diffuse(moved, mass, work.taps, 1.0 / law_sum, reach, old, new)
                    if jumps:
                        decay = load(law.ladder[level], JUMP_DECAY)
                        low, high = new.left - 1, new.left + new.size
                        below = _beyond(mass, work.taps, decay, reach, old, low, -1, tiny)
                        above = _beyond(mass, work.taps, decay, reach, old, high, 1, tiny)
                        outside = below / law_sum, above / law_sum
                        _jump(moved, work.spare, new.size, chance, decay, outside, tiny)
                total = _condition(work, law, kind, new)
                if in_logs:
                    break
                store(result, 0, total)
                if all_above(total, surprising):
                    break
                in_logs = True

            store(sums, 0, total)
            for lane in range(WIDTH):
                if in_logs and not result[lane] > surprising:
                    result[lane], sums[lane] = _condition_in_logs(work, law, kind, lane, new), 1.0
                else:
                    result[lane] = math.log(sums[lane])
            total = load(sums, 0)

        kept = _trim(work, new, total, least, tiny)
        first, size = price + kept.left, kept.size
        mean, value_variance = _moments(work.mass, size)
        store(out[1, trade], pack, mean + float(kept.left))
        store(out[2, trade], pack, value_variance)
    return first, size
