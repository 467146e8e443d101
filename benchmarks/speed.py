"""The engine's speed, as ratios from one run: python -m benchmarks.speed --help"""

import argparse
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from typing import NamedTuple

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
from tickbayes.filtering import Memory, compare, run_in_steps

from .baseline import POINTS, Baseline
from .table import print_header, print_row

CASES = Path(__file__).parent.parent / "tests" / "cases"
TREASURY, INTEGRAL = CASES / "treasury.csv", CASES / "integral.toml"
TRUTH = {"sigma0": 0.054, "side": 0.56, "news": 2.2, "rho": 0.2}
NEW_PRIORS = ({"news": {"high": 3}}, {"side": {"shape": "normal", "mean": 0, "sd": 0.3}})


class Timing(NamedTuple):
    cpu: float
    peak: float
    first: float
    complete: float
    final: float


def seconds(work, repeats, clock=process_time):
    """The median of several timings."""

    def once():
        began = clock()
        work()
        return clock() - began

    return median(once() for _ in range(repeats))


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
        "at least 1,000 ×",
    )


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def in_fresh_process(work, *arguments):
    """So that the peak memory is that of this work, and no fit is remembered."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), warm_up) as pool:
        return pool.submit(work, *arguments).result()


def warm_up():
    compare(simulate(Simulation(trades=50)).trades)


def timed_run(trades, settings, memory=None, threads=None):
    """CPU seconds, the peak memory, and on the clock the first, first complete and final curves."""
    began, cpu, steps = perf_counter(), process_time(), []
    for result in run_in_steps(trades, settings, memory=memory, threads=threads):
        steps.append((len(result.trades), perf_counter() - began))
    complete = next(at for count, at in steps if count == len(trades))
    return Timing(process_time() - cpu, peak_bytes(), steps[0][1], complete, steps[-1][1])


def run_simulated(count, settings):
    return timed_run(simulate(Simulation(trades=count)).trades, settings)


def report_length(settings, count):
    short, long = (in_fresh_process(run_simulated, n, settings) for n in (count // 10, count))
    print_row(f"{count // 10:,} simulated trades", f"{short.cpu:.1f} CPU s", "", "")
    ratio = f"{long.cpu / short.cpu:.1f} × a tenth of them"
    print_row(f"{count:,} simulated trades", f"{long.cpu:.0f} CPU s", ratio, "at most 11 ×")
    print_row("Their peak memory", f"{long.peak / 1e6:.0f} MB", "", "under 1,000 MB")


def report_threads(name, one, two):
    print_row(f"{name}: on two cores", f"{two:.2f} s", f"{one / two:.2f} × as fast as one", "1.7 ×")


def report_new_priors(name, trades, settings):
    """Each against a run of its own, with the background's fit already made for both."""
    ratios, firsts, gaps = [], [], []
    for change in NEW_PRIORS:
        memory, changed = Memory(), settings.replace(priors=change)
        compare(trades, settings, memory)
        own, reused = (timed_run(trades, changed, each) for each in (None, memory))
        ratios.append(own.cpu / reused.cpu)
        firsts.append(reused.first)
        one, other = (compare(trades, changed, m).curves.log_evidence for m in (None, memory))
        gaps.append(np.abs(one - other)[-1].max())
    figure = f"first curves in {1000 * max(firsts):.0f} ms; last values within {max(gaps):.2f}"
    print_row(
        f"{name}: {len(ratios)} new priors",
        figure,
        f"{min(ratios):.1f} to {max(ratios):.1f} × faster",
        "5 ×",
    )


def report_day(path, news, case):
    trades = mark_news(read_trades(path), News(times=news)).trades
    one, two = (in_fresh_process(timed_run, trades, Settings(), None, n) for n in (1, 2))
    name, goal = f"{path.name}: {len(trades):,} trades, default settings", "at most 25 ×"
    print_row(name, f"{one.cpu:.1f} CPU s", f"{one.cpu / case:.0f} × the case", goal)
    print_row("Day: peak memory", f"{two.peak / 1e6:.0f} MB", "", "under 500 MB")
    print_row(
        "Day: first, and first complete curves", f"{two.first:.1f} and {two.complete:.1f} s", "", ""
    )
    report_threads("Day", one.final, two.final)
    report_threads("Day, after the plan", one.final - one.first, two.final - two.first)
    report_new_priors("Day", trades, Settings())
    calm = Settings(market={"jumps": False, "levels": 1})
    cpu = in_fresh_process(timed_run, trades, calm, None, 1).cpu
    print_row("Day: the paper's model", f"{cpu:.0f} CPU s", f"{cpu / one.cpu:.0f} × as much", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--day", type=Path, metavar="FILE", help="a real day of trades")
    parser.add_argument("--news", action="append", default=[], metavar="TIME", help="on that day")
    parser.add_argument("--samples", type=int, default=100, help="of the baseline's grid points")
    parser.add_argument("--long", type=int, default=1_000_000, help="trades in the long run, or 0")
    parser.add_argument("--repeats", type=int, default=15, help="of each short timing")
    options = parser.parse_args()

    trades, settings = read_trades(TREASURY).trades, read_settings(INTEGRAL)
    print_header("Measurement", "Figure", "Ratio", "Goal")
    report_accuracy(trades, settings)  # Also warms the kernels.
    # A slice is a new object, so no timing reuses the planning of the one before.
    case = seconds(lambda: compare(trades[:], settings), options.repeats)
    print_row("Integral case: `compare`, all four curves", f"{case:.2f} CPU s", "", "")
    report_baseline(trades, settings, options.samples, case)
    one, two = (
        seconds(lambda n=n: compare(trades[:], settings, threads=n), options.repeats, perf_counter)
        for n in (1, 2)
    )
    report_threads("Integral case", one, two)
    report_new_priors("Integral case", trades, settings)
    if options.day:
        report_day(options.day, options.news, case)
    if options.long:
        report_length(settings, options.long)


if __name__ == "__main__":
    main()
