"""Each lesson's effect appears, and only once its task is done."""

import numpy as np
import pytest

from tickbayes.dashboard.answers import Answers
from tickbayes.dashboard.lessons import LESSONS
from tickbayes.dashboard.origin import from_recipe
from tickbayes.filtering import compare
from tickbayes.filtering.verdict import DECISIVE


def run(key, stop=None):
    tape, settings = from_recipe({"lesson": key})
    if stop:
        dial = LESSONS[key].dial
        settings = dial.turned(settings, list(dial.stops).index(stop))
    return compare(tape.trades, settings)


def is_done(key, result, position=None):
    answers = Answers(result, result.candidates)
    return LESSONS[key].is_done(answers, position or len(answers))


def log_factor(result, favoured):
    return result.log_bayes_factor(favoured, "M1").iloc[-1]


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_a_lesson_offers_its_answer_and_opens_at_its_first_stop(lesson):
    assert lesson.answer in lesson.choices and "simulated" in lesson.question
    assert lesson.dial is None or lesson.dial.stop_of(lesson.scenario.settings) == 0


def test_m3_and_m4_tie_until_the_news():
    result = run("reading")
    before, after = result.probability.loc[1000], result.probability.loc[1050]
    assert before["M3"] == pytest.approx(before["M4"], abs=1e-6) and before["M3"] > 0.49
    assert after.M4 > 0.99
    assert is_done("reading", result) and not is_done("reading", result, 1000)


def test_the_simplest_model_leads_when_nothing_is_going_on():
    result = run("occam")
    last = result.probability.iloc[-1]
    assert (last.idxmax(), last.idxmin()) == ("M1", "M4") and is_done("occam", result)


def test_a_wider_prior_changes_the_leader_and_costs_tenfold():
    narrow, wide, wider = run("lindley"), run("lindley", "10 × σ₀"), run("lindley", "100 × σ₀")
    assert log_factor(narrow, "M2") > np.log(3) and log_factor(wider, "M2") < 0
    assert log_factor(wide, "M2") - log_factor(wider, "M2") == pytest.approx(np.log(10), abs=0.1)
    assert is_done("lindley", wider) and not is_done("lindley", narrow)


def test_a_coarse_grid_invents_a_side_effect():
    coarse, fine = run("grid"), run("grid", "32")
    assert log_factor(coarse, "M3") > np.log(DECISIVE) and log_factor(fine, "M3") < 0
    assert is_done("grid", fine) and not is_done("grid", coarse)
    points, _ = LESSONS["grid"].scenario.settings.priors.sigma0.equal_grid(4)
    assert "{:.3f} and {:.3f}".format(*points[1:3]) in LESSONS["grid"].explanation


def test_the_background_takes_away_a_false_alarm():
    papers, full = run("background"), run("background", "allowed")
    assert log_factor(papers, "M2") > np.log(DECISIVE) and log_factor(full, "M2") < -np.log(3)
    assert is_done("background", full) and not is_done("background", papers)


def test_a_dial_knows_when_its_setting_was_changed_elsewhere():
    lesson = LESSONS["lindley"]
    assert lesson.dial.stop_of(lesson.scenario.settings.replace(priors={"news": 3})) is None
