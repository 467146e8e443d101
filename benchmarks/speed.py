"""The engine's speed, as ratios from one run: python -m benchmarks.speed --help"""

import argparse
import multiprocessing
import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

import numpy as np
import pandas as pd

from tickbayes.data import (
    News,
    Settings,
    Simulation,
    mark_news,
    read_settings,
    read_trades,
    simulate,
)
from tickbayes.filtering import PAPER_CANDIDATES, Filter, compare, make_plan, run_in_steps

from .baseline import POINTS, Baseline
from .table import print_header, print_row

CASES = Path(__file__).parent.parent / "tests" / "cases"
TREASURY, INTEGRAL = CASES / "treasury.csv", CASES / "integral.toml"
TRUTH = {"sigma0": 0.054, "side": 0.56, "news": 2.2, "rho": 0.2}


def seconds(work, repeats, clock=process_time):
    """The median of several timings."""

    def once():
        began = clock()
        work()
        return clock() - began

    return median(once() for _ in range(repeats))


def children_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report_accuracy(trades, settings):
    expected = pd.read_csv(CASES / "integral.expected.csv", index_col="trades")
    found = compare(trades, settings).to_frame().loc[expected.index, expected.columns]
    worst = np.abs((found - expected).to_numpy()).max()
    print_row("Integral case: worst error in log evidence", f"{worst:.3f}", "", "at most 0.1")


def report_baseline(trades, settings, samples, case):
    baseline = Baseline(trades, settings)
    exact = compare(trades, settings.replace(priors=TRUTH)).log_evidence["M4"].iloc[-1]
    timed = baseline.log_likelihood(**TRUTH) - exact
    fine = baseline.log_likelihood(**TRUTH, longest_step=0.002) - exact
    if abs(fine) > 0.05:
        sys.exit(f"With short steps the baseline's log likelihood is off by {fine:.3f}.")
    errors = f"{timed:+.2f} as timed, {fine:+.3f} with short steps"
    print_row("Baseline: error in log likelihood at the truth", errors, "", "")
    whole, shape = baseline.seconds(samples), " × ".join(map(str, POINTS.values()))
    print_row(
        f"Baseline: {shape} points, from {samples} of them",
        f"{whole:.0f} CPU s",
        f"{whole / case:.0f} × the case",
        "at least 100 ×",
    )


def report_command(repeats, case):
    command = [Path(sys.executable).with_name("tickbayes"), "run", TREASURY, "--config", INTEGRAL]
    cost = seconds(
        lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL),
        repeats,
        children_time,
    )
    name = "`tickbayes run` on the case, with start-up"
    print_row(name, f"{cost:.2f} CPU s", f"{cost / case:.1f} × the case", "")


def report_length(settings, count, repeats):
    short, long = (simulate(Simulation(trades=n)).trades for n in (2000, count))
    base = seconds(lambda: compare(short, settings), repeats)
    cost = seconds(lambda: compare(long, settings), 1)
    ratio = f"{cost / base:.1f} × 2,000 trades"
    print_row(f"{count:,} simulated trades", f"{cost:.2f} CPU s", ratio, "")


def report_threads(name, trades, plan, repeats):
    one, two = (
        seconds(
            lambda threads=threads: Filter(plan, PAPER_CANDIDATES, threads).update(trades),
            repeats,
            perf_counter,
        )
        for threads in (1, 2)
    )
    print_row(f"{name}: one pass on two threads", f"{two:.2f} s", f"{two / one:.2f} × one", "")


def run_day(path, news):
    """For a fresh process, so that the peak memory is this run's."""
    compare(simulate(Simulation(trades=50)).trades)  # Loads the kernel.
    trades = mark_news(read_trades(path), News(times=news)).trades
    began, cpu, steps = perf_counter(), process_time(), []
    for result in run_in_steps(trades, Settings()):
        steps.append((len(result.trades), perf_counter() - began))
    complete = next(at for count, at in steps if count == len(trades))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return trades, result.plan, process_time() - cpu, peak, (steps[0][1], complete, steps[-1][1])


def report_day(path, news, case):
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        trades, plan, cost, peak, times = pool.submit(run_day, path, news).result()
    name = f"{path.name}: {len(trades):,} trades, default settings"
    goal = "at most 50 × for 20,000 trades"
    print_row(name, f"{cost:.1f} CPU s", f"{cost / case:.0f} × the case", goal)
    print_row("Day: peak memory", f"{peak / 1e6:.0f} MB", "", "under 500 MB")
    for label, at in zip(("first", "first complete", "final"), times, strict=True):
        print_row(f"Day: {label} curves", f"{at:.1f} s", f"{at / times[-1]:.0%} of the run", "")
    report_threads("Day", trades, plan, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--day", type=Path, metavar="FILE", help="a real day of trades")
    parser.add_argument("--news", action="append", default=[], metavar="TIME", help="on that day")
    parser.add_argument("--samples", type=int, default=100, help="of the baseline's grid points")
    parser.add_argument("--long", type=int, default=100_000, help="trades in the long run")
    parser.add_argument("--repeats", type=int, default=5, help="of each short timing")
    options = parser.parse_args()

    trades, settings = read_trades(TREASURY).trades, read_settings(INTEGRAL)
    print_header("Measurement", "Figure", "Ratio", "Goal")
    report_accuracy(trades, settings)  # Also warms the kernels.
    # A slice is a new object, so no timing reuses the planning of the one before.
    case = seconds(lambda: compare(trades[:], settings), options.repeats)
    print_row("Integral case: `compare`, all four curves", f"{case:.2f} CPU s", "", "")
    report_baseline(trades, settings, options.samples, case)
    report_command(options.repeats, case)
    report_length(settings, options.long, options.repeats)
    report_threads("Integral case", trades, make_plan(trades, settings), options.repeats)
    if options.day:
        report_day(options.day, options.news, case)


if __name__ == "__main__":
    main()
