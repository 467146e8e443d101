"""Why a result came out as it did, and how far to trust it. Each function takes a `Result`."""

from .hidden import hidden_parts
from .posteriors import AVERAGED, PRIOR, intervals, posteriors, volatility
from .prediction import Pit, next_price, pit
from .releases import releases
from .sensitivity import grid_sensitivity, prior_sensitivity
from .tables import bayes_rule, daily_factors, first_passages, influential_trades, pairwise_factors

__all__ = [
    "AVERAGED",
    "PRIOR",
    "Pit",
    "bayes_rule",
    "daily_factors",
    "first_passages",
    "grid_sensitivity",
    "hidden_parts",
    "influential_trades",
    "intervals",
    "next_price",
    "pairwise_factors",
    "pit",
    "posteriors",
    "prior_sensitivity",
    "releases",
    "volatility",
]
