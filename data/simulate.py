"""Draw trades from the model's generative rule. Nothing here comes from the filter's tables."""

from itertools import accumulate
from math import gamma
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..filtering import InputError, Trades
from ..filtering.priors import Floats
from ..filtering.settings import SECONDS_PER_YEAR
from .simulation import Simulation
from .tape import Tape, flagged_periods

Integers = NDArray[np.int64]

_START = np.datetime64("2000-08-15T08:00", "us")
# ACD(1, 1): the weights of the last wait and of its expectation in the next expected wait.
_ACD_ALPHA, _ACD_BETA = 0.05, 0.9
_WEIBULL_SHAPE = 0.8  # Below 1, trades come in bursts.
LONGEST_WAIT = 50 * 60  # In seconds: under the hour that makes a break in trading.
_FURTHEST = 100  # The value stays within this factor of where it started.


class Streams(NamedTuple):
    """A generator for each part, so that changing one part leaves the others' draws alone."""

    waits: Generator
    sides: Generator
    value: Generator
    background: Generator
    noise: Generator

    @classmethod
    def seeded(cls, seed: int) -> "Streams":
        return cls(*np.random.default_rng(seed).spawn(len(cls._fields)))


def simulate(simulation: Simulation) -> Tape:
    """One unbroken run of trades. Equal simulations give equal tapes."""
    streams = Streams.seeded(simulation.seed)
    elapsed = elapsed_time(draw_waits(simulation, streams.waits))
    news = np.zeros(simulation.trades)
    news[simulation.news_start - 1 :][: simulation.news_trades] = 1
    price, buy = draw_prices(simulation, streams, elapsed, news)
    trades = Trades.from_arrays(_START + elapsed, price, buy, news)
    notes = [describe(simulation)]
    if news.sum() < simulation.news_trades:
        notes.append(
            f"The trades end first, so {news.sum():,.0f} of the {simulation.news_trades:,} news "
            f"trades from trade {simulation.news_start:,} are left."
        )
    title = f"Trades simulated from {simulation.model}"
    return Tape(title, trades, flagged_periods(trades), tuple(notes), True, simulation)


def describe(simulation: Simulation) -> str:
    return (
        f"{simulation.trades:,} trades simulated from {simulation.model}, "
        f"with seed {simulation.seed}."
    )


def draw_waits(simulation: Simulation, random: Generator) -> Floats:
    """The seconds before each trade: an expected wait that remembers, times a shock of mean 1."""
    shape = _WEIBULL_SHAPE if simulation.durations == "weibull" else 1.0
    shocks = random.weibull(shape, simulation.trades) / gamma(1 + 1 / shape)
    memory = (_ACD_ALPHA * shocks[:-1] + _ACD_BETA).tolist()
    base = 1 - _ACD_ALPHA - _ACD_BETA
    expected = accumulate(memory, lambda last, kept: base + kept * last, initial=1.0)
    return simulation.mean_wait * np.fromiter(expected, float) * shocks


def elapsed_time(waits: Floats) -> NDArray[np.timedelta64]:
    """Strictly increasing whole microseconds, which a CSV file holds exactly, with no break."""
    microseconds = np.clip(np.rint(waits * 1e6), 1, LONGEST_WAIT * 1e6).astype(np.int64)
    return np.cumsum(microseconds).astype("timedelta64[us]")


def draw_prices(
    simulation: Simulation, streams: Streams, elapsed: NDArray[np.timedelta64], news: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """Prices, and which trades are buys. `news` multiplies the news effect at each trade."""
    buy = streams.sides.random(simulation.trades) < simulation.buy_share
    factors = {"news": news, "side": buy}
    lift = sum(effect * factors[name] for name, effect in simulation.effects.items())
    scale = _draw_level_scale(simulation, streams.background)
    jumps = _draw_jumps(simulation, streams.background) * scale
    jumps *= 1 + simulation.effects.get("news", 0) * news
    years = np.diff(elapsed, prepend=elapsed[0]) / np.timedelta64(1, "s") / SECONDS_PER_YEAR
    sigma = simulation.sigma0 * (1 + lift) * scale
    value = _draw_value(simulation, streams.value, years, sigma, jumps)
    _check_range(simulation, value)
    ticks = np.rint(value / simulation.tick).astype(np.int64)
    ticks = _cluster(simulation, streams.noise, ticks + _draw_noise(simulation, streams.noise))
    price = _tidy(ticks, simulation.tick)
    _check_range(simulation, price)
    return price, buy


def _draw_level_scale(simulation: Simulation, random: Generator) -> Floats:
    """What the hidden level multiplies sigma and the jumps by. It starts in its long-run law."""
    top, up, down = simulation.levels - 1, simulation.level_up, simulation.level_down
    if top == 0:
        return np.ones(simulation.trades)
    odds = (up / down) ** np.arange(top + 1)
    start = int(random.choice(top + 1, p=odds / odds.sum()))
    steps = random.choice([1, -1, 0], simulation.trades - 1, p=[up, down, 1 - up - down]).tolist()
    levels = accumulate(steps, lambda level, step: min(max(level + step, 0), top), initial=start)
    return simulation.level_ratio ** (np.fromiter(levels, float) - top / 2)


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
