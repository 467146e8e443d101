"""What the tabs under the plots and the placebo line say, with no browser."""

import gc
import io
import json
import threading
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from test_jobs import SETTINGS, TAPE, store, until  # noqa: F401
from test_replay import settle

from tickbayes.dashboard.analyses import Analyses
from tickbayes.dashboard.answers import Answers
from tickbayes.dashboard.origin import load
from tickbayes.dashboard.release_table import placebo_rank, placebo_sentence
from tickbayes.dashboard.replay import Replay
from tickbayes.dashboard.views.explain.follower import TOPICS, Follower
from tickbayes.dashboard.views.explain.moment import Run
from tickbayes.dashboard.views.explain.placebo import Placebo
from tickbayes.dashboard.views.explain.releases import ranked_releases
from tickbayes.dashboard.views.explain.tables import read_trades
from tickbayes.data.settings import Event
from tickbayes.filtering import PAPER_CANDIDATES, InputError, compare, explain
from tickbayes.filtering.verdict import format_factor

M1, M2, M3, M4 = PAPER_CANDIDATES
LAST = len(TAPE.trades)


class Viewer:
    def __init__(self, store, tape=TAPE, settings=SETTINGS):  # noqa: F811
        self.replay = settle(Replay(store, load(tape, settings)))
        self.follower = Follower(self.replay)

    def look(self, title, trade, **choices):
        """The tab's blocks by title, once nothing is being worked out. `words` has its text."""
        self.replay.playhead.step(trade - self.replay.playhead.position)
        self.follower.toggle("")
        self.follower.toggle(title)
        for name, value in choices.items():
            self.follower.choose(name, value)
        until(lambda: self.follower.refresh() or "Working" not in self.words)
        assert "could not be worked out" not in self.words
        json.dumps(self.follower.blocks, allow_nan=False)
        return {block.get("title", block["kind"]): block for block in self.follower.blocks}

    @property
    def words(self):
        return " ".join(block.get("text", "") for block in self.follower.blocks)


@pytest.fixture
def viewer(store):  # noqa: F811
    return Viewer(store)


def column(table, name):
    return [row[table["header"].index(name)] for row in table["rows"]]


def test_nothing_is_asked_for_while_the_tabs_are_closed(viewer, monkeypatch):
    asked = []
    monkeypatch.setattr(Analyses, "ask", lambda *arguments: asked.append(arguments))
    viewer.follower.refresh()
    assert Placebo(viewer.replay).sentence() is None
    assert asked == viewer.follower.blocks == []


def test_the_tables_stop_at_the_playhead(viewer):
    curve = viewer.replay.answers.result.log_bayes_factor("M4", "M1")
    sheet = viewer.look("Tables", 200, trades="20, 160 250")
    assert sheet["Bayes factors"]["rows"][0][:2] == ["B41", format_factor(curve[200])]
    assert column(sheet["At chosen trades"], "Trade") == ["20", "160", "200"]
    assert column(sheet["First passages"], "Above 150")[0] == str((curve > np.log(150)).idxmax())
    assert column(viewer.look("Tables", 2)["First passages"], "Above 150")[0] == "–"
    assert "'soon' is not one" in viewer.look("Tables", 200, trades="soon")["problem"]["text"]


def test_trade_numbers_are_read_as_people_write_them():
    assert read_trades("200, 1,050; 7 100,200 ", 2000) == [200, 1050, 7, 100, 200]
    for typed in ("0", "2001", "2,050", "1.5", "-3", "²"):
        with pytest.raises(InputError, match="from 1 to 2,000"):
            read_trades(typed, 2000)


def test_bayes_rule_uses_the_tabs_own_candidates_and_weights(viewer):
    viewer.replay.change(candidates=[M1.replace(weight=9), M3])
    rule = viewer.look("Bayes' rule", 12)["Bayes' rule"]
    before, chance, product, after = np.array([row[1:5] for row in rule["rows"][:-1]], float).T
    exact = viewer.replay.answers.own_result()
    assert exact.probability.loc[1].tolist() == pytest.approx([0.9, 0.1])
    np.testing.assert_allclose([before, after], exact.probability.loc[11:12], atol=1e-4)
    np.testing.assert_allclose(before * chance, product, atol=2e-4)
    viewer.replay.playhead.toggle()
    viewer.follower.refresh()
    assert viewer.follower.blocks[-1]["messages"] == [["Pause here", {"step": 0}]]


def test_the_truth_is_marked_in_the_priors_units_unless_it_is_hidden(viewer, store):  # noqa: F811
    sheet, truth = viewer.look("Parameters", 220), TAPE.truth
    assert sheet["Prior and posterior"]["x"]["marks"][0][0] == truth.news_effect
    assert 200 < max(sheet["Through time, averaged"]["series"][0]["x"]) <= 220
    loudest = truth.sigma0 * (1 + truth.news_effect + truth.side_effect)
    assert max(sheet["Volatility"]["series"][-1]["y"]) == pytest.approx(loudest, rel=1e-4)

    viewer.replay.open(load(replace(TAPE, truth=None), SETTINGS))
    assert "truth" not in json.dumps(viewer.look("Parameters", 220))

    absolute = SETTINGS.replace(priors={"news": {"relative": False, "high": 0.3}})
    chart = Viewer(store, settings=absolute).look("Parameters", LAST)["Prior and posterior"]
    assert chart["x"]["marks"][0][0] == pytest.approx(truth.news_effect * truth.sigma0)


def test_a_release_shows_once_played_stays_on_going_back_and_exports_safely(store):  # noqa: F811
    event = Event(time="2000-08-15 09:00", name="=1+1", actual="0.4%", forecast="0.2%")
    period = TAPE.periods[0]._replace(kind=event.name, events=(event,))
    viewer = Viewer(store, replace(TAPE, periods=(period,)))
    assert "Releases" not in viewer.look("Releases", 179)
    viewer.look("Releases", 180)
    sheet = viewer.look("Releases", 5)
    assert sheet["Releases"]["trades"] == [180]
    assert column(sheet["Releases"], "Release") == ["=1+1"]
    assert max(sheet["Influential trades"]["trades"]) <= 180
    (row,) = pd.read_csv(io.StringIO(sheet["download"]["content"])).to_dict("records")
    assert (row["name"], row["actual"], row["forecast"]) == ("'=1+1", "0.4%", "0.2%")
    assert (row["trade"], row["trades"], row["rank"]) == (151, 30, 1)
    viewer.replay.open(viewer.replay.loaded)
    assert "Releases" not in viewer.look("Releases", 5)


def test_sensitivity_dashes_estimates_and_sets_sums_beside_the_integral(viewer):
    assert "Sums and the integral" not in viewer.look("Sensitivity", 200)
    sheet, result = viewer.look("Sensitivity", LAST), viewer.replay.answers.result
    solid, dashed = sheet["News effect"]["series"][:2]
    own = result.log_bayes_factor("M2", "M1")[LAST]
    assert solid["label"] == "B21" and solid["y"][30] == pytest.approx(own, abs=0.1)
    assert dashed["dash"] and solid["y"][0] is None and dashed["y"][0] is not None
    assert column(sheet["Sums and the integral"], "B21")[-1] == format_factor(own)
    assert column(sheet["Sums and the integral"], "Evidence")[0] == "Sum, 2 points"

    viewer.replay.change(grid={"evidence": "sum"}, priors={"news": {"points": 2}})
    settle(viewer.replay)
    sums = viewer.look("Sensitivity", LAST)["Sums and the integral"]
    assert sums["rows"][-1] == sheet["Sums and the integral"]["rows"][-1]


def test_the_check_shows_the_chosen_candidates_prediction(viewer):
    sheet = viewer.look("Model check", 200, checked="M3")
    predicted, traded = sheet["The price of trade 200"]["series"]
    assert sum(predicted["y"]) == pytest.approx(100, abs=0.1)
    assert traded["x"] == [pytest.approx(TAPE.trades.price[199])]
    chance = explain.bayes_rule(viewer.replay.answers.result, 200).loc["M3", "chance"]
    assert traded["y"] == [pytest.approx(100 * chance, rel=0.05)]
    counts, usual = sheet["Where the prices fell (199 checked)"]["series"]
    assert sum(counts["y"]) == 199
    assert (usual["base"][0], usual["y"][0]) == pytest.approx(
        binom.interval(0.95, 199, 0.05), abs=1
    )


@pytest.mark.parametrize("candidates", [PAPER_CANDIDATES, [M1], [M1, M4]])
def test_every_tab_has_something_to_say_at_the_first_trade(viewer, candidates):
    viewer.replay.change(candidates=candidates)
    for title in TOPICS:
        assert "problem" not in viewer.look(title, 1)
        assert viewer.words


def test_the_placebo_rank_waits_for_the_playhead_on_trades_that_are_not_simulated(store):  # noqa: F811
    replay = Viewer(store, replace(TAPE, simulated=False, truth=None)).replay
    placebo = Placebo(replay)
    replay.playhead.seek(180)
    until(lambda: "is 1st of" in placebo.sentence())
    replay.playhead.seek(179)
    assert placebo.sentence() == ""
    replay.change(candidates=[M1, M3])
    assert placebo.sentence() is None


def test_tabs_share_a_study_which_keeps_no_result_alive():
    result = compare(TAPE.trades, SETTINGS)
    one, other = (Run(Answers(result, PAPER_CANDIDATES), replace(TAPE), SETTINGS) for _ in "ab")
    until(lambda run=one: ranked_releases(run).finished)
    assert ranked_releases(other).value is ranked_releases(one).value
    alive = weakref.ref(result)
    del result, one, other
    until(lambda: gc.collect() >= 0 and alive() is None)


def test_placebo_ranks_in_words():
    ranks = [placebo_rank(rank, 200) for rank in (1, 2, 3, 4, 11, 22, 113)]
    assert " ".join(rank.split()[0] for rank in ranks) == "1st 2nd 3rd 4th 11th 22nd 113th"
    rows = [("CPI", 10, 5, 2, 78, 4.0), ("Speech", 30, 5, 1, 78, -1), ("All day", 50, 5, 1, 1, 2)]
    table = pd.DataFrame(rows, columns=["name", "trade", "trades", "rank", "of", "log_factor"])
    assert placebo_sentence(table, 13) == ""
    assert placebo_sentence(table, 14) == (
        "Placebo rank: CPI is 2nd of 78 periods of that length in its day, "
        "so 1 unmarked one looks more like news."
    )
    assert placebo_sentence(table, 34).endswith(
        "0.368, is against an effect. Of 2 ranked releases, 1 came first."
    )
    assert placebo_sentence(table).startswith("All day has no placebo rank")


def test_a_placebo_rank_does_not_wait_for_long_studies(viewer):
    run, go_on = Run(viewer.replay.answers, replace(TAPE, truth=None), SETTINGS), threading.Event()
    try:
        for number in range(2):
            run.study(lambda *_: go_on.wait(), number)
        until(lambda: ranked_releases(run).finished)
        assert ranked_releases(run).value["rank"].tolist() == [1]
    finally:
        go_on.set()
