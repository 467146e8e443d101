from fractions import Fraction
from math import log, nan

import numpy as np
import pytest

from tickbayes.data import Rows, Settings, Simulation, make_tape, simulate
from tickbayes.data.rows import Quotes
from tickbayes.filtering import Candidate, Market, compare


def nanoseconds(seconds):
    return np.rint(np.array(seconds, float) * 1e9).astype(np.int64)


def tape_of(seconds, price, quotes=None, cleaning=None, **columns):
    if quotes:
        time, bid, ask, *venue = map(np.array, zip(*quotes, strict=True))
        quotes = Quotes(nanoseconds(time), 1.0 * bid, 1.0 * ask, *venue)
    arrays = {name: np.array(values, float) for name, values in columns.items()}
    lines = np.arange(len(price))
    rows = Rows(nanoseconds(seconds), np.array(price, float), lines, quotes=quotes, **arrays)
    return make_tape(rows, Settings(cleaning=cleaning or {}))


def sides(*given, **more):
    tape = tape_of(*given, **more)
    counts = {method: count for method, count in tape.report.sides.items() if count}
    return "".join("sb"[int(buy)] for buy in tape.trades.factors["side"]), counts


def test_the_file_comes_first_then_the_quote_then_the_tick_rule():
    price, sign = [10.02, 10.02, 10.01, 10.00, 10.01, 10.00], [-1, 0, 0, 0, 0, 0]
    found = sides([1, 2, 3, 4, 5, 100], price, [(0, 10.00, 10.02)], sign=sign)
    assert found == ("sbssbs", {"file": 1, "quotes": 2, "tick": 3})


def test_with_no_sides_the_first_trades_take_that_of_the_first_move():
    assert sides(range(5), [5, 5, 6, 6, 5]) == ("bbbbs", {"tick": 3, "neighbour": 2})


def test_sides_that_stay_unknown_are_reported():
    for tape in (tape_of([1, 2], [5, 5]), tape_of([1, 2], [5, 6], cleaning={"tick_rule": False})):
        assert not tape.has_sides and "Sides: 2 unknown." in tape.notes
    off = {"tick_rule": False, "quote_rule": False}
    found = sides([1, 2, 3], [6, 5, 4], [(0, 7, 8)], off, sign=[0, 1, 0])
    assert found == ("bbb", {"file": 1, "neighbour": 2})


def test_merged_rows_take_the_side_with_more_volume_then_more_prints_then_the_later():
    seconds, sign = [1, 1, 1, 2, 2, 2, 3, 3, 3], [1, 1, -1, 1, 1, -1, -1, 1, 0]
    tape = tape_of(seconds, np.arange(9) + 50, sign=sign, size=[1, 1, 5, 1, 1, 2, 3, 3, 9])
    assert tape.trades.factors["side"].tolist() == [0, 1, 1]
    assert tape.trades.price.tolist() == [52, 55, 58]


def test_a_quote_counts_only_if_it_came_before_the_trade_or_on_its_row():
    quotes = [(0, 9, 10), (2, 10, 11)]
    assert sides([1, 2, 3], [10, 10, 10], quotes)[0] == "bbs"
    on_the_rows = [(1, 9, 10), (2, 10, 11), (3, 9, 10)]
    assert sides([1, 2, 3], [10, 10, 10], on_the_rows)[0] == "bsb"


@pytest.mark.parametrize(("tick", "decimals"), [("1/8", 2), ("1/32", 2), ("1/64", 4), ("1/100", 2)])
def test_midpoints_are_found_in_whole_ticks(tick, decimals):
    random = np.random.default_rng(1)
    bids = 8000 + random.integers(-1, 2, 150).cumsum()
    trades = bids + random.integers(0, 3, 150)

    def cut(ticks):
        return int(int(ticks) * Fraction(tick) * 10**decimals) / 10**decimals

    quotes = [(second, cut(bid), cut(bid + 2)) for second, bid in enumerate(bids)]
    _, counts = sides(range(150), trades * float(Fraction(tick)), quotes)
    assert counts["quotes"] == (trades != bids + 1).sum()


def slow_lee_ready(trades, quotes):
    """One trade at a time, in whole cents."""
    found, last_move, previous = [], 0, trades[0][1]
    for when, price in trades:
        earlier, books = [quote for quote in quotes if quote[0] < when], ({}, {})
        for _, bid, ask, venue in earlier:
            for book, level in zip(books, (bid, ask), strict=True):
                if not np.isnan(level):
                    book[venue] = level
        bid = max((level for level in books[0].values() if level), default=nan)
        ask = min((level for level in books[1].values() if level), default=nan)
        last_move, previous = np.sign(price - previous) or last_move, price
        is_usable = earlier and when - earlier[-1][0] <= 60 and bid <= ask
        found.append((np.sign(2 * price - bid - ask) if is_usable else 0) or last_move)
    return np.array(found)


@pytest.mark.parametrize("seed", range(5))
def test_quotes_by_venue_one_sided_withdrawn_crossed_and_stale(seed):
    random = np.random.default_rng(seed)
    when = np.sort(random.choice(900, 190, replace=False))
    price = random.integers(997, 1004, 190)
    levels = random.choice([0, 1, nan], (2, 300), p=[0.2, 0.5, 0.3])
    levels *= [random.integers(995, 1002, 300), random.integers(1000, 1006, 300)]
    columns = np.sort(random.integers(20, 700, 300)), *levels, random.integers(0, 3, 300)
    quotes = list(zip(*columns, strict=True))
    expected = slow_lee_ready(list(zip(when, price, strict=True)), quotes)
    in_dollars = [(t, bid / 100, ask / 100, v) for t, bid, ask, v in quotes]
    tape = tape_of(when, price / 100, in_dollars, {"outliers": False})  # They ignore the quotes.
    assert (2 * tape.trades.factors["side"] - 1 == expected)[expected != 0].all()
    assert min(tape.report.sides["quotes"], tape.report.sides["tick"]) > 40


PAPER = Settings(
    market=Market(jumps=False, levels=1),
    candidates=[Candidate(name="M1"), Candidate(name="M3", factors=["side"])],
)


def side_effect(seed, known=0.0, cleaning=None, **changes):
    """ln B31 on trades simulated from M1, of whose sides only a share is known."""
    trades = simulate(Simulation(model="M1", trades=600, seed=seed, **changes)).trades
    is_known = np.random.default_rng(seed).random(len(trades)) < known
    sign = (2 * trades.factors["side"] - 1) * is_known
    seconds = (trades.time - trades.time[0]) / np.timedelta64(1, "s")
    tape = tape_of(seconds, trades.price, cleaning=cleaning, sign=sign)
    return compare(tape.trades, PAPER).log_bayes_factor("M3", "M1").iloc[-1]


TREND = {"mu": 9, "sigma0": 0.033, "mean_wait": 10, "rho": 0.3}  # About 8 standard deviations.


@pytest.mark.parametrize(
    "case", [{}, {"known": 0.5}, {"tick": 0.01, "cluster_step": 5}, TREND], ids=str
)
def test_inferred_sides_create_no_side_effect(case):
    found = [side_effect(seed, **case) for seed in range(5)]
    assert np.median(found) < 0 and max(found) < log(150)


def test_in_a_strong_trend_the_plain_tick_rule_would_create_one():
    found = [side_effect(seed, cleaning={"trend_rule": False}, **TREND) for seed in range(3)]
    assert np.median(found) > log(20)
