"""The same three made-up trades, as each vendor writes them."""

from datetime import datetime, time

import numpy as np
import pandas as pd
import pytest
from test_read import clock, lines, question, read, workbook, zipped

from tickbayes.data.layouts import LAYOUTS
from tickbayes.filtering import InputError

NEW_YORK = "America/New_York"
TIMES = pd.DatetimeIndex([f"2024-03-05 09:30:0{n}" for n in range(3)], tz=NEW_YORK)
PRICES, SIZES, SIGNS = [50.25, 50.26, 50.24], [10, 200, 30], [-1, 1, -1]


def written(row, header=None, step=1):
    """`row` is a template for each trade."""
    rows = [
        row.format(
            n=n,
            t=t,
            utc=t.tz_convert("UTC"),
            s=t.value // 10**9,
            since=34_200 + n,
            p=price,
            cents=round(100 * price),
            q=size,
            side="Buy" if sign > 0 else "Sell",
            letter="B" if sign > 0 else "A",
            lower="b" if sign > 0 else "s",
            sold=sign < 0,
            resting=-sign,
        )
        for n, (t, price, size, sign) in enumerate(zip(TIMES, PRICES, SIZES, SIGNS, strict=True))
    ]
    return lines(*filter(None, [header]), *rows[::step])


TAQ = "DATE,TIME_M,EX,SYM_ROOT,SYM_SUFFIX,TR_SCOND,SIZE,PRICE,TR_CORR"
DATABENTO = "ts_recv,ts_event,rtype,instrument_id,action,side,price,size,symbol"
FUTURES = "agg_trade_id,price,quantity,first_trade_id,last_trade_id,transact_time,is_buyer_maker"
LOBSTER = written("{since}.000000000,4,77{n},{q},{cents}00,{resting}")
LEAN = written("{since}000,{cents}00,{q},P,1,0")
BLOOMBERG = [
    ["XYZ US Equity"],
    ["Ticks"],
    ["Dates", "Type", "Price", "Size"],
    [datetime(2024, 3, 5, 9), "BID", 50.2, 5],
    *([t, "TRADE", p, q] for t, p, q in zip(TIMES.tz_localize(None), PRICES, SIZES, strict=True)),
]
# The layout, its zone, whether it has sides, and the file.
FILES = [
    ("taq", NEW_YORK, False, written("20240305,9:30:0{n}.000000000,P,XYZ,,F I,{q},{p},00", TAQ)),
    (
        "taq-monthly",
        NEW_YORK,
        False,
        written(
            "XYZ,05MAR2024,9:30:0{n},{p},0,0,@,{q}", "SYMBOL,DATE,TIME,PRICE,G127,CORR,COND,SIZE"
        ),
    ),
    (
        "lobster",
        NEW_YORK,
        True,
        zipped({"XYZ_2024-03-05_34200000_57600000_message_1.csv": LOBSTER}),
    ),
    ("lean", NEW_YORK, False, zipped({"20240305_xyz_Trade_Tick.csv": LEAN})),
    (
        "lean-utc",
        "UTC",
        False,
        zipped({"20240305_gc_tick_trade_202406_20240626.csv": written("5220{n}000,{p},{q},,,0")}),
    ),
    ("binance", "UTC", True, written("9{n},{p}0000,{q}.00,1{n},1{n},{s}000,{sold},True")),
    ("binance", "UTC", True, written("9{n},{p}0000,{q}.00,1{n},1{n},{s}000000,{sold},True")),
    ("binance", "UTC", True, written("9{n},{p},{q},1{n},1{n},{s}000,{sold}").lower()),
    ("binance", "UTC", True, written("9{n},{p},{q},1{n},1{n},{s}000,{sold}", FUTURES).lower()),
    ("binance", "UTC", True, written("9{n},{p},{q},502.5,{s}000,{sold},True")),
    (
        "bybit",
        "UTC",
        True,
        written(
            "{s}.0,XYZ,{side},{q},{p},PlusTick,a-{n}",
            "timestamp,symbol,side,size,price,tickDirection,trdMatchID",
            step=-1,
        ),
    ),
    (
        "tardis",
        "UTC",
        True,
        written(
            "x,XYZ,{s}000000,{s}000400,{n},{side},{p},{q}",
            "exchange,symbol,timestamp,local_timestamp,id,side,price,amount",
        ),
    ),
    (
        "databento",
        "UTC",
        True,
        written("{utc:%FT%T}.5Z,{utc:%FT%T}.000000000Z,0,1,T,{letter},{p}0000000,{q},X", DATABENTO),
    ),
    (
        "databento",
        "UTC",
        True,
        written("{s}500000000,{s}000000000,0,1,T,{letter},{cents}0000000,{q},X", DATABENTO),
    ),
    (
        "lseg",
        "UTC-05:00",
        False,
        written(
            "X.N,Market Price,{t:%FT%T}-05,Trade,{p},{q}", "#RIC,Domain,Date-Time,Type,Price,Volume"
        ),
    ),
    ("bloomberg", "None", False, workbook({"XYZ US Equity": BLOOMBERG})),
    ("kraken", "UTC", False, written("{s},{p}0000,{q}.000")),
    ("kraken", "UTC", True, written("{s}.0,{p}0000,{q}.000,{lower},l,,{n}")),
    (
        "split-clock",
        "None",
        False,
        written("20240305 9 30 {n} {p} {q}\r", "date  hour minute second price size"),
    ),
]


@pytest.mark.parametrize(("layout", "zone", "has_sides", "file"), FILES, ids=[f[0] for f in FILES])
@pytest.mark.parametrize("named", [False, True])
def test_each_layout_opens_on_its_own_clock(layout, zone, has_sides, file, named):
    rows = read(file, layout=layout if named else None)
    assert (rows.layout, str(rows.zone)) == (layout, zone)
    assert clock(rows).tolist() == (TIMES if rows.zone else TIMES.tz_localize(None)).tolist()
    assert (rows.price.tolist(), rows.size.tolist()) == (PRICES, SIZES)
    assert rows.sign.tolist() == SIGNS if has_sides else rows.sign is None
    assert rows.session == ((time(9, 30), time(16)) if zone == NEW_YORK else None)


@pytest.mark.parametrize("text", [LOBSTER, LEAN])
def test_a_renamed_file_opens_with_no_date(text):
    rows = read(text)
    assert (rows.price.tolist(), rows.dated, rows.zone) == (PRICES, False, None)
    assert clock(read(text, date="2024-03-05")).tolist() == TIMES.tolist()


def test_the_session_follows_the_clock_that_is_shown():
    rows = read(LEAN, date="2024-03-05", zone="Europe/London")
    assert (clock(rows).tolist(), rows.session) == (TIMES.tolist(), (time(14, 30), time(21)))


def test_bars_and_unknown_headers_do_not_pass_for_a_vendors_rows():
    question(written("{since}000,{cents}00,{cents}00,{cents}00,{cents}00,1"), "columns")
    question(written("{s},{q},{p}", "t,v,p"), "columns")


def test_a_faulty_first_row_is_not_a_title():
    with pytest.raises(InputError, match="line 1: price is missing"):
        read(written("{s},{p},{q}").replace("50.25", ""))


def test_binance_rows_are_sorted_and_repeats_dropped():
    rows = read(lines(*(f"{n},{n}.5,1,1,1,1709649000000,False" for n in (7, 9, 8, 9))))
    assert (rows.price.tolist(), rows.skipped) == ([7.5, 8.5, 9.5], {"repeats": 1})


def test_only_lobsters_executions_are_trades():
    rows = read(lines(*(f"3420{kind}.5,{kind},1,1,50{kind}000,1" for kind in range(1, 8))))
    assert (rows.price.tolist(), rows.skipped) == ([50.4, 50.5], {"not trades": 5})


def test_conditions_and_corrections():
    codes = [("", 0), ("@F I", 0), ("FT", 0), ("4 B", 0), ("Z", 0), ("O", 0), ("@", 8), ("", 12)]
    rows = read(lines(TAQ, *(f"20240305,9:30:00,P,X,,{sale},1,5,{fix:02}" for sale, fix in codes)))
    assert np.flatnonzero(rows.irregular).tolist() == [3, 4, 5]
    assert np.flatnonzero(rows.corrected).tolist() == [6, 7]
    # A sweep, extended hours, an odd lot; then an average price, a late report and a flagged print.
    ends = ["20000020,0", "2000,0", "80000001,0", "100000,0", "4800,0", "1,1"]
    rows = read(lines(*(f"34200000,500000,1,P,{end}" for end in ends)))
    assert np.flatnonzero(rows.irregular).tolist() == [3, 4, 5]


def test_share_classes_and_contracts_are_apart():
    text = lines(TAQ, *(f"20240305,9:30:00,P,BRK,{suffix},,1,5,00" for suffix in "ABB"))
    assert [o[1:] for o in question(text, "symbol").options] == [("BRK B", 2), ("BRK A", 1)]
    months = {f"20240305_gc_tick_trade_20240{m}.csv": f"1,{m},1,,,0\n" * m for m in (4, 6)}
    options = question(zipped(months), "symbol").options
    assert [o[1:] for o in options] == [("GC 202406", 6), ("GC 202404", 4)]
    assert read(zipped(months), symbol="GC 202404").price.tolist() == [4] * 4


def assert_quotes(quotes, times, bid, ask):
    np.testing.assert_array_equal(quotes.time, TIMES.as_unit("ns").asi8[times])
    np.testing.assert_array_equal([quotes.bid, quotes.ask], [bid, ask])


def test_quotes_among_the_trades():
    text = lines(
        "#RIC,Date-Time,Type,Price,Volume,Bid Price,Ask Price,Qualifiers",
        "X,2024-03-05T14:30:00Z,Quote,,,4,6,",
        "X,2024-03-05T14:30:01Z,Trade,5,1,,,@ Z [LSTSALCOND];ODD[IRGCOND]",
        "X,2024-03-05T14:30:01Z,Trade,,1,,,",
        "X,2024-03-05T14:30:01Z,Correction,9,1,,,",
        "X,2024-03-05T14:30:02Z,Quote,,,,7,",
    )
    rows = read(text)
    assert_quotes(rows.quotes, [0, 1, 2], [4, np.nan, np.nan], [6, np.nan, 7])
    assert (rows.price.tolist(), rows.irregular.tolist()) == ([5], [True])
    assert rows.skipped == {"quotes": 2, "trades with no price": 1, "not trades": 1}


def test_each_print_keeps_its_own_quote_in_a_span():
    text = written("{t:%F %T%z},{p},{n},{q}", "time,price,bid,ask").replace(",30\n", ",\n")
    assert_quotes(read(text, start="9:30:01").quotes, [1, 2], [1, 2], [200, 0])


TAQ_QUOTES = lines(
    "DATE,TIME_M,EX,BID,BIDSIZ,ASK,ASKSIZ,QU_COND,SYM_ROOT,SYM_SUFFIX",
    "20240305,9:30:00,P,0,0,50.3,1,R,XYZ,",
    "20240305,9:30:00,P,7,1,8,1,R,ABC,",
    "20240305,9:30:01,N,50.2,1,50.4,1,R,XYZ,",
    "20240305,9:30:02,P,50.1,1,50.5,1,N,XYZ,",
)


def test_quotes_in_a_second_file():
    quotes = read(FILES[0][3], quotes=TAQ_QUOTES).quotes
    assert_quotes(quotes, [0, 1, 2], [0, 50.2, 0], [50.3, 50.4, 0])
    assert quotes.venue.tolist() == [0, 1, 0]
    sides = "34200000,502000,1,0,0,P,1,0\n34200000,0,0,503000,1,N,1,0\n"
    quotes = read(LEAN, "20240305_trade.csv", sides).quotes
    assert_quotes(quotes, [0, 0], [50.2, np.nan], [np.nan, 50.3])
    assert quotes.venue is None


@pytest.mark.parametrize(
    ("trades", "quotes", "message"),
    [
        (FILES[0][3], TAQ_QUOTES.replace("0305", "0306"), "quotes run from 2024-03-06"),
        (FILES[0][3], TAQ_QUOTES.replace("XYZ", "ABC"), "no symbol 'XYZ'"),
        (FILES[0][3], FILES[0][3], "no quotes"),
        (written("{t:%F %T},{p},XYZ", "time,price,symbol"), TAQ_QUOTES, "trades have none"),
    ],
)
def test_quotes_that_do_not_fit_are_refused(trades, quotes, message):
    with pytest.raises(InputError, match=message):
        read(trades, quotes=quotes)


def test_the_plain_table_is_tried_last():
    assert list(LAYOUTS)[-1] == "plain"
