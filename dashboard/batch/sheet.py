"""What the page shows of a result, as plain values: the calendar, the pooled table and one day."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from ...data.report import counted
from ...filtering.result import bayes_factor_name
from ...filtering.verdict import strength
from ..answers import Answers
from .pooled import groups_of, log_factors, pool_by_news, repeats
from .table import EVIDENCE, FAILED, day_name, has_figures

_SHADES = {"weak": 0, "positive": 1, "strong": 2, "decisive": 3}
_COUNTS = "decisive_for", "decisive_against", "with_other_news", "approximate", "left_out"
_SAME = 0.005  # In ln B. A spreadsheet may have rounded the row.


def calendar_sheet(table: pd.DataFrame, favoured: str, against: str) -> dict[str, Any]:
    """Lists have a value for each day. `rows` are the table's index."""
    factor, name = log_factors(table, favoured, against), bayes_factor_name(favoured, against)
    # Two files may hold the same symbol and day, and each needs a cell.
    repeat = table[table["date"] != ""].groupby(["symbol", "date"]).cumcount().reindex(table.index)
    lanes = [
        f"{symbol} ({count + 1:.0f})" if count > 0 else symbol
        for symbol, count in zip(table["symbol"], repeat, strict=True)
    ]
    groups = groups_of(table)
    return {
        "favoured": favoured,
        "against": against,
        "factor": f"ln {name}",
        "rows": table.index.tolist(),
        "lanes": lanes,
        "dates": table["date"].tolist(),
        "statuses": table["status"].tolist(),
        "news": table["news"].tolist(),
        "values": [_signed(value) for value in factor],
        "untested": (factor == 0).tolist(),
        "shades": [_shade(value) for value in factor],
        "groups": {kind: rows.tolist() for kind, rows in groups.groupby(groups).groups.items()},
        "pooled": _pooled(table, favoured, against),
        "repeats": int(repeats(table).sum()),
        "aside": _aside(table),
    }


def about_day(row: Mapping[str, Any], favoured: str, against: str) -> list[str]:
    parts = [row["file"]]
    if pd.notna(row["trades"]):
        parts += [counted(int(row["trades"]), "trade"), f"News: {row['news'] or 'none'}"]
    if isfinite(factor := row[EVIDENCE + favoured] - row[EVIDENCE + against]):
        name = bayes_factor_name(favoured, against)
        parts.append(f"ln {name} = {_signed(factor)} after the last trade")
    return [". ".join(parts) + ".", *filter(None, [row["notes"]])]


def about_ending(row: Mapping[str, Any], answers: Answers) -> str:
    """Whether a finished replay bears out its row."""
    stored = np.array([row.get(EVIDENCE + name, np.nan) for name in answers.names], float)
    gap = np.abs(answers.curves(slice(-1, None)).log_evidence[0] - stored).max()
    if gap <= _SAME:
        return "This replay ends on the batch's figures."
    if gap <= row["error"]:  # As another release's may.
        return f"This replay ends on the batch's figures to {gap:.2g}, within their stated error."
    if np.isnan(gap):
        return "The batch has no figures to check this replay against."
    return (
        f"This replay ends up to {gap:.2g} away from the batch's log evidence. The result was "
        "rounded or edited, or it comes from another release or machine."
    )


def _signed(value: float) -> str:
    return f"{round(value, 2) + 0:,.2f}".replace("-", "−") if isfinite(value) else ""


def _shade(value: float) -> int:
    return int(np.sign(value)) * _SHADES[strength(value)] if isfinite(value) else 0


def _pooled(table: pd.DataFrame, favoured: str, against: str) -> list[dict[str, Any]]:
    lines = []
    for kind, line in pool_by_news(table, favoured, against).to_dict("index").items():
        total, error = line["log_bayes_factor"], line["error"]
        if is_clear := abs(total) > error:
            verdict = f"{strength(total)} for {favoured if total > 0 else against}"
            verdict += ", but not on most days" * (total * line["median"] < 0)
        else:
            verdict = "within the error" if isfinite(line["median"]) else "cannot be tested"
        bound = f"{error:.2g}" if error < 10 else f"{error:,.0f}" if isfinite(error) else "unknown"
        figures = [_signed(total), bound, verdict, _signed(line["median"])]
        cells = [
            f"{line['days']:,}",
            *(figure if line["days"] else "" for figure in figures),
            *(f"{line[name]:,}" for name in _COUNTS),
        ]
        lines.append({"kind": kind, "shade": _shade(total) * is_clear, "cells": cells})
    return lines


def _aside(table: pd.DataFrame) -> list[tuple[Any, str, str]]:
    """The days that failed or have no date, each with its row, its name and why it is listed."""
    listed = table[(table["status"] == FAILED) | (table["date"] == "")]
    reasons = listed["reason"].where(~has_figures(listed), "The times have no date")
    names = map(day_name, listed.to_dict("records"))
    return list(zip(listed.index, names, reasons.replace("", "Not run yet"), strict=True))
