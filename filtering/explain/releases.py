"""Each news period's own evidence, and its rank among the day's other periods of that length.

A period changes the likelihood only while it lasts and a little after. So one pass with no news
serves every period, and each is then filtered again from that pass's beliefs at its start. sigma0
and the period's own effect are integrated over; the other parameters stay at their posterior means.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import chebyshev
from ..axes import Axis
from ..chebyshev import Span
from ..errors import InputError
from ..history import History
from ..lanes import lane_table
from ..packs import NO_BELIEF, Belief, Runner, available_cores, pack_lanes
from ..parameters import Marginal
from ..priors import Floats
from ..result import Result
from ..settings import Candidate, is_news
from ..simd import WIDTH
from .posteriors import posteriors
from .tables import price_move

_AFTERMATH = 100  # Trades, after which the lanes have forgotten the period.
_SIGMA_NODES = 5
_MOST_PLACEBOS = 400
_TAIL = 1e-4
_SIGMA_CELLS = 101
_MOST_PERIODS = 500
_COLUMNS = ["trade", "trades", "move", "multiple", "low", "high", "log_factor", "rank", "of"]


class Period(NamedTuple):
    first: int  # Trade indices from 0, both included.
    last: int


def releases(
    result: Result,
    periods: Sequence[Sequence[int]],
    minutes: float | None = None,
    stopped: Callable[[], bool] = lambda: False,
) -> pd.DataFrame:
    """A row for each period, which starts with its first and last trade index, from 0.

    `multiple`, `low` and `high` are its volatility against the usual, with a 90% interval. `rank`
    is that of its `log_factor` among `of` periods in its day. Those last `minutes` if it fits in
    that, and otherwise as long as it does.
    """
    try:
        marked = [Period(int(period[0]), int(period[1])) for period in periods]
    except (TypeError, ValueError, LookupError):
        raise InputError("periods should be (first, last) pairs, such as tape.periods") from None
    if minutes is not None and not 0 < minutes < np.inf:
        raise InputError(f"minutes should be a positive number, not {minutes}")
    if result.start or any(not 0 <= p.first <= p.last < len(result.trades) for p in marked):
        raise InputError("the periods must lie in a result that starts at the first trade")
    if len(marked) > _MOST_PERIODS:
        raise InputError(
            f"there are {len(marked):,} news periods; at most {_MOST_PERIODS} are ranked"
        )
    if not marked:
        return pd.DataFrame(columns=_COLUMNS)
    placebos = [_placebos(result, period, marked, minutes) for period in marked]
    with ThreadPoolExecutor(available_cores()) as pool:
        scan = _Scan(result, stopped, pool)
        gains = scan.gains({*marked, *(p for day in placebos for p in day)})
    explained = {period: scan.over_effect(gains[period]) for period in marked}
    rows = []
    for period, others in zip(marked, placebos, strict=True):
        # Other releases keep an effect of their own, or they would inflate sigma0.
        apart = [p for p in explained if not _overlap(p, period)]
        rest = sum((explained[p] for p in apart), scan.base)
        own, effect = scan.evidence(rest, gains[period])
        rest = rest + explained[period]
        rivals = [scan.evidence(rest, gains[p])[0] for p in others]
        price = result.trades.price
        rows.append(
            (
                period.first + 1,
                period.last + 1 - period.first,
                price_move(price[max(0, period.first - 1)], price[period.last]),
                *(1 + np.array(effect.summary()) / scan.unit),
                own,
                1 + sum(rival >= own for rival in rivals),
                1 + len(rivals),
            )
        )
    return pd.DataFrame(rows, columns=_COLUMNS)


class _Scan:
    """The leader's likelihood with no news, and what any one period of news would add to it."""

    def __init__(self, result: Result, stopped: Callable[[], bool], pool: Executor) -> None:
        best, known = result.candidates[result.column()], posteriors(result).posterior
        plan, leader = result.plan.of(best), best.name
        history = History.of(result.trades, plan.lattice)
        self._news = plan.lattice.factors.index("news")
        history.factors[:, list(map(is_news, plan.lattice.factors))] = 0
        self._runner = Runner(history, stopped, pool, available_cores())
        axes = {axis.name: axis for axis in plan.axes(["news"])}
        means = {name: each[leader].summary()[0] for name, each in known.items() if leader in each}
        self.unit = 1.0 if plan.priors.news.relative else means["sigma0"]

        tails = np.array([_TAIL, 1 - _TAIL])
        ends = np.log([marginal.quantiles(tails) for marginal in known["sigma0"].values()])
        alike = [k for k, c in enumerate(result.candidates) if _alike_but_for_news(c, best)]
        sigma = _span(axes["sigma0"], ends[alike].min(), ends[alike].max(), _SIGMA_NODES)
        cells = np.linspace(sigma.low, sigma.high, _SIGMA_CELLS if sigma.width else 1)
        self._to_sigmas = chebyshev.interpolation(sigma, cells)

        news = axes["news"]
        effect, self._prior = _span(news, *news.bounds, WIDTH - 1), Marginal.of_prior(news)
        self._to_effects = chebyshev.interpolation(effect, news.coordinate(self._prior.values))
        sigmas, effects = np.exp(chebyshev.nodes(sigma)), news.value(chebyshev.nodes(effect))

        def pack(sigma0: Floats, news: Floats) -> list:
            values = means | {"sigma0": sigma0, "news": news}
            return pack_lanes(plan.lattice, lane_table(plan, values))

        # The base's lanes are the sigmas. Each sigma then has a pack: no effect, and the effects.
        self._base_pack = pack(sigmas, np.zeros(1))
        self._packs = [law for each in sigmas for law in pack(each, np.r_[0, effects])]
        totals = self._runner.totals(self._base_pack)[: len(sigmas)]
        self.base = self._to_sigmas @ totals + (
            axes["sigma0"].log_prior(cells) if sigma.width else 0
        )

    def gains(self, periods: set[Period]) -> dict[Period, Floats]:
        """What each period's being news adds to the log likelihood, by (sigma, effect) node."""
        runner, belief, at, gains = self._runner, NO_BELIEF, 0, {}
        for period in sorted(periods):
            if period.first > at:
                (belief,), _ = runner.filter(self._base_pack, [belief], at, period.first)
                at = period.first
            part = runner.history.part(at, min(runner.history.length, period.last + 1 + _AFTERMATH))
            part.factors[: period.last + 1 - at, self._news] = 1
            beliefs = [_lane(belief, lane) for lane in range(len(self._packs))]
            _, out = replace(runner, history=part).filter(self._packs, beliefs, 0, part.length)
            totals = out[0].sum(axis=0, dtype=float).reshape(-1, WIDTH)
            gains[period] = totals[:, 1 : 1 + self._to_effects.shape[1]] - totals[:, :1]
        return gains

    def over_effect(self, gain: Floats) -> Floats:
        """The gain for each sigma0, with the effect integrated out."""
        return _log_sum(self._joint(gain), axis=1)

    def evidence(self, rest: Floats, gain: Floats) -> tuple[float, Marginal]:
        """ln B and the effect's posterior, given sigma0's log density from all the rest."""
        by_effect = _log_sum(self._joint(gain) + (rest - _log_sum(rest))[:, None], axis=0)
        total = float(_log_sum(by_effect))
        return total, self._prior._replace(mass=np.exp(by_effect - total))

    def _joint(self, gain: Floats) -> Floats:
        return self._to_sigmas @ gain @ self._to_effects.T + np.log(self._prior.mass + 1e-300)


def _log_sum(logs: Floats, axis: int = 0) -> Floats:
    peak = logs.max(axis=axis, keepdims=True)
    return (peak + np.log(np.exp(logs - peak).sum(axis=axis, keepdims=True))).squeeze(axis)


def _alike_but_for_news(one: Candidate, other: Candidate) -> bool:
    differences = set(one.factors) ^ set(other.factors)
    return one.own_parts == other.own_parts and all(map(is_news, differences))


def _span(axis: Axis, low: float, high: float, count: int) -> Span:
    return (
        Span(*axis.bounds, 1)
        if axis.prior.is_point
        else Span(low, high, count if high > low else 1)
    )


def _lane(belief: Belief, lane: int) -> Belief:
    """One lane's belief in every lane."""
    mass, mean = (np.repeat(part[..., lane : lane + 1], WIDTH, axis=-1) for part in belief[1:])
    return Belief(belief.first, mass, mean)


def _overlap(one: Period, other: Period) -> bool:
    return one.first <= other.last and other.first <= one.last


def _placebos(
    result: Result, period: Period, marked: Sequence[Period], minutes: float | None
) -> list[Period]:
    """The nearest periods of its length that tile its day, have trades and touch no marked news."""
    time, clock = result.trades.time, result.trades[period.first : period.first + 1].clock[0]
    start, length = time[period.first], time[period.last] - time[period.first]
    usual = pd.Timedelta(minutes=minutes or 0).to_timedelta64()
    # Trades that span a length lie, on average, in a period one wait longer.
    count = period.last - period.first
    length = usual if length < usual else length + length // max(1, count)
    if not length:
        return []
    midnight = start - (clock - clock.normalize()).to_timedelta64()
    opens, closes = np.searchsorted(time, [midnight, midnight + np.timedelta64(1, "D")])
    steps = np.arange(-_MOST_PLACEBOS, _MOST_PLACEBOS + 1)
    steps = steps[np.abs(steps) <= np.timedelta64(1, "D") / length + 1]
    starts = start + steps[np.argsort(np.abs(steps), kind="stable")] * length
    middles = starts + length // 2
    starts = starts[(middles >= time[opens]) & (middles <= time[closes - 1])]
    bounds = zip(
        *(np.searchsorted(time, ends).tolist() for ends in (starts, starts + length)), strict=True
    )
    tiles = (Period(first, stop - 1) for first, stop in bounds if stop > first)
    return [p for p in tiles if not any(_overlap(p, news) for news in marked)][:_MOST_PLACEBOS]
