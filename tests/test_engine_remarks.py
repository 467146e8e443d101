"""A run says when it has set moves aside."""

import numpy as np
import pandas as pd

from tickbayes.data import Simulation, simulate
from tickbayes.filtering import PAPER_CANDIDATES, ModelSettings, compare

SETTINGS = ModelSettings(candidates=PAPER_CANDIDATES[:2])


def calm():
    return simulate(Simulation(model="M1", trades=300, news_start=151)).trades.to_frame()


def test_calm_trades_need_no_remark():
    assert [note.split()[0] for note in compare(calm(), SETTINGS).notes()] == ["Numerical"]


def test_a_lone_gap_during_news_is_named():
    trades = calm()
    trades.loc[160:, "price"] += 200 / 64
    assert any(note.startswith("Trade 161 jumps") for note in compare(trades, SETTINGS).notes())


def test_many_breaks_are_counted():
    trades = calm()
    trades["time"] += pd.to_timedelta(np.arange(300) // 3, unit="D")
    assert any("99 of the 299 waits" in note for note in compare(trades, SETTINGS).notes())


def test_a_prior_with_no_range_keeps_the_default_one():
    news = ModelSettings(priors={"news": {"points": 9}}).priors.news
    assert news == ModelSettings().priors.news.replace(points=9)


def test_a_pinned_tick_that_hides_the_moves_is_named():
    result = compare(calm(), SETTINGS.replace(market={"tick": 0.25}))
    assert any(note.startswith("market.tick = 0.25 rounds away") for note in result.notes())
