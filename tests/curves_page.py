"""A page of 1,024 made-up curves, from only the parts that any page can use. Run it to serve it."""

import numpy as np
import panel as pn

from tickbayes.dashboard import server
from tickbayes.dashboard.leaders import Leaders
from tickbayes.dashboard.playhead import SPEEDS, Playhead
from tickbayes.dashboard.timeline import Axis
from tickbayes.dashboard.views.chances import ChancePlot, Paths
from tickbayes.dashboard.views.frames import Frames
from tickbayes.dashboard.views.headline import Headline, curve_legend
from tickbayes.dashboard.views.page import blank_page
from tickbayes.dashboard.views.parts import column
from tickbayes.dashboard.views.transport import Transport
from tickbayes.dashboard.views.viewport import Viewport
from tickbayes.dashboard.views.wire import Wire

NAMES = [f"<img src=x onerror=console.error(1)> @x{{0}} $${k}$$" for k in range(1024)]
YEARS = np.arange(1500.0, 2000.0)
AXIS = Axis(
    "Row",
    "Year",
    YEARS,
    lambda low, high: {year: f"{year:.0f}" for year in YEARS[::50].tolist()},
    lambda rows: [f"{year:.0f}" for year in YEARS[rows]],
)
STEPS = np.random.default_rng(1).normal(0, 0.12, (len(YEARS), len(NAMES)))
STEPS[400:, 900] += 0.3  # This one wins late.
ODDS = np.exp(STEPS.cumsum(axis=0))
PROBABILITY = ODDS / ODDS.sum(axis=1, keepdims=True)


def build_page(store, loop, data):
    wire, playhead, viewport, leaders = Wire(), Playhead(YEARS), Viewport(AXIS), Leaders()
    plot, headline = ChancePlot(wire, viewport, leaders), Headline()
    plot.figure.height = 400
    viewport.link(plot.figure)
    speeds = [speed for speed in SPEEDS if not speed.real_time]
    transport = Transport(wire, playhead, viewport, lambda year: int(year) - 1500, speeds)
    paths = Paths("the only run", len(YEARS), lambda at: leaders.columns(NAMES, PROBABILITY[at]))

    def draw():
        chances = PROBABILITY[playhead.position - 1]
        leaders.follow(NAMES, chances)
        plot.show(playhead.position, NAMES, paths)
        legend = curve_legend(leaders, NAMES, chances)
        wire.put(headline, {"title": "Made up", "verdict": "", "legend": legend})

    def tick(elapsed):
        playhead.advance(elapsed, paths.ready)

    loop.add(Frames(wire, playhead, tick, [draw, transport.refresh], []))
    return blank_page(wire, column(), [transport.layout, headline, pn.pane.Bokeh(plot.figure)])


if __name__ == "__main__":
    server.build_page = build_page
    server.serve(0, "127.0.0.1", False, None)
