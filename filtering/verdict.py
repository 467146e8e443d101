"""Evidence in words."""

from collections.abc import Collection, Hashable, Sequence
from math import floor, log

import numpy as np

from .priors import Floats
from .settings import Candidate, Factor
from .trades import Trades

# Kass and Raftery's scale, with the paper's word for the top.
STRONG, DECISIVE = 20, 150
_MOST_NAMED = 4
_SCALE = ((DECISIVE, "decisive"), (STRONG, "strong"), (3, "positive"), (0, "weak"))


def format_factor(log_factor: float) -> str:
    """A Bayes factor from its log, also where a float would overflow, as 1e400 does."""
    digits = log_factor / log(10)
    if -3 < digits < 5:
        factor = 10**digits
        return f"{factor:,.0f}" if factor >= 999.5 else f"{factor:.3g}"
    exponent = floor(digits - log(0.995, 10))  # So that 9.96 becomes 1.0, not 10.0.
    return f"{10 ** (digits - exponent):.1f}e{exponent}"


def strength(log_factor: float) -> str:
    """The word for a Bayes factor, whichever way it points."""
    return next(word for least, word in _SCALE if not least or abs(log_factor) > log(least))


def format_probability(probability: float) -> str:
    if probability > 0.999:
        return "over 99.9%"
    return f"{probability:.1%}" if probability > 0.99 else f"{probability:.0%}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(
        names if len(names) <= _MOST_NAMED else [names[0], f"{len(names) - 1} others"]
    )


def untestable(trades: Trades) -> dict[Factor, str]:
    """The factors that never vary, each with a sentence that says so."""
    reasons: dict[Factor, tuple[str, str]] = {
        "news": ("No trade is marked as news", "Every trade is marked as news"),
        "side": ("No trade is marked as a buy", "Every trade is a buy"),
    }
    found: dict[Factor, str] = {}
    for factor, values in trades.factors.items():
        acting = values[1:]  # The first trade adds no evidence.
        if len(acting) and acting.min() == acting.max():
            same = f"Every trade has the same {factor}"
            reason = reasons[factor][int(acting[0])] if factor in reasons else same
            if values[0] != acting[0]:
                reason = reason.replace(" trade ", " trade after the first ")
            found[factor] = f"{reason}, so the {factor} effect cannot be tested."
    return found


def verdict(
    candidates: Sequence[Candidate], log_evidence: Floats, constant: Collection[Factor] = ()
) -> str:
    """One sentence on which candidate leads, and how strongly.

    Candidates that differ only in `constant` factors count as one, named by the simplest.
    """
    if len(candidates) == 1:
        return f"{candidates[0].label} is the only candidate, so there is nothing to compare."
    groups: dict[Hashable, list[int]] = {}
    for k in sorted(range(len(candidates)), key=lambda k: len(candidates[k].factors)):
        varying = frozenset(candidates[k].factors).difference(constant)
        groups.setdefault((varying, candidates[k].own_parts), []).append(k)
    if len(groups) == 1:
        return "These trades cannot tell the candidates apart."
    members = list(groups.values())
    log_weight = np.log([candidate.weight for candidate in candidates])
    log_joint = np.array([np.logaddexp.reduce((log_evidence + log_weight)[m]) for m in members])
    order = np.argsort(-log_joint, kind="stable")
    tied = [g for g in order if log_joint[order[0]] - log_joint[g] < 1e-9]
    share = format_probability(np.exp(log_joint[order[0]] - np.logaddexp.reduce(log_joint)))
    if len(tied) == len(members):
        return f"No model leads: the trades so far do not tell them apart ({share} each)."

    leader, *alike = members[order[0]]
    if len(tied) > 1:
        labels = listed([candidates[members[g][0]].label for g in tied])
        lead = f"{labels} share the lead at {share} each"
    else:
        lead = f"{candidates[leader].label} leads with probability {share}"
        if alike:
            names = listed([candidates[k].name for k in alike])
            lead += f", counting {names}, which these trades cannot tell from it"

    # A group's evidence is the weighted mean of its members'.
    evidence = log_joint - [np.logaddexp.reduce(log_weight[m]) for m in members]
    rival = order[len(tied)]
    log_factor = float(evidence[order[0]] - evidence[rival])
    other = candidates[members[rival][0]].name
    factor = f"Bayes factor {format_factor(log_factor)}"
    if log_factor < 1e-9:
        return f"{lead}, but only by prior weight ({factor} against {other})."
    return f"{lead}; the evidence over {other} is {strength(log_factor)} ({factor})."
