"""The filter of one pack of lanes: propagate (4.7), condition (4.8) and trim, for each trade.

Positions are in lattice nodes, so the value x is the node's number and the rates of (4.3) are
(sigma² x² ± mu x) / 2. With x frozen at its filtered mean, the move over a step is the difference
of two Poisson counts (Skellam), and one convolution replaces the paper's Euler steps. The
background adds a jump after that, and then a change of the hidden state. On an uneven clock the
move is geometric instead, and two recursions replace the convolution.

The functions stay in one file because numba's cache misses edits to callees elsewhere. None
allocates: the caller lends the workspace, and is told when it is too small.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .priors import Floats
from .simd import (
    WIDTH,
    Pack,
    Packs,
    all_above,
    all_below,
    flush,
    largest,
    load,
    splat,
    sqrt,
    store,
)

# A price less probable than this many times `tiny` is redone in logs: flushed tails may decide it.
SURPRISE = 1e5
NEGLIGIBLE = 25.0  # In a sum of logs, a term this far below the largest.
STRIDE = 8  # The convolution makes this many nodes at once; buffers have slack for it.
# The rows of `PackLaw.parameters`; each factor's effects on sigma and on jumps follow.
MU, RHO, SIGMA0, JUMP_CHANCE, IDLE_CHANCE, EFFECTS = range(6)
# The rows of `PackLaw.states`: what multiplies sigma, a jump's mean size in nodes, P(state),
# the chances of coming from itself, the states before and after, and its twin half a list away,
# and the trades a year.
SCALE, JUMP_SIZE, STATIONARY, FROM_SELF, FROM_BELOW, FROM_ABOVE, FROM_TWIN, RATE = range(8)
# Rows of `out` that are filled only if it has them: P(price | no jump), and the mean of SCALE.
WITH_NO_JUMP, MEAN_SCALE = 3, 4
# However long a wait, it counts no further against a busy state, as the calm one may hold no mass.
LONGEST_SILENCE = 25.0

# No reference counts and no checks; and inner functions need no entry from Python.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_inner = njit(**_OPTIONS, **_INNER)


class PackLaw(NamedTuple):
    """What a pack's lanes assume."""

    parameters: Packs
    states: Packs  # By (hidden state, row). The last is the most volatile.
    near: Packs  # The noise law close to a price, as in noise.py.
    log_near: Floats
    nodes: int  # Per tick.
    depth: float  # Mass below exp(-depth) is trimmed from the window's ends.
    tiny: float  # Factors below this become zero, so that no product is a (slow) denormal float.
    uneven: bool
    timed: bool  # Whether the states trade at different rates.


class Workspace(NamedTuple):
    mass: Packs  # By (state, node): the filtered distribution, with the next trade's state.
    moved: Packs  # The same, while a step works on it.
    ratios: Packs
    taps: Packs  # The transition law, from -reach to reach.
    spare: Packs
    marginal: Packs  # `moved`, summed over the states.
    logs: Floats  # One lane's mass, taps and spare, in logs.
    log_moved: Floats  # By (lane, state, node).


class Window(NamedTuple):
    left: int  # In nodes from the price.
    size: int


class Move(NamedTuple):
    """One trade's move, before the hidden state scales it. Lengths are in nodes."""

    spread: Pack  # Half the variance of the diffusion.
    drift: Pack  # Half its mean.
    jumpiness: Pack  # What the factors multiply a jump's size by.
    miss: int  # From the farthest lane's mean to the price.
    noise_reach: int
    # A slope is how much a log chance falls from one node to the next.
    gentlest: float  # Of the noise.
    steepest: float
    jump_slope: float  # Infinite with no jumps.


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
def _jump_decay(size: Pack) -> Pack:
    """P(k + 1) / P(k), for the variance of a Laplace law with this mean size on any lattice."""
    root = (size + size) / (1.0 + sqrt(1.0 + 4.0 * size * size))
    return root * root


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
def _uneven_decays(up: Pack, down: Pack, idle: Pack) -> tuple[Pack, Pack]:
    """Over an exponential time the chain's move is geometric: P(k + 1) / P(k), up and down."""
    busy, rate, drift = 1.0 - idle, up + down, up - down
    scale = 2.0 / (busy + rate + sqrt(busy * (busy + 2.0 * rate) + drift * drift))
    return up * scale, down * scale


@_inner
def _move_unevenly(
    work: Workspace,
    law: PackLaw,
    state: int,
    rise: Pack,
    fall: Pack,
    decay: Pack,
    old: Window,
    new: Window,
) -> None:
    """The geometric move and `_jump`, in three sweeps. The new window must hold the old."""
    mass, moved, spare = work.mass[state], work.moved[state], work.spare
    idle, chance = load(law.parameters, IDLE_CHANCE), load(law.parameters, JUMP_CHANCE)
    stepped = (1.0 - idle) * (1.0 - rise) * (1.0 - fall) / (1.0 - rise * fall)
    jumped = chance * (1.0 - decay) / (1.0 + decay)
    rested, stayed = idle - stepped, 1.0 - chance - jumped
    normal, shift = 1e-8 * law.tiny, old.left - new.left
    zero = carried = splat(moved, 0.0)
    for j in range(new.size):
        here = load(mass, j - shift) if shift <= j < shift + old.size else zero
        carried = carried * rise + (here + normal)
        store(moved, j, stepped * carried + rested * here)
    # What moved past an end of the window can jump back into it.
    above, carried = stepped * carried * rise / (1.0 - rise * decay), zero
    for j in range(new.size - 1, -1, -1):
        here = load(mass, j - shift) if shift <= j < shift + old.size else zero
        carried = carried * fall + (here + normal)
        here = load(moved, j) + stepped * carried
        above = above * decay + here
        store(spare, j, here)
        store(moved, j, jumped * above + stayed * here)
    below = stepped * carried * fall / (1.0 - fall * decay)
    for j in range(new.size):
        below = below * decay + load(spare, j)
        store(moved, j, load(moved, j) + jumped * below)


@_inner
def _condition(work: Workspace, law: PackLaw, kind: int, window: Window) -> Pack:
    """Multiply `moved` by P(price | value), fill `marginal`, and return its sum."""
    near, rho, nodes = law.near[kind], load(law.parameters, RHO), law.nodes
    tick, within = divmod(window.left + nodes // 2, nodes)
    zero = chance = total = splat(near, 0.0)
    for distance in range(max(-tick, tick + window.size // nodes + 1) + 1):
        chance = flush(load(near, distance) if distance < len(near) else chance * rho, law.tiny)
        store(work.spare, distance, chance)
    for j in range(window.size):
        chance, marginal = load(work.spare, abs(tick)), zero
        for state in range(len(work.moved)):
            joint = flush(load(work.moved[state], j), law.tiny) * chance
            store(work.moved[state], j, joint)
            marginal = marginal + joint
        store(work.marginal, j, marginal)
        total, within = total + marginal, within + 1
        if within == nodes:
            tick, within = tick + 1, 0
    return total


@_inner
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + math.log1p(math.exp(low - high)) if low > high - NEGLIGIBLE else high


@_inner
def _diffuse_in_logs(
    work: Workspace, law: PackLaw, state: int, lane: int, reach: int, old: Window, new: Window
) -> None:
    """`_diffuse` with no underflow. The first two `taps` hold the rates up and down."""
    mass, taps, moved = work.logs[0], work.logs[1], work.log_moved[lane, state]
    lowest, highest = old.size, 0
    for i in range(old.size):
        mass[i] = np.log(np.float64(work.mass[state, i, lane]))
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


@_inner
def _spread_in_logs(moved: Floats, spare: Floats, chance: float, rise: float, fall: float) -> None:
    """With this chance, a geometric move with these decays."""
    spread = np.log(chance * (1 - rise) * (1 - fall) / (1 - rise * fall))
    stayed, rise, fall, carried = np.log1p(-chance), np.log(rise), np.log(fall), -np.inf
    for j in range(len(moved)):
        spare[j] = carried = _log_add(carried + rise, moved[j])
    carried = -np.inf
    for j in range(len(moved) - 1, -1, -1):
        here = moved[j]
        moved[j] = _log_add(spread + _log_add(spare[j], carried), stayed + here)
        carried = _log_add(carried, here) + fall


@_inner
def _move_in_logs(
    work: Workspace, law: PackLaw, state: int, lane: int, reach: int, old: Window, new: Window
) -> None:
    """One lane's move and jump. The first `taps` hold the `laws` of `_redo_surprised`."""
    moved, spare = work.log_moved[lane, state, : new.size], work.logs[2]
    if law.uneven:
        for j in range(new.size):
            i = j + new.left - old.left
            moved[j] = np.log(np.float64(work.mass[state, i, lane] if 0 <= i < old.size else 0))
        rise, fall = np.float64(work.taps[0, lane]), np.float64(work.taps[1, lane])
        busy = 1 - np.float64(law.parameters[IDLE_CHANCE, lane])
        _spread_in_logs(moved, spare, busy, rise, fall)
    else:
        _diffuse_in_logs(work, law, state, lane, reach, old, new)
    chance, decay = law.parameters[JUMP_CHANCE, lane], work.taps[2, lane]
    if chance > 0:
        _spread_in_logs(moved, spare, np.float64(chance), np.float64(decay), np.float64(decay))


@_inner
def _redo_surprised(
    work: Workspace,
    law: PackLaw,
    state: int,
    chances: Packs,
    laws: tuple[Pack, Pack, Pack],
    reach: int,
    old: Window,
    new: Window,
) -> None:
    """`laws` are the rates up and down (on an uneven clock, their decays) and the jump's decay."""
    for row in range(3):
        store(work.taps, row, laws[row])
    for lane in range(WIDTH):
        if not chances[lane] > SURPRISE * law.tiny:
            _move_in_logs(work, law, state, lane, reach, old, new)


@_inner
def _condition_in_logs(work: Workspace, law: PackLaw, kind: int, lane: int, new: Window) -> float:
    """Leaves the lane's `moved` normalised, and returns log P(price)."""
    near, moved, total = law.log_near[kind], work.log_moved[lane], -np.inf
    log_rho, floor = math.log(np.float64(law.parameters[RHO, lane])), 2 * math.log(law.tiny)
    for j in range(new.size):
        distance = abs((new.left + j + law.nodes // 2) // law.nodes)
        beyond = max(0, distance - len(near) + 1)
        for state in range(len(moved)):
            moved[state, j] += near[distance - beyond, lane] + beyond * log_rho
            total = _log_add(total, moved[state, j])
    for j in range(new.size):
        work.marginal[j, lane] = 0
        for state in range(len(moved)):
            work.moved[state, j, lane] = math.exp(max(moved[state, j] - total, floor))
            work.marginal[j, lane] += work.moved[state, j, lane]
    return total


@_inner
def _trim(marginal: Packs, size: int, scale: Pack, least: float) -> tuple[int, int]:
    """The start and stop of the window less its negligible ends."""
    start, stop = 0, size
    while start < stop - 1 and all_below(load(marginal, start) * scale, least):
        start += 1
    while stop > start + 1 and all_below(load(marginal, stop - 1) * scale, least):
        stop -= 1
    return start, stop


@_inner
def _change_state(work: Workspace, law: PackLaw, start: int, stop: int, scale: Pack) -> None:
    """Scale part of `moved` into `mass`, with the hidden state's change on the way."""
    count, moved = len(law.states), work.moved
    if count == 1:
        for j in range(start, stop):
            store(work.mass, j - start, flush(load(moved, j) * scale, law.tiny))
        return
    for state in range(count):
        rows, mass, own = law.states[state], work.mass[state], moved[state]
        below, above = moved[max(0, state - 1)], moved[min(count - 1, state + 1)]
        twin = moved[(state + count // 2) % count]
        stay, swap = load(rows, FROM_SELF) * scale, load(rows, FROM_TWIN) * scale
        rise, fall = load(rows, FROM_BELOW) * scale, load(rows, FROM_ABOVE) * scale
        for j in range(start, stop):
            here = stay * load(own, j) + swap * load(twin, j)
            here = here + rise * load(below, j) + fall * load(above, j)
            store(mass, j - start, flush(here, law.tiny))


@_inner
def _decayed(exponent: Pack) -> Pack:
    """exp(-exponent), for an exponent from 0 up, which is cut at LONGEST_SILENCE."""
    x = (LONGEST_SILENCE - flush(LONGEST_SILENCE - exponent, 0.0)) * (1 / 32)
    series = 1.0 + x * (1 / 8)
    for order in range(7, 0, -1):
        series = 1.0 + series * x * (1 / order)
    for _ in range(5):
        series = series * series
    return 1.0 / series


@_inner
def _heed_wait(work: Workspace, law: PackLaw, size: int, years: float) -> None:
    """Condition the hidden state on the wait, as in (3.7) to (3.9).

    The wait's own probability is divided out, so that only prices are scored.
    """
    slowest, total = load(law.states[0], RATE), splat(work.spare, 0.0)
    for state in range(len(law.states)):
        rate, share = load(law.states[state], RATE), splat(work.spare, 0.0)
        for j in range(size):
            share = share + load(work.mass[state], j)
        density = rate / slowest * _decayed((rate - slowest) * years)
        store(work.spare, state, density)
        total = total + density * share
    for state in range(len(law.states)):
        mass, weight = work.mass[state], load(work.spare, state) / total
        for j in range(size):
            store(mass, j, flush(load(mass, j) * weight, law.tiny))


@_inner
def _moments(marginal: Packs, start: int, stop: int, scale: Pack) -> tuple[Pack, Pack]:
    """The mean, counted from `start`, and the variance."""
    middle = 0.5 * (stop - start)
    position = splat(marginal, -middle)
    mean = square = splat(marginal, 0.0)
    for j in range(start, stop):
        weighted = load(marginal, j) * scale * position
        mean, square, position = mean + weighted, square + weighted * position, position + 1.0
    return mean + middle, square - mean * mean


@_inner
def _farthest(pack: Pack) -> int:
    return int(math.sqrt(largest(pack * pack)))


@_inner
def _laws(law: PackLaw, move: Move, state: int) -> tuple[Pack, Pack, Pack]:
    """The expected births and deaths of (4.3) in one hidden state, and its jump's decay."""
    scale, size = load(law.states[state], SCALE), load(law.states[state], JUMP_SIZE)
    spread = move.spread * scale * scale
    decay = _jump_decay(move.jumpiness * size) if move.jump_slope < np.inf else splat(law.near, 0.0)
    return flush(spread + move.drift, law.tiny), flush(spread - move.drift, law.tiny), decay


@_inner
def _step_evenly(
    work: Workspace, law: PackLaw, move: Move, old: Window, chances: Packs, in_logs: bool
) -> Window:
    """Move `mass` into `moved`, and give its window. A size of -n asks for a workspace of n."""
    depth, tiny, miss, jumps = law.depth, law.tiny, move.miss, move.jump_slope < np.inf
    landing = int(depth / (move.gentlest + move.jump_slope)) + 2 * law.nodes
    # A surprising price pulls on the diffusion's tail, unless a jump explains it.
    tail = min(-math.log(tiny), depth + min(move.steepest, move.jump_slope) * miss)
    new, top, drifted = old, len(law.states) - 1, _farthest(move.drift + move.drift)
    for state in range(top, -1, -1):
        up, down, decay = laws = _laws(law, move, state)
        variance = largest(up + down)
        # The noise tilts the law by its slope, but no further than the price.
        pulled = int(min(miss + old.size, variance * math.exp(move.steepest))) if in_logs else 0
        reach = drifted + pulled + _reach(variance + pulled, tail)
        if state == top:  # It moves furthest, and sets the window.
            margin = miss + move.noise_reach + (int(depth / move.jump_slope) if in_logs else 0)
            left, right = max(old.left - reach, -margin), min(old.left + old.size + reach, margin)
            if jumps:
                left, right = min(left, -landing), max(right, landing)
            new = Window(left, right - left)
            needed = old.size + 2 * (reach + landing) + miss + 4 * STRIDE
            if needed > len(work.spare):
                return Window(0, -needed)
        _skellam_ratios(work.ratios, up, down, reach)
        if in_logs:
            _redo_surprised(work, law, state, chances, laws, reach, old, new)
        mass, moved = work.mass[state], work.moved[state]
        law_sum = _transition_law(work.taps, work.ratios, up, down, reach, tiny)
        _diffuse(moved, mass, work.taps, 1.0 / law_sum, reach, old, new)
        if jumps:
            below = _beyond(mass, work.taps, decay, reach, old, new.left - 1, -1, tiny)
            above = _beyond(mass, work.taps, decay, reach, old, new.left + new.size, 1, tiny)
            chance, outside = load(law.parameters, JUMP_CHANCE), (below / law_sum, above / law_sum)
            _jump(moved, work.spare, new.size, chance, decay, outside, tiny)
    return new


@_inner
def _step_unevenly(
    work: Workspace, law: PackLaw, move: Move, old: Window, chances: Packs, in_logs: bool
) -> Window:
    """As `_step_evenly`."""
    new, top = old, len(law.states) - 1
    for state in range(top, -1, -1):
        up, down, decay = _laws(law, move, state)
        rise, fall = _uneven_decays(up, down, load(law.parameters, IDLE_CHANCE))
        if state == top:
            slope = min(move.jump_slope, -math.log(max(largest(rise), largest(fall), law.tiny)))
            if in_logs:
                reach = move.miss + move.noise_reach + int(law.depth / slope)
            else:
                reach = move.miss + int(law.depth / (move.gentlest + slope)) + 2 * law.nodes
            left = min(old.left, -reach)
            new = Window(left, max(old.left + old.size, reach) - left)
            if new.size + 4 * STRIDE > len(work.spare):
                return Window(0, -(new.size + 4 * STRIDE))
        if in_logs:
            _redo_surprised(work, law, state, chances, (rise, fall, decay), 0, old, new)
        _move_unevenly(work, law, state, rise, fall, decay, old, new)
    return new


@_inner
def _step(
    work: Workspace, law: PackLaw, move: Move, old: Window, chances: Packs, in_logs: bool
) -> Window:
    if law.uneven:
        return _step_unevenly(work, law, move, old, chances, in_logs)
    return _step_evenly(work, law, move, old, chances, in_logs)


@_inner
def _mean_scale(work: Workspace, law: PackLaw, size: int) -> Pack:
    """What the hidden state multiplies sigma by, summed over `moved`."""
    total = splat(work.spare, 0.0)
    for state in range(len(law.states)):
        scale = load(law.states[state], SCALE)
        for j in range(size):
            total = total + scale * load(work.moved[state], j)
    return total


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

    `work.marginal[0]` holds its mean, in nodes from `first`, before and after. With no nodes, or a
    negative duration in `years`, the value starts afresh. `out[:, trade, pack]` receives
    log P(price), the value's mean in nodes from the price, and its variance. Returns the new
    (first, size), or (0, -n) if the workspace needs n nodes.
    """
    parameters, nodes, depth, tiny = law.parameters, law.nodes, law.depth, law.tiny
    step, states = law.near.shape[1] - 1, len(law.states)
    least, surprising = math.exp(-depth), SURPRISE * tiny
    rho, jumps = load(parameters, RHO), largest(load(parameters, JUMP_CHANCE)) > 0
    gentlest, steepest = -math.log(largest(rho)) / nodes, math.log(largest(1.0 / rho)) / nodes
    mean = load(work.marginal, 0)

    for trade in range(len(ticks)):
        price, result = ticks[trade] * nodes, out[0, trade, pack]
        kind = 0 if ticks[trade] % step else 2 - ticks[trade] // step % 2
        noise_reach = int(depth / gentlest) + nodes * (step + 1 if kind else 2)
        if years[trade] < 0 or size == 0:
            new = Window(-noise_reach, 2 * noise_reach + 1)
            if new.size + 4 * STRIDE > len(work.spare):
                return 0, -(new.size + 4 * STRIDE)
            for state in range(states):
                for j in range(new.size):
                    store(work.moved[state], j, load(law.states[state], STATIONARY))
            total = _condition(work, law, kind, new)
            store(result, 0, splat(result, 0.0))
        else:
            old = Window(first - price, size)
            if law.timed:
                _heed_wait(work, law, size, years[trade])
            sigma, jumpiness = load(parameters, SIGMA0), splat(parameters, 1.0)
            for factor in range(factors.shape[1]):
                row, acting = EFFECTS + 2 * factor, factors[trade, factor]
                sigma = sigma + load(parameters, row) * acting
                jumpiness = jumpiness + load(parameters, row + 1) * acting
            jump_slope = np.inf
            if jumps:
                widest = _jump_decay(jumpiness * load(law.states[-1], JUMP_SIZE))
                jump_slope = -math.log(largest(widest))
            value, half = mean + float(first), 0.5 * years[trade]
            spread, drift = (
                sigma * value * sigma * value * half,
                load(parameters, MU) * value * half,
            )
            miss = _farthest(mean + float(old.left)) + _farthest(drift + drift) + 1
            move = Move(spread, drift, jumpiness, miss, noise_reach, gentlest, steepest, jump_slope)

            sums, in_logs = out[1, trade, pack], len(out) < 0  # A literal would be compiled apart.
            if len(out) > WITH_NO_JUMP:
                calm = Move(spread, drift, jumpiness, miss, noise_reach, gentlest, steepest, np.inf)
                new = _step(work, law, calm, old, result, in_logs)
                if new.size < 0:
                    return 0, new.size
                store(out[WITH_NO_JUMP, trade], pack, _condition(work, law, kind, new))
            # If the price surprises some lanes, a second round redoes those in logs.
            while True:
                new = _step(work, law, move, old, result, in_logs)
                if new.size < 0:
                    return 0, new.size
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

        scale = 1.0 / total
        if len(out) > MEAN_SCALE:
            store(out[MEAN_SCALE, trade], pack, _mean_scale(work, law, new.size) * scale)
        start, stop = _trim(work.marginal, new.size, scale, least)
        _change_state(work, law, start, stop, scale)
        mean, value_variance = _moments(work.marginal, start, stop, scale)
        first, size = price + new.left + start, stop - start
        store(out[1, trade], pack, mean + float(new.left + start))
        store(out[2, trade], pack, value_variance)
    store(work.marginal, 0, mean)
    return first, size
