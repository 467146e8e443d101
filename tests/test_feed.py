import numpy as np

from tickbayes.dashboard.thinning import thin
from tickbayes.dashboard.views.feed import Feed


def test_a_step_back_leaves_what_a_fresh_feed_holds_and_reads_only_what_it_cuts():
    x, edges, asked = np.arange(20.0), np.array([0, 3, 4, 9, 12, 15, 16, 20]), []

    def rows(some):
        asked.append(some.tolist())
        thinned = thin({"x": x[some[0] : some[-1]]}, some - some[0])
        return thinned | {"text": list(map(str, thinned["x"]))}

    fresh, stepped = (Feed({"x": np.empty(0), "text": []}) for _ in range(2))
    fresh.show(edges, 15, rows)
    for position in (20, 15):
        stepped.show(edges, position, rows)
    assert asked[-1] == [15, 16, 20]
    for name, column in fresh.source.data.items():
        assert list(stepped.source.data[name]) == list(column)
