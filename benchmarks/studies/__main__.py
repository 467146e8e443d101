"""Run validation studies, and print their findings as a Markdown table."""

import argparse
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter

from ..table import print_header, print_row
from .calibration import calibration
from .candidates import confusion, real_factors, real_parts
from .days import DAYS
from .invariance import invariance
from .new_priors import new_priors
from .placebo import made_up_news, real_news, shuffled_sides
from .refinement import finer_grid
from .simulated import long_run, plain_file, quiet_days
from .study import Options
from .whole_curves import whole_curves

SIMULATED = (calibration, long_run, quiet_days, plain_file, invariance, new_priors, confusion)
REAL = (shuffled_sides, made_up_news, real_news, finer_grid, whole_curves, real_parts, real_factors)
STUDIES = {study.__name__.replace("_", "-"): study for study in SIMULATED + REAL}


def positive(text):
    if int(text) < 1:
        raise ValueError
    return int(text)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.studies", description=__doc__)
    add = parser.add_argument
    add("names", nargs="+", choices=STUDIES, metavar="NAME", help=", ".join(STUDIES))
    add("--data", type=Path, metavar="DIR", help="the real days, laid out as in days.py")
    add("--days", nargs="+", choices=DAYS, default=(), help="only these real days")
    add("--runs", type=positive, metavar="N", help="instead of each study's own number")
    add("--trades", type=positive, metavar="N", help="in a simulated run, or of a real day")
    add("--every", type=positive, metavar="N", default=1, help="of the made-up news periods")
    add("--processes", type=positive, metavar="N", help="default: one for each core")
    given = parser.parse_args()
    if not given.data and any(STUDIES[name] in REAL for name in given.names):
        parser.error("studies of real days need --data DIR")

    # The workers fill the cores already; BLAS threads in each would only spin.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print_header("Study", "Measured", "Sampling error", "Goal", "Met")
    with ProcessPoolExecutor(given.processes, multiprocessing.get_context("spawn")) as pool:
        options = Options(given.runs, given.trades, given.every, given.data, given.days, pool.map)
        for name in given.names:
            began = perf_counter()
            for *cells, met in STUDIES[name](options):
                print_row(*cells, "yes" if met else "**no**")
            print(f"{name} took {perf_counter() - began:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
