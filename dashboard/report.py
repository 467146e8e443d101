"""One HTML file that tells a run's whole story, and needs no network and no script."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FunctionLoader, StrictUndefined

from .. import assets
from ..filtering import InputError, Result, explain
from ..filtering.explain.in_use import choices_in_use
from ..filtering.verdict import format_factor
from .figure import draw_plots, figure_bytes
from .findings import Findings
from .release_table import ABOUT_MULTIPLE, placebo_rank
from .tables import Summary


def render_report(template: str, /, **values: Any) -> str:
    """Fill a template of `assets`. Every value is escaped."""
    loader = FunctionLoader(lambda name: files(assets).joinpath(name).read_text(encoding="utf-8"))
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters["cell"] = _cell
    return pages.get_template(template).render(version=version("tickbayes"), **values)


def report_html(findings: Findings) -> str:
    tape, result = findings.tape, findings.result
    first, last = map(_cell, tape.trades.clock[[0, -1]])
    choices = choices_in_use(result.plan, result.candidates)
    return render_report(
        "report.html",
        tape=tape,
        result=result,
        extent=f"{len(tape.trades):,} trades" + f", from {first} to {last}" * tape.dated,
        placebo=findings.placebo,
        figure=b64encode(figure_bytes(draw_plots(tape, result), "svg")).decode(),
        evidence=[table for table in _evidence(findings) if not table.frame.empty],
        candidates=_candidates(result),
        cleaning=tape.report and pd.DataFrame(tape.report.counts.items(), columns=["fate", "rows"]),
        choices=pd.DataFrame(
            [(choice.key, choice.text, choice.reason) for choice in choices],
            columns=["setting", "value", "why"],
        ),
        settings=findings.settings_text,
    )


def _candidates(result: Result) -> pd.DataFrame:
    last = result.curves.take(-1)
    return pd.DataFrame(
        {
            "candidate": [candidate.label for candidate in result.candidates],
            "prior weight": [candidate.weight for candidate in result.candidates],
            "log evidence": [f"{value:,.2f}" for value in last.log_evidence],
            "probability": [f"{chance:.4f}" for chance in last.probability(result.candidates)],
        }
    )


def _evidence(findings: Findings) -> Iterator[Summary]:
    result = findings.result
    yield Summary(
        "Bayes factors",
        "After the last trade, in Kass and Raftery's words, and the trade at which each first "
        "passed 20 and 150, either way.",
        explain.pairwise_factors(result)
        .drop(columns="log_value")
        .join(explain.first_passages(result))
        .reset_index(),
    )
    yield Summary(
        "Inclusion",
        "The probability that each factor or part is in the model, after the last trade.",
        result.inclusion.iloc[-1].rename("probability").rename_axis("factor or part").reset_index(),
    )
    yield Summary("At chosen trades", "Like the paper's Table 4.1.", result.summary().reset_index())
    if findings.placebo:
        with suppress(InputError):  # The sentence by the verdict says why.
            yield _releases(findings.releases)
    if len(daily := explain.daily_factors(result)) > 1:
        about = "Each factor's mean over the day's trades, like the paper's Table 4.2."
        yield Summary("Daily averages", about, daily.map(format_factor).reset_index())
    yield Summary(
        "Parameters",
        "Posterior means and 90% intervals after the last trade. Volatility is per year of "
        "252 × 6.5 hours. An effect is a multiple of sigma0, unless the settings make it absolute.",
        result.parameters.reset_index(),
    )
    influential = explain.influential_trades(result)
    yield Summary(
        "The trades that moved the evidence most",
        "With the change that each made in the log of a Bayes factor.",
        influential.assign(
            price=influential["price"].map("{:.10g}".format),
            side=influential["side"] if findings.tape.has_sides else "",
        ).reset_index(),
    )
    yield _sensitivity(explain.prior_sensitivity(result))


def _releases(rows: pd.DataFrame) -> Summary:
    intervals = zip(rows["multiple"], rows["low"], rows["high"], strict=True)
    given = [name for name in ("actual", "forecast") if rows[name].ne("").any()]
    shown = {
        "volatility, if affected (90%)": [
            f"{mean:.2f}× ({low:.2f} to {high:.2f})" for mean, low, high in intervals
        ],
        "Bayes factor": rows["log_factor"].map(format_factor),
        "placebo rank": list(map(placebo_rank, rows["rank"], rows["of"])),
    }
    return Summary(
        "Releases",
        "Each news period's price move and its own evidence. The rank is among the periods of that "
        "length in its day, and counts only if the time was chosen before looking at the prices. "
        + ABOUT_MULTIPLE,
        rows[["name", "time", *given, "trades", "move"]].assign(**shown),
    )


def _sensitivity(rows: pd.DataFrame) -> Summary:
    cells: dict[str, dict[str, str]] = {}
    powers = np.log2(rows["scale"].astype(float)).round(6)
    for row in rows[np.isin(powers, [-4, -2, -1, 0, 1, 2, 4])].to_dict("records"):
        known = pd.notna(row["log_factor"])
        text = "≈" * row["estimated"] + format_factor(row["log_factor"]) if known else ""
        scale = f"{row['scale']:g}×" if row["scale"] > 0.9 else f"1/{1 / row['scale']:g}×"
        cells.setdefault(f"{row['factor']} ({row['effect']})", {})[scale] = text
    return Summary(
        "Prior sensitivity",
        "Each Bayes factor, had its effect's prior been narrower or wider. ≈ marks an estimate, "
        "and a blank needs a run with that prior.",
        pd.DataFrame.from_dict(cells, orient="index").reset_index(names="factor"),
    )


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if pd.api.types.is_integer(value):
        return f"{value:,}"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
