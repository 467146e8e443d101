"""A whole run: plan, filter, check the accuracy, and refine what was left automatic."""

from collections.abc import Callable, Generator
from dataclasses import replace
from math import ceil
from time import perf_counter

import numpy as np
import pandas as pd

from .accuracy import assess
from .cost import check_cost
from .depths import depths_by_trade
from .filter import Filter
from .memory import Memory, Shelf
from .planning import make_plan
from .refinement import refined
from .result import Curves, Result
from .settings import ModelSettings
from .trades import Trades

_BLOCK_SECONDS = 0.15
_PASSES = 5


def compare(
    trades: Trades | pd.DataFrame,
    settings: ModelSettings | None = None,
    memory: Memory | None = None,
    threads: int | None = None,
) -> Result:
    """Every candidate's evidence after every trade.

    With a `memory`, a new prior costs less. By default there is a thread for each core.
    """
    settings = settings or ModelSettings()
    trades = Trades.of(trades, settings.factors)
    *_, result = run_in_steps(trades, settings, memory=memory, threads=threads, block=len(trades))
    return result


def run_in_steps(
    trades: Trades,
    settings: ModelSettings,
    stopped: Callable[[], bool] = lambda: False,
    block: int = 64,
    memory: Memory | None = None,
    threads: int | None = None,
) -> Generator[Result, None, None]:
    """The result so far, a few times a second, starting with `block` trades.

    A refined plan starts again from the first trade. Only the last result has an `accuracy`.
    """
    plan = make_plan(trades, settings, stopped, threads)
    check_cost(trades, plan, settings.candidates)
    shelf = Shelf(memory, trades) if memory else None
    for passes_left in range(_PASSES - 1, -1, -1):
        depths = depths_by_trade(trades, plan, settings.candidates, stopped)
        running = Filter(plan, settings.candidates, threads, shelf, depths)
        size, snapshots = block, {}
        curves = Curves(*np.empty((len(Curves._fields), len(trades), len(settings.candidates))))
        while True:
            began, start = perf_counter(), running.position
            part = running.update(trades[start : start + size], stopped)
            for whole, piece in zip(curves, part.curves, strict=True):
                whole[start : running.position] = piece
            done, snapshots = slice(running.position), {**snapshots, **part.snapshots}
            result = replace(
                part, trades=trades[done], curves=curves.take(done), snapshots=snapshots, start=0
            )
            # The answers do not depend on the blocks, so their size can follow the clock.
            size = ceil(size * np.clip(_BLOCK_SECONDS / (perf_counter() - began), 0.7, 3))
            size = max(size, running.position // 50)
            yield result
            if running.position == len(trades):
                break

        last = curves.log_evidence[-1], curves.error[-1]
        accuracy = assess(
            trades, plan, settings.candidates, result.posteriors, *last, stopped, threads, depths
        )
        result = replace(result, accuracy=accuracy, is_reused=bool(shelf and shelf.was_used))
        better = refined(result, settings) if passes_left else plan
        if better == plan:
            yield result
            return
        plan = better
