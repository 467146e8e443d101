"""Pool a batch's days by kind of news."""

from math import log

import numpy as np
import pandas as pd

from ...filtering import InputError
from ...filtering.verdict import DECISIVE
from .table import APPROXIMATE, EVIDENCE, candidates_of, described_candidates, has_figures, kinds_in

ALL, NO_NEWS, UNKNOWN = "All days", "No news", "News not known"


def log_factors(table: pd.DataFrame, favoured: str, against: str) -> "pd.Series[float]":
    """Each day's ln B. NaN for a day with no figures."""
    for name in (favoured, against):
        if name not in (names := candidates_of(table)):
            raise InputError(f"no candidate is named {name!r}; there are {names}")
    return (table[EVIDENCE + favoured] - table[EVIDENCE + against]).where(has_figures(table))


def usual_pair(table: pd.DataFrame) -> tuple[str, str]:
    """The first candidate that tests news (or, with no news, does not), and the first of all."""
    first, *others = candidates_of(table)
    known, has_news = described_candidates(table), bool(table["news"].ne("").any())
    fitting = [name for name in others if name in known and known[name].tests_news == has_news]
    return next(iter([*fitting, *others]), first), first


def groups_of(table: pd.DataFrame) -> "pd.Series[str]":
    """The groups that each day is in, indexed by its row. A day with several kinds is in each."""
    is_known = has_figures(table) | table["trades"].notna()
    kinds = (
        kinds_in(text) or [NO_NEWS if known else UNKNOWN]
        for text, known in zip(table["news"], is_known, strict=True)
    )
    return pd.Series(list(kinds), table.index, object).explode().astype(str)


def repeats(table: pd.DataFrame) -> "pd.Series[bool]":
    """Days that an earlier row has too: by their symbol and date, or in a copy of their file."""
    is_copy = table["file"] != table.groupby("checksum")["file"].transform("first")
    is_same = table.duplicated(["symbol", "date"]) & (table["date"] != "")
    return has_figures(table) & (is_same | (is_copy & (table["checksum"] != "")))


def pool_by_news(table: pd.DataFrame, favoured: str, against: str) -> pd.DataFrame:
    """A row for each kind of news, the strongest first, and then for no news and for all days.

    `log_bayes_factor` is the sum of the days' ln B. That is the evidence that `favoured` holds on
    all of them rather than `against`, if they are independent and each has parameters of its own.
    `median` leaves out the days that cannot tell the two apart, such as those with no news.
    """
    factor, is_done = log_factors(table, favoured, against), has_figures(table)
    days = pd.DataFrame(
        {
            "days": is_done,
            "log_bayes_factor": factor,
            # An approximate day may have no bound. Candidates that a day cannot tell apart share
            # their arithmetic, so their ln B is exactly 0.
            "error": table["error"].fillna(np.inf).mask(factor == 0, 0).where(is_done),
            "decisive_for": factor > log(DECISIVE),
            "decisive_against": factor < -log(DECISIVE),
            "with_other_news": is_done & (table["news"].map(kinds_in).map(len) > 1),
            "approximate": table["status"] == APPROXIMATE,
            "left_out": ~is_done,
        }
    )
    groups = pd.concat([groups_of(table), pd.Series(ALL, table.index)])
    grouped = days.loc[groups.index].groupby(groups.to_numpy())
    pooled = grouped.sum(min_count=1).rename_axis("news")
    tested = factor.mask(factor == 0).loc[groups.index]
    pooled.insert(2, "median", tested.groupby(groups.to_numpy()).median())
    last = [name for name in (NO_NEWS, UNKNOWN, ALL) if name in pooled.index]
    kinds = pooled.drop(last).sort_values("log_bayes_factor", ascending=False, kind="stable")
    return pd.concat([kinds, pooled.loc[last]])
