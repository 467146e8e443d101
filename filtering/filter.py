"""The online filter: feed it trades, and get every candidate's evidence after each."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from .evidence import ERROR, LOG_EVIDENCE, MEAN, SQUARE, Evidence, GridSum
from .history import History
from .integral import Integral
from .memory import Shelf
from .packs import THROUGHOUT, Runner, available_cores
from .plan import Plan
from .priors import Floats
from .result import Curves, Result, Snapshots
from .reuse import Reusing
from .sampled import Sampled
from .settings import PAPER_CANDIDATES, Candidate, Factor
from .trades import Trades

# Trades × hidden states × nodes per tick. With less, models mostly wait for each other's Python.
_WORTH_THREADS = 8000


class Model(NamedTuple):
    """Candidates that are the same model share its work."""

    plan: Plan  # With its own parts.
    factors: frozenset[Factor]

    @classmethod
    def of(cls, plan: Plan, candidate: Candidate) -> "Model":
        return cls(plan.of(candidate), plan.acting(candidate.factors))

    @property
    def is_sampled(self) -> bool:
        return self.plan.evidence == "integral" and not self.plan.fits_a_grid(self.factors)

    @property
    def size(self) -> tuple[int, int]:
        return self.plan.background.states, len(self.factors)

    def start(self, shelf: Shelf | None) -> Evidence | Sampled:
        if self.is_sampled:
            return Sampled(self.plan)
        if self.plan.evidence == "sum":
            return GridSum(self.plan)
        return Reusing(self.plan, shelf) if shelf else Integral(self.plan)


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
        shelf: Shelf | None = None,
        depths: Floats = THROUGHOUT,
    ) -> None:
        self.plan, self.candidates = plan, tuple(candidates)
        self._threads = threads or available_cores()
        self._history, self._depths = History(plan.lattice), depths
        self._whole = [Model.of(plan, candidate) for candidate in self.candidates]
        self._models = [Model(whole.plan, frozenset()) for whole in self._whole]
        self._running = {model: model.start(shelf) for model in dict.fromkeys(self._models)}

    @property
    def position(self) -> int:
        """The number of trades so far."""
        return self._history.length

    def update(
        self, trades: Trades | pd.DataFrame, stopped: Callable[[], bool] = lambda: False
    ) -> Result:
        """The answers after each of these trades. Raises `Cancelled` once `stopped()` is true."""
        trades = Trades.of(trades, self.plan.lattice.factors)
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
        posteriors = {m: each.parameters() for m, each in self._running.items() if self.position}
        last = tuple(posteriors[model] for model in self._models if posteriors)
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
            runner = Runner(self._history, stopped, packs, self._threads, self._depths)
            for begin, end in pairwise(cuts):
                acted = frozenset(f for f, t in first_active.items() if t <= begin)
                self._branch(acted, begin, runner)
                # The largest model goes first, as it takes longest.
                order = sorted(self._running, key=attrgetter("size"), reverse=True)
                states = max(model.plan.background.states for model in order)
                work = (end - begin) * states * self.plan.lattice.nodes_per_tick
                each = models.map if self._threads > 1 and work >= _WORTH_THREADS else map
                done = each(lambda model, end=end: self._running[model].advance(runner, end), order)
                by_model = dict(zip(order, done, strict=True))
                for column, model in enumerate(self._models):
                    rows[begin - start : end - start, column], taken = by_model[model]
                    for trade, snapshot in taken.items():
                        snapshots[trade] = (*snapshots.get(trade, ()), snapshot)
        return snapshots

    def _branch(self, acted: frozenset[Factor], position: int, runner: Runner) -> None:
        """Give each candidate the factors of its own that have acted by now."""
        models = [Model(whole.plan, whole.factors & acted) for whole in self._whole]
        running = {}
        for model, before in zip(models, self._models, strict=True):
            smaller = self._running[before]
            if model in running or model in self._running:
                running.setdefault(model, self._running.get(model))
            elif model.is_sampled and not before.is_sampled:
                running[model] = Sampled.beyond(*model, smaller.parameters(), position)
            else:
                running[model] = smaller.widened(model.factors, runner)
        self._running, self._models = running, models
