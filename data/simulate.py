"""Draw trades from the model's generative rule. Nothing here comes from the filter's tables."""

from collections.abc import Mapping
from itertools import accumulate
from math import gamma
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..filtering import InputError, Trades
from ..filtering.priors import Floats
from ..filtering.settings import SECONDS_PER_YEAR, Factor
from .factors import adding_factors
from .hidden_states import Integers, draw_bursts, draw_levels, draw_pace, level_shares
from .prints import Prints
from .ready_made import follows_wide_spread, from_days_ends, in_closing, in_opening, is_large
from .rows import Quotes, Rows
from .settings import Cleaning, FactorRules
from .simulation import FED, PAYROLLS, Simulation
from .tape import NewsPeriod, Tape, flags_of, kind_factor

Times = NDArray[np.datetime64]
Elapsed = NDArray[np.timedelta64]

_START = np.datetime64("2000-08-15T08:00", "us")
# ACD(1, 1): the weights of the last wait and of its expectation in the next expected wait.
_ACD_ALPHA, _ACD_BETA = 0.05, 0.9
_WEIBULL_SHAPE = 0.8  # Below 1, trades come in bursts.
LONGEST_WAIT = 50 * 60  # In seconds: under the hour that makes a break in trading.
_FURTHEST = 100  # The value stays within this factor of where it started.
_LONGEST_DAY = np.timedelta64(16, "h")  # From the open to midnight.
_SPREADS, _SPREAD_SHARES = [1, 2, 3], [0.7, 0.2, 0.1]  # In ticks.
_NEW_SPREAD = 0.05  # The chance at each trade that the spread is drawn afresh.
_LOG_SIZE = (4.5, 1.0)  # The mean and standard deviation.


class Streams(NamedTuple):
    """A generator for each part, so that changing one part leaves the others' draws alone."""

    waits: Generator
    sides: Generator
    value: Generator
    background: Generator
    noise: Generator
    # New ones go last, so that the trades of a stored link stay the same.
    bursts: Generator
    pace: Generator
    sizes: Generator
    spreads: Generator

    @classmethod
    def seeded(cls, seed: int) -> "Streams":
        return cls(*np.random.default_rng(seed).spawn(len(cls._fields)))


def simulate(simulation: Simulation) -> Tape:
    """Each day is one unbroken run of trades. Equal simulations give equal tapes."""
    streams = Streams.seeded(simulation.seed)
    levels = draw_levels(simulation, streams.background)
    elapsed = elapsed_time(draw_waits(simulation, streams.waits, levels))
    periods, count = _news_periods(simulation), simulation.trades
    news = {"news": flags_of(periods, count)}
    for kind in {period.kind for period in periods}:
        news[kind_factor(kind)] = flags_of((each for each in periods if each.kind == kind), count)
    time = _on_days(simulation, elapsed)
    trades, prints = draw_trades(simulation, streams, levels, elapsed, time, news)
    notes = [describe(simulation)]
    if (left := news["news"].sum()) < simulation.news_trades:
        notes.append(
            f"The trades end first, so {left:,.0f} of the {simulation.news_trades:,} news "
            f"trades from trade {simulation.news_start:,} are left."
        )
    title = f"Trades simulated from {simulation.meaning}"
    return with_true_factors(
        Tape(title, trades, periods, tuple(notes), True, simulation, prints=prints)
    )


def with_true_factors(tape: Tape) -> Tape:
    assert tape.truth is not None
    return adding_factors(tape, (f for f in tape.truth.effects if f in tape.available_factors))


def describe(simulation: Simulation) -> str:
    days = f" on {simulation.days:,} days" * (simulation.days > 1)
    return (
        f"{simulation.trades:,} trades{days} simulated from {simulation.meaning}, "
        f"with seed {simulation.seed}."
    )


def _news_periods(simulation: Simulation) -> tuple[NewsPeriod, ...]:
    kinds, periods = ("News",) if simulation.news_kinds == 1 else (FED, PAYROLLS), []
    for number, kind in enumerate(kinds * simulation.news_periods):
        first = simulation.news_start - 1 + number * simulation.news_spacing
        if first < (stop := min(first + simulation.news_trades, simulation.trades)):
            periods.append(NewsPeriod(first, stop - 1, kind, f"{kind} from trade {first + 1:,}"))
    return tuple(periods)


def _on_days(simulation: Simulation, elapsed: Elapsed) -> Times:
    """The clock stops after each day's last trade, and goes on at the next weekday's open."""
    if simulation.days == 1:
        return _START + elapsed
    day = np.arange(simulation.trades) * simulation.days // simulation.trades
    since_open = elapsed - elapsed[np.searchsorted(day, day)]
    if since_open.max() >= _LONGEST_DAY:
        raise InputError("a simulated day runs past midnight; raise days, or lower mean_wait")
    first = _START.astype("datetime64[D]")
    return np.busday_offset(first, day) + (_START - first) + since_open


def draw_waits(simulation: Simulation, random: Generator, levels: Integers) -> Floats:
    """The seconds before each trade: an expected wait times a shock of mean 1.

    The expected wait follows the level, or else remembers the waits before it.
    """
    if simulation.rate_ratio > 1:
        slowness = simulation.rate_ratio ** -np.arange(simulation.levels, dtype=float)
        means = simulation.mean_wait * slowness / (level_shares(simulation) @ slowness)
        return random.exponential(means[levels])
    shape = _WEIBULL_SHAPE if simulation.durations == "weibull" else 1.0
    shocks = random.weibull(shape, simulation.trades) / gamma(1 + 1 / shape)
    memory = (_ACD_ALPHA * shocks[:-1] + _ACD_BETA).tolist()
    base = 1 - _ACD_ALPHA - _ACD_BETA
    expected = accumulate(memory, lambda last, kept: base + kept * last, initial=1.0)
    return simulation.mean_wait * np.fromiter(expected, float) * shocks


def elapsed_time(waits: Floats) -> Elapsed:
    """Strictly increasing whole microseconds, which a CSV file holds exactly, with no break."""
    microseconds = np.clip(np.rint(waits * 1e6), 1, LONGEST_WAIT * 1e6).astype(np.int64)
    return np.cumsum(microseconds).astype("timedelta64[us]")


def draw_trades(
    simulation: Simulation,
    streams: Streams,
    levels: Integers,
    elapsed: Elapsed,
    time: Times,
    news: Mapping[Factor, Floats],
) -> tuple[Trades, Prints]:
    """`elapsed` leaves out the nights. `news` has what multiplies each news effect."""
    count, rules = simulation.trades, FactorRules()
    buy = streams.sides.random(count) < simulation.buy_share
    size = np.ceil(streams.sizes.lognormal(*_LOG_SIZE, count))
    spread = _draw_spreads(count, streams.spreads)
    clock = time.astype("datetime64[ns]").view(np.int64)
    since_open, until_close = from_days_ends(clock)
    factors = {
        **news,
        "side": buy,
        "large_trade": is_large(size, rules),
        "wide_spread": follows_wide_spread(spread.astype(np.float64)),
        "opening": in_opening(since_open, rules),
        "closing": in_closing(until_close, rules),
    }
    lifts = {name: effect * factors.get(name, 0) for name, effect in simulation.effects.items()}
    ticks = _draw_ticks(simulation, streams, levels, elapsed, lifts)
    # A buy is at the ask and a sell at the bid.
    low = np.maximum(ticks - spread * buy, 1)
    price, bid, ask = (_tidy(each, simulation.tick) for each in (ticks, low, low + spread))
    _check_range(simulation, price)
    trades = Trades.from_arrays(time, price, buy, news["news"] > 0)
    clock = trades.time.view(np.int64)
    rows = Rows(clock, trades.price, np.arange(count) + 1, size, quotes=Quotes(clock, bid, ask))
    return trades, Prints(rows, slice(None), Cleaning().stale_seconds)


def _draw_spreads(count: int, random: Generator) -> Integers:
    spell = np.cumsum(random.random(count) < _NEW_SPREAD)
    return random.choice(_SPREADS, spell[-1] + 1, p=_SPREAD_SHARES)[spell]


def _draw_ticks(
    simulation: Simulation,
    streams: Streams,
    levels: Integers,
    elapsed: Elapsed,
    lifts: Mapping[Factor, Floats],
) -> Integers:
    """The prices. `lifts` are what each factor adds to volatility, as multiples of sigma0."""
    scale = simulation.level_ratio ** (levels - (simulation.levels - 1) / 2)
    jumps = _draw_jumps(simulation, streams.background) * scale
    jumps *= 1 + sum(lift for name, lift in lifts.items() if name != "side")
    years = np.diff(elapsed, prepend=elapsed[0]) / np.timedelta64(1, "s") / SECONDS_PER_YEAR
    years *= draw_pace(simulation, streams.pace)
    sigma = np.asarray(simulation.sigma0 * (1 + sum(lifts.values())) * scale, np.float64)
    sigma[draw_bursts(simulation, streams.bursts, levels)] *= simulation.burst_ratio
    value = _draw_value(simulation, streams.value, years, sigma, jumps)
    _check_range(simulation, value)
    ticks = np.rint(value / simulation.tick).astype(np.int64)
    return _cluster(simulation, streams.noise, ticks + _draw_noise(simulation, streams.noise))


def _draw_jumps(simulation: Simulation, random: Generator) -> Floats:
    """Laplace jumps at the middle level. The first trade has none: the value starts there."""
    count = simulation.trades - 1
    sizes = random.laplace(0, simulation.jump_ticks * simulation.tick, count)
    return np.r_[0.0, sizes * (random.random(count) < simulation.jump_chance)]


def _draw_value(
    simulation: Simulation, random: Generator, years: Floats, sigma: Floats, jumps: Floats
) -> Floats:
    """Equation (4.1), solved exactly from trade to trade, with each jump added at its trade."""
    shocks = sigma * np.sqrt(years) * random.standard_normal(len(years))
    log_growth = np.cumsum((simulation.mu - sigma**2 / 2) * years + shocks)
    growth = np.exp(np.clip(log_growth, -50, 50))  # Such a path is refused; it must not overflow.
    return growth * (simulation.start_price + np.cumsum(jumps / growth))


def _draw_noise(simulation: Simulation, random: Generator) -> Integers:
    """Doubly geometric: P(0) = 1 − rho and P(±k) = ½(1 − rho)rho^k."""
    sizes = random.geometric(1 - simulation.rho, simulation.trades) - 1
    return sizes * random.choice([-1, 1], simulation.trades)


def _cluster(simulation: Simulation, random: Generator, ticks: Integers) -> Integers:
    """Of the two multiples of the step around a price, one is odd and the other even."""
    step, chance = simulation.cluster_step, random.random(len(ticks))
    below, remainder = np.divmod(ticks, step)
    multiple = np.where(chance < simulation.cluster_odd, below | 1, below + below % 2)
    moves = (remainder > 0) & (chance < simulation.cluster_odd + simulation.cluster_even)
    return np.where(moves, multiple * step, ticks)


def _tidy(ticks: Integers, tick: float) -> Floats:
    """Prices as they are written: 100.07, not 100.07000000000001."""
    decimals = len(np.format_float_positional(tick).partition(".")[2])
    return np.round(ticks.astype(np.float64) * tick, min(decimals, 12))


def _check_range(simulation: Simulation, prices: Floats) -> None:
    low = max(simulation.start_price / _FURTHEST, simulation.tick)
    high = simulation.start_price * _FURTHEST
    if len(outside := np.flatnonzero((prices < low) | (prices > high))):
        raise InputError(
            f"the simulated price leaves the range {low:g} to {high:g} at trade "
            f"{outside[0] + 1:,}; lower sigma0, mu, mean_wait or trades"
        )
