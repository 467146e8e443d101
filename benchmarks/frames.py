"""What a frame costs the server, and what thinning keeps. All trades are simulated.

python -m benchmarks.frames [--trades 1000000] [--frames 100]

A frame's cost is the CPU time to update the models and serialise the changes. The long replay
repeats the short one's curves, since the cost does not depend on their values.
"""

import argparse
import json
from dataclasses import replace
from statistics import mean
from time import thread_time
from types import SimpleNamespace

import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn
from bokeh.document import Document
from bokeh.protocol import Protocol

from tests.wire_reader import table
from tickbayes.dashboard.jobs import Job
from tickbayes.dashboard.origin import load
from tickbayes.dashboard.replay import Replay
from tickbayes.dashboard.views.plots import Plots
from tickbayes.dashboard.views.readout import Readout
from tickbayes.dashboard.views.trade_transport import TradeTransport
from tickbayes.dashboard.views.wire import Wire
from tickbayes.data import SCENARIOS, Tape
from tickbayes.filtering import Trades, compare

from .claims import claim, start_claims

SCENARIO = SCENARIOS["figure-4.1"]
FRAME_SECONDS, ROUNDS = 0.08, 3
SPIKE, ZOOMED = 1.0, 2000  # In price, and in trades.


class Line:
    """A document that serialises its changes, as a server's does."""

    def __init__(self, *panes):
        self._document, self._events, self.messages = Document(), [], []
        self._document.add_root(pn.Column(*panes).get_root(self._document))
        self._document.to_json()
        self._document.on_change(lambda event: self._events.append(event))

    def milliseconds(self, update):
        began = thread_time()
        update()
        if self._events:
            assert Protocol().create("PATCH-DOC", self._events).content_json
        took = thread_time() - began
        self.messages += [event.msg_data for event in self._events if event.kind == "MessageSent"]
        self._events = []
        return 1000 * took


class Page:
    """The page's own plots, transport and readout, over a finished job."""

    def __init__(self, result):
        job = Job(result.trades, SCENARIO.settings)
        job.best = job.newest = result
        store = SimpleNamespace(subscribe=lambda *_: job, release=lambda _: None)
        tape = Tape("Simulated", result.trades, simulated=True)
        self.replay = Replay(store, load(tape, SCENARIO.settings))
        self._wire = wire = Wire()
        self.plots, readout = Plots(wire, self.replay), Readout(wire, self.replay)
        transport = TradeTransport(wire, self.replay, self.plots.viewport)
        self._views = self.replay.rank, self.plots.refresh, transport.refresh, readout.refresh
        self._line = Line(wire, transport.layout, readout.above, *self.plots.panes)
        wire._handle_msg({"width": 1400})

    def frame(self):
        def update():
            self.replay.tick(FRAME_SECONDS)
            for refresh in self._views:
                refresh()
            self._wire.flush()

        return self._line.milliseconds(update)

    def play(self, frames):
        """The mean cost, at the speed that the page picks for these trades."""
        self.seek(1)
        playhead = self.replay.playhead
        playhead.playing = True
        return mean(self.frame() for _ in range(frames) if playhead.playing)

    def seek(self, trade):
        self.replay.playhead.seek(trade)
        return self.frame()

    def drawn(self, column):
        frames = (json.loads(message.data) for message in self._line.messages)
        return np.asarray(table(frames, self.plots.chances.sources.lines)[column])


def dynamic_map_cost(result, frames):
    """Three linked plots with the page's eight curves, streamed through a Buffer."""
    factors = result.log_evidence.sub(result.log_evidence["M1"], axis=0).drop(columns="M1")
    groups = [result.probability, result.value[["mean"]], factors.add_prefix("B_")]
    rows = pd.concat(groups, axis=1).reset_index()
    half = len(rows) // 2
    stream = hv.streams.Buffer(rows[:half], length=len(rows), index=False)

    def plot(names):
        def draw(data):
            return hv.Overlay([hv.Curve(data, "trade", name) for name in names])

        return pn.pane.HoloViews(hv.DynamicMap(draw, streams=[stream]), backend="bokeh")

    line = Line(*(plot(list(group)) for group in groups))
    parts = (rows[half + 8 * k : half + 8 * k + 8] for k in range(min(frames, 30)))
    return mean(line.milliseconds(lambda part=part: stream.send(part)) for part in parts)


def lengthened(result, count, spike_at):
    rows = np.arange(count) % len(result.trades)
    price = result.trades.price[rows]
    price[spike_at] += SPIKE
    trades = Trades.from_arrays(np.arange(float(count)), price, result.trades.factors["side"][rows])
    return replace(result, trades=trades, curves=result.curves.take(rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trades", type=int, default=1_000_000)
    parser.add_argument("--frames", type=int, default=100)
    options = parser.parse_args()
    count, spike_at = options.trades, options.trades // 3
    result = compare(SCENARIO.tape().trades, SCENARIO.settings)
    short, long = Page(result), Page(lengthened(result, count, spike_at))

    start_claims()
    plain = dynamic_map_cost(result, options.frames)
    claim("A plain DynamicMap update", f"{plain:.1f} ms")
    rounds = [[page.play(options.frames) for page in (short, long)] for _ in range(ROUNDS)]
    small, large = np.median(rounds, axis=0).tolist()
    claim(
        "A frame at 2,000 trades", f"{small:.1f} ms", f"≤ {plain / 10:.1f} ms", small <= plain / 10
    )
    goal = f"≤ {2 * small:.1f} ms"
    claim(f"A frame at {count:,} trades", f"{large:.1f} ms", goal, large <= 2 * small)

    long.seek(1)
    claim(f"A jump from the first to the last of {count:,}", f"{long.seek(count):.0f} ms")
    claim("A step back from there", f"{long.seek(count - 1):.0f} ms")
    prices, drawn = long.replay.tape.trades.price, long.drawn("price")
    is_kept = bool(drawn.max() == prices[spike_at])
    what = f"The highest of {len(drawn):,} drawn prices, with a spike of one trade"
    claim(what, f"{drawn.max():.4f}", f"{prices[spike_at]:.4f}", is_kept)
    long.plots.viewport._zoomed(SimpleNamespace(x0=spike_at, x1=spike_at + ZOOMED - 1))
    long.frame()
    shown = int(np.isin(np.arange(spike_at, spike_at + ZOOMED), long.drawn("x")).sum())
    claim(f"Trades drawn when zoomed to {ZOOMED:,}", f"{shown:,}", f"{ZOOMED:,}", shown == ZOOMED)


if __name__ == "__main__":
    main()
