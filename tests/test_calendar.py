import gzip
import tomllib
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from tickbayes.data import (
    Event,
    News,
    Question,
    Settings,
    Tape,
    events_on,
    mark_news,
    pick_events,
    read_calendar,
    settings_toml,
)
from tickbayes.filtering import InputError, Trades

# Made-up releases, on both sides of a change of New York's clocks.
CALENDAR = """\
utc,new_york,Event,Actual,Forecast
2024-03-08 13:30:00+00:00,2024-03-08 08:30:00-05:00,Payrolls,200K,150K
2024-03-08 13:30:00+00:00,2024-03-08 08:30:00-05:00,Jobless Rate,4.0%,4.1%
2024-03-13 12:15:00+00:00,2024-03-13 08:15:00-04:00,Private Payrolls,90K,
2024-03-13 18:00:00+00:00,2024-03-13 14:00:00-04:00,Rate Decision,,
"""
MOMENTS = pd.to_datetime(["2024-03-08 13:30"] * 2 + ["2024-03-13 12:15", "2024-03-13 18:00"])
NAMES = ("Payrolls", "Jobless Rate", "Private Payrolls", "Rate Decision")
HEADER, *ROWS = CALENDAR.splitlines()


def table(header, times, separator=","):
    rows = (f"{time}{separator}{name}" for time, name in zip(times, NAMES, strict=True))
    return "\n".join([header, *rows, ""])


def local(form):
    return MOMENTS.tz_localize("UTC").tz_convert("America/New_York").strftime(form)


def workbook():
    content = BytesIO()
    pd.DataFrame({"Time (UTC)": MOMENTS, "Name": NAMES}).to_excel(content, index=False)
    return content.getvalue()


SAVED_AS = {
    "plain": CALENDAR,
    "gzip": gzip.compress(CALENDAR.encode()),
    "xlsx": workbook(),
    "windows": "\ufeff" + CALENDAR.replace("\n", "\r\n").replace(",", ";"),
    "untidy": "\n".join(["Events, by date", "", HEADER, *ROWS[:2], ",,,,", HEADER, *ROWS[2:], ""]),
    "out of order": "\n".join([HEADER, *ROWS[2:], *ROWS[:2], ""]),
    "offsets that change": table("when,title", local("%Y-%m-%dT%H:%M%z")),
    "a city for a header": table("new_york,event", local("%m/%d/%Y %H:%M")),
    "date apart": table("Date\tTime (ET)\tEvent", local("%d %b %Y\t%I:%M%p"), "\t"),
    "a column of zones": table("date,time,tz,event", local("%Y-%m-%d,%H:%M,America/New_York")),
    "seconds since 1970": table("timestamp,event", MOMENTS.as_unit("s").asi8),
    "dittos": table(
        "Date,Time (ET),Event", ["8 Mar 2024,8:30am", ",", "13 Mar 2024,8:15am", ",2:00pm"]
    )
    + "14 Mar 2024,All Day,Holiday\n",
}


def read(text, **options):
    return read_calendar(text if isinstance(text, bytes) else text.encode(), **options)


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_same_events_however_they_were_saved(form):
    calendar = read(SAVED_AS[form])
    assert calendar.zone and calendar.time.tolist() == MOMENTS.as_unit("ns").asi8.tolist()
    assert calendar.names == NAMES and calendar.untimed == (form == "dittos")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("time,price\n2024-03-08 08:30,5\n", "no header names an event"),
        ("date,event\n2024-03-08,Payrolls\n", "no event has a time of day"),
        ("time,event\n08:30,Payrolls\n", "line 2: .* has no date"),
        (CALENDAR.replace("18:00:00+", "25:00:00+"), "line 5: time"),
        ("time (ET),event\n2024-11-03 01:30,Speech\n", "line 2: .* change of the clocks"),
    ],
)
def test_a_bad_calendar_gets_a_message(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def week(zone="Europe/London", opens=13):
    """A trade a minute, each afternoon."""
    clock = pd.date_range("2024-03-08", "2024-03-14", freq="min", tz=zone)
    clock = clock[(clock.hour >= opens) & (clock.hour < 21)]
    return Tape("Week", Trades.from_arrays(clock, np.full(len(clock), 100.0)))


def test_what_a_calendar_leaves_open_is_asked():
    bare, unclear = table("time,event", local("%F %R")), "utc,event\n08/03/2024 13:30,Payrolls\n"
    for field, attempt in {
        "calendar_zone": lambda: events_on(read(bare), week()),
        "calendar_day_first": lambda: read(unclear),
        "zone": lambda: events_on(read(CALENDAR), week(None)),
        "date": lambda: events_on(read(CALENDAR), Tape("", week(None).trades, dated=False)),
    }.items():
        with pytest.raises(Question) as asked:
            attempt()
        assert asked.value.field == field
    assert events_on(read(bare, zone="ET"), week())[0].time == "2024-03-08 13:30:00+00:00"
    assert events_on(read(unclear, day_first=True), week())[0].time == "2024-03-08 13:30:00+00:00"
    assert events_on(read(bare), week(None))[-1].time == "2024-03-13 14:00:00"


def test_events_are_picked_by_name():
    def names(*typed, tape=None):
        return [event.name for event in pick_events(read(CALENDAR), tape or week(), typed)]

    assert names() == list(NAMES)
    assert names(" PAYROLLS") == ["Payrolls"]
    assert names("rate") == ["Jobless Rate", "Rate Decision"]
    with pytest.raises(InputError, match=r"no event called 'Payroles'; did you mean .*'Payrolls'"):
        names("Payroles")
    first_day = Tape("Day", week().trades[:400])
    with pytest.raises(InputError, match=r"outside the data.* 2024-03-13 18:00.*Jobless Rate"):
        names("Rate Decision", tape=first_day)


def test_releases_at_one_time_are_one_period_and_one_in_a_break_is_noted():
    tape = week()
    news = News(events=events_on(read(CALENDAR), tape), times=["2024-03-08 8:30 am ET"])
    marked = mark_news(tape, news)
    assert [(p.first, p.last, p.label) for p in marked.periods] == [
        (30, 34, "Jobless Rate + Payrolls at 2024-03-08 13:30"),
        (2700, 2704, "Rate Decision at 2024-03-13 18:00"),
    ]
    assert [(e.actual, e.forecast) for e in marked.periods[0].events] == [
        ("200K", "150K"),
        ("4.0%", "4.1%"),
    ]
    (note,) = marked.notes
    assert "Private Payrolls" in note and "cannot be tested: it is in a break" in note
    with pytest.raises(InputError, match="in a break"):
        mark_news(tape, News(events=news.events[2:3]))


def test_settings_hold_the_events_themselves():
    odd = Event(time="2024-03-08 13:30Z", name='=1+1 <b>"$x$"</b>', actual=1.5)
    settings = Settings(news=News(events=[odd, *events_on(read(CALENDAR), week())]))
    saved = tomllib.loads(settings_toml(settings))
    assert Settings(news=saved["news"]) == settings
