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
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .priors import Floats
from .simd import (
    LOG_ZERO,
    Pack,
    Packs,
    Row,
    all_above,
    all_below,
    exp,
    flush,
    inner,
    kernel,
    larger,
    largest,
    log,
    row,
    splat,
    sqrt,
    where_above,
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
STATE_ROWS = RATE + 1
# Rows of `out` that are filled only if it has them: P(price | no jump), and the mean of SCALE.
WITH_NO_JUMP, MEAN_SCALE = 3, 4
# However long a wait, it counts no further against a busy state, as the calm one may hold no mass.
LONGEST_SILENCE = 25.0

# The workspace's rows, besides two for each hidden state; and those of its logs, besides one each.
NOISE, ONES, RATIOS, TAPS, SPARE, LAWS, WORK_ROWS = 0, *range(3, 9)
LOG_MASS, LOG_TAPS, LOG_ROWS = range(3)
# One state's law over one step: the expected births and deaths of (4.3), a jump's P(k + 1) / P(k),
# and two weights of `_spread`. Then, for its way up and its way down: P(k + 1) / P(k) of a
# geometric step, two more weights, and where its recursions stand at the window's end.
UP, DOWN, DECAY, BOTH, STILL = range(5)
RATIO, BY_STEP, BY_JUMP, STEPPED, JUMPED = range(5)
UPWARDS, DOWNWARDS, LAW = 5, 10, 15
# The rounds of one step: with no jump, if that is asked for; as usual; and again in logs.
CALM, USUAL, IN_LOGS = range(3)


class PackLaw(NamedTuple):
    """What a pack's lanes assume."""

    parameters: Packs
    states: Packs  # By (hidden state, row). The last is the most volatile.
    log_near: Floats  # The noise law close to a price, as in noise.py.
    nodes: int  # Per tick.
    depth: float  # Mass below exp(-depth) is trimmed from the window's ends.
    tiny: float  # Factors below this become zero, so that no product is a (slow) denormal float.
    uneven: bool
    timed: bool  # Whether the states trade at different rates.


class _Work(NamedTuple):
    """The law and the workspace, as the inner functions take them."""

    parameters: Row
    states: Row
    rows: Row  # Those that are named above, `room` apart.
    laws: Row
    mass: Row  # For each state, the filtered distribution.
    moved: Row  # The same, while a step works on it.
    logs: Row
    room: int
    height: int  # The number of states.
    nodes: int
    tiny: float
    depth: float
    uneven: bool


class _Window(NamedTuple):
    left: int  # In nodes from the price.
    size: int


class _Noise(NamedTuple):
    """A slope is how much a log chance falls from one node to the next."""

    reaches: tuple[int, int]  # In nodes: from a price that is not a multiple, and one that is.
    gentlest: float  # Of the lanes' slopes.
    steepest: float
    pull: float  # exp(steepest)
    deepest: float  # -log(tiny)


class _Move(NamedTuple):
    """How far one trade's move must be followed. Lengths are in nodes."""

    old: _Window
    new: _Window
    reach: int  # Of the most volatile state's diffusion.
    drifted: int
    depth: float  # Of the diffusion's tail.
    pulled: int  # These two are as for `_reach`.
    pull: float


@inner
def _reach(law: Row, depth: float, farthest: int, pull: float) -> int:
    """How many nodes the value can diffuse before its probability falls below exp(-depth).

    The noise may pull the law by a factor for each node, but by no more nodes than `farthest`.
    """
    variance = largest(law[UP] + law[DOWN])
    if variance <= 0:
        return 0
    pulled = int(min(farthest, variance * pull))
    variance += pulled
    spread = math.sqrt(2 * variance * depth) + depth / math.log(20 + depth / variance)
    return pulled + int(spread) + 1


@inner
def _jump_decay(size: Pack) -> Pack:
    """P(k + 1) / P(k), for the variance of a Laplace law with this mean size on any lattice."""
    root = (size + size) / (1.0 + sqrt(1.0 + 4.0 * size * size))
    return root * root


@inner
def _fill_laws(work: _Work, spread: Pack, drift: Pack, jumpiness: Pack, jumps: bool) -> None:
    """From half the move's variance and half its mean, before the hidden state scales them."""
    chance, zero = work.parameters[JUMP_CHANCE], splat(work.rows, 0.0)
    for state in range(work.height):
        rows, law = work.states + state * STATE_ROWS, work.laws + state * LAW
        scaled = spread * rows[SCALE] * rows[SCALE]
        up, down = flush(scaled + drift, work.tiny), flush(scaled - drift, work.tiny)
        decay = _jump_decay(jumpiness * rows[JUMP_SIZE]) if jumps else zero
        rise = fall = stepped = zero
        rested = zero + 1.0
        if work.uneven:  # Over an exponential time the chain's move is geometric.
            idle, rate, lead = work.parameters[IDLE_CHANCE], up + down, up - down
            busy = 1.0 - idle
            scale = 2.0 / (busy + rate + sqrt(busy * (busy + 2.0 * rate) + lead * lead))
            rise, fall = up * scale, down * scale
            stepped = busy * (1.0 - rise) * (1.0 - fall) / (1.0 - rise * fall)
            rested = idle - stepped  # The recursions up and down both count a move of zero.
        upwards, downwards = law + UPWARDS, law + DOWNWARDS
        law[UP], law[DOWN], law[DECAY] = up, down, decay
        upwards[RATIO], downwards[RATIO] = rise, fall
        if jumps or work.uneven:
            jumped = chance * (1.0 - decay) / (1.0 + decay)
            stayed, both = 1.0 - chance - jumped, stepped * jumped
            # A step one way and a jump back add up to one of either.
            rise_back, fall_back = both / (1.0 - rise * decay), both / (1.0 - fall * decay)
            law[BOTH], law[STILL] = both, rested * stayed - rise_back - fall_back
            upwards[BY_JUMP] = fall_back + rested * jumped
            upwards[BY_STEP] = rise_back + stepped * stayed
            downwards[BY_JUMP] = rise_back + rested * jumped
            downwards[BY_STEP] = fall_back + stepped * stayed


@inner
def _transition_law(taps: Row, ratios: Row, up: Pack, down: Pack, reach: int, tiny: float) -> Pack:
    """Fill the Skellam law times a constant, on both sides of `taps`, and return that constant.

    P(k) = up s[k] P(k - 1) and P(-k) = down s[k] P(1 - k), with s in `ratios`. The recurrence
    k P(k) = up P(k - 1) - down P(k + 1) is stable backwards, and forgets its start.
    """
    product, start = up * down, reach + reach % 2
    order = splat(taps, float(start))
    ratio = 1.0 / (order + 1.0 + sqrt(product))
    for k in range(start, 0, -2):  # Two at a time, so that their divisions overlap.
        divisor = product * ratio + order
        ratio = divisor / ((order - 1.0) * divisor + product)
        ratios[k], ratios[k - 1], order = 1.0 / divisor, ratio, order - 2.0
    taps[0] = rise = fall = total = splat(taps, 1.0)
    for k in range(1, reach + 1):
        rise = larger(rise * (up * ratios[k]), 0.5 * tiny)
        fall = larger(fall * (down * ratios[k]), 0.5 * tiny)
        taps[k], taps[-k], total = flush(rise, tiny), flush(fall, tiny), total + (rise + fall)
    for k in range(reach + 1, reach + STRIDE + 1):
        taps[k] = taps[-k] = 0.0
    return total


@inner
def _diffuse(
    moved: Row,
    mass: Row,
    taps: Row,
    noise: Row,
    scale: Pack,
    reach: int,
    old: _Window,
    new: _Window,
    tiny: float,
) -> Pack:
    """moved[j] = noise[j] × scale × the sum over i of mass[i] P(j - i). Returns their sum."""
    zero = total = splat(moved, 0.0)
    for j in range(0, new.size, STRIDE):
        source = j + new.left - old.left
        start, stop = max(0, source - reach), min(old.size, source + reach + STRIDE)
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zero
        if start < stop:  # Sums and taps stay in registers.
            t = taps + (source - start)
            t1, t2, t3, t4, t5, t6, t7 = t[1], t[2], t[3], t[4], t[5], t[6], t[7]
            for i in range(start, stop):
                here, t0 = mass[i], taps[source - i]
                s0, s1, s2, s3 = s0 + here * t0, s1 + here * t1, s2 + here * t2, s3 + here * t3
                s4, s5, s6, s7 = s4 + here * t4, s5 + here * t5, s6 + here * t6, s7 + here * t7
                t1, t2, t3, t4, t5, t6, t7 = t0, t1, t2, t3, t4, t5, t6
        out = moved + j
        out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7] = (
            s0,
            s1,
            s2,
            s3,
            s4,
            s5,
            s6,
            s7,
        )
    for j in range(new.size):
        moved[j] = joint = flush(moved[j] * scale, tiny) * noise[j]
        total = total + joint
    return total


@inner
def _beyond(
    mass: Row, taps: Row, decay: Pack, reach: int, old: _Window, edge: int, side: int, tiny: float
) -> Pack:
    """What diffuses to `edge` or past it on one side (-1 or 1), less `decay` for each node past.

    That is all that a jump needs to know of the nodes outside the window.
    """
    zero = total = carried = splat(taps, 0.0)
    nearest = side * (edge - old.left) - (old.size - 1 if side > 0 else 0)
    for distance in range(reach, nearest - 1, -1):
        tap = taps[side * distance] if distance >= -reach else zero
        carried = carried * decay + (tap + 1e-8 * tiny)
        if distance < nearest + old.size:
            total = total + mass[edge - side * distance - old.left] * flush(carried, tiny)
    return total


@inner
def _spread(
    moved: Row, mass: Row, law: Row, noise: Row, size: int, below: Pack, above: Pack, tiny: float
) -> Pack:
    """A geometric move and a jump, by two recursions each way; then as `_diffuse`.

    `below` and `above` are the mass that can jump in from outside the window.
    """
    decay, both = law[DECAY], law[BOTH]
    normal = splat(mass, 1e-8 * tiny)  # Keeps the recursions clear of denormals.
    way, still = law + UPWARDS, law[STILL]
    rise, jump, step = way[RATIO], way[BY_JUMP], way[BY_STEP]
    stepped, jumped = normal, below * jump
    for j in range(size):
        here = mass[j] + normal
        stepped = stepped * rise + here
        jumped = jumped * decay + (both * stepped + jump * here)
        moved[j] = still * here + (step * stepped + jumped)
    way[STEPPED], way[JUMPED] = stepped, jumped
    way, total = law + DOWNWARDS, splat(mass, 0.0)
    fall, jump, step = way[RATIO], way[BY_JUMP], way[BY_STEP]
    stepped, jumped = normal, above * jump
    for j in range(size - 1, -1, -1):
        here = mass[j] + normal
        stepped = stepped * fall + here
        jumped = jumped * decay + (both * stepped + jump * here)
        moved[j] = joint = flush(step * stepped + moved[j] + jumped, tiny) * noise[j]
        total = total + joint
    way[STEPPED], way[JUMPED] = stepped, jumped
    return total


@inner
def _tail(
    work: _Work, noise: Row, start: int, stop: int, side: int, price: int, total: Pack, least: float
) -> tuple[int, Pack]:
    """Carry `_spread` on beyond the old window, on one side (-1 or 1), for all states.

    It ends at `stop`, or at the first negligible node past the price. Returns that, and the total.
    """
    normal = splat(noise, 1e-8 * work.tiny)
    for j in range(start, stop, side):
        marginal = splat(noise, 0.0)
        for state in range(work.height):
            law = work.laws + state * LAW
            way = law + (UPWARDS if side > 0 else DOWNWARDS)
            way[STEPPED] = stepped = way[STEPPED] * way[RATIO] + normal
            way[JUMPED] = jumped = way[JUMPED] * law[DECAY] + (law[BOTH] * stepped + normal)
            joint = flush(way[BY_STEP] * stepped + jumped, work.tiny) * noise[j]
            work.moved[state * work.room + j], marginal = joint, marginal + joint
        if side * (j - price) >= 0 and all_below(marginal, total * least):
            return j, total
        total = total + marginal
    return stop, total


@inner
def _log_noise(log_near: Row, step: int, log_rho: Pack, distance: int) -> Pack:
    """log P(price | value), from their distance in ticks."""
    return log_near[min(distance, step)] + log_rho * float(max(0, distance - step))


@inner
def _tabulate_noise(work: _Work, log_near: Row, step: int, extent: int) -> None:
    """P(price | value) for each kind of price, out to so many nodes from it."""
    nodes, log_rho = work.nodes, log(work.parameters[RHO] + splat(log_near, 0.0))
    for kind in range(3):
        noise = work.rows + ((NOISE + kind) * work.room + work.room // 2)
        for distance in range(extent // nodes + 2):
            chance = exp(_log_noise(log_near + kind * (step + 1), step, log_rho, distance))
            middle, chance = distance * nodes, flush(chance, work.tiny)
            for j in range(middle - nodes // 2, min(extent, middle + nodes // 2) + 1):
                noise[j] = noise[-j] = chance


@inner
def _log_add(one: Pack, other: Pack) -> Pack:
    high = larger(one, other)
    return high + log(1.0 + exp((one - high) + (other - high)))


@inner
def _diffuse_in_logs(
    work: _Work,
    moved: Row,
    mass: Row,
    law: Row,
    surprised: Pack,
    reach: int,
    old: _Window,
    new: _Window,
) -> None:
    """`_diffuse` with no underflow and no scale, for the lanes where `surprised` is positive."""
    taps = work.logs + (LOG_TAPS * work.room + work.room // 2)
    ratios, zero = work.rows + RATIOS * work.room, splat(taps, 0.0)
    up, down = (law[UP] + zero) * surprised, (law[DOWN] + zero) * surprised
    # The taps end where even the pull of the noise leaves them negligible.
    pull = log(work.parameters[RHO] + zero) * (-1.0 / work.nodes)
    taps[0] = best = zero
    own = 0
    while own < reach:
        own += 1
        taps[own] = rise = taps[own - 1] + log(up * ratios[own])
        taps[-own] = fall = taps[1 - own] + log(down * ratios[own])
        pulled = larger(rise, fall) + pull * float(own)
        best = larger(best, pulled)
        if all_below(pulled, best - (work.depth + NEGLIGIBLE)):
            break
    lowest, highest = old.size, 0
    for i in range(old.size):
        if not all_below(mass[i], LOG_ZERO / 2):
            lowest, highest = min(lowest, i), i + 1
    for j in range(new.size):
        source = j + new.left - old.left
        start, stop = max(lowest, source - own), min(highest, source + own + 1)
        peak, terms = zero + LOG_ZERO / 2, zero
        for i in range(start, stop):
            peak = larger(peak, mass[i] + taps[source - i])
        for i in range(start, stop):
            gap = mass[i] + taps[source - i] - peak
            if not all_below(gap, -NEGLIGIBLE):
                terms = terms + exp(gap)
        moved[j] = peak + log(terms)


@inner
def _spread_in_logs(
    moved: Row, spare: Row, size: int, chance: Pack, rise: Pack, fall: Pack
) -> None:
    """With this chance, a geometric move with these decays."""
    spread = log(chance * (1.0 - rise) * (1.0 - fall) / (1.0 - rise * fall))
    stayed, rise, fall = log(1.0 - chance), log(rise), log(fall)
    carried = splat(moved, LOG_ZERO)
    for j in range(size):
        spare[j] = carried = _log_add(carried + rise, moved[j])
    carried = splat(moved, LOG_ZERO)
    for j in range(size - 1, -1, -1):
        here = moved[j]
        moved[j] = _log_add(spread + _log_add(spare[j], carried), stayed + here)
        carried = _log_add(carried, here) + fall


@inner
def _move_in_logs(
    work: _Work, state: int, surprised: Pack, law_sum: Pack, reach: int, old: _Window, new: _Window
) -> None:
    """One state's move and jump, into its row of `logs`."""
    law, mass = work.laws + state * LAW, work.mass + state * work.room
    moved, spare = work.logs + (LOG_ROWS + state) * work.room, work.logs + LOG_MASS * work.room
    zero = splat(moved, 0.0)
    if work.uneven:
        for j in range(new.size):
            i = j + new.left - old.left
            moved[j] = log(mass[i] + zero) if 0 <= i < old.size else zero + LOG_ZERO
        busy = 1.0 - (work.parameters[IDLE_CHANCE] + zero)
        rise, fall = law[UPWARDS + RATIO] + zero, law[DOWNWARDS + RATIO] + zero
        _spread_in_logs(moved, spare, new.size, busy, rise, fall)
    else:
        for i in range(old.size):
            spare[i] = log((mass[i] + zero) * surprised / law_sum)
        _diffuse_in_logs(work, moved, spare, law, surprised, reach, old, new)
    chance, decay = work.parameters[JUMP_CHANCE] + zero, law[DECAY] + zero
    if largest(chance) > 0:
        _spread_in_logs(moved, spare, new.size, chance, decay, decay)


@inner
def _observe_in_logs(
    work: _Work, log_near: Row, step: int, surprised: Pack, new: _Window
) -> tuple[Pack, Pack]:
    """Replace the surprised lanes of `moved`. Returns its sum, and the log of the sum's unit."""
    zero, total = splat(work.logs, 0.0), splat(work.moved, 0.0)
    log_rho, peak = log(work.parameters[RHO] + zero), zero + LOG_ZERO
    for state in range(work.height):
        logs = work.logs + (LOG_ROWS + state) * work.room
        for j in range(new.size):
            distance = abs((new.left + j + work.nodes // 2) // work.nodes)
            logs[j] = logs[j] + _log_noise(log_near, step, log_rho, distance)
            peak = larger(peak, logs[j])
    for state in range(work.height):
        moved, logs = work.moved + state * work.room, work.logs + (LOG_ROWS + state) * work.room
        for j in range(new.size):
            moved[j] = where_above(surprised, 0.0, flush(exp(logs[j] - peak), work.tiny), moved[j])
            total = total + moved[j]
    return total, where_above(surprised, 0.0, peak, 0.0)


@inner
def _trim(work: _Work, end: int, inwards: int, most: int, least: Pack) -> int:
    """How many nodes of `moved` are negligible, from one end of the window."""
    for trimmed in range(most):
        node = work.moved + (end + trimmed * inwards)
        marginal = node[0]
        for state in range(1, work.height):
            marginal = marginal + node[state * work.room]
        if not all_below(marginal, least):
            return trimmed
    return most


@inner
def _change_state(work: _Work, start: int, size: int, scale: Pack) -> tuple[Pack, Pack]:
    """Scale part of `moved` into `mass`, with the hidden state's change on the way.

    Returns the value's mean, counted from `start`, and its variance.
    """
    count, half, room, moved = work.height, work.height // 2, work.room, work.moved + start
    mean = square = splat(moved, 0.0)
    for state in range(count):
        rows, mass = work.states + state * STATE_ROWS, work.mass + state * room
        below, above = moved + max(0, state - 1) * room, moved + min(count - 1, state + 1) * room
        own, twin = moved + state * room, moved + (state + (half if state < half else -half)) * room
        stay, swap = rows[FROM_SELF] * scale, rows[FROM_TWIN] * scale
        rise, fall = rows[FROM_BELOW] * scale, rows[FROM_ABOVE] * scale
        position = splat(moved, -0.5 * size)
        for j in range(size):
            here = stay * own[j]
            if count > 1:
                here = here + swap * twin[j] + rise * below[j] + fall * above[j]
            mass[j] = here = flush(here, work.tiny)
            weighted = here * position
            mean, square, position = mean + weighted, square + weighted * position, position + 1.0
    return mean + 0.5 * size, square - mean * mean


@inner
def _sum(packs: Row, size: int) -> Pack:
    total = splat(packs, 0.0)
    for j in range(size):
        total = total + packs[j]
    return total


@inner
def _heed_wait(work: _Work, size: int, years: float) -> None:
    """Condition the hidden state on the wait, as in (3.7) to (3.9).

    The wait's own probability is divided out, so that only prices are scored.
    """
    slowest, densities, total = (
        work.states[RATE],
        work.rows + SPARE * work.room,
        splat(work.rows, 0.0),
    )
    for state in range(work.height):
        rate = work.states[state * STATE_ROWS + RATE]
        density = rate / slowest * exp(larger((slowest - rate) * years, -LONGEST_SILENCE))
        densities[state] = density
        total = total + density * _sum(work.mass + state * work.room, size)
    for state in range(work.height):
        mass, weight = work.mass + state * work.room, densities[state] / total
        for j in range(size):
            mass[j] = flush(mass[j] * weight, work.tiny)


@inner
def _mean_scale(work: _Work, start: int, size: int) -> Pack:
    """What the hidden state multiplies sigma by, summed over `moved`."""
    total = splat(work.rows, 0.0)
    for state in range(work.height):
        share = _sum(work.moved + (state * work.room + start), size)
        total = total + work.states[state * STATE_ROWS + SCALE] * share
    return total


@inner
def _size_up(
    work: _Work,
    old: _Window,
    mean: Pack,
    drift: Pack,
    noise: _Noise,
    kind: int,
    jumps: bool,
    in_logs: bool,
) -> _Move:
    """The window that the move can fill, given the laws. `mean` counts from the old one's left."""
    top, depth, away = work.laws + (work.height - 1) * LAW, work.depth, mean + float(old.left)
    drifted = int(2 * largest(larger(drift, 0.0 - drift)))
    miss = int(largest(larger(away, 0.0 - away))) + drifted + 1  # From the farthest lane's mean.
    widest = top[DECAY]
    if work.uneven:
        widest = larger(
            larger(widest, work.tiny), larger(top[UPWARDS + RATIO], top[DOWNWARDS + RATIO])
        )
    slope = -math.log(largest(widest)) if jumps or work.uneven else np.inf
    landing = int(depth / (noise.gentlest + slope)) + 2 * work.nodes
    margin = miss + noise.reaches[min(kind, 1)] + (int(depth / slope) if in_logs else 0)
    if work.uneven:  # The new window must hold the old.
        margin = margin if in_logs else miss + landing
        left, right = min(old.left, -margin), max(old.left + old.size, margin)
        return _Move(old, _Window(left, right - left), 0, drifted, depth, 0, noise.pull)
    # A surprising price pulls on the diffusion's tail, unless a jump explains it.
    tail = min(noise.deepest, depth + min(noise.steepest, slope) * miss)
    pulled = miss + old.size if in_logs else 0
    reach = drifted + _reach(top, tail, pulled, noise.pull)
    left, right = max(old.left - reach, -margin), min(old.left + old.size + reach, margin)
    if jumps:
        left, right = min(left, -landing), max(right, landing)
    return _Move(old, _Window(left, right - left), reach, drifted, tail, pulled, noise.pull)


@inner
def _move_evenly(
    work: _Work, state: int, move: _Move, noise: Row, jumps: bool
) -> tuple[Pack, Pack, int]:
    """One state's `mass` into `moved`. Returns their sum, that of the taps, and their reach."""
    old, new, reach, tiny, room = move.old, move.new, move.reach, work.tiny, work.room
    law, mass, moved = work.laws + state * LAW, work.mass + state * room, work.moved + state * room
    taps, spare = work.rows + (TAPS * room + room // 2), work.rows + SPARE * room
    if state < work.height - 1:
        reach = min(reach, move.drifted + _reach(law, move.depth, move.pulled, move.pull))
    law_sum = _transition_law(taps, work.rows + RATIOS * room, law[UP], law[DOWN], reach, tiny)
    into, weights = (spare, work.rows + ONES * room) if jumps else (moved, noise)
    total = _diffuse(into, mass, taps, weights, 1.0 / law_sum, reach, old, new, tiny)
    if jumps:
        below = _beyond(mass, taps, law[DECAY], reach, old, new.left - 1, -1, tiny)
        above = _beyond(mass, taps, law[DECAY], reach, old, new.left + new.size, 1, tiny)
        total = _spread(moved, spare, law, noise, new.size, below / law_sum, above / law_sum, tiny)
    return total, law_sum, reach


@inner
def _step(
    work: _Work, move: _Move, noise: Row, jumps: bool, surprised: Pack, least: float
) -> tuple[Pack, int, int]:
    """Move `mass` into `moved`, times the noise, and the `surprised` lanes also into `logs`.

    Returns the sum of `moved`, and the part of the new window that it fills.
    """
    old, new, room, zero = move.old, move.new, work.room, splat(noise, 0.0)
    total, shift, in_logs = zero, old.left - new.left, not all_below(surprised, 1.0)
    for state in range(work.height):
        if work.uneven:
            law, mass = work.laws + state * LAW, work.mass + state * room
            moved, law_sum, reach = work.moved + (state * room + shift), zero, 0
            share = _spread(moved, mass, law, noise + shift, old.size, zero, zero, work.tiny)
        else:
            share, law_sum, reach = _move_evenly(work, state, move, noise, jumps)
        if in_logs:
            _move_in_logs(work, state, surprised, law_sum, reach, old, new)
        total = total + share
    ends = -1, new.size
    if work.uneven:
        for side in range(-1, 2, 2):
            start, stop = (shift - 1, -1) if side < 0 else (shift + old.size, new.size)
            end, total = _tail(
                work, noise, start, stop, side, -new.left, total, -1.0 if in_logs else least
            )
            ends = (end, stop) if side < 0 else (ends[0], end)
    return total, ends[0] + 1, ends[1]


@inner
def _start_afresh(work: _Work, noise: Row, size: int) -> Pack:
    """`moved` gets a flat prior times the noise. Returns its sum."""
    total = splat(noise, 0.0)
    for state in range(work.height):
        moved, share = work.moved + state * work.room, work.states[state * STATE_ROWS + STATIONARY]
        for j in range(size):
            moved[j] = share * noise[j]
            total = total + moved[j]
    return total


@kernel
def filter_pack(
    rows: Packs,
    logs: Floats,
    first: int,
    mass: Packs,
    mean_before: Packs,
    law: PackLaw,
    ticks: NDArray[np.int64],
    years: Floats,
    factors: Floats,
    depths: Floats,
    out: Packs,
    pack: int,
) -> tuple[int, int]:
    """Advance a distribution, by (state, node) from node `first`, over the trades.

    With no nodes, or a negative duration in `years`, the value starts afresh. `out[:, trade, pack]`
    receives log P(price), the value's mean in nodes from the price, and its variance. Returns the
    new first node and size, or (0, -n) if the workspace needs a room of n. The distribution is left
    in the last of `rows`, and its mean at the start of the spare one. `depths`, unless empty, may
    lower the law's depth trade by trade.
    """
    room, height, size, nodes = rows.shape[1], mass.shape[0], mass.shape[1], law.nodes
    parameters, log_near, step = row(law.parameters), row(law.log_near), law.log_near.shape[1] - 1
    laws, moved = row(rows) + LAWS * room, row(rows) + WORK_ROWS * room
    buffers = row(rows), laws, moved + height * room, moved, row(logs)
    fixed = parameters, row(law.states), *buffers, room, height, nodes, law.tiny
    work = _Work(*fixed, 0.0, law.uneven)
    for state in range(height):
        for j in range(size):
            work.mass[state * room + j] = row(mass)[state * size + j]

    gentlest = -math.log(largest(parameters[RHO])) / nodes
    steepest = math.log(largest(1.0 / parameters[RHO])) / nodes
    slopes = gentlest, steepest, math.exp(steepest), -math.log(law.tiny)
    noise, least, surprising = _Noise((0, 0), *slopes), 0.0, SURPRISE * law.tiny
    has_jumps, zero = largest(parameters[JUMP_CHANCE]) > 0, splat(moved, 0.0)
    mean, tabled, apart = row(mean_before)[0], 0, out.shape[1] * out.shape[2]

    for trade in range(len(ticks)):
        depth = min(law.depth, depths[trade]) if len(depths) else law.depth
        if depth != work.depth:
            work, tail, least = (
                _Work(*fixed, depth, law.uneven),
                int(depth / gentlest),
                math.exp(-depth),
            )
            noise = _Noise((tail + 2 * nodes, tail + (step + 1) * nodes), *slopes)
        price, result = ticks[trade] * nodes, row(out) + (trade * out.shape[2] + pack)
        multiple, remainder = divmod(ticks[trade], step)
        kind = 0 if remainder else 2 - (multiple & 1)
        old, is_fresh = _Window(first - price, size), years[trade] < 0 or size == 0
        if law.timed and not is_fresh:
            _heed_wait(work, size, years[trade])
        sigma, jumpiness = parameters[SIGMA0], zero + 1.0
        for factor in range(factors.shape[1]):
            effects, acting = parameters + (EFFECTS + 2 * factor), factors[trade, factor]
            sigma, jumpiness = sigma + effects[0] * acting, jumpiness + effects[1] * acting
        value, half = mean + float(first), 0.5 * years[trade]
        spread, drift = sigma * value * sigma * value * half, parameters[MU] * value * half

        reach = noise.reaches[min(kind, 1)]
        move = _Move(old, _Window(-reach, 2 * reach + 1), 0, 0, 0.0, 0, 0.0)
        total, surprised, start, stop = zero, splat(work.logs, 0.0), 0, move.new.size
        for attempt in range(CALM if len(out) > WITH_NO_JUMP else USUAL, IN_LOGS + 1):
            jumps = has_jumps and attempt != CALM
            if not is_fresh:
                _fill_laws(work, spread, drift, jumpiness, jumps)
                move = _size_up(work, old, mean, drift, noise, kind, jumps, attempt == IN_LOGS)
            left, width = move.new
            extent = max(-left, left + width)
            needed = 2 * (max(extent, move.reach) + 2 * STRIDE)
            if needed > room:
                return 0, -needed
            if extent > tabled:
                tabled = min(extent + extent // 2, room // 2 - 1)
                _tabulate_noise(work, log_near, step, tabled)
            chances = work.rows + ((NOISE + kind) * room + room // 2 + left)
            if is_fresh:
                total, result[0] = _start_afresh(work, chances, width), zero
                break
            total, start, stop = _step(work, move, chances, jumps, surprised, least)
            if attempt == CALM:
                result[WITH_NO_JUMP * apart] = total
            elif attempt == IN_LOGS:
                own_near = log_near + kind * (step + 1)
                total, unit = _observe_in_logs(work, own_near, step, surprised, move.new)
                result[0] = unit + log(total)
            elif all_above(total, surprising):
                result[0] = log(total)
                break
            else:
                surprised = surprised + where_above(total, surprising, 0.0, 1.0)

        start += _trim(work, start, 1, stop - start - 1, total * least)
        stop -= _trim(work, stop - 1, -1, stop - start - 1, total * least)
        first, size = price + move.new.left + start, stop - start
        if len(out) > MEAN_SCALE:
            result[MEAN_SCALE * apart] = _mean_scale(work, start, size) / total
        mean, variance = _change_state(work, start, size, 1.0 / total)
        result[apart], result[2 * apart] = mean + float(first - price), variance
    work.rows[SPARE * room] = mean
    return first, size
