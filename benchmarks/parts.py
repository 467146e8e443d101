"""What each part costs, as a multiple of M1 to M4 on the same trades.

python -m benchmarks.parts [--day FILE] [--trades N]
"""

import argparse
from dataclasses import replace
from pathlib import Path
from time import perf_counter, process_time

from tickbayes.data import SCENARIOS, Settings, read_trades, with_factors
from tickbayes.filtering import PAPER_CANDIDATES, Candidate, all_subsets, compare, run_in_steps

from .table import print_header, print_row

SETS = {
    "M1 to M4": PAPER_CANDIDATES,
    "One factor of one's own, and none": all_subsets(["large_trade"]),
    "Four factors, 16 candidates": all_subsets(["side", "large_trade", "opening", "closing"]),
    "Jumps": [Candidate(name="own", jumps=True, levels=1)],
    "Three levels": [Candidate(name="own", jumps=False, levels=3)],
    "Three levels and durations": [Candidate(name="own", jumps=False, levels=3, durations=True)],
    "Jumps, levels and durations": [Candidate(name="own", jumps=True, levels=3, durations=True)],
}


def timed(trades, settings):
    """CPU seconds, and the seconds on the clock until the first curves and until the last."""
    cpu, began = process_time(), perf_counter()
    ends = [perf_counter() - began for _ in run_in_steps(replace(trades), settings)]
    return process_time() - cpu, ends[0], ends[-1]


def report(name, tape, settings, count):
    compare(tape.trades[:count], settings)  # Loads the kernels, and fits any background once.
    base = None
    for label, candidates in SETS.items():
        own = settings.replace(candidates=candidates)
        cpu, first, last = timed(with_factors(tape, own).trades[:count], own)
        base = base or cpu
        print_row(name, label, f"{cpu:.1f}", f"{cpu / base:.1f} ×", f"{first:.1f}", f"{last:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--day", type=Path, help="a real file with sizes")
    parser.add_argument("--trades", type=int, help="only so many of it")
    options = parser.parse_args()
    print_header("Trades", "Candidates", "CPU s", "Of M1 to M4", "First curves, s", "Last, s")
    scenario = SCENARIOS["figure-4.1"]
    report("Figure 4.1 (simulated)", scenario.tape(), scenario.settings, None)
    if options.day:
        report(options.day.name, read_trades(options.day), Settings(), options.trades)


if __name__ == "__main__":
    main()
