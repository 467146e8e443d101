"""Nonsense is refused before any work, in words that name the field."""

from time import process_time

import numpy as np
import pandas as pd
import pytest

from tickbayes.data import SCENARIOS, Simulation, simulate
from tickbayes.filtering import InputError, ModelSettings, Trades, compare

PAPER = SCENARIOS["figure-4.1"].settings
TRADES = simulate(Simulation()).trades
RANGE = {"low": 0.1, "high": 0.5}


@pytest.mark.parametrize(
    ("name", "prior", "complaint"),
    [
        ("sigma0", {"low": 0.2, "high": 0.1}, "low.*above high"),
        ("sigma0", {"low": 0, "high": 0.1}, "low"),
        ("sigma0", {"low": 0.1}, "high"),
        ("sigma0", {"low": np.nan, "high": 0.1}, "low"),
        ("sigma0", {"low": 0.1, "high": np.inf}, "high"),
        ("sigma0", RANGE | {"shape": "cauchy"}, "shape"),
        ("sigma0", RANGE | {"shape": "normal", "mean": 0.2}, "sd"),
        ("sigma0", RANGE | {"shape": "normal", "mean": 0.2, "sd": 0}, "sd"),
        ("sigma0", RANGE | {"shape": "normal", "mean": 90, "sd": 0.1}, "no mass"),
        ("sigma0", RANGE | {"shape": "beta", "a": 2, "b": 2}, "for chances"),
        ("sigma0", RANGE | {"mean": 0.2}, "mean"),
        ("sigma0", RANGE | {"points": 1}, "points"),
        ("sigma0", RANGE | {"pionts": 5}, "did you mean 'points'"),
        ("rho", {"low": 0.1, "high": 1}, r"inside \(0, 1\)"),
        ("rho", 0, r"inside \(0, 1\)"),
        ("rho", RANGE | {"shape": "beta", "a": -1, "b": 2}, r"\.a"),
        ("news", {"low": 0, "high": 5, "shape": "log-uniform"}, "low above 0"),
        ("side", {"low": -1, "high": 1}, "reach zero"),
        ("mu", "fast", "fast"),
    ],
)
def test_priors(name, prior, complaint):
    with pytest.raises(InputError, match=f"priors.*{name}.*{complaint}"):
        ModelSettings(priors={name: prior})


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"market": {"tick": 0}}, "market.tick"),
        ({"market": {"tick": 1000}}, "market.tick"),
        ({"market": {"cluster_odd": 0.6, "cluster_even": 0.4}}, "cluster_odd and cluster_even"),
        ({"market": {"levels": 0}}, "market.levels"),
        ({"market": {"break_minutes": -1}}, "market.break_minutes"),
        ({"grid": {"nodes_per_tick": 4}}, "grid.nodes_per_tick.*odd"),
        ({"grid": {"evidence": "guess"}}, "grid.evidence"),
        ({"prior": {}}, "did you mean 'priors'"),
        ({"priors": {"news": {"low": -0.5}}}, "news.low.*side.low.*reach zero"),
        ({"priors": {"side": {"low": -0.02, "relative": False}}}, "side.low.*reach zero"),
        ({"priors": {"mu": {"high": 50}}}, "priors.mu"),
        ({"candidates": []}, "candidates"),
        ({"candidates": [{"name": "A"}, {"name": "A"}]}, "candidates.*'A'"),
        ({"candidates": [{"name": "A", "weight": 0}]}, "candidates.1.weight"),
        ({"candidates": [{"name": "A", "factors": ["moon"]}]}, "no factor 'moon'"),
        ({"candidates": [{"name": "A", "factors": ["rho"]}]}, "candidates.1.factors.*rho"),
        ({"priors": {"sigma": 0.1}}, "did you mean 'sigma0'"),
        ({"priors": {"moon": 1}}, "unknown key 'moon'"),
        ({"priors": {"level_ratio": 0.5}}, "priors.level_ratio.*from 1 to 5"),
    ],
)
def test_settings(changes, complaint):
    with pytest.raises(InputError, match=complaint):
        compare(TRADES, PAPER.replace(**changes))


def test_an_absolute_effect_is_checked_against_an_automatic_sigma0():
    settings = PAPER.replace(priors={"sigma0": None, "side": {"low": -0.1, "relative": False}})
    with pytest.raises(InputError, match=r"side\.low.*reach zero"):
        compare(TRADES, settings)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"price": [10, np.nan, 10]}, "trade 2: price"),
        ({"price": [10, 10, -1]}, "trade 3: price"),
        ({"price": [10, np.inf, 10]}, "trade 2: price"),
        ({"price": [10, "ten", 10]}, "trade 2: price 'ten'"),
        ({"time": [0, 2, 1]}, "trade 3: time.*earlier"),
        ({"time": [0, np.nan, 2]}, "trade 2: time"),
        ({"time": ["soon", "later", "never"]}, "time"),
        ({"time": [0, 1]}, "time has 2 values"),
        ({"time": [5, 5, 5]}, "no time passes"),
        ({"side": ["buy", "hold", "sell"]}, "trade 2: side 'hold'"),
        ({"news": [0, 2, 0]}, "trade 2: news"),
        ({"time": [0], "price": [10]}, "at least 2 trades"),
    ],
)
def test_trades(changes, complaint):
    with pytest.raises(InputError, match=complaint):
        compare(Trades.from_arrays(**{"time": [0, 1, 2], "price": [10, 10.01, 10]} | changes))


def test_a_frame_with_no_prices():
    with pytest.raises(InputError, match="price"):
        compare(pd.DataFrame({"time": [0, 1], "last": [10, 11]}))


@pytest.mark.parametrize("evidence", ["sum", "integral"])
def test_a_huge_grid_is_refused_at_once_with_its_cost(evidence):
    priors = {name: {"points": 200} for name in ("sigma0", "rho", "news", "side")}
    compare(TRADES[:5], PAPER)  # Loads the kernel, which is not what is timed.
    began = process_time()
    with pytest.raises(InputError, match=r"1,600,000,000 points.* \d[\d,]* (days|hours).* GB"):
        compare(TRADES, PAPER.replace(grid={"evidence": evidence}, priors=priors))
    assert process_time() - began < 2
