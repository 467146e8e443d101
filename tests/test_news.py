import numpy as np
import pandas as pd
import pytest

from tickbayes.data import News, Tape, find_trade, mark_news
from tickbayes.filtering import InputError, Trades


def minutely(start="2013-10-09 13:00", count=120, zone=None):
    clock = pd.date_range(start, periods=count, freq="min", tz=zone)
    return Tape("Test", Trades.from_arrays(clock, np.full(count, 100.0)))


def marked(tape, *times, minutes=5):
    return [period[:2] for period in mark_news(tape, News(times=times, minutes=minutes)).periods]


@pytest.mark.parametrize(
    "text",
    [
        "14:00",
        " 14:00:00 ",
        "2:00 pm",
        "2PM",
        "2:00 p.m.",
        "2013-10-09 14:00",
        "2013-10-09T14:00:00.000",
        "9 Oct 2013, 2 pm",
        "October 9th, 2013 at 14:00",
    ],
)
def test_a_time_with_no_zone_is_on_the_datas_clock(text):
    for zone in (None, "America/New_York", "UTC"):
        assert marked(minutely(zone=zone), text) == [(60, 64)]


@pytest.mark.parametrize(
    "text",
    ["18:00Z", "18:00 utc", "2 pm ET", "14:00-04:00", "19:00 Europe/London", "3:00 Asia/Tokyo"],
)
def test_a_time_with_a_zone(text):
    assert marked(minutely(zone="America/New_York"), text) == [(60, 64)]
    assert marked(minutely("2013-10-09 17:00", zone="UTC"), text) == [(60, 64)]


def test_periods_add_up_and_leave_the_original_alone():
    tape = minutely()
    once = mark_news(tape, News(times=("14:00", "2 pm"), minutes=2))
    twice = mark_news(once, News(times=("14:01", "12:59"), minutes=2))
    assert [period[:2] for period in twice.periods] == [(0, 0), (60, 61), (61, 62)]
    assert np.flatnonzero(twice.trades.factors["news"]).tolist() == [0, 60, 61, 62]
    assert not tape.trades.factors["news"].any()
    assert mark_news(tape, News()) is tape


def test_a_bare_time_finds_the_one_day_that_has_it():
    overnight = minutely("2013-10-09 23:00")
    assert marked(overnight, "23:58", "12:30 am") == [(58, 62), (90, 94)]


@pytest.mark.parametrize(
    ("tape", "text", "message"),
    [
        (minutely(), "teatime", "not a time"),
        (minutely(), "", "not a time"),
        (minutely(), "14:60", "not a time"),
        (minutely(), "2013-10-09", "not a time"),
        (minutely(), "2013-02-30 14:00", "not a date"),
        (minutely(), "10/09/2013 14:00", "2013-09-10 or 2013-10-09"),
        (minutely(), "2:00", "no trade falls"),
        (minutely(), "2013-10-10 14:00", "run from 2013-10-09 13:00:00"),
        (minutely(), "18:00 UTC", "the trades have none"),
        (minutely(zone="UTC"), "14:00 Mars", "no zone that is known"),
        (minutely(count=3000), "14:00", "3 days.*2013-10-09 14:00"),
        (minutely("2013-11-03", 240, "America/New_York"), "1:30", "change of the clocks"),
    ],
)
def test_bad_times_get_a_message(tape, text, message):
    with pytest.raises(InputError, match=message):
        marked(tape, text)


def test_find_trade():
    trades = minutely().trades
    for text, index in {"14:00": 60, "14:00:01": 61, "9:00": 0, "2013-10-09": 0}.items():
        assert find_trade(trades, text) == index
    assert find_trade(minutely("2013-10-09 23:00").trades, "10 Oct 2013") == 60
    with pytest.raises(InputError, match="no trade at or after"):
        find_trade(trades, "15:00")
