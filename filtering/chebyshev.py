"""Polynomial interpolation on Chebyshev nodes, and how many nodes it needs."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from .priors import Floats
from .simd import kernel


class Span(NamedTuple):
    """An interval of an axis's coordinate, with a number of points on it."""

    low: float
    high: float
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]

    @property
    def width(self) -> float:
        return self.high - self.low

    def stretch(self, unit: Floats) -> Floats:
        """Map [-1, 1] onto the interval."""
        return 0.5 * (self.low + self.high) + 0.5 * self.width * unit


@cache
def _angles(count: int) -> Floats:
    return np.pi * (np.arange(count, 0, -1) - 0.5) / count


@cache
def to_coefficients(count: int) -> Floats:
    """The matrix from values at the nodes to Chebyshev coefficients."""
    matrix = 2 / count * np.cos(np.outer(np.arange(count), _angles(count)))
    matrix[0] /= 2
    return matrix


@lru_cache(1024)
def nodes(span: Span) -> Floats:
    return span.stretch(np.cos(_angles(span.count)))


def interpolation(span: Span, points: Floats) -> Floats:
    """The matrix from values at the span's nodes to values at points, which are moved into it."""
    if span.count == 1:
        return np.ones((len(points), 1))
    matrix = np.zeros((points.size, span.count))
    _interpolate(
        matrix, float(span.low), float(span.high), points.ravel(), to_coefficients(span.count)
    )
    return matrix.reshape(*points.shape, -1)


@kernel
def _interpolate(matrix: Floats, low: float, high: float, points: Floats, terms: Floats) -> None:
    """Add Chebyshev polynomials at the points, moved into the range, times `terms` to `matrix`."""
    for point in range(len(points)):
        x = min(1.0, max(-1.0, (2 * points[point] - (low + high)) / (high - low)))
        before, here = x, 1.0
        for order in range(len(terms)):
            for node in range(len(terms)):
                matrix[point, node] += here * terms[order, node]
            before, here = here, 2 * x * here - before


def error_with(sizes: Floats, count: int) -> float:
    """The error to expect from `count` nodes, given the sizes of the known coefficients.

    That is about the first coefficient left out. Past the known ones, their decay since the
    parabola's term is carried on.
    """
    envelope = (np.maximum.accumulate(sizes[::-1])[::-1] + 1e-300).tolist()
    last = len(envelope) - 1
    if count <= last:
        return 1.5 * envelope[count]
    recent = [k for k in (last - 1, last) if k > 2]
    if not recent:
        return envelope[last] * 0.3 ** (count - last)
    decay = min(
        0.8,
        max(
            (envelope[k] / envelope[j]) ** (1 / (k - j)) for k in recent for j in (2, max(2, k - 3))
        ),
    )
    return 1.5 * max(envelope[k] * decay ** (count - k) for k in recent)
