"""Clocks, dates and zones, and picking a symbol and a span."""

from datetime import time

import numpy as np
import pandas as pd
import pytest
from test_read import PLAIN, clock, lines, question, read, workbook, zipped

from tickbayes.data import trade_file
from tickbayes.data.read import read_rows
from tickbayes.data.source import Source
from tickbayes.data.trade_file import TradeFile
from tickbayes.filtering import InputError

NEW_YORK = "America/New_York"


def at(*times, header="time"):
    """A file whose prices count its rows from 0."""
    return lines(f"{header},price", *(f"{time},{n}" for n, time in enumerate(times)))


def shown(rows, form="%Y-%m-%d %H:%M:%S%z"):
    return clock(rows).strftime(form).tolist()


@pytest.mark.parametrize(
    ("first", "second", "hour"),
    [
        ("2013-10-09T18:00:00.25Z", "2013-10-09T18:00:01Z", 18),
        ("20131009T180000.25Z", "20131009T180001Z", 18),
        ("2013-10-09 14:00:00.25-04:00", "2013-10-09 14:00:01-04:00", 14),
        ("2013-10-09 14:00:00.25 EDT", "2013-10-09 14:00:01 EDT", 14),
        ("2013-10-09 14:00:00.25-04:00", "2013-10-09 13:00:01-05:00", 18),
        ("1381341600.25", "1381341601", 18),
        ("1381341600250", "1381341601000", 18),
        ("1381341600250000", "1381341601000000", 18),
        ("1381341600250000000", "1381341601000000000", 18),
    ],
)
def test_zones_and_epochs(first, second, hour):
    times = clock(read(at(first, second)))
    assert times.tolist() == [pd.Timestamp(f"2013-10-09 18:00:{s}Z") for s in ("00.25", "01")]
    assert times[0].hour == hour


def test_nanoseconds_keep_trades_apart():
    stamps = [1381341600000000001, 1381341600000000002]
    assert read(at(*stamps)).time.tolist() == stamps


@pytest.mark.parametrize(
    "form",
    [
        "%m/%d/%Y %I:%M:%S.%f %p",
        "%d%b%Y:%H:%M:%S.%f",
        "%Y%m%d %H:%M:%S:%f",
        "%F %T.%f%z",
        "%Y%m%d%H%M%S%f",
    ],
)
def test_a_long_file_read_once_a_minute_has_every_time_right(form):
    waits = np.random.default_rng(1).integers(1, 2 * 10**6, 25_000)
    times = pd.Timestamp("2013-11-13 20:00") + pd.to_timedelta(waits.cumsum(), unit="us")
    if "%z" in form:  # Through a change of the clocks.
        times = (times - pd.Timedelta("10 days 17:00:00")).tz_localize("UTC").tz_convert(NEW_YORK)
    assert np.array_equal(read(at(*times.strftime(form))).time, times.as_unit("ns").asi8)


def test_the_order_of_day_and_month_is_asked_for():
    text = at("10/09/2013 14:00", "10/09/2013 14:01")
    options = question(text, "day_first").options
    assert [o[:2] for o in options] == [(True, "10 September 2013"), (False, "09 October 2013")]
    assert [shown(read(text, day_first=o.value), "%b")[0] for o in options] == ["Sep", "Oct"]
    assert shown(read(text.replace("time", "Time (dd/mm/yyyy)")), "%b") == ["Sep", "Sep"]
    assert shown(read(at("10/09/2013 14:00", "10/13/2013 14:01")), "%b") == ["Oct", "Oct"]


@pytest.mark.parametrize(
    ("cells", "unit"),
    [
        ((34200000, 34260500), "ms"),
        ((93000000, 93100500), "hhmmss"),
        ((41556.395833333, 41556.396533565), "days"),
    ],
)
def test_the_unit_of_numbers_is_asked_for(cells, unit):
    assert unit in [option.value for option in question(at(*cells), "time_unit").options]
    times = shown(read(at(*cells), time_unit=unit), "%H:%M:%S.%f")
    assert times == ["09:30:00.000000", "09:31:00.500000"]


def test_many_numbers_that_all_fit_a_clock_are_one():
    times = pd.date_range("1970-01-01 09:30", periods=100, freq="7s")
    assert clock(read(at(*times.strftime("%H%M%S")))).tolist() == times.tolist()
    assert clock(read(at(*(times.as_unit("s").asi8)))).tolist() == times.tolist()


def test_a_number_too_large_for_its_day_is_a_clock():
    text = at("20131009,95959", "20131009,100000", header="<DATE>,<TIME>")
    assert shown(read(text)) == ["2013-10-09 09:59:59", "2013-10-09 10:00:00"]


def test_a_missing_date_comes_from_the_user_or_the_name():
    text = at("9:30:00", "10:30")
    assert (read(text).dated, shown(read(text))[0]) == (False, "1970-01-01 09:30:00")
    assert shown(read(text, "IBM_20131009.csv"))[0] == "2013-10-09 09:30:00"
    assert not read(text, "2013-10-09_2013-10-10.csv").dated
    rows = read(text, "IBM_20131009.csv", date="2 Jan 2014", zone=NEW_YORK)
    assert (shown(rows)[0], rows.zone_from) == ("2014-01-02 09:30:00-0500", "user")
    question(text, "date", zone=NEW_YORK)
    question(text, "date", start="2013-10-09")
    with pytest.raises(InputError, match="dates of their own"):
        read(PLAIN, date="2013-10-22")


@pytest.mark.parametrize("step", [1, -1])
def test_times_with_no_date_pass_midnight(step):
    rows = read(at(*["23:58", "23:59", "00:01"][::step]), date="2013-10-09")
    assert shown(rows, "%d %H:%M") == ["09 23:58", "09 23:59", "10 00:01"]


def test_a_zone_in_the_header_holds_and_the_users_is_shown():
    text = at("2013-10-09 18:00", "2013-12-09 18:00", header="Time (UTC)")
    assert shown(read(text), "%H%z") == ["18+0000", "18+0000"]
    assert shown(read(text, zone=NEW_YORK), "%H%z") == ["14-0400", "13-0500"]


def test_the_repeated_hour_follows_the_order_of_the_rows():
    times = ["00:50", "01:10", "01:50", "01:50", "01:05", "01:05", "01:55", "02:10"]
    text = at(*(f"2013-11-03 {time}" for time in times))
    question(text, "zone")
    rows = read(text, zone=NEW_YORK)
    assert rows.price.tolist() == list(range(8))
    assert shown(rows, "%H:%M") == times
    assert shown(rows, "%z") == ["-0400"] * 4 + ["-0500"] * 4
    for time_, message in [("11-03 01:30", "comes twice"), ("03-10 02:30", "is skipped")]:
        with pytest.raises(InputError, match=f"line 2: .* {message}"):
            read(at(f"2013-{time_}"), zone=NEW_YORK)


DAYS = at(*(f"2013-10-{day:02} {hour}:00-04:00" for day in (7, 8, 9) for hour in (10, 15, 23)))


@pytest.mark.parametrize(
    ("start", "end", "kept"),
    [
        (None, None, "012345678"),
        ("2013-10-08", "2013-10-08", "345"),
        ("2013-10-08", None, "345678"),
        (None, "8 Oct 2013", "012345"),
        ("10:00", "15:00", "036"),
        ("22:00", "11:00", "023568"),
        ("2013-10-07 15:00", "2013-10-09 11:00", "123456"),
        ("2013-10-07 22:00", "11:00", "23"),
        ("14:00", "2013-10-08", "45"),
        ("2013-10-08 02:00 UTC", "2013-10-08 19:00 UTC", "23"),
    ],
)
def test_spans(start, end, kept):
    rows = read(DAYS, start=start, end=end)
    assert "".join(f"{price:.0f}" for price in rows.price) == kept
    assert len(kept) + sum(rows.skipped.values()) == 9


def test_an_empty_span_lists_the_days():
    asked = question(DAYS, "start", start="2013-10-10")
    assert [(day.value, day.trades) for day in asked.options] == [
        (f"2013-10-0{day}", 3) for day in (7, 8, 9)
    ]
    with pytest.raises(InputError, match="not before the end"):
        read(DAYS, start="2013-10-09", end="2013-10-07")


def test_a_day_picked_from_several_offsets_has_its_own():
    text = at("2023-10-27T08:00:00+01", "2023-10-30T08:00:00+00")
    assert shown(read(text, end="2023-10-27")) == ["2023-10-27 08:00:00+0100"]


CONTRACTS = """\
time,symbol,expiry,price
2013-10-08 10:00,GC,Z13,1
2013-10-09 10:00,GC,Z13,2
2013-10-09 10:01,GC,Z13,3
2013-10-08 09:00,GC,G14,4
2013-10-08 09:00,SI,Z13,5
2013-10-08 09:01,SI,Z13,6
"""


def test_symbols_are_listed_and_never_mixed():
    options = question(CONTRACTS, "symbol").options
    assert [(o.value, o.trades) for o in options] == [("GC Z13", 3), ("SI Z13", 2), ("GC G14", 1)]
    rows = read(CONTRACTS, symbol="si.z13")
    assert (rows.price.tolist(), rows.skipped) == ([5, 6], {"other symbols": 4})
    assert question(CONTRACTS, "symbol", symbol="GC").options == options


def test_an_opened_file_is_parsed_once(monkeypatch):
    file = TradeFile(CONTRACTS.encode())
    contents = file.contents()
    assert (contents.layout, contents.zone, len(contents.symbols)) == ("plain", None, 3)
    assert [day[1:] for day in contents.days] == [("2013-10-08", 1), ("2013-10-09", 2)]
    monkeypatch.delattr(trade_file, "load_table")
    source = Source(symbol="GC Z13", start="2013-10-09", zone="Asia/Tokyo")
    assert read_rows(file, source=source).price.tolist() == [2, 3]
    assert read_rows(file, source=Source(symbol="GC G14")).price.tolist() == [4]
    assert file.contents(source).zone_from == "user"


def test_sheets_are_listed_and_a_faulty_one_is_not_passed_over():
    head = [["time", "price"], [1, 5], [2, 6]]
    book = workbook({"Monday": head, "Tuesday": [*head, [3, 7]]})
    options = question(book, "sheet").options
    assert [(o.value, o.trades) for o in options] == [("Monday", 2), ("Tuesday", 3)]
    assert TradeFile(book).contents().sheets == options
    assert read(book, sheet="tuesday").price.tolist() == [5, 6, 7]
    archive = zipped({"a.csv": at(1, 2), "b.csv": at(1, "soon")})
    with pytest.raises(InputError, match=r"b\.csv: line 3: time 'soon'"):
        read(archive)
    assert len(read(archive, sheet="a.csv").time) == 2


@pytest.mark.parametrize(
    "fields",
    [
        {"start": "soon"},
        {"date": "01/02/2024"},
        {"zone": "Mars"},
        {"layout": "ours"},
        {"columns": {"price": -1}},
    ],
)
def test_bad_options_are_refused(fields):
    with pytest.raises(InputError, match=next(iter(fields))):
        Source(**fields)


def test_unquoted_toml_values_are_options_too():
    assert Source(start=time(9, 30), symbol=7203) == Source(start="09:30:00", symbol="7203")
