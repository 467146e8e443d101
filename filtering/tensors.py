"""Linear maps along the axes of a grid, and sparse subsets of it that determine the rest."""

from collections.abc import Sequence
from functools import cache, lru_cache, reduce
from math import prod

import numpy as np
from numpy.typing import NDArray

from . import chebyshev
from .priors import Floats
from .simd import WIDTH, aligned
from .stage_two import ONE, OTHER, Chain, follow

Step = tuple[int, Floats, int]  # A stack of matrices, between the sizes before and after it.


def along_axes(matrices: Sequence[Floats | None], shape: Sequence[int]) -> list[Step]:
    """The steps that apply each matrix along its axis of an array of this shape, last axis first.

    None changes nothing. A stack of matrices has one for each point of the next axis.
    """
    steps, after = [], 1
    for axis in reversed(range(len(shape))):
        if (matrix := matrices[axis]) is not None and matrix.size > 1:
            stack = matrix if matrix.ndim == 3 else matrix[None]
            steps.append((prod(shape[:axis]), stack, after // len(stack)))
        after *= shape[axis] if matrix is None else matrix.shape[-2]
    return steps


def chained(steps: Sequence[Step]) -> tuple[Chain, int]:
    """The steps as the kernels take them, and the most values that any of them reads or writes."""
    table, start, room = [], 0, 0
    for before, stack, after in steps:
        count, rows, columns = stack.shape
        table.append((before, rows, columns, count, after, start))
        start, room = start + stack.size, max(room, before * max(rows, columns) * count * after)
    numbers = np.concatenate([np.empty(0), *(stack for _, stack, _ in steps)], axis=None)
    return Chain(np.array(table, np.int64).reshape(-1, 6), numbers), room


class SparseGrid:
    """The part of a Chebyshev product grid that fixes every term but those of high mixed order.

    A term stays if the `norm` of its orders, each as a share of its axis's highest, is at most 1.
    With an infinite norm it is the whole grid, whose points may then be any.
    """

    def __init__(self, shape: tuple[int, ...], norm: float) -> None:
        self.shape, self.size, self._steps = shape, prod(shape), []
        self.kept = np.arange(self.size)
        if norm < np.inf:
            ranks, differences, evaluations = zip(*map(_newton, shape), strict=True)
            orders = [(rank / max(1, len(rank) - 1)) ** norm for rank in ranks]
            mask = reduce(np.add.outer, orders) <= 1 + 1e-9
            masking = (1, mask.reshape(-1, 1, 1).astype(float), 1)
            self._steps = [
                *along_axes(differences, shape),
                masking,
                *along_axes(evaluations, shape),
            ]
            self.kept = np.flatnonzero(mask)
        self._chain = chained(self._steps)[0]

    def steps(self, copies: int) -> list[Step]:
        """From so many grids that are zero but for their kept points, to the same filled in."""
        return [(copies * before, stack, after) for before, stack, after in self._steps]

    def fill(self, values: Floats) -> Floats:
        """From values by (row, kept point) to values by (row, point)."""
        grids = np.zeros((len(values), self.size))
        grids[:, self.kept] = values
        return self._mapped(grids, transposed=False)

    def on_kept(self, weights: Floats) -> Floats:
        """The transpose of `fill`: weights by (row, kept point) that do what these do."""
        return self._mapped(weights, transposed=True)[:, self.kept]

    def _mapped(self, grids: Floats, transposed: bool) -> Floats:
        if not self._steps:
            return grids
        work, mapped = aligned((OTHER + 1, self.size), float), np.empty_like(grids)
        for first in range(0, len(grids), WIDTH):
            some = grids[first : first + WIDTH]
            work[ONE] = 0
            work[ONE, :, : len(some)] = some.T
            end = follow(work, ONE, self._chain, transposed)
            mapped[first : first + WIDTH] = work[end, :, : len(some)].T
        return mapped


sparse_grid = lru_cache(256)(SparseGrid)


@cache
def _newton(count: int) -> tuple[NDArray[np.intp], Floats, Floats]:
    """Each node's rank in a Leja order from the centre, and the maps to and from Newton's form.

    A node's divided difference uses only nodes of lower rank, so the missing ones do no harm.
    """
    nodes = chebyshev.nodes(chebyshev.Span(-2.0, 2.0, count))
    evaluation, rank, basis = np.zeros((count, count)), np.zeros(count, np.intp), np.ones(count)
    for order in range(count):
        node = np.argmax(np.abs(basis).round(9)) if order else count // 2
        rank[node], evaluation[:, node] = order, basis
        basis = basis * (nodes - nodes[node])
    return rank, np.linalg.inv(evaluation).astype(float), evaluation
