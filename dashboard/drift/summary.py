"""A result's tables as people read them, for the terminal, the page and the report."""

import numpy as np
import pandas as pd

from ...data.drift import Study
from ...filtering.drift import DriftResult, Observations
from ...filtering.drift.candidates import NONE
from ...filtering.verdict import format_factor
from ..tables import Summary

_SHOWN = 16


def extent(observations: Observations) -> str:
    last = len(observations) - 1
    span = f"{last + 1:,} rows, from {observations.when(0)} to {observations.when(last)}"
    return span + f" ({observations.time[-1]:.3g} years)" * observations.dated


def sets_summary(result: DriftResult, series: str) -> Summary:
    evidence = result.log_evidence[list(result.fits).index(series)]
    chances = result.candidates.probability(evidence)
    order = np.argsort(-(evidence + result.candidates.log_prior), kind="stable")[:_SHOWN]
    frame = pd.DataFrame(
        {
            "covariates": [result.candidates.labels[k] for k in order],
            "log evidence": [f"{value:,.3f}" for value in evidence[order]],
            "probability": [f"{value:.4f}" for value in chances[order]],
        }
    )
    some = f"The best {_SHOWN} of {len(chances):,}. " * (len(chances) > _SHOWN)
    return Summary(f"The sets of {series}", f"{some}Evidence is relative to zero drift.", frame)


def leaders_summary(result: DriftResult) -> Summary:
    leaders, inclusion = result.leaders(), result.inclusion().map("{:.2f}".format)
    factors = ["" if np.isnan(value) else format_factor(value) for value in leaders["log_factor"]]
    frame = pd.DataFrame(
        {
            "series": leaders.index,
            "best set": leaders["covariates"].to_numpy(),
            "probability": [f"{value:.3f}" for value in leaders["probability"]],
            f"factor to {NONE}": factors,
        }
    )
    return Summary(
        "Covariates by series",
        "Each series' best set, and the probability that each covariate acts.",
        pd.concat([frame, inclusion.reset_index(drop=True)], axis=1),
    )


def combinations_summary(result: DriftResult) -> Summary:
    rows = result.combinations(5)
    best = rows["covariates"].iloc[0]
    changes = [
        "; ".join(f"{n}: {s}" for n, s, b in zip(result.fits, sets, best, strict=True) if s != b)
        for sets in rows["covariates"]
    ]
    frame = pd.DataFrame(
        {
            "rank": rows.index,
            "log evidence": [f"{value:,.3f}" for value in rows["log_evidence"]],
            "probability": [f"{value:.3g}" for value in rows["probability"]],
            "differs from the best sets in": [change or "nothing" for change in changes],
        }
    )
    about = "One set for every series at once. Their evidences multiply, and the ranking is exact."
    return Summary("Best joint combinations", about, frame)


def diffusion_summary(result: DriftResult) -> Summary:
    rows, unit = result.diffusions(), "year" if result.observations.dated else "unit of time"
    chosen = rows[rows["chosen"]].set_index("series")
    frame = chosen[["law"]].assign(
        A=chosen["scale"].map("{:.4g}".format), B=chosen["power"].map("{:.3g}".format)
    )
    about = f"sigma(X) = A X^B, per square root of a {unit}"
    if not result.settings.fits_diffusion:
        return Summary("Diffusion", f"{about}, as given.", frame.reset_index())
    for law, each in rows.groupby("law", sort=False):
        frame[f"BIC {law}"] = each.set_index("series")["bic"].map("{:,.1f}".format)
    how = "The law is the one asked for." if result.settings.diffusion else "The lowest BIC wins."
    return Summary("Diffusion", f"{about}. {how}", frame.fillna("").reset_index())


def summaries(result: DriftResult, series: str | None) -> list[Summary]:
    """With `series`, that one's sets too."""
    return [
        *([sets_summary(result, series)] if series else []),
        leaders_summary(result),
        *([combinations_summary(result)] if len(result.fits) > 1 else []),
        diffusion_summary(result),
    ]


def study_summary(study: Study) -> Summary:
    """A mean and its standard error share a cell. Rates through n and T get a row per stage."""
    table = study.table
    if "minus_delta" in table:
        stages = (f"n = {n}, T = {span}" for n, span in zip(table["n"], table["T"], strict=True))
        wide = table.assign(stage=list(stages)).pivot_table(
            "rate", "stage", "covariates", sort=False
        )
        wide.loc["minus_delta"] = table.groupby("covariates")["minus_delta"].first()
        table = wide.rename_axis(columns=None).reset_index()
    frame = table.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else cell)
    for name in table:
        if (error := f"{name}_error") in table:
            frame[name] += " ± " + frame.pop(error)
    return Summary(study.title, study.about, frame)
