"""Recipes for simulated trades, and the mysteries among them."""

import json
from collections import Counter

import pytest

from tickbayes.dashboard import mystery, origin
from tickbayes.dashboard.origin import from_recipe, load
from tickbayes.filtering import InputError

OWN = {"scenario": "your-own", "simulation": {"trades": 50, "seed": 3}}


@pytest.mark.parametrize(
    "recipe",
    [{"scenario": "nothing"}, OWN, {"lesson": "grid"}, {"mystery": 7, "revealed": True}],
)
def test_a_recipe_comes_back_and_gives_the_same_tape(recipe):
    tape, settings = from_recipe(recipe)
    again = json.loads(json.dumps(load(tape, settings).recipe))
    assert again == recipe and from_recipe(again)[0] is tape


def test_equal_simulations_share_a_tape_however_they_are_written():
    typed = {"scenario": "your-own", "simulation": {"seed": "3", "model": "M4", "trades": "50"}}
    assert from_recipe(typed)[0] is from_recipe(OWN)[0]


def test_only_so_many_tapes_are_kept_but_an_open_one_stays_shared():
    opened, _ = from_recipe(OWN)
    for seed in range(250):
        from_recipe({"scenario": "nothing", "simulation": {"trades": 2, "seed": seed}})
    assert len(origin._tapes) < 250 and from_recipe(OWN)[0] is opened


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ([], "name one"),
        ({}, "name one"),
        ({"lesson": "grid", "mystery": 1}, "name one"),
        ({"scenario": "none"}, "no scenario 'none'"),
        ({"lesson": ""}, "no lesson"),
        ({"lesson": "grid", "simulation": {"seed": 1}}, "only a scenario"),
        ({"scenario": "nothing", "simulation": {"trades": 0}}, "trades"),
        ({"scenario": "nothing", "simulation": 3}, "simulation"),
        ({"scenario": "nothing", "revealed": True}, "only a mystery"),
        ({"mystery": 0}, "mystery"),
        ({"mystry": 1}, "did you mean 'mystery'"),
    ],
)
def test_a_bad_recipe_is_refused(recipe, message):
    with pytest.raises(InputError, match=message):
        from_recipe(recipe)


def test_a_mystery_names_no_model_until_it_is_revealed():
    hidden, settings = from_recipe({"mystery": 7})
    shown, _ = from_recipe({"mystery": 7, "revealed": True})
    told = repr([hidden.title, hidden.notes, hidden.periods, load(hidden, settings).recipe])
    assert hidden.truth is None and hidden.simulated
    assert not any(name in told for name in ("M1", "M2", "M3", "M4", str(shown.truth.seed)))
    assert shown.trades is hidden.trades and shown.truth.model in shown.title


def test_each_model_is_the_answer_about_as_often():
    counts = Counter(mystery.truth_of(number).model for number in range(1, 1001))
    assert len(counts) == 4 and min(counts.values()) > 200  # 250, less 3.6 sd.
