"""How much faster a batch is with more workers, as the whole command on the clock.

python -m benchmarks.batch [--days N] [--trades N] [--workers N...] [--files FILE_OR_DIR...]
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from tickbayes.data import Simulation, simulate

from .table import print_header, print_row

BATCH = [sys.executable, "-c", "from tickbayes.dashboard.cli import main; main()", "batch"]


def write_days(folder, days, trades):
    folder.mkdir()
    for seed in range(days):
        day = Simulation(
            trades=trades, mean_wait=20_000 / trades, news_start=trades // 2, seed=seed
        )
        simulate(day).trades.to_frame().to_csv(folder / f"day{seed}.csv", index=False)
    return folder


def timed(files, out, workers):
    """Seconds on the clock, and of CPU in all its processes."""
    cpu, began = sum(os.times()[2:4]), perf_counter()
    command = [*BATCH, *files, "--out", out, "--workers", str(workers)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - began, sum(os.times()[2:4]) - cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=48)
    parser.add_argument("--trades", type=int, default=2000, help="in each simulated day")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--files", type=Path, nargs="+", help="in place of simulated days")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        files = options.files or [write_days(scratch / "days", options.days, options.trades)]
        timed([write_days(scratch / "warm", 1, 300)], scratch / "warm.csv", 1)  # It may compile.
        print_header("Workers", "Seconds", "CPU s", "Speed against the first", "Same result")
        first = None
        for number, workers in enumerate(options.workers):
            seconds, cpu = timed(files, out := scratch / f"{number}.csv", workers)
            first = first or (seconds, out.read_bytes())
            ratio, same = first[0] / seconds, "yes" if out.read_bytes() == first[1] else "NO"
            print_row(str(workers), f"{seconds:.1f}", f"{cpu:.1f}", f"{ratio:.2f} ×", same)
        seconds, cpu = timed(files, out, workers)
        print_row("Again, with every day kept", f"{seconds:.1f}", f"{cpu:.1f}", "", "")


if __name__ == "__main__":
    main()
