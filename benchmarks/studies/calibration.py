"""Draw a model and its parameters from the priors, simulate, and filter with those priors."""

from functools import partial

import numpy as np

from tickbayes.data import SCENARIOS, Simulation, simulate
from tickbayes.filtering import PAPER_CANDIDATES, compare

from .study import Finding, allowance, share_finding

SETTINGS = SCENARIOS["figure-4.1"].settings
FIELDS = {"sigma0": "sigma0", "rho": "rho", "news": "news_effect", "side": "side_effect"}
BANDS = ((0, 0.1), (0.1, 0.3), (0.3, 0.7), (0.7, 0.9), (0.9, 1))


def draw(prior, random):
    if prior.shape == "log-uniform":
        return prior.low * (prior.high / prior.low) ** random.random()
    assert prior.shape == "uniform"
    return random.uniform(prior.low, prior.high)


def one_run(settings, trades, seed):
    """The last probabilities, which model was true, and whether each interval covered."""
    random = np.random.default_rng(seed)
    model = PAPER_CANDIDATES[random.integers(len(PAPER_CANDIDATES))]
    names = ("sigma0", "rho", *model.factors)
    truth = {name: draw(getattr(settings.priors, name), random) for name in names}
    # Little news, so that many runs end in doubt: certainty would test nothing.
    simulation = Simulation(
        model=model.name,
        trades=trades,
        seed=seed,
        news_start=trades // 2,
        news_trades=10,
        **{FIELDS[name]: value for name, value in truth.items()},
    )
    result = compare(simulate(simulation).trades, settings)
    found = result.parameters.loc[model.name]
    covered = {name: found.low[name] <= value <= found.high[name] for name, value in truth.items()}
    return result.probability.to_numpy()[-1], [c == model for c in PAPER_CANDIDATES], covered


def calibration(options, settings=SETTINGS):
    runs, trades = options.runs or 400, options.trades or 300
    outcomes = options.map(partial(one_run, settings, trades), range(runs))
    stated, true, covered = zip(*outcomes, strict=True)
    stated, true = np.array(stated), np.array(true)
    title = f"From the priors, {runs} runs of {trades} trades"
    for low, high in BANDS:
        inside = (low < stated) & (stated <= high)
        if count := inside.sum():
            # One model is true in each run, so a run adds one Bernoulli variable to the band.
            chance = (stated * inside).sum(axis=1)
            error = np.sqrt(chance @ (1 - chance)) / count
            share, expected = true[inside].mean(), stated[inside].mean()
            yield Finding(
                f"{title}: models stated at {low:.0%} to {high:.0%} that are true",
                f"{true[inside].sum()} of {count} ({share:.1%})",
                f"{error:.1%} (one standard error)",
                f"{expected:.1%}, as stated, within 3 standard errors",
                abs(share - expected) <= 3 * error,
            )
    for name in FIELDS:
        if hits := [run[name] for run in covered if name in run]:
            slack = allowance(0.9, len(hits))
            yield share_finding(
                f"{title}: 90% intervals that cover {name}",
                hits,
                "90%, within 3 standard errors",
                lambda share, slack=slack: abs(share - 0.9) <= slack,
            )
