"""Files that would give plausible but wrong trades if they were taken at face value."""

import numpy as np
import pandas as pd
import pytest
from test_read import clock, lines, question, read, zipped

from tickbayes.data import TradeFile, read_calendar
from tickbayes.data.source import Source
from tickbayes.data.spelling import read_bound, read_day
from tickbayes.filtering import InputError

START = pd.Timestamp("2024-03-14 10:00")
WALK = 100 + np.random.default_rng(0).integers(-1, 2, 200).cumsum() / 100


def table(header, *rows):
    """With a time before each row, a second apart."""
    timed = (f"{START + pd.Timedelta(seconds=n)},{row}" for n, row in enumerate(rows))
    return lines(f"time,{header}", *timed)


def shown(rows, form="%d %H:%M"):
    return clock(rows).strftime(form).tolist()


def test_a_calendars_zones_have_the_offsets_of_their_dates():
    rows = ["2024-07-11,08:30,CPI,America/New_York", "2024-07-11,14:15,ECB,Europe/Berlin"]
    calendar = read_calendar(lines("Date,Time,Event,tz", *rows).encode())
    assert pd.DatetimeIndex(calendar.time).strftime("%H:%M").tolist() == ["12:15", "12:30"]


@pytest.mark.parametrize(("header", "gap"), [("time", " "), ("time,timezone", ",")])
def test_so_do_the_zones_of_trades(header, gap):
    rows = [f"2024-07-11,08:30{gap}ET,1", f"2024-07-11,14:45{gap}Europe/Berlin,2"]
    assert shown(read(lines(f"date,{header},price", *rows))) == ["11 12:30", "11 12:45"]


def test_several_named_zones_need_dates():
    with pytest.raises(InputError, match="add a date column"):
        read(lines("time,price", "08:30 ET,1", "14:45 Europe/Berlin,2"), date="2024-07-11")


@pytest.mark.parametrize("header", ["Stock Code", "permno", "Market", "xyz"])
@pytest.mark.parametrize("in_blocks", [False, True])
def test_symbols_are_not_mixed_under_any_header(header, in_blocks):
    rows = [f"{p + 0.6:.2f},MO" if n % 3 else f"{p:.2f},KO" for n, p in enumerate(WALK)]
    top, *rows = table(f"price,{header}", *rows).splitlines()
    text = lines(top, *(sorted(rows, key=lambda row: row[-2:]) if in_blocks else rows))
    assert [option.value for option in question(text, "symbol").options] == ["MO", "KO"]
    assert read(text, symbol="KO").price == pytest.approx(WALK[::3])
    assert len(read(text, columns={"symbol": 0}).time) == len(WALK)


def test_an_unknown_column_also_splits_a_known_symbol():
    rows = [f"{p + n % 2:.2f},ES,{'HM'[n % 2]}" for n, p in enumerate(WALK)]
    options = question(table("price,symbol,mth", *rows), "symbol").options
    assert [option.value for option in options] == ["ES H", "ES M"]


def test_venues_and_sides_are_not_symbols():
    sides = np.random.default_rng(1).integers(2, size=len(WALK))
    rows = [
        f"{p + side / 2:.2f},{'NPQ'[n % 3]},{('bid', 'ask')[side]}"
        for n, (p, side) in enumerate(zip(WALK, sides, strict=True))
    ]
    assert len(read(table("price,Market,at", *rows)).time) == len(WALK)


def test_cme_has_contracts_quotes_and_cancellations():
    rows = ["2403,10,,", "2406,11,,", "2403,9,B,", "2403,12,,C"]
    text = lines(
        "T.Date,T.Time,Symbol,Strike Price,Contract Delivery,T.Price,A/B,CAN",
        *(f"20240314,10:00:0{n},ES,0,{row}" for n, row in enumerate(rows)),
    )
    found = read(text, symbol="ES 2403")
    assert shown(found) == ["14 10:00"] * 2
    assert np.array_equal([found.price, found.corrected], [[10, 12], [0, 1]])


@pytest.mark.parametrize(
    ("header", "bid", "trade", "ask"),
    [("EventType", "QUOTE BID", "TRADE NB", "QUOTE ASK"), ("what", "BestBid", "Trade", "BestAsk")],
)
def test_quotes_are_not_trades(header, bid, trade, ask):
    rows = read(table(f"{header},price", f"{bid},9.9", f"{ask},10.1", f"{trade},10"))
    assert (rows.price.tolist(), rows.skipped) == ([10], {"quotes": 2})


def test_the_first_trade_may_come_after_many_quotes():
    assert read(table("type,price", *["bid,9.9", "ask,10.1"] * 99, "trade,10")).price == [10]


def test_a_type_that_has_no_quotes_drops_nothing():
    assert len(read(table("type,price", *["trade,10"] * 150, "block,10")).time) == 151


@pytest.mark.parametrize(
    ("cells", "prices"),
    [
        (["110-00¼", "110-00¾", "110-01½"], [110 + n / 32 for n in (0.25, 0.75, 1.5)]),
        (["105⅜", "105 1/2"], [105.375, 105.5]),
        (["439'6", "440'1"], [439.75, 440.125]),
    ],
)
def test_fractions(cells, prices):
    assert read(table("price", *cells)).price.tolist() == prices


def session(header, *times):
    return lines(f"{header},time,price", *(f"2024-03-14,{t},{n}" for n, t in enumerate(times, 1)))


def test_a_trade_dates_evening_is_on_the_day_before():
    times = "18:00", "23:00", "01:00", "16:00"
    expected = ["13 18:00", "13 23:00", "14 01:00", "14 16:00"]
    assert shown(read(session("trade date", *times))) == expected
    assert "date=0" in str(question(session("date", *times), "columns"))
    assert shown(read(session("date", *times), columns={"date": 0}, date="2024-03-13")) == expected


def test_a_clock_of_12_hours():
    expected = ["14 09:30", "14 12:59", "14 13:00", "14 16:00"]
    assert shown(read(session("date", "09:30", "12:59", "01:00", "04:00"))) == expected
    times = "09:30,AM", "12:59,PM", "01:00,PM", "04:00,PM"
    assert shown(read(session("date", *times).replace("time", "time,AM/PM"))) == expected
    with pytest.raises(InputError, match="add AM or PM"):
        read(session("date", "12:10", "12:50", "01:00", "09:00", "12:50", "01:00", "04:00"))


def test_venues_one_after_another_are_still_sorted():
    rows = read(session("date", "09:31", "11:00", "12:30", "09:30", "12:00"))
    assert rows.price.tolist() == [4, 1, 2, 5, 3]


def test_quotes_in_cents_are_scaled_and_those_of_another_symbol_refused():
    trades = table("price", 99.99, 100.01)
    quotes = read(trades, quotes=table("bid,ask", "9999,10001", "9999,10001")).quotes
    assert quotes is not None
    assert quotes.bid.tolist() == [99.99, 99.99]
    with pytest.raises(InputError, match="another symbol or unit"):
        read(trades, quotes=table("bid,ask", "140,141", "140,141"))
    assert "bid=0" in str(question(table("price,bid,ask", *["100,140,141"] * 2), "columns"))


@pytest.mark.parametrize("day", ["24-03-14", "24/03/14", "24.03.14", "240314"])
def test_a_short_year_may_be_first_or_last(day):
    text = lines("date,time,price", f"{day},10:00,1")
    labels = [option.label for option in question(text, "day_first").options]
    assert labels == ["24 March 2014", "14 March 2024"]
    assert shown(read(text, day_first=False), "%F") == ["2024-03-14"]


def test_days_in_a_row_settle_a_short_year_but_a_typed_one_is_refused():
    text = lines("time,price", "24-03-14 10:00,1", "24-03-15 10:00,1")
    assert shown(read(text), "%F") == ["2024-03-14", "2024-03-15"]
    with pytest.raises(InputError, match="2024-03-14 or 2014-03-24"):
        read_day("24-03-14")


def test_a_point_beside_semicolons_may_mark_thousands():
    text = lines("time;price", "10:00;37.995", "10:01;37.990")
    labels = [option.label for option in question(text, "decimal_comma").options]
    assert labels == ["37.995", "37995"]
    assert read(text, decimal_comma=True).price.tolist() == [37995, 37990]


@pytest.mark.parametrize("header", ["Trade Correction Indicator", "correction"])
def test_corrections_and_sale_conditions(header):
    rows = read(table(f"price,Sale Condition,{header}", "1,@,00", "1,Z,00", "1,@ I,08"))
    assert np.array_equal([rows.irregular, rows.corrected], [[0, 1, 0], [0, 0, 1]])


def test_polygon_numbers_its_conditions():
    codes = ['"14,41",0', '"37,2",0', ",8"]
    rows = (f"{cells},1,{1710410409 + n}000000000,1" for n, cells in enumerate(codes))
    found = read(lines("conditions,correction,price,sip_timestamp,tape", *rows))
    assert np.array_equal([found.irregular, found.corrected], [[0, 1, 0], [0, 0, 1]])


def test_a_status_cancels_and_unknown_codes_are_noted():
    rows = read(table("price,status,conditions", "1,OK,Z9", "1,Cancelled,"))
    assert np.array_equal([rows.irregular, rows.corrected], [[0, 0], [0, 1]])
    assert "'conditions' is not judged" in rows.notes[0]


def test_seconds_in_columns_of_their_own():
    text = lines("time,seconds,microseconds,price", "2024-03-14 10:00,9,250,1")
    assert shown(read(text), "%T.%f") == ["10:00:09.000250"]
    assert shown(read(lines("time,seconds,price", "10:00,36000,1")), "%T") == ["10:00:00"]


@pytest.mark.parametrize(
    ("header", "buy", "sell"),
    [
        ("buyer_is_maker", "False", "True"),
        ("maker_side", "sell", "buy"),
        ("is_buy", "True", "False"),
        ("initiator", "B", "S"),
        ("<OPER>", "B", "S"),
        ("side", "BOT", "SLD"),
    ],
)
def test_sides(header, buy, sell):
    assert np.array_equal(read(table(f"price,{header}", f"1,{buy}", f"1,{sell}")).sign, [1, -1])


@pytest.mark.parametrize("codes", [("B", "A"), ("BID", "ASK"), (1, 2)])
def test_sides_that_vendors_mean_differently_can_be_left_out(codes):
    text = table("price,side", *(f"1,{code}" for code in codes))
    assert "side=0" in str(question(text, "columns"))
    assert read(text, columns={"side": 0}).sign is None


def test_a_given_date_and_zone_place_the_repeated_hour():
    text = lines("time,price", "00:30,1", "01:10,1", "01:50,2", "01:05,3", "02:00,4")
    rows = read(text, date="2023-11-05", zone="America/New_York")
    assert shown(rows, "%H:%M%z")[2:4] == ["01:50-0400", "01:05-0500"]
    question(text, "zone", date="2023-11-05")
    with pytest.raises(InputError, match="out of order"):
        read(text, date="2023-11-06", zone="America/New_York")


@pytest.mark.parametrize(
    ("name", "zone"),
    [("CT", "America/Chicago"), ("CDT", "America/Chicago"), ("BST", "Europe/London")],
)
def test_short_names_of_zones(name, zone):
    assert str(read(lines("time,price", f"2024-07-11 10:00 {name},1")).zone) == zone
    assert str(read_bound(f"10:00 {name}").zone) == zone


def test_a_blank_date_is_the_one_above():
    rows = ["2024-03-13,09:30,1", ",10:00,1", "2024-03-14,09:30,1", ",10:00,1"]
    assert shown(read(lines("date,time,price", *rows)), "%d") == ["13", "13", "14", "14"]


def test_daily_files_in_a_zip_are_a_run_of_days():
    day = lines("time,price", "10:00,1", "11:00,2")
    days = {f"2024-03-{n}.csv": day for n in (15, 13, 14)}
    content = zipped(days)
    assert question(content, "sheet").options[0] == ("all", "all", 6)
    assert len(TradeFile(content).contents(Source(sheet="all")).days) == 3
    assert shown(read(content, sheet="all", start="2024-03-14"), "%d") == ["14", "14", "15", "15"]
    with pytest.raises(InputError, match="is not a number"):
        read(zipped(days | {"2024-03-16.csv": day + "12:00,x\n"}), sheet="all")
