"""How long the commands take to start, as ratios from one run: python -m benchmarks.startup"""

import argparse
import asyncio
import os
import re
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from .speed import CASES, TREASURY
from .table import print_header, print_row
from .viewer import Viewer

TICKBAYES = Path(sys.executable).with_name("tickbayes")
BARE = [sys.executable, "-c", "import numba, pandas"]
DRIFT = ["--time", "time", "--series", "x", "--covariates", "z1", "z2", "z3"]
# Without Python's own cache, every start would compile our source again.
USUAL = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def children_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def finish(command, environment):
    subprocess.run(command, check=True, capture_output=True, env=environment)


def first_curves(command, environment):
    """Until a viewer, who comes as soon as the address is printed, is sent a second trade."""

    async def watch(url):
        viewer = await Viewer().open(url)
        await viewer.until(lambda: viewer.state.get("position", 0) > 1)
        viewer.close()

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            found = (re.search(r"http://\S+/", line) for line in server.stdout)
            asyncio.run(watch(next(filter(None, found))[0]))
        finally:
            server.kill()


def timed(start, command, environment=USUAL):
    """Seconds of CPU, and on the clock."""
    cpu, began = children_time(), perf_counter()
    start(command, environment)
    return children_time() - cpu, perf_counter() - began


def report(name, timings, bare, goal=""):
    pairs = zip(zip(*timings, strict=True), zip(*bare, strict=True), strict=True)
    cells = (f"{median(own):.2f} s, {median(own) / median(base):.1f} ×" for own, base in pairs)
    print_row(name, *cells, goal)


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="of each start with a full cache")
    repeats = parser.parse_args().repeats
    ten = folder / "ten.csv"
    ten.write_text("".join(TREASURY.read_text().splitlines(keepends=True)[:11]))
    run, drift = "`run` on ten trades", "`drift` on 501 rows"
    starts = {
        "`import numba, pandas`": (finish, BARE),
        "`--help`": (finish, [TICKBAYES, "--help"]),
        run: (finish, [TICKBAYES, "run", ten]),
        "`simulate`": (finish, [TICKBAYES, "simulate", "--out", folder / "simulated.csv"]),
        drift: (finish, [TICKBAYES, "drift", CASES / "drift.csv", *DRIFT]),
        "`serve`, to the first curves": (
            first_curves,
            [TICKBAYES, "serve", "--port", "0", "--no-browser"],
        ),
    }
    # They take turns, so a busy spell falls on all alike. The first round fills the caches.
    rounds = [[timed(*start) for start in starts.values()] for _ in range(1 + repeats)][1:]
    timings = list(zip(*rounds, strict=True))
    print_header("Start", "CPU", "On the clock", "Goal")
    for name, own in zip(starts, timings, strict=True):
        report(name, own, timings[0], "at most 3 ×" * (name == run))
    for name in (run, drift):
        with TemporaryDirectory() as empty:
            first = timed(*starts[name], USUAL | {"NUMBA_CACHE_DIR": empty})
        report(f"{name}, compiling", [first], timings[0])


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
