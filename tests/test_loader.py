"""Opening files and changing their reading, cleaning and news, with no browser."""

import asyncio
import threading

import numpy as np
import pandas as pd
import pytest
from made_up_days import DAYS, csv, prints, quotes_below
from test_jobs import OTHER, PATIENCE, SETTINGS, TAPE, store  # noqa: F401
from test_replay import settle
from typer.testing import CliRunner

from tickbayes.dashboard import cli, origin
from tickbayes.dashboard.findings import saved_settings
from tickbayes.dashboard.folder import Folder
from tickbayes.dashboard.loader import Loader
from tickbayes.dashboard.origin import Files, load
from tickbayes.dashboard.replay import Replay
from tickbayes.data import Settings, TradeFile, span_of
from tickbayes.filtering import Cancelled, InputError

PAPER = Settings(market={"jumps": False, "levels": 1}, grid={"nodes_per_tick": 3})
WEEK = csv(prints(DAYS), prints(DAYS, "BBB", 50))


def files(content):
    return lambda: Files(TradeFile(content, "day.csv"))


def edit(**changes):
    return lambda settings: settings.replace(**changes)


def day(date):
    return {"start": date, "end": date}


@pytest.fixture
def loader(store):  # noqa: F811
    return Loader(Replay(store, load(TAPE, SETTINGS)))


@pytest.fixture
def week(loader):
    asyncio.run(loader.open(files(WEEK), PAPER.replace(source={"symbol": "AAA"} | day(DAYS[0]))))
    return loader


@pytest.fixture
def held(monkeypatch):
    """Cleaning waits until this is set."""
    go_on, real = threading.Event(), origin.make_tape

    def slow(*arguments):
        assert go_on.wait(PATIENCE)
        return real(*arguments)

    monkeypatch.setattr(origin, "make_tape", slow)
    return go_on


def test_run_repeats_the_page_from_its_saved_settings(week, tmp_path):
    replay, quotes = week.replay, quotes_below(prints(DAYS)[::2])
    event = {"time": f"{DAYS[0]} 13:30Z", "name": "Payrolls"}
    for changes in (
        {"source": {"zone": "America/New_York"}, "cleaning": {"session": "09:00-09:50"}},
        {"news": {"events": [event], "spans": [span_of(replay.tape, 70, 80)], "trades": 7}},
    ):
        asyncio.run(week.change(edit(**changes)))
    asyncio.run(week.set_quotes(lambda: TradeFile(quotes), edit(cleaning={"stale_seconds": 5})))
    assert replay.tape.report.sides["quotes"] > 50
    answers = settle(replay).answers
    saved = saved_settings(replay.settings, answers.result.plan, had_quotes=True)
    for name, content in {"t.csv": WEEK, "q.csv": quotes, "s.toml": saved.encode()}.items():
        (tmp_path / name).write_bytes(content)
    command = "run {0}/t.csv --quotes {0}/q.csv --config {0}/s.toml --out {0}/out.csv"
    ran = CliRunner().invoke(cli.app, [word.format(tmp_path) for word in command.split()])
    assert ran.exit_code == 0, ran.output
    table, shown = pd.read_csv(tmp_path / "out.csv"), answers.probability(slice(None))
    assert table["news"].sum() == 7 + 11
    np.testing.assert_allclose(table[[f"probability_M{k}" for k in "1234"]], shown, atol=1e-6)


def test_early_news_brings_back_extended_hours_and_the_playhead_keeps_its_time(week):
    replay = week.replay
    asyncio.run(week.change(edit(cleaning={"session": "09:30-16:00"})))
    assert len(replay.tape.trades) == 30
    replay.playhead.seek(10)
    asyncio.run(week.change(edit(news={"times": "08:30"})))
    assert (replay.playhead.position, replay.playhead.length, replay.ghost) == (100, 120, None)


def test_a_rule_that_changes_no_trade_filters_nothing_again(week):
    before, timeline = settle(week.replay).answers, week.replay.timeline
    asyncio.run(week.change(edit(cleaning={"outliers": False})))
    assert (week.replay.answers, week.replay.timeline) == (before, timeline)


def test_another_day_starts_over_and_keeps_only_the_news_that_falls_on_it(week):
    asyncio.run(week.change(edit(news={"times": ["08:30", f"{DAYS[0]} 09:00"]})))
    week.replay.playhead.seek(50)
    said = asyncio.run(week.move(edit(source=day(DAYS[1]))))
    assert f"{DAYS[0]} 09:00" in said
    assert (week.replay.settings.news.times, week.replay.playhead.position) == (("08:30",), 1)


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (lambda loader: loader.open(files(b"\0\1\2" * 99), PAPER), "day.csv"),
        (lambda loader: loader.open(files(WEEK), PAPER), "2 symbols"),
        (lambda loader: loader.open(lambda: 1 / 0, PAPER), "ZeroDivisionError"),
        (lambda loader: loader.change(edit(news={"times": "23:00"})), "cannot be tested"),
        (lambda loader: loader.change(edit(cleaning={"session": "20:00-21:00"})), "at least 2"),
        (lambda loader: loader.move(edit(source=day("2020-01-01"))), "no trade from"),
        (lambda loader: loader.set_quotes(lambda: TradeFile(WEEK), edit()), "no quotes"),
    ],
)
def test_a_failure_leaves_the_replay_as_it_was(week, request_, cause):
    before = week.replay.loaded
    with pytest.raises(InputError, match=cause):
        asyncio.run(request_(week))
    assert week.replay.loaded is before


def test_changes_made_during_slow_cleaning_all_hold(week, held):
    async def together():
        rules = [edit(cleaning={rule: False}) for rule in ("outliers", "tick_rule")]
        slow = asyncio.gather(*map(week.change, rules))
        await asyncio.sleep(0)
        week.replay.change(priors={"news": {"high": 1}})
        held.set()
        await slow

    asyncio.run(together())
    expected = edit(cleaning={"outliers": False, "tick_rule": False}, priors={"news": {"high": 1}})
    assert week.replay.settings == expected(PAPER).replace(source=week.replay.settings.source)


@pytest.mark.parametrize(
    "slow",
    [
        lambda loader: loader.open(files(csv(prints())), PAPER),
        lambda loader: loader.change(edit(news={"times": "08:30"})),
    ],
)
def test_slow_work_never_lands_on_trades_opened_after_it(week, held, slow):
    async def overtaken():
        first = asyncio.ensure_future(slow(week))
        await asyncio.sleep(0)
        await week.open(lambda: TAPE, SETTINGS)
        held.set()
        await first

    with pytest.raises(Cancelled):
        asyncio.run(overtaken())
    assert (week.replay.tape, week.replay.settings) == (TAPE, SETTINGS)


def test_saved_spans_are_marked_if_they_fit_and_reported_if_not(loader):
    fitting = OTHER.replace(news={"spans": [span_of(TAPE, 50, 60)]})
    assert "with its news" in asyncio.run(loader.apply(fitting))
    assert loader.replay.settings == fitting
    said = asyncio.run(loader.apply(SETTINGS.replace(news={"times": "1999-01-04 10:00"})))
    assert "news does not fit" in said
    assert loader.replay.settings == SETTINGS.replace(news=fitting.news)


def test_a_saved_source_is_used_if_it_fits_and_reported_if_not(week):
    saved = PAPER.replace(source={"symbol": "BBB"}, cleaning={"session": "09:30-16:00"})
    asyncio.run(week.apply(saved))
    assert (week.replay.loaded.rows.symbol, len(week.replay.tape.trades)) == ("BBB", 90)
    said = asyncio.run(week.apply(PAPER.replace(source={"symbol": "CCC"})))
    assert "no symbol 'CCC'" in said
    assert (week.replay.loaded.rows.symbol, len(week.replay.tape.trades)) == ("BBB", 360)


def test_news_at_one_moment_is_one_mark(week):
    events = [{"time": f"{DAYS[0]} 08:30", "name": name, "actual": "1%"} for name in ("A", "B")]
    asyncio.run(week.change(edit(news={"times": ["9:00", "8:30 am"], "events": events})))
    first, second = week.replay.loaded.marks
    assert first[:2] == ("A + B at 08:30", "Trades 31 to 35. A: 1%. B: 1%")
    assert (len(first.items), second.items) == (3, ("9:00",))


def test_spans_with_one_label_are_told_apart_by_their_trades(week):
    spans = [
        {"start": f"{DAYS[0]} {hour}:00", "end": f"{DAYS[0]} {hour}:10", "label": "Speech"}
        for hour in ("08", "09")
    ]
    asyncio.run(week.change(edit(news={"spans": spans})))
    details = [mark.detail for mark in week.replay.loaded.marks]
    assert details == ["Trades 1 to 10", "Trades 61 to 70"]


def test_the_folder_offers_nothing_outside_it(tmp_path):
    root, secret = tmp_path / "data", tmp_path / "secret.csv"
    (root / "sub").mkdir(parents=True)
    for path in (secret, root / "a.csv", root / "sub" / "b.XLSX", root / ".c.csv", root / "d.md"):
        path.touch()
    (root / "out.csv").symlink_to(secret)
    (root / "up").symlink_to(tmp_path)
    (root / "in.csv").symlink_to(root / "a.csv")
    folder = Folder(root)
    assert folder.names == ["a.csv", "in.csv", "sub/b.XLSX"]
    (root / "a.csv").unlink()
    (root / "a.csv").symlink_to(secret)
    for name in ("a.csv", "in.csv", "out.csv", "up/secret.csv", "../secret.csv", str(secret)):
        with pytest.raises(InputError, match="not among the files"):
            folder.path(name)


def with_factor(*names):
    return {"candidates": [{"name": "none"}, {"name": "own", "factors": names}]}


@pytest.mark.parametrize("find", [lambda: TAPE, files(csv(prints(DAYS[:1])))])
def test_the_trades_are_remade_only_when_their_factors_change(find):
    first = load(source := find(), PAPER)
    opening = load(source, PAPER.replace(**with_factor("opening")), first)
    assert list(opening.tape.trades.factors) == ["news", "side", "opening"]
    assert opening.rows is first.rows
    unused = opening.settings.replace(factor_rules={"closing_minutes": 1}, news={"minutes": 1})
    assert load(source, unused, opening).tape.trades is opening.tape.trades
    longer = load(source, opening.settings.replace(factor_rules={"opening_minutes": 30}), opening)
    clock = first.tape.trades.clock
    early = (clock < clock[0] + pd.Timedelta("30min")) & (clock.date == clock[0].date())
    flags = longer.tape.trades.factors["opening"][clock.date == clock[0].date()]
    assert np.flatnonzero(flags).tolist() == np.flatnonzero(early).tolist()
    assert list(load(source, PAPER, longer).tape.trades.factors) == ["news", "side"]


def test_a_change_may_name_factors_and_one_that_is_lacking_changes_nothing(week):
    asyncio.run(week.change(edit(**with_factor("closing"))))
    assert week.replay.settings.factors == tuple(week.replay.tape.trades.factors)
    with pytest.raises(InputError, match="no news of the kind 'Fed'"):
        asyncio.run(week.change(edit(**with_factor("news:Fed"))))
    assert week.replay.settings.factors == ("news", "side", "closing")


def test_saved_settings_lose_only_the_factor_that_the_trades_lack(week):
    said = asyncio.run(week.apply(PAPER.replace(priors={"flow": {"low": 0, "high": 1}, "mu": 0.1})))
    assert "Left out its candidates: there is no factor 'flow'" in said
    assert week.replay.settings.priors.mu.low == 0.1
