"""Run a simulation again with other seeds, to see how much of its curves is luck.

Only one seed is with the job store at a time, so a repeat takes no more turns than any other job.
"""

from collections.abc import Callable

import numpy as np
from cachetools import LRUCache, cached

from ..data import Settings, Simulation, Tape, mark_news, simulate, with_factors
from ..filtering import Candidate, InputError, Result, Trades, make_plan
from ..filtering.priors import Floats
from .answers import Answers
from .jobs import Job, JobStore
from .origin import Loaded, drawer_of, tape_settings

SEEDS = 100
MOST_TRADES = 30_000  # Each seed is drawn between two frames, so it must be quick.
_POINTS, _MOST_CANDIDATES = 200, 16
_KEPT_TRADES = 1_000_000
_VISIBLE = 0.03  # An error in a probability that would show in the fan.


class Repeats:
    """It moves on only when ticked, so a tab that has gone starts nothing more."""

    def __init__(self, store: JobStore, loaded: Loaded, seeds: int = SEEDS) -> None:
        truth, count = loaded.tape.truth, len(loaded.tape.trades)
        if truth is None:
            raise InputError(
                "reveal the mystery first"
                if loaded.tape.simulated
                else "only simulated trades can be repeated"
            )
        if count > MOST_TRADES:
            raise InputError(f"at most {MOST_TRADES:,} trades can be repeated, not {count:,}")
        if (candidates := len(loaded.settings.candidates)) > _MOST_CANDIDATES:
            raise InputError(
                f"at most {_MOST_CANDIDATES} candidates can be repeated, not {candidates}"
            )
        self._store, self._truth, self._draw = store, truth, drawer_of(loaded)
        self._job: Job | None = None
        self.settings, self.seeds, self.is_running = loaded.settings, seeds, True
        self._quick = _unrefined(loaded)
        # Evenly spread, and on both sides of each edge of news, where the curves turn.
        edges = [(period.first, period.last + 1) for period in loaded.tape.periods]
        numbers = np.append(np.linspace(1, count, _POINTS), edges)
        self.trades = np.unique(numbers.clip(1).round().astype(np.intp))  # Numbered from 1.
        # If not, each seed has its news at other trades.
        self.has_fixed_news = self._draw is simulate and loaded.settings.news.is_empty
        self.paths: list[Floats] = []  # For each seed, probabilities by (trade, candidate).
        self.failures: list[str] = []

    def tick(self) -> None:
        if (job := self._job) and (job.finished or job.error):
            self._release()
            if not (job.finished and job.best):
                self.failures.append(str(job.error))
            elif job.settings.grid != self.settings.grid and self._doubt(job.best) > _VISIBLE:
                self._job = self._store.subscribe(job.trades, self.settings)
            else:
                answers = Answers(job.best, self.settings.candidates)
                self.paths.append(answers.probability(self.trades - 1))
        done = len(self.paths) + len(self.failures)
        self.is_running = self.is_running and done < self.seeds
        if self.is_running and self._job is None:
            simulation = self._truth.replace(seed=self._truth.seed + 1 + done)
            try:
                trades = _drawn(self._draw, simulation, _of_tape(self.settings))
                self._job = self._store.subscribe(trades, self._quick)
            except InputError as error:
                self.failures.append(str(error))

    def cancel(self) -> None:
        """The paths so far are kept."""
        self.is_running = False
        self._release()

    @property
    def wins(self) -> list[int]:
        """For each candidate, with how many seeds it leads at the end. A tie counts for all."""
        ends = np.reshape([path[-1] for path in self.paths], (-1, len(self.settings.candidates)))
        return np.isclose(ends, ends.max(axis=1, keepdims=True)).sum(axis=0).tolist()

    def _doubt(self, result: Result) -> float:
        """How far numerical error could move a last probability."""
        assert result.accuracy is not None
        last = result.curves.take(-1).probability(self.settings.candidates)
        return float((last * (result.accuracy.error @ last)).max())

    def _release(self) -> None:
        if self._job:
            self._store.release(self._job)
        self._job = None


def _unrefined(loaded: Loaded) -> Settings:
    """A fine lattice is much of a run's work, and is for factors too large to show here."""
    settings = loaded.settings
    if settings.grid.nodes_per_tick:
        return settings
    if settings.integrates_background or not settings.market.is_papers:  # Planning would be slow.
        return settings
    nodes = make_plan(loaded.tape.trades, settings).grid_nodes
    return settings.replace(grid={"nodes_per_tick": nodes})


def _of_tape(settings: Settings) -> Settings:
    """Just what a tape depends on, so that other priors find the same one."""
    factors = Candidate(name="all", factors=settings.factors)
    return Settings(
        **tape_settings(settings), factor_rules=settings.factor_rules, candidates=(factors,)
    )


@cached(LRUCache(_KEPT_TRADES, getsizeof=lambda trades: len(trades) + 1000))
def _drawn(
    draw: Callable[[Simulation], Tape], simulation: Simulation, settings: Settings
) -> Trades:
    """The same object for all tabs, so that a class shares the jobs."""
    tape = mark_news(draw(simulation), settings.news, settings.market.break_minutes)
    return with_factors(tape, settings).trades
