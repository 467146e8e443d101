"""Is a model any good? What it expected each price to be, beside what traded.

One pack of lanes is drawn from the posterior at each kept trade, and reweighted until the next. So
a prediction uses no later price.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from ..history import History
from ..kernels import RHO, PackLaw
from ..lanes import lane_table
from ..noise import log_noise_table
from ..packs import NO_BELIEF, Belief, Runner, pack_lanes
from ..plan import Lattice
from ..priors import Floats
from ..result import Result
from ..simd import WIDTH
from .posteriors import draw

_WARM_UP = 150  # Trades, after which a lane has forgotten where it started.
_CHECKED = 2000
_SHOWN = 1e-4  # The chance that may be left out at each end of a table.
_DEAF = 1 - 1e-6  # A rho under which a price says nothing.


class Prediction(NamedTuple):
    first: int  # The lowest price, in ticks.
    chances: Floats


class Pit(NamedTuple):
    """Where each price fell in its predicted distribution: uniform if the model is true."""

    values: "pd.Series[float]"  # By trade.

    def histogram(self, trade: int | None = None, bins: int = 20) -> "pd.Series[float]":
        """Counts up to a trade, by each bin's middle."""
        counts, edges = np.histogram(self.values.loc[:trade], bins, (0, 1))
        return pd.Series(counts, (edges[1:] + edges[:-1]) / 2)

    def p_value(self, trade: int | None = None) -> float:
        """The chance of a histogram this uneven under the model (chi-square, 20 bins)."""
        from scipy.special import chdtrc  # Slow to import.

        counts = self.histogram(trade).to_numpy()
        if not counts.any():
            return 1.0
        return float(chdtrc(len(counts) - 1, ((counts - counts.mean()) ** 2).sum() / counts.mean()))


def next_price(result: Result, trade: int, candidate: str | None = None) -> pd.DataFrame:
    """The `chance` of each `price` at this trade, given its wait and factors, and which `traded`.

    It is empty where the value starts afresh. The default candidate is the last leader.
    """
    row, runner = result.row(trade), _runner(result, lambda: False)
    rows = [row] if runner.history.years[row] >= 0 else []
    ticks, chances = np.empty(0, np.int64), np.empty(0)
    for first, chances in _predictions(result, runner, rows, candidate, np.random.default_rng(0)):
        ticks, below = first + np.arange(len(chances)), np.cumsum(chances)
        shown = (below > _SHOWN) & (below - chances < 1 - _SHOWN)
        if (traded := runner.history.ticks[row]) not in ticks:
            ticks, chances, shown = np.r_[ticks, traded], np.r_[chances, 0], np.r_[shown, True]
        shown |= ticks == traded
        ticks, chances = ticks[shown], chances[shown]
    price = np.round(ticks * result.plan.lattice.tick, 12)
    table = {"price": price, "chance": chances, "traded": ticks == runner.history.ticks[row]}
    return pd.DataFrame(table).sort_values("price", ignore_index=True)


def pit(
    result: Result, candidate: str | None = None, stopped: Callable[[], bool] = lambda: False
) -> Pit:
    """The randomised probability integral transform, on up to 2,000 evenly spread trades."""
    runner, random = _runner(result, stopped), np.random.default_rng(0)
    rows = np.flatnonzero(runner.history.years[: len(result.trades)] >= 0)
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _CHECKED)).round().astype(int)]
    values, predictions = [], _predictions(result, runner, rows.tolist(), candidate, random)
    for traded, (first, chances) in zip(runner.history.ticks[rows], predictions, strict=True):
        ticks = first + np.arange(len(chances))
        below, at = chances[ticks < traded].sum(), chances[ticks == traded].sum()
        values.append(min(1.0, below + random.random() * at))
    return Pit(pd.Series(np.array(values, float), pd.Index(rows + 1, name="trade"), name="pit"))


def _runner(result: Result, stopped: Callable[[], bool]) -> Runner:
    if result.start:
        raise InputError("predictions need a result that starts at the first trade")
    return Runner(History.of(result.trades, result.plan.lattice), stopped)


def _predictions(
    result: Result,
    runner: Runner,
    rows: Sequence[int],
    name: str | None,
    random: np.random.Generator,
) -> Iterator[Prediction]:
    """For these rising rows, none of which starts afresh."""
    column, kept = result.column(name), np.array(list(result.snapshots))
    plan = result.plan.of(result.candidates[column])
    blocks = kept[np.searchsorted(kept, rows, "right") - 1]
    for at in np.unique(blocks).tolist():
        model = result.snapshots[at][column].parameters()
        values = draw(plan, result.candidates[column], model, WIDTH, random)
        packs = pack_lanes(plan.lattice, lane_table(plan, values))
        noise = _Noise(plan.lattice, values["rho"])
        (belief,), _ = runner.filter(packs, [NO_BELIEF], max(0, at - _WARM_UP), at)
        log_weights = np.zeros(WIDTH)
        for row in np.array(rows)[blocks == at].tolist():
            if row > at:
                (belief,), out = runner.filter(packs, [belief], at, row)
                log_weights, at = log_weights + out[0].sum(axis=0), row
            weights = np.exp(log_weights - log_weights.max())
            yield noise.added(_moved(runner, packs[0], belief, row), weights / weights.sum())


def _moved(runner: Runner, law: PackLaw, belief: Belief, row: int) -> Belief:
    """The value's distribution before a trade's price: the filter's own step, with deaf noise."""
    parameters = law.parameters.copy()
    parameters[RHO] = _DEAF
    deaf = law._replace(parameters=parameters, log_near=np.zeros_like(law.log_near))
    blind = runner.history.part(row, row + 1)
    blind.ticks[0] = runner.history.ticks[row - 1]
    return Runner(blind, runner.stopped).filter([deaf], [belief], 0, 1)[0][0]


class _Noise:
    """The law of `log_noise_table` at every price, where the kernel needs only the one traded."""

    def __init__(self, lattice: Lattice, rho: Floats) -> None:
        self._lattice, step = lattice, lattice.cluster_step
        self._reach = step + min(5000, int(12 / -np.log(rho.max())))
        near = log_noise_table(rho, step, lattice.cluster_odd, lattice.cluster_even)
        distance = np.abs(np.arange(-self._reach, self._reach + 1))
        beyond = np.maximum(0, distance - step)[:, None] * np.log(rho)
        self._laws = np.exp(near[:, np.minimum(distance, step)] + beyond)  # (kind, move, lane)

    def added(self, value: Belief, weights: Floats) -> Prediction:
        """The price's distribution, given the value's in each lane and the lanes' weights."""
        nodes, step = self._lattice.nodes_per_tick, self._lattice.cluster_step
        rounded = (value.first + nodes // 2 + np.arange(value.mass.shape[1])) // nodes
        starts = np.flatnonzero(np.diff(rounded, prepend=rounded[0] - 1))
        by_tick = np.add.reduceat(value.mass.sum(axis=0, dtype=float), starts) * weights
        spread = self._laws @ by_tick.T  # By (kind, move, rounded value).
        places = np.add.outer(np.arange(spread.shape[1]), np.arange(len(by_tick))).ravel()
        by_kind = np.array([np.bincount(places, kind.ravel()) for kind in spread], float)
        ticks = rounded[0] - self._reach + np.arange(by_kind.shape[1])
        kinds = np.where(ticks % step, 0, 2 - ticks // step % 2)
        return Prediction(int(ticks[0]), by_kind[kinds, np.arange(len(ticks))])
