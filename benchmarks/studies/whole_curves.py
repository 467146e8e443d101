"""Default curves on real trades, at every trade, against runs that probes do not correct."""

from functools import partial

import numpy as np

from tickbayes.filtering import ModelSettings, Trades, compare

from .days import chosen, describe, load
from .study import Finding

STARTS = (0, 2400, 7000, 11_000)
NEWS = slice(500, 650)  # Made up, so that all four models differ.


def gaps(folder, count, stretch):
    """For each trade, the largest gap in a log evidence."""
    name, start = stretch
    table = load(folder, name)[start : start + count].to_frame()
    table["news"] = np.isin(np.arange(len(table)), np.r_[NEWS]).astype(float)
    trades = Trades.of(table, ModelSettings().factors)
    found = compare(trades, threads=1)
    grid = dict.fromkeys(("nodes_per_tick", "coarse_nodes"), found.plan.lattice.nodes_per_tick)
    exact = compare(trades, ModelSettings(grid=grid), threads=1)
    return np.abs(found.curves.log_evidence - exact.curves.log_evidence).max(axis=1)


def whole_curves(options):
    count, names = options.trades or 2000, chosen(options, "ibm-7", "ibm-8", "ibm", "aapl", "gold")
    lengths = {name: len(load(options.data, name)) for name in names}
    stretches = [(name, at) for name in names for at in STARTS if at + count <= lengths[name]]
    found = np.array(list(options.map(partial(gaps, options.data, count), stretches)))
    yield Finding(
        f"{len(found)} stretches of {count:,} trades of {describe(options, names)}, uncorrected",
        f"gaps are {found.mean():.2f} on average, over 0.2 at {np.mean(found > 0.2):.1%} of trades "
        f"and {found.max():.2f} at worst; at the last trade, {found[:, -1].max():.2f} at worst",
        "none",
        "at most 0.1 at the last trade",
        found[:, -1].max() <= 0.1,
    )
