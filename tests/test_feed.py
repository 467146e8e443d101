"""What reaches a browser over the wire."""

import numpy as np
import pytest
from wire_reader import Reader

from tickbayes.dashboard.leaders import Leaders
from tickbayes.dashboard.thinning import thin
from tickbayes.dashboard.timeline import Axis
from tickbayes.dashboard.views.chances import ChancePlot, Paths
from tickbayes.dashboard.views.feed import Feed
from tickbayes.dashboard.views.headline import Headline
from tickbayes.dashboard.views.viewport import Viewport
from tickbayes.dashboard.views.wire import Wire


@pytest.fixture
def wire():
    return Wire()


@pytest.fixture
def reader(wire):
    return Reader(wire)


def numbers(edges):
    return {"x": edges[:-1].astype(float)}


def test_a_feed_holds_the_trades_up_to_the_playhead(wire, reader):
    feed = Feed(wire)
    for position in (3, 7, 2, 0, 10):
        feed.show(np.arange(11), position, numbers)
        assert reader.table(feed.source)["x"] == list(range(position))


def test_a_step_back_leaves_what_a_fresh_feed_holds_and_reads_only_what_it_cuts(wire, reader):
    x, edges, asked = np.arange(20.0), np.array([0, 3, 4, 9, 12, 15, 16, 20]), []

    def rows(some):
        asked.append(some.tolist())
        thinned = thin({"x": x[some[0] : some[-1]]}, some - some[0])
        return thinned | {"text": list(map(str, thinned["x"]))}

    fresh, stepped = Feed(wire), Feed(wire)
    fresh.show(edges, 15, rows)
    for position in (20, 15):
        stepped.show(edges, position, rows)
    assert asked[-1] == [15, 16, 20]
    assert reader.table(stepped.source) == reader.table(fresh.source) != {}


def test_only_changes_are_sent_until_the_browser_asks_for_all_again(wire, reader):
    feed, headline = Feed(wire), Headline()

    def frame(verdict):
        feed.show(np.arange(11), 3, numbers)
        wire.put(headline, {"title": "Day", "verdict": verdict})
        return wire.flush()

    assert [frame("A leads"), frame("A leads"), frame("B leads")] == [True, False, True]
    assert reader.frames[-1] == {
        "number": 2,
        "states": {"headline": {"verdict": "B leads"}},
        "edits": [],
    }
    reader.frames.clear()
    reader.tell(width=1400)
    frame("B leads")
    assert reader.frames[0]["states"] == {"headline": {"title": "Day", "verdict": "B leads"}}
    assert reader.table(feed.source)["x"] == [0, 1, 2]


def test_frames_wait_for_a_browser_that_is_behind(wire, reader):
    headline = Headline()
    for number in range(8):
        assert wire.is_ready
        wire.put(headline, {"verdict": number})
        wire.flush()
    assert not wire.is_ready
    reader.tell(seen=4)
    assert wire.is_ready


def test_the_probability_plot_takes_any_names_and_redraws_for_a_new_leader(wire, reader):
    names = [f"@x{{0}} <b>{k}" for k in range(1024)]
    probability = np.full((10, 1024), 1 / 1024)
    probability[5:] = np.eye(1024)[900]
    axis = Axis("Row", "Year", np.arange(10) / 4, lambda *_: {}, lambda rows: list(map(str, rows)))
    viewport, leaders = Viewport(axis), Leaders()
    plot = ChancePlot(wire, viewport, leaders)
    viewport.link(plot.figure)
    paths = Paths("one run", 10, lambda rows: leaders.columns(names, probability[rows]))
    for position, pooled in ((5, [1017 / 1024] * 5), (8, [1017 / 1024] * 5 + [0] * 3)):
        leaders.follow(names, probability[position - 1])
        plot.show(position, names, paths)
        lines = reader.table(plot.sources.lines)
        assert lines["probability_7"] == pooled
    assert set(lines) == {"x", *(f"probability_{slot}" for slot in range(8))}
    assert lines["probability_6"] == [1 / 1024] * 5 + [1] * 3
    assert plot.figure.hover[0].tooltips[-2:] == [
        (f"P({names[900]})", "@probability_6{0.0000}"),
        ("P(Other 1,017)", "@probability_7{0.0000}"),
    ]
