"""Linear maps along the axes of a grid, and sparse subsets of it that determine the rest."""

from collections.abc import Sequence
from functools import cache, reduce
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import chebyshev
from .priors import Floats


def along_axes(matrices: Sequence[Floats | None], values: NDArray[Any]) -> NDArray[Any]:
    """Apply each matrix along its axis of `values`, counted from the end. None changes nothing.

    The products are small, one for each leading index, so BLAS stays on this thread and a trade's
    bits do not depend on its neighbours.
    """
    shape, after = list(values.shape), 1
    first = len(shape) - len(matrices)
    for axis in range(len(shape) - 1, first - 1, -1):
        if (matrix := matrices[axis - first]) is not None and matrix.size > 1:
            if after == 1:
                values = values.reshape(-1, prod(shape[first:axis]), shape[axis]) @ matrix.T
            else:
                values = matrix @ values.reshape(-1, shape[axis], after)
            shape[axis] = len(matrix)
        after *= shape[axis]
    return values.reshape(shape)


class SparseGrid:
    """The part of a Chebyshev product grid that fixes every term but those of high mixed order.

    Such terms matter only in the box's corners, where the posterior is not. Unless `thinned`, it is
    the whole grid, whose points may then be any.
    """

    def __init__(self, shape: tuple[int, ...], thinned: bool) -> None:
        self.shape = shape
        self._mask = np.ones(shape, bool)
        self._differences = self._evaluations = None
        if thinned:
            ranks, differences, evaluations = zip(*map(_newton, shape), strict=True)
            orders = [(rank / max(1, len(rank) - 1)) ** 2 for rank in ranks]
            self._mask = reduce(np.add.outer, orders) <= 1 + 1e-9
            self._differences, self._evaluations = differences, evaluations
        self.kept = np.flatnonzero(self._mask)

    def fill(self, values: NDArray[Any]) -> NDArray[Any]:
        """From values by (..., kept point) to values by (..., *shape)."""
        if self._differences is None or self._evaluations is None:
            return values.reshape(*values.shape[:-1], *self.shape)
        grid = np.zeros((*values.shape[:-1], self._mask.size))
        grid[..., self.kept] = values
        terms = along_axes(self._differences, grid.reshape(*values.shape[:-1], *self.shape))
        return along_axes(self._evaluations, terms * self._mask)

    def on_kept(self, weights: Floats) -> Floats:
        """The transpose of `fill`: weights by (row, kept point) that do what these do on the grid."""
        if self._differences is None or self._evaluations is None:
            return weights
        terms = along_axes([m.T for m in self._evaluations], weights.reshape(-1, *self.shape))
        grid = along_axes([m.T for m in self._differences], terms * self._mask)
        return grid.reshape(len(weights), -1)[:, self.kept]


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
    return rank, np.linalg.inv(evaluation), evaluation
