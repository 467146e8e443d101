"""What `run` prints about the candidates."""

from textwrap import indent

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..filtering import Result
from ..filtering.explain.in_use import choices_in_use
from ..filtering.priors import Floats
from ..filtering.subsets import inclusion
from ..filtering.verdict import format_factor

_WIDEST = 140  # Characters, for the table with a column for each pair.
_LEADERS = 8


def summary(result: Result) -> str:
    in_use = choices_in_use(result.plan, result.candidates)
    choices = [f"  {c.key} = {c.text} ({c.reason})" for c in in_use]
    chosen = ["Chosen automatically, by looking at the whole file:", *choices] if choices else []
    parts = ["\n".join(chosen), result.plan.treatment, _candidates(result), _inclusion(result)]
    return "\n\n".join(filter(None, parts))


def _candidates(result: Result) -> str:
    table = result.summary().reset_index().to_string(index=False)
    if len(table.partition("\n")[0]) > _WIDEST:
        return _leaders(result)
    labels = [f"  {candidate.label}" for candidate in result.candidates]
    return "\n".join(["Candidates:", *labels, "", table])


def _leaders(result: Result) -> str:
    last = result.curves.take(-1)
    chances, evidence = last.probability(result.candidates), last.log_evidence
    order = np.argsort(-(evidence + np.log(_prior(result))), kind="stable")
    shown, rest = order[:_LEADERS], order[_LEADERS:]
    factors = [format_factor(float(evidence[k] - evidence[order[0]])) for k in shown]
    table = _table(
        [result.candidates[k].name for k in shown],
        prior=_prior(result)[shown],
        probability=chances[shown],
        **{"B against the leader": factors},
    )
    lines = [f"The leaders of {len(order)} candidates, after the last trade:", table]
    if len(rest):
        lines.append(f"The other {len(rest)} share a probability of {chances[rest].sum():.4f}.")
    return "\n".join(lines)


def _inclusion(result: Result) -> str:
    before = inclusion(result.candidates, _prior(result))
    if not before:
        return ""
    after = result.inclusion.iloc[-1]
    table = _table(list(before), prior=list(before.values()), probability=after.to_numpy())
    return f"The chance that each is in the model, after the last trade:\n{table}"


def _prior(result: Result) -> Floats:
    weights = np.array([candidate.weight for candidate in result.candidates])
    return weights / weights.sum()


def _table(names: list[str], **columns: ArrayLike) -> str:
    frame = pd.DataFrame(columns, names)
    return indent(frame.to_string(float_format="{:.4f}".format), "  ")
