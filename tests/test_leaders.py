import numpy as np
import pytest

from tickbayes.dashboard import leaders as module
from tickbayes.dashboard.leaders import POOL, Leaders
from tickbayes.dashboard.palette import curve_style

USUAL = ["M1", "M2", "M3", "M4"]
NAMES = list("abcdefghij")


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(module, "monotonic", lambda: now[0])
    return now


def follow(leaders, **odds):
    """Among `NAMES`, whose odds are 1 unless given. Returns those drawn, by slot."""
    chances = np.array([odds.get(name, 1.0) for name in NAMES])
    leaders.follow(NAMES, chances / chances.sum())
    return "".join(leaders.held)


def test_the_usual_names_keep_their_looks_whatever_else_comes_and_goes():
    leaders = Leaders(USUAL)
    for names in (["M4", "M2"], NAMES[:6], ["b", "M3", "a", "M1"], USUAL[::-1]):
        leaders.follow(names)
        styles = {slot.label: slot.style for slot in leaders.slots(names)}
        assert sorted(styles) == sorted(names)
        assert len(set(styles.values())) == len(names)
        assert all(styles[name] == curve_style(k) for k, name in enumerate(USUAL) if name in names)


def test_a_dropped_curve_keeps_a_slot_for_its_ghost():
    leaders = Leaders()
    for names in (["a", "b"], ["b"]):
        leaders.follow(names)
    assert [(slot.number, slot.label) for slot in leaders.slots(["a", "b"])] == [(0, "a"), (1, "b")]


def test_the_most_probable_are_drawn_and_the_rest_add_up():
    leaders = Leaders()
    assert follow(leaders, j=5, i=3) == "jiabcde"
    probability = np.random.default_rng(1).dirichlet(np.ones(10), 4)
    columns = leaders.columns(NAMES, probability)
    np.testing.assert_array_equal(columns["probability_0"], probability[:, 9])
    np.testing.assert_allclose(sum(columns.values()), 1)
    assert leaders.slots(NAMES)[-1] == (POOL, "Other 3", [5, 6, 7])
    assert leaders.slots([*leaders.held, "f"])[-1].label == "f"


def test_a_challenger_must_be_well_ahead_and_matter_unless_it_leads(clock):
    leaders = Leaders()
    assert follow(leaders) == follow(leaders) == "abcdefg"
    assert follow(leaders, a=9, h=1.9) == "abcdefg"
    assert follow(leaders, a=1e9, h=100) == "abcdefg"
    assert follow(leaders, a=9, c=0.9, h=1.9) == "abhdefg"
    clock[0] += 1
    assert follow(leaders, j=1.01) == "abhdefj"


def test_the_choice_changes_at_most_once_a_second(clock):
    leaders = Leaders()
    follow(leaders)
    assert follow(leaders, h=9, i=8) == "abcdeih"
    clock[0] += 0.9
    assert follow(leaders, j=9) == "abcdeih"
    clock[0] += 0.1
    assert follow(leaders, j=9) == "abcdeij"
