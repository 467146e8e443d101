"""The drift engine's cost, in CPU time: python -m benchmarks.drift

The comparison with nested sampling needs `pip install dynesty`.
"""

from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from time import process_time
from warnings import catch_warnings

import numpy as np
import pandas as pd
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from tests.drift_brute import by_levels, regression
from tickbayes.data.drift import replicate
from tickbayes.filtering.drift import DriftSettings, Observations, compare_drifts

from .table import print_header, print_row

CASE = pd.read_csv(Path(__file__).parent.parent / "tests" / "cases" / "drift.csv")
NAMES, SIGMA, SD = ["z1", "z2", "z3"], 2, 3
PATIENCE, STOPPED = 45, ("stopped unfinished", "")  # CPU seconds for one run of dynesty.


def timed(work):
    start = process_time()
    return work(), process_time() - start


def one_model(names):
    """From the columns, with the checks and the sums."""
    observations = Observations(CASE["time"], CASE[["x"]], CASE[names])
    result = compare_drifts(observations, DriftSettings(sigma=SIGMA, prior_sd=SD, sets=[names]))
    return result.log_evidence.item(), result.error.item()


def nested_sampling(arrays, **options):
    """It gets the running sums too, which make its likelihood cheapest. None if it is stopped."""
    from dynesty import NestedSampler

    moves, *designs = regression(*arrays, SIGMA)
    design = np.hstack(designs)
    score, information, deadline = moves @ design, design.T @ design, process_time() + PATIENCE

    def log_likelihood(point):
        products = np.outer(point[-2:], point[:-2]).ravel()
        return products @ (score - information @ products / 2)

    def check_time(*_, **__):
        if process_time() > deadline:
            raise TimeoutError

    size, random = 2 + len(score) // 2, np.random.default_rng(0)
    sampler = NestedSampler(log_likelihood, lambda u: SD * ndtri(u), size, rstate=random, **options)
    with suppress(TimeoutError), catch_warnings(action="ignore"):
        sampler.run_nested(print_func=check_time)
        return sampler.results.logz[-1], sampler.results.logzerr[-1]


def against_dynesty():
    print_header("Set of drift.csv", "Method", "CPU ms", "Times ours", "Error", "Stated error")
    for names in ([], NAMES):
        arrays = CASE["time"].to_numpy(), CASE["x"].to_numpy(), CASE[names].to_numpy()
        exact = by_levels(*arrays, SIGMA, SD, 8000, 1000)
        answers, seconds = timed(lambda names=names: [one_model(names) for _ in range(200)])
        found = {"tickbayes": (answers[0], seconds / 200)}
        if find_spec("dynesty"):
            found["dynesty, defaults"] = timed(partial(nested_sampling, arrays))
            found["dynesty, rwalk"] = timed(partial(nested_sampling, arrays, sample="rwalk"))
        for method, (answer, seconds) in found.items():
            cost = f"{1e3 * seconds:,.1f}", f"{seconds / found['tickbayes'][1]:,.0f}"
            errors = (f"{abs(answer[0] - exact):.2g}", f"{answer[1]:.2g}") if answer else STOPPED
            print_row("+".join(names) or "none", method, *cost, *errors)


def walks(rows, series, covariates):
    steps = np.random.default_rng(0).normal(size=(series + covariates, rows)).cumsum(axis=1)
    prices = 1000 * np.exp(0.3 * steps[:series] / np.sqrt(rows))
    return Observations(
        np.linspace(0, 2, rows),
        {f"x{k}": each for k, each in enumerate(prices)},
        {f"z{k}": each for k, each in enumerate(steps[series:])},
    )


def sizes():
    print_header("Rows × series × covariates", "Last row, CPU s", "One curve, CPU s", "Its points")
    for size in ((467, 15, 3), (467, 15, 10), (100_000, 1, 3), (100_000, 15, 10)):
        result, last = timed(lambda size=size: compare_drifts(walks(*size)))
        curves, curve = timed(lambda result=result: result.log_evidence_through_time("x0"))
        label = " × ".join(f"{count:,}" for count in size)
        print_row(label, f"{last:.2f}", f"{curve:.2f}", f"{len(curves):,}")


if __name__ == "__main__":
    with threadpool_limits(1):
        replicate(count=2)  # Compiles, or loads, the kernels.
        against_dynesty()
        print()
        sizes()
        print(
            f"\n1,000 replications of eight models, three priors: {timed(replicate)[1]:.1f} CPU s"
        )
