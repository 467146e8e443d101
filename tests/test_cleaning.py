from dataclasses import replace
from datetime import time
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from tickbayes.data import (
    RULES,
    SCENARIOS,
    News,
    Rows,
    Settings,
    Simulation,
    make_tape,
    mark_news,
    read_trades,
    simulate,
)
from tickbayes.data.rows import Quotes
from tickbayes.filtering import InputError

NEW_YORK = ZoneInfo("America/New_York")
REGULAR = (time(9, 30), time(16))


def rows_of(price, clock=None, **more):
    clock = (
        pd.date_range("2024-03-08 10:00", periods=len(price), freq="s") if clock is None else clock
    )
    lines = np.arange(len(price)) + 2
    return Rows(clock.as_unit("ns").asi8, np.array(price, float), lines, zone=clock.tz, **more)


def walk(count=1000, seed=0):
    """Simulated prices near 100, in cents."""
    random = np.random.default_rng(seed)
    return (10_000 + random.integers(-1, 2, count).cumsum() + random.integers(0, 2, count)) / 100


def dropped(price, clock=None, **cleaning):
    """The rule that dropped each print, by its index."""
    gone = make_tape(rows_of(price, clock), Settings(cleaning=cleaning)).report.dropped
    return {line - 2: list(RULES)[rule] for line, rule in zip(gone.line, gone.rule, strict=True)}


def messy():
    clock = pd.date_range("2024-03-08 09:29:57", periods=200, freq="s", tz=NEW_YORK)
    clock = clock.insert(150, clock[150]).insert(150, clock[150])
    price, (corrected, irregular) = walk(202), np.zeros((2, 202), bool)
    price[[10, 11, 40, 41, 42, 80]] = 0, -1, 1.0, 1.0, 1.0, 103
    corrected[[10, 20]] = irregular[[0, 20, 30, 31]] = True
    flags = {"corrected": corrected, "irregular": irregular}
    return rows_of(price, clock, session=REGULAR, skipped={"quotes": 7}, **flags)


def test_every_row_is_counted_once_under_the_first_rule_that_drops_it():
    rows = messy()
    tape = make_tape(rows)
    report = tape.report
    assert list(report.dropped.counts.values()) == [2, 1, 3, 2, 3, 1]
    assert (report.merged, len(tape.trades), report.rows) == (2, 188, 202 + 7)
    gone = [0, 1, 2, 10, 11, 20, 30, 31, 40, 41, 42, 80]
    assert report.dropped.line.tolist() == rows.line[gone].tolist()
    assert report.dropped.price.tolist() == rows.price[gone].tolist()
    assert report.dropped.time.view(np.int64).tolist() == rows.time[gone].tolist()
    assert {"Session hours: 09:30-16:00.", "Time zone: America/New_York."} < set(tape.notes)


@pytest.mark.parametrize("rule", list(RULES)[1:])
def test_each_rule_can_be_switched_off(rule):
    report = make_tape(messy(), Settings(cleaning={rule: False})).report
    assert [name for name, count in report.dropped.counts.items() if not count] == [rule]
    assert report.rows == 209


def test_what_leaves_nothing_to_filter_gets_a_message():
    with pytest.raises(InputError, match=r"line 12: .*above zero"):
        make_tape(messy(), Settings(cleaning={"zero_prices": False, "corrections": False}))
    with pytest.raises(InputError, match=r"only one, after dropping 2 .*zero_prices"):
        make_tape(rows_of([0, 5, 0]))
    with pytest.raises(InputError, match=r"none, after dropping .*cleaning.session"):
        make_tape(messy(), Settings(cleaning={"session": "12:00-13:00"}))


@pytest.mark.parametrize("factor", [0.01, 0.1, 100, 10_000])
@pytest.mark.parametrize(
    "runs", [[(500, 501)], [(0, 40)], [(960, 1000)], [(100, 500)], [(5, 39), (40, 74), (999, 1000)]]
)
def test_runs_in_another_unit_go_whatever_their_length_and_place(runs, factor):
    price, wrong = walk(), np.concatenate([np.arange(*run) for run in runs])
    price[wrong] *= factor
    assert dropped(price) == dict.fromkeys(wrong, "wrong_units")


def test_a_run_of_nonsense_goes_without_taking_good_prints_along():
    price = walk()
    price[300:303], price[600:700] = (250, 1e18, 7), 777
    assert set(dropped(price)) == {*range(300, 303), *range(600, 700)}


def test_a_split_a_collapse_and_a_nearly_worthless_option_stay():
    days = [pd.date_range(f"2024-06-{day} 10:00", periods=500, freq="s") for day in ("07", "10")]
    assert not dropped(walk() * np.repeat([10, 1], 500), days[0].append(days[1]))
    assert not dropped(walk() - np.repeat([0, 80], [700, 300]))
    assert not dropped(np.random.default_rng(0).choice([0.01, 0.02, 0.05, 0.1], 500))


@pytest.mark.parametrize(
    "errors",
    [
        {500: 0.4},
        {500: -1.8, 501: -1.8},
        {500: 2, 502: 2, 504: -3, 505: 3},
        {0: 2, 999: -2},
        {1: 2, 998: -2},
        dict.fromkeys(range(400, 420), 5),
        dict.fromkeys(range(7, 1000, 20), 1.5),
    ],
)
def test_strays_go(errors):
    price = walk()
    price[list(errors)] += list(errors.values())
    assert dropped(price) == dict.fromkeys(errors, "outliers")


def test_real_moves_stay_and_do_not_hide_a_stray():
    moves = {
        "lasting": np.full(500, 2.0),
        "overshooting": 1 + 2 * 0.5 ** np.arange(500),
        "traded through": np.r_[np.linspace(0, 2, 8), np.linspace(2, 0, 8), np.zeros(484)],
        "fading": 2 * 0.7 ** np.arange(500),
        "held for a while": np.repeat([2.0, 0], [40, 460]),
    }
    for name, move in moves.items():
        price = (walk() + np.r_[np.zeros(500), move]).round(2)
        price[200] += 0.5
        assert dropped(price) == {200: "outliers"}, name


def test_overnight_gaps_do_not_excuse_strays():
    days = [pd.date_range(f"2024-06-{day} 10:00", periods=100, freq="s") for day in range(10, 20)]
    price = walk() + np.repeat(3.0 * (np.arange(10) % 3), 100)
    price[250] += 0.5
    assert dropped(price, days[0].append(days[1:])) == {250: "outliers"}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"rho": 0.6},
        {"rho": 0.95},
        {"rho": 0.8, "trades": 30},
        {"news_effect": 50},
        {"news_effect": 15, "news_trades": 3},
        {"jump_chance": 0.1, "jump_ticks": 5, "levels": 5},
        {"jump_chance": 0.01, "jump_ticks": 100},
        {"tick": 0.01, "cluster_step": 5, "sigma0": 0.5, "durations": "weibull"},
    ],
    ids=str,
)
def test_simulated_trades_lose_nothing(changes):
    for seed in range(25):
        trades = simulate(Simulation(seed=seed, **changes)).trades
        assert not dropped(trades.price, trades.clock), seed


def test_the_scenarios_and_the_known_case_lose_nothing():
    for scenario in SCENARIOS.values():
        trades = scenario.tape().trades
        assert not dropped(trades.price, trades.clock)
    assert len(read_trades(Path(__file__).parent / "cases" / "treasury.csv").trades) == 2000


def two_days(**more):
    """A print a minute from 04:00 to 20:00, on both sides of a change of the clocks."""
    clock = pd.date_range("2024-03-08", "2024-03-12", freq="min", tz=NEW_YORK)
    clock = clock[clock.day.isin([8, 11]) & (clock.hour >= 4) & (clock.hour < 20)]
    return rows_of(walk(len(clock)), clock, **more)


def hours(rows, **settings):
    clock = make_tape(rows, Settings(**settings)).trades.clock
    days = pd.Series(clock.strftime("%H:%M")).groupby(clock.day)
    return [f"{times.iloc[0]}-{times.iloc[-1]}" for _, times in days]


def test_session_hours():
    rows, everything = two_days(session=REGULAR), ["04:00-19:59"] * 2
    assert hours(rows) == ["09:30-16:00"] * 2
    assert hours(rows, cleaning={"session": "8 am to 5 pm"}) == ["08:00-17:00"] * 2
    assert hours(rows, cleaning={"session": "all"}) == hours(two_days()) == everything
    assert hours(replace(rows, session=(time(21), time(22)))) == everything
    through_midnight = make_tape(rows, Settings(cleaning={"session": "18:00-05:00"}))
    assert set(through_midnight.trades.clock.hour) == {4, 5, 18, 19}


def test_extended_hours_are_kept_where_news_falls():
    rows = two_days(session=REGULAR)
    assert hours(rows, news={"times": "2024-03-08 08:30"}) == ["04:00-16:00", "09:30-16:00"]
    assert hours(rows, news={"times": "2024-03-11 20:05Z"}) == ["09:30-16:00", "09:30-19:59"]
    assert hours(rows, news={"times": "2024-03-11 15:58"}) == ["09:30-16:00"] * 2
    flagged = replace(rows, news=1.0 * (np.arange(len(rows.time)) == 5))
    assert hours(flagged) == ["04:00-16:00", "09:30-16:00"]
    assert make_tape(flagged).report.extended == 330
    with pytest.raises(InputError, match="outside the session hours, 09:30-16:00, were dropped"):
        mark_news(make_tape(rows), News(times=["2024-03-08 08:30"]))


@pytest.mark.parametrize("text", ["9:30", "09:30-09:30", "open-close", "09:30-16:00 ET", 5])
def test_bad_hours_get_a_message(text):
    with pytest.raises(InputError, match=r"cleaning.session.*09:30-16:00"):
        Settings(cleaning={"session": text})
    price = np.tile([10.00, 10.01], 100)
    price[50] = 10.07
    price[120:] += 0.07
    rows = rows_of(price)
    bid = np.where(np.arange(200) < 140, 10.00, 10.07)
    quoted = replace(rows, quotes=Quotes(rows.time, bid, bid + 0.01))
    assert make_tape(quoted).report.dropped.line.tolist() == [rows.line[50]]
    assert not len(make_tape(rows).report.dropped.line)


def test_a_spike_just_after_news_stays_but_a_lone_stray_there_goes():
    price = walk()
    price[500:506] += 3
    price[540] += 3
    rows = rows_of(price)
    news = Settings(news={"times": [str(pd.Timestamp(rows.time[499]))]})
    assert len(make_tape(rows).report.dropped.line) == 7
    assert make_tape(rows, news).report.dropped.line.tolist() == [rows.line[540]]
