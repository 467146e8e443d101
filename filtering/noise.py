"""The law of a price given the rounded value: doubly geometric noise, then clustering."""

import numpy as np
from numpy.typing import NDArray

from .priors import Floats


def log_noise_table(rho: Floats, step: int, odd: float, even: float) -> Floats:
    """log P(price | rounded value), with axes (kind of price, distance in ticks, *rho's).

    The kinds are: not a multiple of `step`, an odd multiple, an even multiple. A multiple collects
    from the step - 1 ticks on each side. Beyond a distance of `step`, each tick costs a factor rho.
    """
    distance, source = np.ogrid[: step + 1, 1 - step : step]
    moves = np.abs(distance + source).reshape(step + 1, -1, *[1] * rho.ndim)
    geometric = np.log1p(-rho) + np.where(moves == 0, 0.0, np.log(0.5) + moves * np.log(rho))
    direct = geometric[:, step - 1]
    gathered = np.logaddexp.reduce(np.delete(geometric, step - 1, axis=1), axis=1)
    with np.errstate(divide="ignore"):
        multiples = [np.logaddexp(direct, np.log(chance) + gathered) for chance in (odd, even)]
    return np.stack([np.log1p(-odd - even) + direct, *multiples])


def cluster_chances(ticks: NDArray[np.int64], step: int) -> tuple[float, float]:
    """(cluster_odd, cluster_even) from relative frequencies.

    Without clustering, 1 / (2 step) of prices are odd multiples and as many are even ones; the
    excess came from the other 1 - 1 / step. One trade of each remainder is added, so that the
    chances never sum to 1.
    """
    if step == 1:
        return 0.0, 0.0
    share = (np.bincount(ticks % (2 * step), minlength=2 * step) + 1) / (len(ticks) + 2 * step)
    moved = max(0.0, (share[0] + share[step] - 1 / step) / (1 - 1 / step))
    odd = float(np.clip((share[step] - 0.5 / step) / (1 - 1 / step), 0, moved))
    return odd, float(moved - odd)
