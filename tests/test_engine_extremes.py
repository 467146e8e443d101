"""The background, and trades that would break a floor, against an untrimmed filter in logs."""

import numpy as np
import pytest
from log_filter import Background, Point, log_filter
from numpy.testing import assert_allclose
from twin import Market

from tickbayes.data import Simulation, simulate
from tickbayes.filtering import ModelSettings, Trades, compare

MARKET = Market(1 / 64, 3, 2, 0.1, 0.2)
POINT = Point(sigma0=0.054, rho=0.2, mu=0.3, news=2.0, side=0.5)
JUMPS = Background(jump_chance=0.1, jump_ticks=2)
LADDER = Background(levels=4, level_ratio=1.7, level_up=0.05, level_down=0.12)
BOTH = JUMPS._replace(levels=3)
BACKGROUNDS = {
    "paper": Background(),
    "jumps": JUMPS,
    "levels": LADDER,
    "both": BOTH,
    "bursts": Background(bursts=True),
    "uneven": Background(uneven=True, idle_chance=0.3),
    "all": JUMPS._replace(levels=2, bursts=True, uneven=True, idle_chance=0.2),
}
COUNT, EVENT = 50, 20


def trades_with(event):
    drawn = simulate(Simulation(trades=COUNT, news_start=31, news_trades=8, mean_wait=30)).trades
    waits = np.diff(drawn.time, prepend=drawn.time[0]) / np.timedelta64(1, "s")
    prices = drawn.price.copy()
    match event:
        case "lasting move":
            prices[EVENT:] += 200 * MARKET.tick
        case "lasting fall":
            prices[EVENT:] -= 200 * MARKET.tick
        case "stray print":
            prices[EVENT] += 200 * MARKET.tick
        case "zero durations":
            waits[[1, *range(EVENT, EVENT + 15)]] = 0
        case "night":
            waits[EVENT] = 17.5 * 3600
            prices[EVENT:] += 30 * MARKET.tick
        case "flat hour":
            waits[5:45], prices[5:45] = 90, prices[4]
    return np.cumsum(waits), prices, drawn.factors["news"], drawn.factors["side"]


def both_answers(event, background, market=MARKET, margin=40):
    """The engine's result, and the reference's curves by (curve, trade, candidate)."""
    seconds, prices, news, sides = columns = trades_with(event)
    given = market._asdict() | background._asdict()
    nodes, break_seconds = given.pop("nodes_per_tick"), given.pop("break_seconds")
    given |= {"jump_chance": background.jump_chance or None, "break_minutes": break_seconds / 60}
    settings = ModelSettings(
        market={**given, "jumps": background.jump_chance > 0},
        grid={"nodes_per_tick": nodes},
        priors=POINT._asdict(),
        candidates=[{"name": "M1"}, {"name": "M4", "factors": ["news", "side"]}],
    )
    points = POINT._replace(news=0, side=0), POINT
    expected = [log_filter(*columns, market, point, background, margin) for point in points]
    result = compare(Trades.from_arrays(seconds, prices, sides, news), settings)
    return result, np.stack(expected, axis=-1)


def assert_agree(result, expected):
    log_evidence, value, sd = expected
    assert_allclose(result.curves.log_evidence, log_evidence, rtol=0, atol=0.02)
    assert_allclose(result.curves.value, value, rtol=0, atol=0.05 * MARKET.tick)
    assert_allclose(result.curves.value_sd, sd, rtol=0, atol=0.05 * MARKET.tick)


@pytest.mark.parametrize("background", BACKGROUNDS)
@pytest.mark.parametrize("event", ["nothing", "zero durations", "flat hour", "night"])
def test_ordinary_hardships(event, background):
    assert_agree(*both_answers(event, BACKGROUNDS[background]))


@pytest.mark.parametrize("background", ["paper", "both", "all"])
def test_a_night_that_is_no_break(background):
    market = MARKET._replace(nodes_per_tick=1, break_seconds=86400)
    assert_agree(*both_answers("night", BACKGROUNDS[background], market, margin=150))


@pytest.mark.parametrize(("background", "nodes"), [("jumps", 3), ("both", 1), ("all", 1)])
@pytest.mark.parametrize("event", ["lasting move", "lasting fall", "stray print"])
def test_200_ticks_with_jumps(event, background, nodes):
    assert_agree(
        *both_answers(event, BACKGROUNDS[background], MARKET._replace(nodes_per_tick=nodes))
    )


@pytest.mark.parametrize("background", ["paper", "levels", "uneven"])
@pytest.mark.parametrize("event", ["lasting move", "stray print"])
def test_200_ticks_with_no_jumps_is_right_or_flagged(event, background):
    result, (log_evidence, _, _) = both_answers(event, BACKGROUNDS[background])
    assert np.isfinite(result.curves).all()
    if any("approximate" in note for note in result.notes()):
        miss = result.curves.log_evidence[-1] - log_evidence[-1]
        assert abs(miss[1] - miss[0]) <= result.accuracy.error[1, 0]
    else:
        assert_allclose(result.curves.log_evidence, log_evidence, rtol=0, atol=0.1)
