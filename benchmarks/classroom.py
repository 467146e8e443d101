"""A class on one server, as websocket clients on loopback. All trades are simulated. For Linux.

python -m benchmarks.classroom [--viewers 30] [--huge 1000000] [--no-closing]
"""

import argparse
import asyncio
import gc
import json
import os
import re
import subprocess
import sys
import threading
from itertools import pairwise
from pathlib import Path
from time import clock_gettime, monotonic, pthread_getcpuclockid

from .claims import claim, start_claims
from .viewer import Viewer

TRADES, SPEED = 2000, 100  # Figure 4.1's length, and the trades a second that it plays at.
FIELD = "High"  # The upper end of the news effect's prior.
COMPLETE_PATIENCE, CLOSING_PATIENCE = 20, 45


def serve_and_report():
    """The real server, which also answers each line of its input with its own counts."""
    from tickbayes.dashboard import jobs, server
    from tickbayes.dashboard.replay import Replay

    runs, run_in_steps, store = [], jobs.run_in_steps, jobs.JobStore()
    jobs.run_in_steps = lambda *given: runs.append(1) or run_in_steps(*given)
    server.JobStore = lambda: store

    def report():
        for line in sys.stdin:
            cpu = clock_gettime(pthread_getcpuclockid(threading.main_thread().ident))
            counts = {"runs": len(runs), "cpu": cpu, "threads": threading.active_count()}
            if line.strip() == "memory":  # This holds up the server, so not while it is timed.
                gc.collect()
                pages = int(Path("/proc/self/statm").read_text().split()[1])
                counts["tabs"] = sum(type(each) is Replay for each in gc.get_objects())
                counts["mb"] = pages * os.sysconf("SC_PAGE_SIZE") / 1e6
                counts["jobs"] = len(store._wanted)
                counts["kept"], counts["bound"] = store._kept.currsize, store._kept.maxsize
            print(json.dumps(counts), flush=True)

    threading.Thread(target=report, daemon=True).start()
    server.serve(0, "127.0.0.1", False, None)


class Server:
    def __init__(self, process):
        self._process = process
        found = (re.search(r"http://127\.0\.0\.1:\d+/", line) for line in process.stdout)
        self.url = next(filter(None, found))[0]

    async def counts(self, kind=""):
        print(kind, file=self._process.stdin, flush=True)
        return json.loads(await asyncio.to_thread(self._process.stdout.readline))

    def link(self, seed, more=""):
        """Another seed gives trades that the server has not filtered yet."""
        return f"{self.url}?scenario=figure-4.1&simulation.seed={seed}{more}"


async def change_prior(viewer, high, patience=60):
    """Seconds until the new curves start to show, and until they are complete and checked."""
    began, seen = monotonic(), len(viewer.frames)
    viewer.type(FIELD, str(high))
    await viewer.until(lambda: len(viewer.frames) > seen and viewer.state["status"])
    first = await viewer.until(lambda: viewer.state["status"] != "Planning")
    left = max(0, began + patience - monotonic())
    return first - began, await viewer.until(lambda: not viewer.state["status"], left) - began


def worst_lag(frames):
    """How far what is on the screen ever trails a clock that starts when the replay does."""
    last_start = max((k for k, (_, trade) in enumerate(frames) if trade == 1), default=-1)
    moving = frames[last_start + 1 :]
    began, first = moving[0] if moving else (0, 0)
    lags = (
        now - began - (shown - first) / SPEED
        for (_, shown), (now, _) in pairwise(moving)
        if shown < TRADES
    )
    return max(lags, default=0)


def seconds(value):
    return f"{value:.2f} s" if value < float("inf") else "not in time"


async def alone(server, huge):
    viewer = await Viewer().open(server.link(900, "&trade=1500"))
    await viewer.until(lambda: viewer.state.get("position") == 1500 and not viewer.state["status"])
    await viewer.open_section("Priors", FIELD)
    full = sorted([(await change_prior(viewer, high))[1] for high in (4.1, 4.2, 4.3)])[1]
    claim("A lone viewer's full run after changing a prior (median of 3)", seconds(full))

    link = server.link(901, f"&simulation.trades={huge}&trade={huge}")
    hog = await Viewer().open(link)
    await hog.until(lambda: hog.state.get("position") == huge)
    _, beside = await change_prior(viewer, 4.4)
    is_met = bool(beside <= 5 * full and hog.state["status"])
    what = f"The same beside a job of {huge:,} trades (then at: {hog.state['status'] or 'its end'})"
    claim(what, seconds(beside), f"≤ {seconds(5 * full)}", is_met)
    for each in (viewer, hog):
        each.close()
    return full


async def together(server, count):
    before, began = await server.counts(), monotonic()
    viewers = await asyncio.gather(*(Viewer().open(server.link(902)) for _ in range(count)))

    def reach(trade):
        waits = (v.until(lambda v=v: v.state.get("position", 0) >= trade) for v in viewers)
        return asyncio.gather(*waits)

    claim(f"{count} open one link together, until all play", seconds(max(await reach(2)) - began))
    playing, frames = await server.counts(), sum(len(viewer.frames) for viewer in viewers)
    claim("The event loop's CPU to let one in", seconds((playing["cpu"] - before["cpu"]) / count))
    began = monotonic()
    await reach(TRADES)
    after, frames = await server.counts(), sum(len(viewer.frames) for viewer in viewers) - frames
    runs, lag = after["runs"] - before["runs"], max(worst_lag(v.frames) for v in viewers)
    claim("Runs of the filter for them all", str(runs), "1", runs == 1)
    claim("The furthest that any falls behind", seconds(lag), "≤ 1 s", lag <= 1)
    lag = max(worst_lag([frame for frame in v.frames if frame[0] > began]) for v in viewers)
    claim("The same, counted from when all are in", seconds(lag))
    claim("Frames a second for each", f"{frames / count / (monotonic() - began):.1f}")
    claim(
        "The event loop's CPU for a frame and its acknowledgement",
        f"{1000 * (after['cpu'] - playing['cpu']) / frames:.1f} ms",
    )

    own = {viewer: TRADES - 1 - k for k, viewer in enumerate(viewers)}
    for viewer, trade in own.items():
        viewer.seek(trade)
    await asyncio.gather(*(viewer.open_section("Priors", FIELD) for viewer in viewers))
    await asyncio.gather(*(v.until(lambda v=v: v.state["position"] == own[v], 5) for v in viewers))
    kept = sum(viewer.state["position"] == trade for viewer, trade in own.items())
    claim("Viewers that keep a playhead of their own", str(kept), str(count), kept == count)

    before, began = await server.counts(), monotonic()
    await asyncio.sleep(2)
    share = ((await server.counts())["cpu"] - before["cpu"]) / (monotonic() - began)
    claim("The event loop's share of a core while all are paused", f"{share:.0%}")
    return viewers


async def change_together(viewers, full):
    changes = (change_prior(v, 2 + k / 100, COMPLETE_PATIENCE) for k, v in enumerate(viewers))
    first, complete = zip(*await asyncio.gather(*changes), strict=True)
    what, goal = "Each picks another prior, until all see curves again", f"≤ {seconds(5 * full)}"
    claim(what, seconds(max(first)), goal, max(first) <= 5 * full)
    done = [took for took in complete if took < float("inf")]
    last = f", the last after {seconds(max(done))}" if done else ""
    claim(f"Of those runs, complete within {COMPLETE_PATIENCE} s", f"{len(done)}{last}")


async def closing(server, viewers, idle):
    full, began = await server.counts("memory"), monotonic()
    for viewer in viewers:
        viewer.close()
    while (now := await server.counts("memory"))["tabs"] and monotonic() - began < CLOSING_PATIENCE:
        await asyncio.sleep(3)
    what = f"Tabs still in memory {monotonic() - began:.0f} s after closing"
    claim(what, str(now["tabs"]), "0", not now["tabs"])
    for name, key in (("Threads", "threads"), ("Wanted jobs", "jobs"), ("Resident MB", "mb")):
        counts = ", ".join(f"{each[key]:.0f}" for each in (idle, full, now))
        goal = () if key == "mb" else ("as before", now[key] <= idle[key])
        claim(f"{name}: before, with the class, and after", counts, *goal)
    bound, is_met = f"≤ {now['bound'] / 1e6:.0f} MB", now["kept"] <= now["bound"]
    claim("Finished jobs that are kept", f"{now['kept'] / 1e6:.0f} MB", bound, is_met)


async def measure(server, options):
    start_claims()
    # The first tab starts the libraries' own threads, and the first scenario's job must end.
    first = await Viewer().open(server.url)
    await first.until(lambda: first.state.get("status") == "")
    first.close()
    idle = await server.counts("memory")
    full = await alone(server, options.huge)
    viewers = await together(server, options.viewers)
    await change_together(viewers, full)
    if options.closing:
        await closing(server, viewers, idle)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--viewers", type=int, default=30)
    parser.add_argument("--huge", type=int, default=1_000_000, help="trades in the huge job")
    parser.add_argument("--no-closing", dest="closing", action="store_false", help="saves 30 s")
    options = parser.parse_args()
    script = "from benchmarks.classroom import serve_and_report; serve_and_report()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            asyncio.run(measure(Server(process), options))
        finally:
            process.kill()


if __name__ == "__main__":
    main()
