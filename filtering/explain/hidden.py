"""What a candidate makes of its hidden parts: the level of volatility, and the jumps."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd

from ..errors import InputError
from ..history import History
from ..kernels import MEAN_SCALE, WITH_NO_JUMP
from ..lanes import lane_table
from ..packs import NO_BELIEF, Runner, pack_lanes
from ..proposal import shares
from ..result import Result
from ..simd import WIDTH
from .posteriors import draw

_WARM_UP = 300  # Trades, after which a lane has forgotten its first hidden state.
_GROWTH, _BLOCK = 1.3, 20_000


def hidden_parts(
    result: Result, candidate: str | None = None, stopped: Callable[[], bool] = lambda: False
) -> pd.DataFrame:
    """By trade: the mean multiple of sigma that its `level` gives, and its chance of a `jump`.

    Each uses no later trade. The default candidate is the last leader.
    """
    if result.start:
        raise InputError("the hidden parts need a result that starts at the first trade")
    column = result.column(candidate)
    own, length = result.candidates[column], len(result.trades)
    plan, random = result.plan.of(own), np.random.default_rng(0)
    runner = Runner(History.of(result.trades, plan.lattice), stopped)
    level, jump = np.empty(length), np.zeros(length)
    cuts = [1]
    for trade in result.snapshots:
        if trade < length and trade >= min(_GROWTH * cuts[-1], cuts[-1] + _BLOCK):
            cuts.append(trade)
    # One pack is drawn from the posterior at each cut, and reweighted until the next.
    for known, stop in pairwise([*cuts, length]):
        values = draw(plan, own, result.snapshots[known][column].parameters(), WIDTH, random)
        table, start = lane_table(plan, values), known if known > 1 else 0
        packs, beliefs = pack_lanes(plan.lattice, table), [NO_BELIEF]
        if start:
            beliefs, _ = runner.filter(packs, beliefs, max(0, start - _WARM_UP), start)
        out = runner.filter(packs, beliefs, start, stop, MEAN_SCALE + 1)[1]
        weights = shares(np.cumsum(out[0], axis=0, dtype=float))
        level[start:stop] = (weights * out[MEAN_SCALE]).sum(axis=1)
        if plan.background.jump_chance:
            rows = np.flatnonzero(runner.history.years[start:stop] >= 0)
            chances = np.exp(np.maximum(out[0, rows], -80), dtype=float)
            calm = np.minimum(1, (1 - table["jump_chance"]) * out[WITH_NO_JUMP, rows] / chances)
            jump[start + rows] = (weights[rows] * (1 - calm)).sum(axis=1)
    return pd.DataFrame({"level": level, "jump": jump}, result.log_evidence.index)
