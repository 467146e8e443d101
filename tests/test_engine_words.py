"""What a result says: Bayes factors as text, the verdict and the notes."""

from math import log

import pytest

from tickbayes.data import SCENARIOS, Simulation, simulate
from tickbayes.filtering import PAPER_CANDIDATES, InputError, Priors, compare
from tickbayes.filtering.verdict import format_factor

PAPER = SCENARIOS["figure-4.1"].settings
SHORT = Simulation(trades=400, news_start=201)


def result_of(settings=PAPER, **changes):
    return compare(simulate(SHORT.replace(**changes)).trades, settings)


@pytest.mark.parametrize(
    ("mantissa", "exponent", "text"),
    [
        (1, 0, "1"),
        (1.5, 2, "150"),
        (2.345, -2, "0.0234 0.0235"),
        (9.994, 2, "999"),
        (9.996, 2, "1,000"),
        (1.23456, 4, "12,346"),
        (9.99999, 4, "100,000 1.0e5"),
        (9.99999, -4, "0.001 1.0e-3"),
        (7.43, 7, "7.4e7"),
        (9.94, 7, "9.9e7"),
        (9.96, 7, "1.0e8"),
        (9.96, -8, "1.0e-7"),
        (1, 400, "1.0e400"),
        (1, -400, "1.0e-400"),
        (2.5, -400, "2.5e-400"),
    ],
)
def test_format_factor(mantissa, exponent, text):
    assert format_factor(log(mantissa) + exponent * log(10)) in text.split()


def test_a_factor_beyond_a_float_is_shown_as_it_is():
    points = Priors(sigma0=0.054, rho=0.2, news=5, side=0.7)
    settings = PAPER.replace(priors=points, grid={"nodes_per_tick": 3})
    result = result_of(settings, trades=600, news_effect=5, news_start=2, news_trades=590)
    digits = result.log_bayes_factor("M4", "M1").iloc[-1] / log(10)
    assert digits > 310
    mantissa, exponent = result.summary()["B41"].iloc[-1].split("e")
    assert log(float(mantissa), 10) + int(exponent) == pytest.approx(digits, abs=0.03)
    assert result.probability.iloc[-1].sum() == pytest.approx(1)


def test_a_clear_winner():
    result = result_of(trades=2000)
    assert result.verdict().startswith("M4 (news and side effects) leads")
    assert "decisive" in result.verdict()
    assert not any("cannot be tested" in note for note in result.notes())


@pytest.mark.parametrize(
    ("changes", "factor", "leader", "alike"),
    [
        ({"model": "M3", "trades": 2000, "news_trades": 0}, "news", "M3", "M4"),
        ({"model": "M2", "buy_share": 0}, "side", "M2", "M4"),
        ({"model": "M2", "buy_share": 1}, "side", "M2", "M4"),
    ],
)
def test_a_constant_factor_is_untestable_and_no_finding(changes, factor, leader, alike):
    result = result_of(**changes)
    (note,) = (note for note in result.notes() if "cannot be tested" in note)
    assert f"the {factor} effect" in note
    assert result.verdict().startswith(leader)
    assert f"counting {alike}" in result.verdict()
    assert f"over {alike}" not in result.verdict()


def test_with_no_factor_at_all_nothing_leads():
    result = result_of(news_trades=0, buy_share=0)
    assert "cannot tell the candidates apart" in result.verdict()
    assert sum("cannot be tested" in note for note in result.notes()) == 2


def test_a_factor_that_no_candidate_has_gets_no_note():
    result = result_of(PAPER.replace(candidates=PAPER_CANDIDATES[::2]), news_trades=0)
    assert not any("news" in note for note in result.notes())


def test_a_lead_by_weight_alone_is_called_so():
    m1, m2, *_ = PAPER_CANDIDATES
    verdict = result_of(PAPER.replace(candidates=[m1.replace(weight=1e300), m2])).verdict()
    assert verdict.startswith("M1")
    assert "only by prior weight" in verdict


def test_unknown_names_and_trades_are_refused():
    result = result_of(trades=20)
    with pytest.raises(InputError, match="'M5'"):
        result.log_bayes_factor("M5", "M1")
    with pytest.raises(InputError, match="trade 21"):
        result.summary([21])
