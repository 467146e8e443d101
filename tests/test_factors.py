"""Factors from columns, sizes, quotes, the clock and the news, against answers worked by eye."""

from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from tickbayes.data import News, Settings, mark_news, read_trades, with_factors
from tickbayes.filtering import InputError

FRAME = pd.DataFrame(
    {
        "time": pd.to_datetime("2024-03-08 10:00") + pd.to_timedelta([0, 1, 1, 2, 3], "s"),
        "price": [100.25, 100.5, 100.25, 100.5, 100.75],
        "Qty": [1, 2, 3, 4, 5],
        "Order Flow (k)": [0.5, 9, -1.5, 2, 1234.5],
        "auction": [True, True, False, False, True],
        "venue": list("abcde"),
    }
)


def naming(*factors, **more):
    return Settings(candidates=[{"name": "own", "factors": factors}], **more)


def found(file, factor, quotes=None, **more):
    tape = read_trades(file, "day.csv", naming(factor, **more), quotes)
    return tape.trades.factors[factor].tolist()


def saved(write, **options):
    write(file := BytesIO(), index=False, **options)
    return file.getvalue()


def column_of(*cells, separator=",", price="100.25"):
    rows = [(f"10:00:0{k}", price, cell) for k, cell in enumerate(cells)]
    return "".join(separator.join(row) + "\n" for row in [("time", "price", "x"), *rows]).encode()


@pytest.mark.parametrize(
    "make",
    [
        lambda: FRAME,
        lambda: saved(FRAME.to_csv),
        lambda: saved(FRAME.to_csv, sep=";", decimal=","),
        lambda: saved(FRAME.to_parquet),
        lambda: saved(FRAME.to_excel),
        lambda: saved(FRAME[::-1].to_csv),
    ],
    ids=["frame", "csv", "commas", "parquet", "xlsx", "newest first"],
)
def test_merged_prints_sum_their_sizes_and_keep_the_last_of_other_columns(make):
    tape = read_trades(make(), settings=naming("order_flow", "auction", "qty", "size"))
    assert {name: values.tolist() for name, values in tape.trades.factors.items()} == {
        "news": [0, 0, 0, 0],
        "side": pytest.approx(read_trades(FRAME).trades.factors["side"]),
        "order_flow": [0.5, -1.5, 2, 1234.5],
        "auction": [1, 0, 0, 1],
        "qty": [1, 5, 4, 5],
        "size": [1, 5, 4, 5],
    }
    offered = "news, side, large_trade, opening, closing, size, Order Flow (k), auction"
    assert ", ".join(tape.available_factors) == offered


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (column_of('"1,234"', "$5", "−2e1", "(1.5)", "2-"), [1234, 5, -20, -1.5, -2]),
        (column_of("1.234", "0,5", separator=";", price="100,25"), [1234, 0.5]),
        (column_of("0,25", "1,5", separator="\t", price="100"), [0.25, 1.5]),
        (column_of("Yes", "no", "1", "99-16"), [1, 0, 1, 99.5]),
    ],
)
def test_numbers_are_written_as_prices_may_be(file, expected):
    assert found(file, "x") == expected


@pytest.mark.parametrize(
    ("file", "factor", "message"),
    [
        (column_of("1", "", "3"), "x", "day.csv: line 3: x is missing"),
        (column_of("1", "2", "high"), "x", "line 4: x 'high' is not a number"),
        (column_of("1", "inf"), "x", "line 3: x 'inf' is not a number"),
        (column_of('"1,234"', '"2,345"', price="100"), "x", "line 2: x '1,234' may have a decimal"),
        (FRAME.assign(x=[1, 2, 3, None, 5]), "x", "row 4: x is missing"),
        (FRAME.assign(a_b=1, **{"A B": 2}), "ab", "2 columns are called 'ab'"),
        (FRAME, "auctoin", "did you mean 'auction'.*can supply news, side, large_trade"),
        (FRAME, "wide_spread", "it needs quotes"),
        (FRAME, "news:Fed", "no news of the kind 'Fed'"),
        (column_of("1", "2"), "large_trade", "it needs sizes"),
    ],
)
def test_refusals_name_the_cause(file, factor, message):
    with pytest.raises(InputError, match=message):
        found(file, factor)


def test_only_the_cells_of_the_trades_are_read():
    file = b"""Export
time,symbol,price,x
10:00:00,A,10.5,1
10:00:01,B,50.5,n/a

10:00:02,A,0,bad
10:00:03,A,10.5,2
Total,,,3
"""
    assert found(file, "x", source={"symbol": "A"}) == [1, 2]


def test_each_file_of_an_archive_gives_its_own_cells():
    with ZipFile(content := BytesIO(), "w") as archive:
        archive.writestr("2024-03-08.csv", column_of("3", "4"))
        archive.writestr("2024-03-07.csv", b"x,time,price\n1,10:00:00,100\n2,10:00:01,100\n")
    assert found(content.getvalue(), "x", source={"sheet": "all"}) == [1, 2, 3, 4]


def test_size_needs_no_header():
    assert found(b"1700000000,50.5,0.25\n1700000001,50.5,2\n", "size") == [0.25, 2]


def minutes(count, start="2024-03-08 09:40", **columns):
    time = pd.date_range(start, periods=count, freq="min", tz="America/New_York")
    return pd.DataFrame({"time": time, "price": 100.0, **columns})


@pytest.mark.parametrize(
    ("sizes", "share", "large"),
    [
        (range(1, 21), 0.1, [18, 19]),
        (range(1, 21), 0.25, [15, 16, 17, 18, 19]),
        ([100] * 19 + [500], 0.1, [19]),
        ([1] * 17 + [2] * 3, 0.1, [17, 18, 19]),
        ([7] * 20, 0.1, []),
    ],
)
def test_large_trades(sizes, share, large):
    flags = found(minutes(20, size=sizes), "large_trade", factor_rules={"large_share": share})
    assert np.flatnonzero(flags).tolist() == large


def test_a_column_wins_over_a_ready_made_factor():
    assert found(minutes(3, size=[1, 2, 3], LargeTrade=[7, 8, 9]), "large_trade") == [7, 8, 9]


def test_a_wide_spread_counts_from_the_next_trade():
    book = minutes(6, bid=99.99, ask=[100, 100, 100.03, 100, 100, 100.02])
    assert found(book, "wide_spread") == [0, 0, 0, 1, 0, 0]
    quotes = book.drop(columns="price").assign(time=book["time"] - pd.Timedelta("1s"))
    assert found(minutes(6), "wide_spread", quotes) == [0, 0, 0, 1, 0, 0]


def test_quotes_cut_to_two_decimals_are_not_wider_for_it():
    bid = 100 + np.array([0, 1, 2, 3, 4, 2, 0, 1]) / 8
    cut = {"bid": np.floor(bid * 100) / 100, "ask": np.floor((bid + 1 / 8) * 100) / 100}
    assert not any(found(minutes(8, price=bid, **cut), "wide_spread"))


@pytest.mark.parametrize(
    ("session", "opening", "closing"),
    [("all", range(15), range(55, 60)), ("09:30-10:42", range(5), range(58, 60))],
)
def test_days_end_with_their_session_or_their_trading(session, opening, closing):
    days = pd.concat([minutes(60), minutes(60, "2024-03-11 09:40")])  # The clocks change between.
    more = {"cleaning": {"session": session}, "factor_rules": {"closing_minutes": 5}}
    for factor, expected in [("opening", opening), ("closing", closing)]:
        flags = np.reshape(found(days, factor, **more), (2, 60))
        assert [np.flatnonzero(day).tolist() for day in flags] == [list(expected)] * 2


def test_each_kind_of_news_has_its_factor():
    def events(*pairs):
        return {"minutes": 2, "events": [{"time": t, "name": name} for t, name in pairs]}

    news = events(("09:42", "Fed"), ("09:46", "CPI"), ("09:46", "Fed"))
    tape = read_trades(minutes(12), settings=naming("news:fed", "news:CPI", news=news))
    assert np.flatnonzero(tape.trades.factors["news:fed"]).tolist() == [2, 3, 6, 7]
    assert {"news:Fed", "news:CPI"} < tape.available_factors.keys()
    again = mark_news(tape, News(**events(("09:50", "CPI"))))
    assert np.flatnonzero(again.trades.factors["news:CPI"]).tolist() == [6, 7, 10, 11]
    assert list(with_factors(again, Settings()).trades.factors) == ["news", "side"]
