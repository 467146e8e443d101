"""The evidence (2.6) of one covariate set, as an integral over beta in polar coordinates.

Everything is in units of the prior, so xi and beta are normal with unit variance. With beta = r e,
the log likelihood is r xi'u − r² xi'A xi / 2, where u and A depend on the direction e alone. It is
Gaussian in xi, which integrates out. Once A is tridiagonal, each radius costs one short recursion.

Along a ray, the best log posterior over xi is concave in r² under priors centred on zero, and
no peak of the integrand is narrower than a known width. So a fixed ladder of radii does, walked
both ways from that summit until a bound on the rest is negligible.

Over the angle there may be several peaks of any width. The log of the integrand shows a peak from
afar, except where A is nearly singular, and that shows from afar as a dip in log det(I + r²A).
Panels are halved until both curves are resolved.

The functions stay in one file because numba's cache misses edits to callees elsewhere.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..priors import Floats

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
}
_entry = njit(cache=True, nogil=True, **_OPTIONS)
# What only other kernels call compiles sooner without a door for Python.
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
_allocating = njit(**_INNER)
_UNCOUNTED: dict[str, Any] = {"_nrt": False}  # With no new arrays, references need no counting.
_kernel = njit(**_INNER, **_UNCOUNTED)
# Each level of calls compiles all below it again, so this spares a level.
_inlined = njit(inline="always")

# Rung j is at r = 2 log(1 + exp(0.3 j)): even steps in log r below 1, and in r above.
_STEP, _LOWEST, _TABLED = 0.3, -400, 130
_EXPONENTS = _STEP * np.arange(_LOWEST, _TABLED + 1)
_RADII = 2 * np.logaddexp(0, _EXPONENTS)
_LOG_RADII = np.log(_RADII)
_LOG_STEPS = np.log(2 * _STEP) - np.logaddexp(0, -_EXPONENTS)
_FOOT, _HIGHEST = -4, 10**12  # The rungs between which the summit is sought.

_NEGLIGIBLE = 11.0  # In a sum of logs, a term this far below the largest.
_TOLERANCE = 1e-4  # A panel's error, as a share of the whole integral.
_PEAK_BEND, _DIP_BEND = 1.5, 0.4  # Second differences above these are not resolved.
_FIRST_PANELS, _MOST_PANELS, _MOST_HALVINGS = 4, 600, 60
_BOOLE = np.array([7, 32, 12, 32, 7]) / 90
_GAP = _BOOLE - np.array([1, 4, 2, 4, 1]) / 12  # Against Simpson's rule.
_BELL = 0.02  # Boole's error on a bell is about this times the cube of its log's bend.
_ROUNDING = 1e-15  # Of A's trace. Adding it to the diagonal keeps a singular A positive.

# Rows of `Model.line`, and the columns of a panel, which has five evenly spaced angles.
_DIAGONAL, _BESIDE, _SCORE, _MEAN, _LEAST, _MIRROR, _IMAGE = range(7)
_LEFT, _WIDTH, _LOGS, _VOLUMES, _COLUMNS = 0, 1, 2, 7, 12
# What `Model.state` holds about the present ray, and what it carries from ray to ray.
_ALONG, _ACROSS, _SUMMIT, _REACH, _FLOOR, _RAY_ERROR, _ERROR, _NODES, _STATES = range(9)


class Models(NamedTuple):
    """A row for each candidate."""

    members: NDArray[np.bool_]  # Which of 1, z1, z2, ... it has.
    betas: NDArray[np.int64]  # How many: 1 or 2.
    basis: Floats  # 2 × 2: turns beta into coefficients of the sums' two regressors.
    xi: Floats  # The prior means.
    beta: Floats


class Model(NamedTuple):
    """One candidate's share of the sums, with its workspace."""

    score: Floats
    information: Floats
    betas: int
    basis: Floats
    xi: Floats
    beta: Floats
    matrix: Floats
    line: Floats
    state: Floats
    gaps: Floats  # For each panel.


@_allocating
def _model(score: Floats, information: Floats, models: Models, which: int) -> Model:
    kept, size = np.empty(score.shape[1], np.int64), 0
    for column in range(score.shape[1]):
        if models.members[which, column]:
            kept[size] = column
            size += 1
    own, square, xi = np.empty((2, size)), np.empty((3, size, size)), np.empty(size)
    for i in range(size):
        xi[i] = models.xi[which, kept[i]]
        own[0, i], own[1, i] = score[0, kept[i]], score[1, kept[i]]
        for power in range(3):
            for j in range(size):
                square[power, i, j] = information[power, kept[i], kept[j]]
    state = np.empty(_STATES)
    for at in range(_STATES):
        state[at] = 0.0
    state[_FLOOR] = -math.inf
    work, line = np.empty((size, size)), np.empty((7, size))
    betas, basis, beta = models.betas[which], models.basis[which], models.beta[which]
    return Model(own, square, betas, basis, xi, beta, work, line, state, np.empty(_MOST_PANELS))


@_kernel
def _aim(model: Model, angle: float, rounding: float) -> None:
    """Set `line` and `state` for the ray at this angle."""
    matrix, line, state, xi, sums = (
        model.matrix,
        model.line,
        model.state,
        model.xi,
        model.information,
    )
    cos, sin, size = math.cos(angle), math.sin(angle), len(xi)
    a = model.basis[0, 0] * cos + model.basis[0, 1] * sin
    b = model.basis[1, 0] * cos + model.basis[1, 1] * sin
    state[_ALONG] = model.beta[0] * cos + model.beta[1] * sin
    state[_ACROSS] = model.beta[1] * cos - model.beta[0] * sin
    trace = 0.0
    for i in range(size):
        for j in range(size):
            matrix[i, j] = a * a * sums[0, i, j] + 2 * a * b * sums[1, i, j] + b * b * sums[2, i, j]
        line[_SCORE, i], line[_MEAN, i] = a * model.score[0, i] + b * model.score[1, i], xi[i]
        trace += a * a * sums[0, i, i] + b * b * sums[2, i, i]
    _tridiagonalise(matrix, line)
    for i in range(size):
        line[_DIAGONAL, i], line[_LEAST, i] = matrix[i, i] + rounding * trace, rounding * trace


@_kernel
def _tridiagonalise(matrix: Floats, line: Floats) -> None:
    """Householder's reflections, applied to the score and xi's mean as well."""
    size = len(matrix)
    line[_BESIDE, 0] = 0.0
    for first in range(1, size):
        squares = 0.0
        for i in range(first, size):
            line[_MIRROR, i] = matrix[first - 1, i]
            squares += line[_MIRROR, i] ** 2
        lead = line[_MIRROR, first]
        if first == size - 1 or squares < 1e-280:
            line[_BESIDE, first] = lead
            continue
        length = math.copysign(math.sqrt(squares), lead)
        line[_BESIDE, first] = -length
        line[_MIRROR, first] += length
        scale, overlap = 1 / (squares + lead * length), 0.0
        for i in range(first, size):
            image = 0.0
            for j in range(first, size):
                image += matrix[i, j] * line[_MIRROR, j]
            line[_IMAGE, i] = scale * image
            overlap += line[_IMAGE, i] * line[_MIRROR, i]
        for i in range(first, size):
            line[_IMAGE, i] -= 0.5 * scale * overlap * line[_MIRROR, i]
        for i in range(first, size):
            mirror, image = line[_MIRROR, i], line[_IMAGE, i]
            for j in range(first, size):
                matrix[i, j] -= mirror * line[_IMAGE, j] + image * line[_MIRROR, j]
        for row in range(_SCORE, _MEAN + 1):
            overlap = 0.0
            for i in range(first, size):
                overlap += line[row, i] * line[_MIRROR, i]
            for i in range(first, size):
                line[row, i] -= scale * overlap * line[_MIRROR, i]


@_kernel
def _given_radius(line: Floats, r: float) -> tuple[float, float]:
    """The most that log likelihood plus xi's log prior can be, and log det(I + r²A) / 2."""
    square, inverse, solved, fit, volume = r * r, 0.0, 0.0, 0.0, 0.0
    # Pivots are ratios of leading determinants, whose recursion does not wait for a division.
    before, product = 0.0, 1.0
    for i in range(line.shape[1]):
        beside = line[_BESIDE, i]
        reduced = line[_DIAGONAL, i] * product - square * beside * beside * before
        before, product = product, product + square * max(line[_LEAST, i] * product, reduced)
        solved = r * line[_SCORE, i] + line[_MEAN, i] - square * beside * inverse * solved
        inverse = before / product
        fit += solved * solved * inverse - line[_MEAN, i] ** 2
        if product > 1e100:
            volume, before, product = volume + math.log(product), inverse, 1.0
    return 0.5 * fit, 0.5 * (volume + math.log(product))


@_kernel
def _radius(rung: int) -> float:
    return _RADII[rung - _LOWEST] if rung <= _TABLED else 2 * _STEP * rung


@_kernel
def _height(line: Floats, state: Floats, rung: int) -> tuple[float, float]:
    """As `_given_radius`, with beta's log prior added."""
    r = _radius(rung)
    best, volume = _given_radius(line, r)
    return best - 0.5 * ((r - state[_ALONG]) ** 2 + state[_ACROSS] ** 2), volume


@_kernel
def _summit(line: Floats, state: Floats) -> int:
    """The highest rung, sought from the last ray's in strides that double and halve."""
    rung, stride = int(state[_SUMMIT]), 1
    height = _height(line, state, rung)[0]
    while stride:
        for other in (min(rung + stride, _HIGHEST), max(rung - stride, _FOOT)):
            higher = _height(line, state, other)[0]
            if higher > height:
                rung, height, stride = other, higher, 4 * stride
                break
        stride //= 2
    state[_SUMMIT] = rung
    return rung


@_kernel
def _along_ray(line: Floats, state: Floats, betas: int, nodes: Floats) -> float:
    """The log integral over r > 0. Each radius and its log term go to `nodes`, if it has room."""
    summit, top, even, odd = _summit(line, state), -math.inf, 0.0, 0.0
    at_origin = -0.5 * (state[_ALONG] ** 2 + state[_ACROSS] ** 2)
    count = 0
    for way in (1, -1):
        rung = summit if way == 1 else summit - 1
        while True:
            if rung < _LOWEST or abs(rung - summit) > 100_000:
                return math.nan
            height, volume = _height(line, state, rung)
            log_r = _LOG_RADII[rung - _LOWEST] if rung <= _TABLED else math.log(_radius(rung))
            log_step = _LOG_STEPS[min(rung, _TABLED) - _LOWEST]
            term = height - volume + (betas - 1) * log_r + log_step
            if term > top:
                shrink = math.exp(top - term)
                top, even, odd = term, even * shrink, odd * shrink
            share = math.exp(term - top)
            even, odd = (even, odd + share) if rung & 1 else (even + share, odd)
            if count < len(nodes):
                nodes[count, 0], nodes[count, 1] = _radius(rung), term
            count += 1
            if way == 1:
                if not height - volume + max(log_r, 0.0) > top - _NEGLIGIBLE:
                    break
            elif not (
                height + betas * log_r > top - _NEGLIGIBLE
                # A prior that is centred elsewhere can have a second peak at the origin.
                or at_origin + betas * log_r > max(top, state[_FLOOR]) - _NEGLIGIBLE
            ):
                break
            rung += way
    state[_NODES] = count
    total = top + math.log(even + odd)
    state[_FLOOR] = max(state[_FLOOR], total)
    # Halving the step at least squares the trapezoidal rule's error.
    state[_RAY_ERROR] = ((even - odd) / (even + odd)) ** 2
    return total


@_inlined
def _fill(model: Model, panel: Floats, at: int, profile: np.bool_) -> None:
    line, state, none = model.line, model.state, model.line[:0]
    _aim(model, panel[_LEFT] + panel[_WIDTH] * at / 4, _ROUNDING)
    best, panel[_VOLUMES + at] = _given_radius(line, state[_REACH])
    panel[_LOGS + at] = best if profile else _along_ray(line, state, model.betas, none)


@_kernel
def _bend(values: Floats) -> float:
    """The largest second difference of the first five."""
    bend = 0.0
    for at in range(3):
        bend = max(bend, abs(values[at] - 2 * values[at + 1] + values[at + 2]))
    return bend


@_kernel
def _weigh(panels: Floats, count: int, gaps: Floats) -> tuple[float, float]:
    """The log integral and the highest node's angle. `gaps` gets each panel's share of error."""
    top, angle, total = -math.inf, 0.0, 0.0
    for p in range(count):
        for at in range(5):
            if panels[p, _LOGS + at] > top:
                top, angle = panels[p, _LOGS + at], panels[p, _LEFT] + panels[p, _WIDTH] * at / 4
    for p in range(count):
        mass = gap = 0.0
        for at in range(5):
            value = panels[p, _WIDTH] * math.exp(panels[p, _LOGS + at] - top)
            mass += _BOOLE[at] * value
            gap += _GAP[at] * value
        total += mass
        # On a bell's shoulder the two rules can agree by chance.
        gaps[p] = abs(gap) + _BELL * mass * min(_bend(panels[p, _LOGS:]), 3.0) ** 3
    for p in range(count):
        gaps[p] /= total
    return top + math.log(total), angle


@_kernel
def _around(model: Model, panels: Floats, profile: np.bool_) -> tuple[float, float, int]:
    """The log integral over the angle, the best angle, and how many panels it took.

    With `profile`, the integrand is the best likelihood at the radius `state[_REACH]`.
    """
    state, gaps = model.state, model.gaps
    # Centred on zero, beta and its negative are alike, so half a turn is enough.
    turns = 1 if model.beta[0] == 0 and model.beta[1] == 0 else 2
    start = math.atan2(model.beta[1], model.beta[0]) if turns == 2 else -math.pi / 2
    count, width = turns * _FIRST_PANELS, math.pi / _FIRST_PANELS
    for p in range(0 if profile else count):  # Dips are sought as far out as any ray reaches.
        _aim(model, start + p * width, _ROUNDING)
        state[_REACH] = max(state[_REACH], 3 + _radius(_summit(model.line, state)))
    for p in range(count):
        panels[p, _LEFT], panels[p, _WIDTH] = start + p * width, width
        for at in range(4):
            _fill(model, panels[p], at, profile)
    for p in range(count):
        for column in (_LOGS, _VOLUMES):
            panels[p, column + 4] = panels[(p + 1) % count, column]

    halvings = 0
    while True:
        total, angle = _weigh(panels, count, gaps)
        before, state[_ERROR] = count, 0.0
        for p in range(before):
            panel, highest = panels[p], -math.inf
            for at in range(5):
                highest = max(highest, panel[_LOGS + at])
            bend = _bend(panel[_LOGS:])
            most = highest + bend + math.log(panel[_WIDTH]) - total
            may_hide_peak = bend > _PEAK_BEND and most > -_NEGLIGIBLE
            state[_ERROR] += gaps[p] + (math.exp(min(most, 0.0)) if may_hide_peak else 0.0)
            rough = gaps[p] > _TOLERANCE or may_hide_peak or _bend(panel[_VOLUMES:]) > _DIP_BEND
            if rough and count < len(panels) and halvings < _MOST_HALVINGS:
                right = panels[count]
                count += 1
                panel[_WIDTH] /= 2
                right[_LEFT], right[_WIDTH] = panel[_LEFT] + panel[_WIDTH], panel[_WIDTH]
                for column in (_LOGS, _VOLUMES):
                    for at in range(3):
                        right[column + 2 * at] = panel[column + 2 + at]
                    panel[column + 4], panel[column + 2] = panel[column + 2], panel[column + 1]
                for at in range(4):
                    _fill(model, panel if at < 2 else right, 1 + 2 * (at % 2), profile)
        if count == before:
            return total - math.log(turns * math.pi), angle, count
        halvings += 1


@_inlined
def _evidence(model: Model, panels: Floats) -> tuple[float, float, int]:
    """The log evidence, its estimated error, and the number of panels."""
    line, state, none = model.line, model.state, panels[:0]
    if model.betas == 2:
        total, angle, count = _around(model, panels, np.bool_(False))
    else:
        angle, count = (0.0 if model.beta[0] >= 0 else math.pi), 0
        _aim(model, angle, _ROUNDING)
        total = _along_ray(line, state, model.betas, none)
        _aim(model, angle + math.pi, _ROUNDING)
        other = _along_ray(line, state, model.betas, none)
        total = max(total, other) + math.log1p(math.exp(-abs(total - other)))
        total -= 0.5 * math.log(2 * math.pi)
    # What rounding in the sums can do shows when the allowance for it is tripled.
    _aim(model, angle, 3 * _ROUNDING)
    blurred = _along_ray(line, state, model.betas, none)
    _aim(model, angle, _ROUNDING)
    rounding = abs(_along_ray(line, state, model.betas, none) - blurred)
    rounding += _ROUNDING * (abs(total) + model.beta[0] ** 2 + model.beta[1] ** 2)
    return total, state[_ERROR] + state[_RAY_ERROR] + rounding + math.exp(-_NEGLIGIBLE), count


@_entry
def log_evidences(score: Floats, information: Floats, models: Models) -> Floats:
    """Rows: each candidate's log evidence, and its estimated error."""
    found, panels = np.empty((2, len(models.betas))), np.empty((_MOST_PANELS, _COLUMNS))
    for which in range(len(models.betas)):
        model = _model(score, information, models, which)
        found[0, which], found[1, which], _ = _evidence(model, panels)
    return found


@_entry
def posterior_nodes(score: Floats, information: Floats, models: Models, which: int) -> Floats:
    """The rule behind one evidence: rows of radius, log weight (not normalised) and angle."""
    model, panels = _model(score, information, models, which), np.empty((_MOST_PANELS, _COLUMNS))
    count = _evidence(model, panels)[2]
    nodes, used = np.empty((0, 3)), 0
    for _ in range(2):  # The first pass counts them.
        nodes, used = np.empty((used, 3)), 0
        model.state[_SUMMIT], model.state[_FLOOR] = 0, -math.inf
        for ray in range(5 * count if count else 2):
            angle, weight = ray * math.pi, 1.0
            if count:
                left, width = panels[ray // 5, _LEFT], panels[ray // 5, _WIDTH]
                angle, weight = left + width * (ray % 5) / 4, width * _BOOLE[ray % 5]
            _aim(model, angle, _ROUNDING)
            _along_ray(model.line, model.state, model.betas, nodes[used:])
            start, used = used, used + int(model.state[_NODES])
            for node in range(start, min(used, len(nodes))):
                nodes[node, 1] += math.log(weight)
                nodes[node, 2] = angle
    return nodes


@_entry
def likeliest_angles(score: Floats, information: Floats, models: Models, radius: float) -> Floats:
    """For each candidate, the direction of beta in which the likelihood is greatest.

    At this `radius` the prior on xi must be as good as flat.
    """
    angles, panels = np.empty(len(models.betas)), np.empty((_MOST_PANELS, _COLUMNS))
    for which in range(len(angles)):
        model = _model(score, information, models, which)
        angles[which], model.state[_REACH] = 0.0, radius
        if model.betas == 1:
            continue
        angle, best, stride = _around(model, panels, np.bool_(True))[1], -math.inf, 0.1
        while stride > 1e-10:
            centre = angle
            for other in (centre, centre - stride, centre + stride):
                _aim(model, other, _ROUNDING)
                value = _given_radius(model.line, radius)[0]
                if value > best:
                    angle, best = other, value
            stride /= 2
        angles[which] = angle
    return angles
