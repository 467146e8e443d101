"""ln B31 on simulated trades, against SMC² in `particles`: python -m benchmarks.smc2 --peer PYTHON

`particles` needs NumPy 1, so PYTHON is the interpreter of another environment:

    python3 -m venv PEER && PEER/bin/pip install -r benchmarks/smc2_requirements.txt
"""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np

from tickbayes.data import Simulation, read_settings, simulate
from tickbayes.filtering import PAPER_CANDIDATES, compare
from tickbayes.filtering.settings import SECONDS_PER_YEAR

from . import smc2_reference
from .speed import INTEGRAL, seconds
from .table import print_header, print_row

PEER = Path(__file__).with_name("smc2_peer.py")
# The reference, and a coarser one to show its own error: nodes per tick, and points by axis.
FINE = 21, {"log_sigma0": 40, "rho": 20, "side": 14}
COARSE = 11, {"log_sigma0": 32, "rho": 16, "side": 11}


def describe(trades, settings):
    """The trades and priors in plain numbers. Each prior is uniform on its range."""
    market, priors = settings.market, settings.priors
    return {
        "ticks": np.rint(trades.price / market.tick).astype(int).tolist(),
        "years": (np.nan_to_num(trades.waits(np.inf)) / SECONDS_PER_YEAR).tolist(),
        "side": trades.factors["side"].tolist(),
        "clustering": [market.cluster_step, market.cluster_odd, market.cluster_even],
        "ranges": {
            "log_sigma0": np.log([priors.sigma0.low, priors.sigma0.high]).tolist(),
            "rho": [priors.rho.low, priors.rho.high],
            "side": [priors.side.low, priors.side.high],
        },
    }


def ours(trades, settings):
    """ln B31, and its CPU seconds."""
    last = compare(trades, settings).log_evidence.iloc[-1]
    # A slice is a new object, so no timing reuses the planning of the one before.
    return last["M3"] - last["M1"], seconds(lambda: compare(trades[:], settings), 9)


def peer(python, problem):
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}  # Idle BLAS threads would be billed to it.
    given = {"input": json.dumps(problem), "text": True, "env": one_thread}
    done = subprocess.run([python, "-I", PEER], stdout=subprocess.PIPE, **given)
    if done.returncode:
        sys.exit("The peer failed; see --help for its environment.")
    answer = json.loads(done.stdout)
    return answer["log_factor"], answer["seconds"]


def read_options():
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("--peer", type=Path, required=True, metavar="PYTHON")
    parser.add_argument("--seeds", type=int, default=8, help="runs of the peer")
    parser.add_argument("--points", type=int, default=240, help="its particles of parameters")
    parser.add_argument("--values", type=int, default=600, help="those of the value, for each")
    parser.add_argument("--chain", type=int, default=3, help="its waste-free chains' length")
    parser.add_argument("--jobs", type=int, default=2, help="its runs at a time")
    options = parser.parse_args()
    if not options.peer.is_file():
        parser.error(f"there is no interpreter {options.peer}")
    return options


def main():
    options = read_options()
    trades = simulate(Simulation(model="M3", trades=500)).trades
    pair = [candidate for candidate in PAPER_CANDIDATES if candidate.name in ("M1", "M3")]
    settings = read_settings(INTEGRAL).replace(candidates=pair)
    found = {
        f"tickbayes, nodes_per_tick = {nodes}": ours(
            trades, settings.replace(grid={"nodes_per_tick": nodes})
        )
        for nodes in ("auto", 3, 15)
    }
    problem = describe(trades, settings)
    exact, coarse = (smc2_reference.log_factor(problem, *size) for size in (FINE, COARSE))
    print(f"Reference: ln B31 = {exact:.3f}, and {coarse:.3f} on a coarser lattice and rule.")

    problem |= {name: getattr(options, name) for name in ("points", "values", "chain")}
    with ThreadPoolExecutor(options.jobs) as pool:
        seeded = (problem | {"seed": seed} for seed in range(options.seeds))
        answers, costs = zip(*pool.map(lambda each: peer(options.peer, each), seeded), strict=True)
    print("SMC², by seed:", *(f"{answer:.2f}" for answer in answers), end="\n\n")
    spread, cost = np.sqrt(np.mean((np.array(answers) - exact) ** 2)), median(costs)

    print_header("Method", "CPU s", "Error in ln B31", "SMC²'s CPU", "SMC²'s error")
    name = f"SMC², {options.points:,} × {options.values:,} particles"
    print_row(name, f"{cost:.1f}", f"{spread:.2f}, r.m.s. of {options.seeds} seeds", "", "")
    for name, (answer, own_cost) in found.items():
        error = abs(answer - exact)
        ratios = f"{cost / own_cost:,.0f} ×", f"{spread / error:,.1f} ×"
        print_row(name, f"{own_cost:.3f}", f"{error:.3f}", *ratios)
    print_row("Goal", "", "", "500 ×", "10 ×")


if __name__ == "__main__":
    main()
