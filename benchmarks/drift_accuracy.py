"""The drift engine's errors and false alarms: python -m benchmarks.drift_accuracy [SEED]"""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

from tests.drift_brute import HARD_CASES, by_levels, hard_case
from tickbayes.filtering.drift import DriftSettings, Observations, compare_drifts

from .table import print_header, print_row

PAPER = DriftSettings(prior_sd=0.01, prior_centre="mle")


def compare(time, x, z, settings=None):
    covariates = {f"z{k + 1}": column for k, column in enumerate(z.T)}
    return compare_drifts(Observations(time, {"x": x}, covariates), settings)


def quadrature(random, problems=4):
    print_header("Simulated problem", "Integrals", "Largest error", "Largest stated error")
    for kind in HARD_CASES:
        errors, stated = [], []
        for seed in random.integers(2**32, size=problems):
            time, x, z, sigma, sd = hard_case(kind, seed)
            settings = DriftSettings(sigma=sigma, prior_sd=sd, sets=[[], ["z1", "z2"]])
            result = compare(time, x, z, settings)
            exact = [by_levels(time, x, z[:, :k], sigma, sd, 8000, 700) for k in (0, 2)]
            errors += list(np.abs(result.log_evidence[0] - exact))
            stated += list(result.error[0])
        print_row(kind, str(len(errors)), f"{max(errors):.4f}", f"{max(stated):.4f}")


def walk(random, rows, covariates, strength=0.0, prices=False):
    """The first covariate adds a drift of `strength` standard errors."""
    z = random.normal(size=(rows, covariates)).cumsum(axis=0)
    push = strength / np.sqrt(rows) * (z[:-1, 0] - z[:, 0].mean()) / z[:, 0].std()
    x = np.r_[0, (random.normal(size=rows - 1) + push).cumsum()]
    return np.arange(rows) / 252, 1000 * np.exp(0.02 * x) if prices else x, z


def false_alarms(random):
    print_header("Unrelated random walks", "Runs", "Some set has B > 20 against none")
    for name, runs, rows, covariates, prices, settings in (
        ("500 rows, 3 covariates", 4000, 500, 3, False, None),
        ("The same, as prices near 1,000", 2000, 500, 3, True, None),
        ("30 rows, 3 covariates", 2000, 30, 3, False, None),
        ("5,000 rows, 3 covariates", 1000, 5000, 3, False, None),
        ("500 rows, 6 covariates", 1000, 500, 6, False, None),
        ("500 rows, 10 covariates", 400, 500, 10, False, None),
        ("Prices, 3 covariates, the prior of section 8", 500, 500, 3, True, PAPER),
    ):
        alarms = 0
        for _ in range(runs):
            result = compare(*walk(random, rows, covariates, prices=prices), settings)
            alarms += result.log_evidence[0, 1:].max() - result.log_evidence[0, 0] > np.log(20)
        print_row(name, f"{runs:,}", f"{alarms} ({alarms / runs:.1%})")


def power(random, runs=500):
    print_header("z1's effect, in standard errors", "Some set has B > 20", "z1 is in the best set")
    for strength in (3, 5, 8):
        results = [compare(*walk(random, 500, 3, strength)) for _ in range(runs)]
        evidence = np.array([result.log_evidence[0] for result in results])
        strong = evidence[:, 1:].max(axis=1) - evidence[:, 0] > np.log(20)
        included = results[0].candidates.members[evidence.argmax(axis=1), 0]
        print_row(str(strength), f"{strong.mean():.1%}", f"{included.mean():.1%}")


if __name__ == "__main__":
    generator = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 1)
    with threadpool_limits(1):
        for study, stream in zip(
            (quadrature, false_alarms, power), generator.spawn(3), strict=True
        ):
            study(stream)
            print()
