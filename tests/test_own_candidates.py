"""Candidates of one's own in the page's state, tabs, links and exports. No browser is used."""

import numpy as np
import pytest
from test_explain_tabs import Viewer
from test_jobs import SETTINGS, TAPE, store  # noqa: F401
from test_replay import settle

from tickbayes.dashboard.figure import draw_figure
from tickbayes.dashboard.findings import Findings
from tickbayes.dashboard.link import Place, read_link, write_link
from tickbayes.dashboard.origin import from_recipe, load
from tickbayes.dashboard.report import report_html
from tickbayes.dashboard.views.explain.follower import TOPICS
from tickbayes.filtering import PAPER_CANDIDATES, Candidate, all_subsets, compare

M1 = PAPER_CANDIDATES[0]
LAST = len(TAPE.trades)
OWN = Candidate(name="<b>x", factors=["large_trade", "news"], jumps=True, levels=2, durations=True)
QUICK = SETTINGS.replace(
    grid={"nodes_per_tick": 1},
    priors={"rho": {"low": 0.2, "high": 0.2}, "level_up": 0.02, "level_down": 0.03},
)


def test_every_tab_explains_a_candidate_with_every_part(store):  # noqa: F811
    candidates = [M1, OWN.replace(name="less", factors=["news"]), OWN]
    viewer = Viewer(store, TAPE, QUICK.replace(candidates=candidates))
    seen = {title: viewer.look(title, LAST - 1) for title in TOPICS}
    result = viewer.replay.answers.result
    curve = seen["Inclusion"]["Inclusion"]["series"][0]
    expected = 100 * result.inclusion[curve["label"]].iloc[: LAST - 1]
    assert curve["y"] == pytest.approx(expected.tolist(), rel=1e-4)
    assert {"Volatility level", "Chance of a jump"} < seen["Level and jumps"].keys()
    assert "Effect of large_trade" in seen["Sensitivity"]
    rows = viewer.look("Parameters", LAST, parameter="rate_ratio")["Means and intervals"]["rows"]
    assert [row[0] for row in rows] == ["Prior", "less", "<b>x", "Averaged"]
    assert float(rows[-1][2]) >= 1  # M1 has no such parameter, and must not count as a zero.
    html = report_html(Findings(viewer.replay.tape, viewer.replay.settings, result))
    assert "&lt;b&gt;x" in html and "<b>x" not in html and "Inclusion" in html


def test_a_job_serves_fewer_candidates_only_if_the_background_is_treated_alike(store):  # noqa: F811
    jumps = Candidate(name="jumps", jumps=True)
    replay = Viewer(store, TAPE, QUICK.replace(candidates=[M1, jumps, PAPER_CANDIDATES[2]])).replay
    first = replay.answers.result
    replay.change(candidates=[M1, jumps])
    assert settle(replay).answers.result is first
    replay.change(candidates=[M1, jumps.replace(jumps=False)])
    assert np.ptp(settle(replay).answers.result.curves.log_evidence[-1]) == 0
    replay.change(candidates=[M1])
    assert settle(replay).answers.result.plan.parts is None


def test_a_link_keeps_candidates_and_a_prior_whose_name_has_dots():
    tape, usual = from_recipe({"scenario": "figure-4.1"})
    name = "news:U.S. jobs"
    settings = usual.replace(
        news={"events": [{"time": "2000-08-15 09:00", "name": "U.S. jobs"}]},
        candidates=[M1, OWN.replace(factors=[name, "opening"])],
        priors={name: {"low": 0, "high": 2}, "rate_ratio": {"low": 1, "high": 3}},
    )
    opened = read_link(write_link(load(tape, settings), Place(), None), None)
    assert (opened.loaded.settings, opened.problems) == (settings, [])


def test_a_figure_of_many_candidates_draws_the_leaders_and_pools_the_rest():
    candidates = all_subsets(["news", "side", "large_trade", "opening"])
    priors = {"sigma0": 0.054, "large_trade": 0.1, "opening": 0.2}
    loaded = load(
        TAPE, QUICK.replace(candidates=candidates, priors={"sigma0": None}).replace(priors=priors)
    )
    result = compare(loaded.tape.trades, loaded.settings)
    lines = draw_figure(loaded.tape, result).axes[0].lines
    assert [line.get_label() for line in lines][7:] == ["Other 9"]
    assert result.candidates[result.column()].label in [line.get_label() for line in lines]
    assert sum(line.get_ydata() for line in lines) == pytest.approx(1)
