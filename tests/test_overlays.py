"""News labels and dropped prints, as they are handed to the plots."""

import numpy as np
from made_up_days import csv, prints

from tickbayes.dashboard.overlays import dropped_points, news_labels
from tickbayes.dashboard.timeline import Timeline
from tickbayes.data import NewsPeriod, read_trades

POSITIONS = np.arange(1.0, 1001)


def test_dropped_prints_lie_between_their_neighbours_and_far_ones_at_the_edge():
    rows = prints()
    rows.loc[[30, 60], "price"] = 10_000, 0
    tape = read_trades(csv(rows))
    price = tape.trades.price
    points = dropped_points(tape.report, price, Timeline(tape.trades, 60), "trade", 0, 120)
    assert points["x"].tolist() == [30.5, 59.5]
    assert (points["marker"], points["price"]) == (
        ["triangle", "inverted_triangle"],
        ["10000", "0"],
    )
    assert points["line"].tolist() == [32, 62]
    assert np.ptp(points["y"]) < 2 * np.ptp(price)


def test_crowded_labels_take_rows_and_the_rest_are_counted_until_a_closer_view():
    periods = [NewsPeriod(k, k + 1, "Marked", f"Release {k}") for k in range(100, 125, 5)]
    labels = news_labels(periods, POSITIONS, 1, 1000, pixels=900)
    assert (labels["row"], labels["text"][-1][-3:]) == ([0, 1, 2], " +2")
    close = news_labels(periods, POSITIONS, 95, 130, pixels=900)
    assert (close["text"], set(close["row"])) == ([period.label for period in periods], {0})


def test_a_label_at_the_end_stays_in_view():
    (x,) = news_labels([NewsPeriod(998, 999, "Marked", "Late")], POSITIONS, 1, 1000, 900)["x"]
    assert 900 < x < 975
