"""Linear maps along the axes of a grid, and sparse subsets of it that determine the rest."""

from collections.abc import Sequence
from functools import cache, reduce
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import chebyshev
from .priors import Floats


def along_axes(
    matrices: Sequence[Floats | None], values: NDArray[Any], transposed: bool = False
) -> NDArray[Any]:
    """Apply each matrix along its axis of `values`, last axis first; or the transpose of all that.

    None changes nothing. A stack of matrices has one for each point of the next axis. The products
    are small, one for each leading index, so a trade's bits do not depend on its neighbours.
    """
    shape = list(values.shape)
    first = len(shape) - len(matrices)
    for axis, matrix in list(enumerate(matrices, first))[:: 1 if transposed else -1]:
        if matrix is None or matrix.size == 1:
            continue
        matrix = (matrix.mT if transposed else matrix).astype(values.dtype, copy=False)
        size, after = shape[axis], prod(shape[axis + 1 :])
        shape[axis] = matrix.shape[-2]
        if matrix.ndim == 3:
            blocks = values.reshape(-1, size, len(matrix), after // len(matrix))
            values = np.empty((len(blocks), shape[axis], *blocks.shape[2:]), values.dtype)
            np.matmul(matrix, blocks.swapaxes(1, 2), out=values.swapaxes(1, 2))
        elif after == 1:
            values = values.reshape(-1, prod(shape[first:axis]), size) @ matrix.T
        else:
            values = matrix @ values.reshape(-1, size, after)
    return values.reshape(shape)


class SparseGrid:
    """The part of a Chebyshev product grid that fixes every term but those of high mixed order.

    A term stays if the `norm` of its orders, each as a share of its axis's highest, is at most 1.
    With an infinite norm it is the whole grid, whose points may then be any.
    """

    def __init__(self, shape: tuple[int, ...], norm: float) -> None:
        self.shape = shape
        self._mask = np.ones(shape, bool)
        self._differences = self._evaluations = ()
        if norm < np.inf:
            ranks, self._differences, self._evaluations = zip(*map(_newton, shape), strict=True)
            orders = [(rank / max(1, len(rank) - 1)) ** norm for rank in ranks]
            self._mask = reduce(np.add.outer, orders) <= 1 + 1e-9
        self.kept = np.flatnonzero(self._mask)

    def fill(self, values: Floats) -> Floats:
        """From values by (..., kept point) to values by (..., *shape)."""
        if not self._differences:
            return values.reshape(*values.shape[:-1], *self.shape)
        grid = np.zeros((*values.shape[:-1], self._mask.size))
        grid[..., self.kept] = values
        terms = along_axes(self._differences, grid.reshape(*values.shape[:-1], *self.shape))
        return along_axes(self._evaluations, terms * self._mask)

    def on_kept(self, weights: NDArray[Any]) -> Floats:
        """The transpose of `fill`: weights by (..., kept point) that do what these do."""
        leading = weights.shape[: -len(self.shape)]
        if not self._differences:
            return weights.reshape(*leading, -1)
        terms = along_axes(self._evaluations, weights.astype(float, copy=False), transposed=True)
        grid = along_axes(self._differences, terms * self._mask, transposed=True)
        return grid.reshape(*leading, -1)[..., self.kept]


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
