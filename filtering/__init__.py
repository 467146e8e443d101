"""Bayesian model selection for trades, one trade at a time. Arrays in, results out."""

from .errors import Cancelled, InputError
from .filter import Filter
from .memory import Memory
from .plan import Plan
from .planning import make_plan
from .priors import Effect, Prior
from .result import Result
from .run import compare, run_in_steps
from .settings import PAPER_CANDIDATES, Candidate, Grid, Market, ModelSettings, Priors
from .subsets import all_subsets
from .trades import Trades

__all__ = [
    "PAPER_CANDIDATES",
    "Cancelled",
    "Candidate",
    "Effect",
    "Filter",
    "Grid",
    "InputError",
    "Market",
    "Memory",
    "ModelSettings",
    "Plan",
    "Prior",
    "Priors",
    "Result",
    "Trades",
    "all_subsets",
    "compare",
    "make_plan",
    "run_in_steps",
]
