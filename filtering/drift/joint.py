"""The best combinations of one set for each series, by the product (7.5), with no sampling."""

from collections.abc import Iterator
from heapq import heappop, heappush

import numpy as np

from ..priors import Floats


def best_combinations(scores: Floats) -> Iterator[tuple[int, ...]]:
    """Every choice of a column in each row, from the largest sum down.

    A combination is reached once, from the one that ranks its last changed row a place higher.
    """
    order = np.argsort(-scores, axis=1, kind="stable")
    ranked, rows = np.take_along_axis(scores, order, 1), np.arange(len(scores))
    waiting = [(0.0, (0,) * len(scores), 0)]
    while waiting:
        loss, ranks, last = heappop(waiting)
        yield tuple(order[rows, ranks].tolist())
        for row in range(last, len(scores)):
            if (rank := ranks[row]) + 1 < scores.shape[1]:
                lower = (*ranks[:row], rank + 1, *ranks[row + 1 :])
                heappush(waiting, (loss + ranked[row, rank] - ranked[row, rank + 1], lower, row))
