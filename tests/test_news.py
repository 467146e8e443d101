from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tickbayes.data import News, Question, Span, Tape, find_trade, mark_news, span_of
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


def periods(tape, **news):
    return [period[:2] for period in mark_news(tape, News(**news)).periods]


def two_mornings():
    days = [minutely(f"2013-10-{day} 09:30", 60).trades.clock for day in ("09", "10")]
    return Tape("Test", Trades.from_arrays(days[0].append(days[1]), np.full(120, 100.0)))


def test_a_period_of_so_many_trades_ends_at_a_break():
    times = ["2013-10-09 09:40:30", "2013-10-09 10:25", "2013-10-10 10:28"]
    assert periods(two_mornings(), times=times, trades=20) == [(11, 30), (55, 59), (118, 119)]


@pytest.mark.parametrize("length", [{}, {"trades": 20}])
@pytest.mark.parametrize(
    ("time", "why"),
    [
        ("2013-10-09 08:30", "outside the data"),
        ("2013-10-09 14:00", "in a break in trading, from 2013-10-09 10:29 to 2013-10-10 09:30"),
        ("2013-10-10 14:00", "outside the data"),
    ],
)
def test_news_outside_the_data_or_in_a_break_cannot_be_tested(time, why, length):
    with pytest.raises(InputError, match=f"cannot be tested: it is {why}"):
        periods(two_mornings(), times=[time], **length)


def test_news_on_nothing_but_an_opening_trade_is_noted():
    (note,) = mark_news(two_mornings(), News(times=["2013-10-10 09:26"])).notes
    assert "cannot be tested" in note


def test_spans():
    overnight = minutely("2013-10-09 23:00")
    spans = [Span(start="23:10", end="23:30", label="Speech"), Span(start="23:20", end="0:10")]
    found = mark_news(overnight, News(spans=spans, trades=3)).periods
    assert [(p.first, p.last, p.label) for p in found] == [
        (10, 29, "Speech"),
        (20, 69, "News from 2013-10-09 23:20 to 2013-10-10 00:10"),
    ]
    with pytest.raises(InputError, match="must end after it starts"):
        periods(overnight, spans=[Span(start="23:30", end="23:10")])


@pytest.mark.parametrize(
    "tape",
    [
        minutely("2013-10-09 13:00:00.123456789"),
        minutely("2013-11-03 00:30", zone="America/New_York"),
        replace(minutely("1970-01-01 09:00"), dated=False),
        replace(minutely("1970-01-01 09:00", zone="UTC"), dated=False),
    ],
)
def test_a_dragged_span_holds_just_its_trades(tape):
    assert periods(tape, spans=[span_of(tape, 100, 70)]) == [(70, 100)]


def test_the_repeated_hour_and_the_skipped_one():
    autumn = minutely("2013-11-03", 240, "America/New_York")
    assert marked(autumn, "1:30-04:00", "1:30-05:00", "2:00") == [(90, 94), (150, 154), (180, 184)]
    assert marked(minutely("2013-11-03", 110, "America/New_York"), "1:30") == [(90, 94)]
    spring = minutely("2013-03-10", 240, "America/New_York")
    assert marked(spring, "1:58") == [(118, 122)]
    with pytest.raises(InputError, match="change of the clocks"):
        marked(spring, "2:30")


def test_what_the_trades_lack_is_asked_for():
    undated = replace(minutely("1970-01-01 13:00"), dated=False)
    assert marked(undated, "14:00") == [(60, 64)]
    for tape, text, field in [
        (minutely(), "18:00 UTC", "zone"),
        (undated, "2013-10-09 14:00", "date"),
        (undated, "14:00 ET", "date"),
    ]:
        with pytest.raises(Question) as asked:
            marked(tape, text)
        assert asked.value.field == field
