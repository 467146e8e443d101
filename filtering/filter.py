"""The online filter: feed it trades, and get every candidate's evidence after each."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from .evidence import ERROR, LOG_EVIDENCE, MEAN, SQUARE, Evidence, GridSum
from .history import History
from .integral import Integral
from .packs import Runner, available_cores
from .plan import Plan
from .priors import Floats
from .result import Curves, Result, Snapshots
from .settings import PAPER_CANDIDATES, Candidate, Factor
from .trades import Trades

Model = frozenset[Factor]
# Trades × hidden states × nodes per tick. With less, models mostly wait for each other's Python.
_WORTH_THREADS = 8000


@cache
def _blas() -> ThreadpoolController:
    """Its own threads would only spin against the filter's."""
    return ThreadpoolController().select(user_api="blas")


class Filter:
    """Any split of the trades into updates gives the same answers, on any number of threads.

    `copy.deepcopy` gives a filter that goes on independently. After an update has been cancelled
    the filter is of no further use.
    """

    def __init__(
        self,
        plan: Plan,
        candidates: Iterable[Candidate] = PAPER_CANDIDATES,
        threads: int | None = None,
    ) -> None:
        self.plan, self.candidates = plan, tuple(candidates)
        self._threads = threads or available_cores()
        self._history = History(plan.lattice)
        kind = Integral if plan.evidence == "integral" else GridSum
        self._running: dict[Model, Evidence] = {frozenset(): kind(plan)}
        self._acted: Model = frozenset()

    @property
    def position(self) -> int:
        """The number of trades so far."""
        return self._history.length

    def update(
        self, trades: Trades | pd.DataFrame, stopped: Callable[[], bool] = lambda: False
    ) -> Result:
        """The answers after each of these trades. Raises `Cancelled` once `stopped()` is true."""
        trades = Trades.of(trades)
        start = self.position
        rows = np.empty((len(trades), len(self.candidates), 4))
        snapshots: Snapshots = {}
        if len(trades):
            self._history.extend(trades)
            snapshots = self._run(start, rows, stopped)
        node = self.plan.lattice.tick / self.plan.grid_nodes
        curves = Curves(
            log_evidence=rows[..., LOG_EVIDENCE],
            value=self._history.ticks[start : self.position, None] * self.plan.lattice.tick
            + node * rows[..., MEAN],
            value_sd=node * np.sqrt(np.maximum(0, rows[..., SQUARE] - rows[..., MEAN] ** 2)),
            error=rows[..., ERROR],
        )
        models = [self._acted.intersection(candidate.factors) for candidate in self.candidates]
        posteriors = {model: self._running[model].parameters() for model in models if self.position}
        last = tuple(posteriors[model] for model in models if posteriors)
        return Result(trades, self.candidates, self.plan, curves, last, snapshots, start)

    def _run(self, start: int, rows: Floats, stopped: Callable[[], bool]) -> Snapshots:
        first_active, snapshots = self._history.first_active, {}
        cuts = sorted({start, self.position, *(t for t in first_active.values() if t > start)})
        # Models wait for packs, so the two cannot share a pool.
        with (
            _blas().limit(limits=1),
            ThreadPoolExecutor(self._threads) as models,
            ThreadPoolExecutor(self._threads) as packs,
        ):
            runner = Runner(self._history, stopped, packs, self._threads)
            for begin, end in pairwise(cuts):
                self._branch(frozenset(f for f, t in first_active.items() if t <= begin), runner)
                # The largest model goes first, as it takes longest.
                order = sorted(self._running, key=len, reverse=True)
                work = (
                    (end - begin) * self.plan.background.states * self.plan.lattice.nodes_per_tick
                )
                each = models.map if self._threads > 1 and work >= _WORTH_THREADS else map
                done = each(lambda model, end=end: self._running[model].advance(runner, end), order)
                by_model = dict(zip(order, done, strict=True))
                for column, candidate in enumerate(self.candidates):
                    model = self._acted.intersection(candidate.factors)
                    rows[begin - start : end - start, column], taken = by_model[model]
                    for trade, snapshot in taken.items():
                        snapshots[trade] = (*snapshots.get(trade, ()), snapshot)
        return snapshots

    def _branch(self, acted: Model, runner: Runner) -> None:
        """Give each candidate the factors of its own that have acted by now."""
        running = {}
        for candidate in self.candidates:
            model = acted.intersection(candidate.factors)
            if model not in running:
                smaller = self._running[model & self._acted]
                running[model] = self._running.get(model) or smaller.widened(model, runner)
        self._running, self._acted = running, acted
