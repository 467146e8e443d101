"""Evidence in words."""

from collections.abc import Sequence
from math import floor, log

import numpy as np

from .priors import Floats
from .settings import Candidate

# Kass and Raftery's scale, with the paper's word for the top.
STRONG, DECISIVE = 20, 150
_SCALE = ((DECISIVE, "decisive"), (STRONG, "strong"), (3, "positive"), (0, "weak"))


def format_factor(log_factor: float) -> str:
    """A Bayes factor from its log, also where a float would overflow, as 1e400 does."""
    digits = log_factor / log(10)
    if -3 < digits < 5:
        factor = 10**digits
        return f"{factor:,.0f}" if factor >= 999.5 else f"{factor:.3g}"
    exponent = floor(digits - log(0.995, 10))  # So that 9.96 becomes 1.0, not 10.0.
    return f"{10 ** (digits - exponent):.1f}e{exponent}"


def format_probability(probability: float) -> str:
    if probability > 0.999:
        return "over 99.9%"
    return f"{probability:.1%}" if probability > 0.99 else f"{probability:.0%}"


def verdict(candidates: Sequence[Candidate], log_evidence: Floats) -> str:
    """One sentence on which candidate leads, and how strongly."""
    if len(candidates) == 1:
        return f"{candidates[0].label} is the only candidate, so there is nothing to compare."
    log_joint = log_evidence + np.log([candidate.weight for candidate in candidates])
    probability = np.exp(log_joint - np.logaddexp.reduce(log_joint))
    order = np.argsort(-log_joint, kind="stable")
    tied = [k for k in order if log_joint[order[0]] - log_joint[k] < 1e-9]
    share = format_probability(probability[order[0]])
    if len(tied) == len(candidates):
        return f"No model leads: the trades so far do not tell them apart ({share} each)."
    leader, rival = order[0], order[len(tied)]
    if len(tied) > 1:
        lead = f"{' and '.join(candidates[k].label for k in tied)} share the lead at {share} each"
    else:
        lead = f"{candidates[leader].label} leads with probability {share}"

    log_factor, other = log_evidence[leader] - log_evidence[rival], candidates[rival].name
    if log_factor < 1e-9:
        factor = format_factor(log_factor)
        return f"{lead}, but only by prior weight (Bayes factor {factor} against {other})."
    strength = next(word for least, word in _SCALE if not least or log_factor > log(least))
    return f"{lead}; the evidence over {other} is {strength} (Bayes factor {format_factor(log_factor)})."
