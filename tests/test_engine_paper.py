"""The engine against the paper's own recursion, and against the known answers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import twin
from numpy.testing import assert_allclose

from tickbayes.data import Simulation, read_settings, read_trades, simulate
from tickbayes.filtering import PAPER_CANDIDATES, ModelSettings, Trades, compare

CASES = Path(__file__).parent / "cases"
SHORT = Simulation(trades=60, news_start=26, news_trades=12, mean_wait=15, news_effect=2)
SIXTY_FOURTHS = twin.Market(1 / 64, 3, 2, 0.1, 0.2)
CENTS = twin.Market(0.01, 3, 5, 0.15, 0.25)
WEIGHTS = np.array([5, 1, 0.2, 2])

# Each prior as the engine takes it, then its grid's values and weights, worked out by hand.
PRIORS = {
    "mu": (0.0, [0.0], [1]),
    "sigma0": (
        {"low": 0.02, "high": 0.08, "shape": "log-uniform", "points": 3},
        [0.02, 0.04, 0.08],
        [1, 1, 1],
    ),
    "rho": ({"low": 0.1, "high": 0.3, "points": 2}, [0.1, 0.3], [1, 1]),
    "news": ({"low": 0, "high": 2, "points": 2}, [0, 2], [1, 1]),
    "side": ({"low": -0.4, "high": 0.6, "points": 2}, [-0.4, 0.6], [1, 1]),
}
ABSOLUTE = {
    "news": ({"low": 0.05, "high": 0.1, "points": 2, "relative": False}, [0.05, 0.1], [1, 1]),
    "side": ({"low": -0.01, "high": 0.03, "points": 2, "relative": False}, [-0.01, 0.03], [1, 1]),
}
DRIFT = {
    "mu": ({"low": -2, "high": 4, "points": 2}, [-2, 4], [1, 1]),
    "sigma0": (0.04, [0.04], [1]),
}
SHAPES = {
    "sigma0": (
        {"low": 0.04, "high": 0.06, "shape": "normal", "mean": 0.04, "sd": 0.01, "points": 3},
        [0.04, 0.05, 0.06],
        np.exp([0, -0.5, -2]),
    ),
    "rho": (
        {"low": 0.1, "high": 0.5, "shape": "beta", "a": 2, "b": 3, "points": 2},
        [0.1, 0.5],
        [0.1 * 0.9**2, 0.5 * 0.5**2],
    ),
}


@pytest.mark.parametrize(
    ("market", "changes", "breaks"),
    [
        pytest.param(SIXTY_FOURTHS, {}, [], id="fractions"),
        pytest.param(CENTS, {}, [], id="decimals"),
        pytest.param(SIXTY_FOURTHS, ABSOLUTE, [], id="absolute effects"),
        pytest.param(SIXTY_FOURTHS, DRIFT, [], id="drift"),
        pytest.param(CENTS._replace(nodes_per_tick=1), SHAPES, [], id="shaped priors"),
        pytest.param(SIXTY_FOURTHS, {}, [15, 30, 31, 59], id="breaks"),
    ],
)
def test_the_sum_is_the_papers_recursion(market, changes, breaks):
    noise = {k: v for k, v in market._asdict().items() if k in Simulation.model_fields}
    drawn = simulate(SHORT.replace(**noise)).trades
    nights = np.cumsum(np.isin(np.arange(len(drawn)), breaks))
    seconds = (drawn.time - drawn.time[0]) / np.timedelta64(1, "s") + 60_000 * nights
    prices = drawn.price + 7 * market.tick * nights
    news, sides = drawn.factors["news"], drawn.factors["side"]
    priors = PRIORS | changes
    settings = ModelSettings(
        market={**noise, "jumps": False, "levels": 1},
        grid={"evidence": "sum", "nodes_per_tick": market.nodes_per_tick},
        priors={name: given for name, (given, *_) in priors.items()},
        candidates=[c.replace(weight=w) for c, w in zip(PAPER_CANDIDATES, WEIGHTS, strict=True)],
    )
    result = compare(Trades.from_arrays(seconds, prices, sides, news), settings)

    grids = [
        {name: priors[name][1:] for name in ("mu", "sigma0", "rho", *candidate.factors)}
        for candidate in PAPER_CANDIDATES
    ]
    relative = () if changes is ABSOLUTE else ("news", "side")
    pairs = [
        twin.compare_pair(seconds, prices, news, sides, market, [grid, grids[0]], relative)
        for grid in grids
    ]
    factor, log_evidence, value, sd = np.transpose([pair[0] for pair in pairs], (1, 2, 0))
    probability = factor * WEIGHTS / (factor @ WEIGHTS)[:, None]
    mean = (probability * value).sum(axis=1)
    mixed_sd = np.sqrt((probability * (sd**2 + (value - mean[:, None]) ** 2)).sum(axis=1))

    # The twin's Euler steps and the engine's frozen rates each cost about a thousandth.
    assert_allclose(result.log_evidence, log_evidence, rtol=0, atol=0.01)
    assert_allclose(result.log_bayes_factor("M4", "M1"), np.log(factor[:, 3]), rtol=0, atol=0.01)
    assert_allclose(result.probability, probability, rtol=0.01)
    assert_allclose(result.curves.value, value, rtol=0, atol=0.01 * market.tick)
    assert_allclose(result.curves.value_sd, sd, rtol=0, atol=0.01 * market.tick)
    assert_allclose(result.value, np.c_[mean, mixed_sd], rtol=0, atol=0.01 * market.tick)


@pytest.mark.parametrize(("case", "tolerance"), [("sum", 0.05), ("integral", 0.1)])
def test_known_answers(case, tolerance):
    trades = read_trades(CASES / "treasury.csv").trades
    expected = pd.read_csv(CASES / f"{case}.expected.csv", index_col="trades")
    table = compare(trades, read_settings(CASES / f"{case}.toml")).to_frame()
    assert_allclose(table.loc[expected.index, expected.columns], expected, rtol=0, atol=tolerance)
