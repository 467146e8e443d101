"""Stage 2's kernels: interpolate a log likelihood to a rule's points, and sum it there.

A pack here holds 16 *trades*, so one trade's answer does not depend on its neighbours.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .priors import Floats
from .simd import WIDTH, Pack, Row, exp, inner, kernel, larger, log, row, splat

Indices = NDArray[np.int64]
# The columns of `Chain.steps`. A step maps (before, columns, stack, after) to the same with rows,
# by a stack of matrices that begins at START in `Chain.numbers`.
BEFORE, ROWS, COLUMNS, STACK, AFTER, START = range(6)
# The rows of `work`: two that a chain goes between, and the log of weight × likelihood.
ONE, OTHER, JOINT, MASS, WORK_ROWS = range(5)
_FLOOR = -50.0  # Of a point's log mass, so that every marginal has a log.


class Chain(NamedTuple):
    """Linear maps along the axes of a grid, one after another."""

    steps: Indices
    numbers: Floats


class Watch(NamedTuple):
    """When a posterior has outgrown its rule."""

    points: Floats  # By (axis, 2, point): each point in the window's unit, and 1 / its weight.
    # By axis: the highest density at each end, as a share of the peak's, and the least variance.
    limits: Floats
    overhang: Indices  # Points of the rule, less its rare axes.
    period: int  # How many points that has.
    most_overhanging: float
    spared: int = 0  # How many of the first trades are not watched.


@inner
def _map(out: Row, given: Row, numbers: Floats, steps: Indices, k: int, transposed: bool) -> None:
    rows, columns, stack, after = (
        steps[k, ROWS],
        steps[k, COLUMNS],
        steps[k, STACK],
        steps[k, AFTER],
    )
    down, along, apart = columns, 1, stack * after
    if transposed:
        rows, columns, down, along = columns, rows, 1, columns
    for before in range(steps[k, BEFORE]):
        for r0 in range(0, rows, 4):  # Four rows share each load. The last may come again.
            r1, r2, r3 = min(r0 + 1, rows - 1), min(r0 + 2, rows - 1), min(r0 + 3, rows - 1)
            for matrix in range(stack):
                first = steps[k, START] + matrix * rows * columns
                m0, m1 = np.uint64(first + r0 * down), np.uint64(first + r1 * down)
                m2, m3 = np.uint64(first + r2 * down), np.uint64(first + r3 * down)
                for place in range(matrix * after, (matrix + 1) * after):
                    line = given + (before * columns * apart + place)
                    s0 = s1 = s2 = s3 = splat(out, 0.0)
                    for column in range(columns):
                        here, at = line[column * apart], np.uint64(column * along)
                        s0, s1 = s0 + here * numbers[m0 + at], s1 + here * numbers[m1 + at]
                        s2, s3 = s2 + here * numbers[m2 + at], s3 + here * numbers[m3 + at]
                    to = out + (before * rows * apart + place)
                    to[r0 * apart], to[r1 * apart], to[r2 * apart], to[r3 * apart] = s0, s1, s2, s3


@kernel
def follow(work: Floats, start: int, chain: Chain, transposed: bool) -> int:
    """Apply the chain, or its transpose, to one row of `work`. Returns the row that it ends in."""
    count, room = len(chain.steps), work.shape[1]
    for done in range(count):
        end, k = OTHER if start == ONE else ONE, count - 1 - done if transposed else done
        _map(
            row(work) + end * room,
            row(work) + start * room,
            chain.numbers,
            chain.steps,
            k,
            transposed,
        )
        start = end
    return start


@inner
def _marginal(marginal: Row, rest: Row, mass: Row, points: int, others: int) -> None:
    """Sum (points, others) both ways. `rest` may be `mass`."""
    for point in range(points):
        total, line = splat(mass, 0.0), mass + point * others
        for other in range(others):
            total = total + line[other]
            rest[other] = rest[other] + line[other] if point else line[other]
        marginal[point] = total


@inner
def _strain(marginal: Row, count: int, watch: Watch, axis: int, total: Pack) -> Pack:
    """Above zero where the mass nears an end of the window, or has grown too sharp."""
    peak = mean = square = splat(marginal, 0.0)
    for point in range(count):
        at, mass = watch.points[axis, 0, point], marginal[point]
        peak = larger(peak, mass * watch.points[axis, 1, point])
        mean, square = mean + mass * at, square + mass * (at * at)
    low = marginal[0] * watch.points[axis, 1, 0] - peak * watch.limits[axis, 0]
    high = marginal[count - 1] * watch.points[axis, 1, count - 1] - peak * watch.limits[axis, 1]
    return larger(larger(low, high), watch.limits[axis, 2] - (square - mean * mean / total) / total)


@kernel
def average(
    work: Floats,
    log_likelihood: Floats,
    places: Indices,
    size: int,
    chain: Chain,
    log_weights: Floats,
    shape: Indices,
    watch: Watch,
    marginals: Floats,
    log_evidence: Floats,
    weights: Floats,
) -> int:
    """Fill `log_evidence`, and return how many trades the rule suits before one that it does not.

    `log_likelihood` is by (trade, lane), and the lanes have `places` in a grid of this size.
    `weights`, unless empty, gets those of the lanes that give a posterior mean. `work` and
    `marginals`, by (axis, point), are left with the last 16 trades' masses, not normalised.
    """
    trades, room, points = len(log_likelihood), work.shape[1], len(log_weights)
    joint, mass, rest = row(work) + JOINT * room, row(work) + MASS * room, row(work)
    one, back = ONE * points, points > 0  # Literals would each be compiled apart.
    for first in range(0, trades, WIDTH):
        count = min(WIDTH, trades - first)
        for place in range(size):
            rest[place] = 0.0
        for trade in range(count):
            for lane in range(len(places)):
                work[ONE, places[lane], trade] = log_likelihood[first + trade, lane]
        found = row(work) + follow(work, one, chain, not back) * room
        peak, total = found[0] + log_weights[0], splat(mass, 0.0)
        for point in range(points):
            peak = larger(peak, found[point] + log_weights[point])
        for point in range(points):
            logs = found[point] + log_weights[point]
            if not weights.size:
                joint[point] = logs
            mass[point] = here = exp(larger(logs - peak, _FLOOR))
            total = total + here

        strain, others = total * -watch.most_overhanging, points
        for period in range(0, points, watch.period):
            for point in range(len(watch.overhang)):
                strain = strain + mass[period + watch.overhang[point]]
        for axis in range(len(shape)):
            if shape[axis] > 1:
                marginal = row(marginals) + axis * marginals.shape[1]
                given, others = mass if others == points else rest, others // shape[axis]
                _marginal(marginal, rest, given, shape[axis], others)
                if axis < len(watch.limits):
                    strain = larger(strain, _strain(marginal, shape[axis], watch, axis, total))

        end = follow(work, one + MASS, chain, back) if weights.size else one
        last = row(marginals) + len(shape) * marginals.shape[1]
        last[0], last[1], last[2] = total, peak + log(total), strain
        for trade in range(count):
            if marginals[len(shape), 2, trade] > 0 and first + trade >= watch.spared:
                return first + trade
            log_evidence[first + trade] = marginals[len(shape), 1, trade]
            scale = 1 / marginals[len(shape), 0, trade]
            for lane in range(weights.shape[1]):
                weights[first + trade, lane] = work[end, places[lane], trade] * scale
    return trades
