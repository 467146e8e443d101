"""Prints that cannot be the market's price: runs in another unit, and strays.

The rules ask for a way out *and* a way back, so a move that lasts is never an outlier. Prices are
above zero. Whole arrays only find the few large steps, and the judging is done on those.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import log, log10, sqrt

import numpy as np

from ..filtering.priors import Floats
from .arrays import Indices, Mask, moves_of, sample
from .rows import Nanoseconds

_LEAP = 3.0  # A step by this factor may be a change of unit...
_LEAP_TICKS = 20  # ...unless it is so few ticks, as for an option that is nearly worthless.
_NEAR_POWER = 0.1  # How close to a power of ten, in log10, the ratio of two units is.
_LARGEST_SPLIT, _AROUND_SPLIT = 60, 20  # A ratio, and the prints on each side of it.
_FEW = 3

_SIDE = 11  # The prints on each side that give the level there.
_LONGEST = 25  # A longer excursion is the market's own.
_NOISE_TAIL = 22  # The model's noise passes the limit with a chance of e to minus this.
_LEAST_TICKS, _LEAST_SHARE = 10, 0.001  # No stray is nearer, in ticks or as a share of the price.
_LOCAL = 8  # The limit where the market is rough, in steps nearby (their upper quartile).
_JUMPS = 2.5  # The limit where the price jumps, in one of the file's largest jumps.
_ONE_SIDED = 4  # How much further a stray must lie at an end, where no way back can be seen.
_QUOTE_TICKS = 3.5  # A print that is nearer its quote is no stray, however tight the quote.
_REACTION = 60 * 10**9
_CHUNK = 50_000

QuoteAt = Callable[[Indices], tuple[Floats, Floats]]  # Some prints' bids and asks.


def wrong_unit(time: Nanoseconds, price: Floats, tick: float, break_length: int) -> Mask:
    """Runs of any length on another scale than most prints, as pounds are among pence."""
    wrong = np.zeros(len(price), bool)
    if not len(price) or price.max() < _LEAP * price.min():
        return wrong
    ratio = np.maximum(price[1:] / price[:-1], price[:-1] / price[1:])
    leaps = np.flatnonzero(ratio >= _LEAP)
    leaps = leaps[np.abs(price[leaps + 1] - price[leaps]) > _LEAP_TICKS * tick]
    edges = np.r_[0, leaps + 1, len(price)]
    lengths = np.diff(edges)
    # A stock that splits overnight has two right scales, so each part is judged alone.
    is_split = (time[leaps + 1] - time[leaps] > break_length) & (ratio[leaps] < _LARGEST_SPLIT)
    is_split &= np.minimum(lengths[:-1], lengths[1:]) >= _AROUND_SPLIT
    bad = np.zeros(len(lengths), bool)
    for first, stop in pairwise([0, *(np.flatnonzero(is_split) + 1), len(lengths)]):
        bad[first:stop] = _wrong_runs(price, edges[first : stop + 1])
    return np.repeat(bad, lengths)


def _wrong_runs(price: Floats, edges: Indices) -> list[bool]:
    """Walk both ways from the run that holds the median price."""
    part = price[edges[0] : edges[-1]]
    median = np.argpartition(part, len(part) // 2)[len(part) // 2]
    anchor = int(np.searchsorted(edges, edges[0] + median, "right")) - 1
    opens, closes, lengths = price[edges[:-1]], price[edges[1:] - 1], np.diff(edges)
    earlier = _walk(closes[anchor::-1], opens[anchor::-1], lengths[anchor::-1])
    return [*earlier[::-1], False, *_walk(opens[anchor:], closes[anchor:], lengths[anchor:])]


def _walk(entries: Floats, exits: Floats, lengths: Indices) -> list[bool]:
    """Whether each run after the first is on another scale than the last one that was kept."""
    into, out_of, reach = np.log10(entries).tolist(), np.log10(exits).tolist(), log10(_LEAP)
    level, verdicts = out_of[0], []
    for run in range(1, len(into)):
        gap = abs(into[run] - level)
        comes_back = run + 1 < len(into) and abs(into[run + 1] - level) < reach
        is_power = abs(gap - round(gap)) < _NEAR_POWER
        is_wrong = gap >= reach and bool(is_power or comes_back or lengths[run] <= _FEW)
        # The market goes on moving during a run in another unit.
        level = level + (out_of[run] - into[run]) * is_power if is_wrong else out_of[run]
        verdicts.append(is_wrong)
    return verdicts


def strays(time: Nanoseconds, price: Floats, tick: float, break_length: int) -> Mask:
    """Short runs that leave the market in one step and are back in one, further than noise goes."""
    if len(price) <= _SIDE:
        return np.zeros(len(price), bool)
    glimpse = sample(price)
    least = max(_noise_limit(glimpse, tick), _LEAST_SHARE * float(np.median(glimpse)))
    sizes = moves_of(price)
    np.abs(sizes, out=sizes)
    steps = np.flatnonzero(sizes > least)  # The prints that they lead to.
    found = _beyond(time, price, steps, least)
    if not found.any():
        return found
    own = np.flatnonzero(sizes > least / _JUMPS)
    own = own[~(found[own] | found[own - 1]) & (time[own] - time[own - 1] <= break_length)]
    jumps = _jump_limit(price, own)
    return _beyond(time, price, steps, jumps) & found if jumps > least else found


def off_the_quote(price: Floats, tick: float, quote_at: QuoteAt) -> Mask:
    """Prints well outside their quote, while the prices before and after bear the quote out."""
    found = np.zeros(len(price), bool)
    if len(price) <= _SIDE:
        return found
    least = max(_QUOTE_TICKS * tick, _LEAST_SHARE * float(np.median(sample(price))))
    steps = np.flatnonzero(np.abs(moves_of(price)) > least)
    places = np.unique((steps[:, None] + np.arange(_FEW)).clip(max=len(price) - 1))
    if not len(places):
        return found
    bid, ask = quote_at(places)
    spread = np.maximum(ask - bid, tick)
    is_far = np.maximum(price[places] - ask, bid - price[places]) > np.maximum(spread, least)
    sides = (_around(price, places, first, first + _SIDE) for first in (-_SIDE, 1))
    levels = np.median(list(sides), axis=2)
    is_borne_out = ((levels >= bid - spread) & (levels <= ask + spread)).all(axis=0)
    found[places] = is_far & is_borne_out & (bid <= ask)
    found[-_FEW:] = False  # No way back can be seen.
    return found


def less_reactions(found: Mask, time: Nanoseconds, news: Sequence[int]) -> Mask:
    """Several prints at a far price just after news are a spike that was really traded."""
    if not news or not found.any():
        return found
    found, edges = found.copy(), np.flatnonzero(np.diff(found, prepend=False, append=False))
    starts, stops, releases = edges[::2], edges[1::2], np.sort(news)
    since = time[starts] - releases[np.searchsorted(releases, time[starts], "right") - 1]
    is_reaction = (stops - starts >= _FEW) & (since >= 0) & (since <= _REACTION)
    for start, stop in zip(starts[is_reaction], stops[is_reaction], strict=True):
        found[start:stop] = False
    return found


def _beyond(time: Nanoseconds, price: Floats, steps: Indices, least: float) -> Mask:
    found, starts = np.zeros(len(price), bool), np.r_[0, steps]
    for chunk in np.split(starts, range(_CHUNK, len(starts), _CHUNK)):
        lengths = _stray_lengths(time, price, chunk, least)
        for offset in range(lengths.max()):
            found[chunk[lengths > offset] + offset] = True
    return found


def _noise_limit(price: Floats, tick: float) -> float:
    """How far noise of the model's geometric law can go, if it is as wide as these prices show."""
    middle, sides = price[1:-1], (price[:-2], price[2:])
    bounces = np.maximum(middle - np.maximum(*sides), np.minimum(*sides) - middle).clip(0) / tick
    # Widened from below, so that strays cannot excuse themselves by raising the mean.
    limit = max(_LEAST_TICKS, 10 * float(np.quantile(bounces, 0.8)))
    for _ in range(4):
        # A bounce beyond both neighbours is on average at least 0.7 of the noise, in size.
        noise = max(float(bounces[bounces <= limit].mean()) / 0.7, 1e-9)
        limit = max(_LEAST_TICKS, 2 + _NOISE_TAIL / log(1 + 1 / noise))
    return limit * tick


def _jump_limit(price: Floats, steps: Indices) -> float:
    """Where jumps are common, two can cancel by chance. So a stray must dwarf the usual jump."""
    stride = len(steps) // _CHUNK + 1
    steps, rank = steps[::stride], max(_FEW, round(sqrt(len(price) / 200) / stride))
    before = np.median(_around(price, steps, -_SIDE, 0), axis=1)
    after = np.median(_around(price, steps, 0, _SIDE), axis=1)
    step = price[steps] - price[steps - 1]
    lasts = (after - before) / step > 0.5
    # The steps of one burst count once.
    largest = np.zeros(len(price) // _LONGEST + 1)
    np.maximum.at(largest, steps[lasts] // _LONGEST, np.abs(step[lasts]))
    return _JUMPS * float(np.sort(largest)[-rank]) if len(largest) >= rank else 0.0


def _around(values: Floats, places: Indices, first: int, stop: int) -> Floats:
    """A row of neighbours for each place. Beyond an end, the values are mirrored."""
    last = len(values) - 1
    indices = np.abs(places[:, None] + np.arange(first, stop))
    return values[np.abs(last - np.abs(last - indices)).clip(max=last)]


def _stray_lengths(time: Nanoseconds, price: Floats, starts: Indices, least: float) -> Indices:
    """How many strays begin at each start. Mostly 0."""
    count, offsets = len(price), np.arange(_LONGEST + 1)
    run, opens = _around(price, starts, 0, _LONGEST + 1), starts == 0
    before = np.median(_around(price, starts, -_SIDE, 0), axis=1)
    is_away = np.abs(run - before[:, None]) > least
    lengths = np.argmin(is_away & (starts[:, None] + offsets < count), axis=1)
    stops = starts + lengths
    closes = stops == count
    after = np.where(closes, before, np.median(_around(price, stops, 0, _SIDE), axis=1))

    low, high = np.minimum(before, after)[:, None], np.maximum(before, after)[:, None]
    beyond = np.where(offsets < lengths[:, None], np.maximum(low - run, run - high), np.inf)
    distance = np.where(lengths > 0, beyond.min(axis=1), 0)
    last = np.minimum(stops, count - 1)
    way_in = np.where(opens, np.inf, np.abs(price[starts] - price[starts - 1]))
    way_back = np.where(closes, np.inf, np.abs(price[last] - price[last - 1]))

    nearby = [_around(price, starts, -_SIDE, 0), _around(price, stops, 0, _SIDE)]
    limit = np.maximum(least, _LOCAL * np.maximum(*map(_roughness, nearby)))
    limit *= np.maximum(1, lengths / 2) * np.where(opens | closes, _ONE_SIDED, 1)
    # A print with long waits on both sides had time to wander.
    wait_in = np.where(opens, np.inf, time[starts] - time[starts - 1])
    wait_back = np.where(closes, np.inf, time[last] - time[last - 1])
    usual_wait = max(1.0, (time[-1] - time[0]) / count)
    limit *= np.sqrt(np.maximum(1, np.minimum(wait_in, wait_back) / usual_wait / _SIDE))

    is_stray = distance > limit + (high - low)[:, 0]
    is_stray &= np.minimum(way_in, way_back) > 0.75 * distance
    # In a wide, fast market, prints nearby fill the gap between the run and the usual price.
    across = (np.hstack(nearby) - before[:, None]) * np.sign(run[:, :1] - before[:, None])
    is_between = np.abs(across - distance[:, None] / 2) < distance[:, None] / 4
    return np.where(is_stray & (is_between.sum(axis=1) < 2), lengths, 0)


def _roughness(prices: Floats) -> Floats:
    """Each row's usual step, after its strays are put back to its median."""
    middle = np.median(prices, axis=1, keepdims=True)
    distance = np.abs(prices - middle)
    usual = np.quantile(distance, 0.6, axis=1, keepdims=True)
    steps = np.diff(np.where(distance > _LOCAL * usual, middle, prices))
    return np.quantile(np.abs(steps), 0.75, axis=1, method="lower")
