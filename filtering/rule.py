"""Stage 2: average the likelihood over the prior with a product rule, for many trades at once."""

from dataclasses import dataclass
from functools import reduce
from math import prod
from typing import NamedTuple, Self

import numpy as np

from .priors import Floats
from .tensors import along_axes


class Posterior(NamedTuple):
    log_evidence: Floats  # (trade,)
    marginals: list[Floats]  # For each axis, (trade, point): the posterior's mass at the point.


@dataclass(frozen=True)
class Rule:
    """Weighted points. `bases` interpolate from lanes to points; None where they are the same."""

    bases: tuple[Floats | None, ...]
    log_weights: Floats  # One axis per parameter.

    @classmethod
    def product(cls, bases: list[Floats | None], log_weights: list[Floats]) -> Self:
        return cls(tuple(bases), reduce(np.add.outer, log_weights))

    def log_joint(self, log_likelihood: Floats) -> Floats:
        """log(weight × likelihood) by (trade, *points), from values by (trade, *lanes)."""
        values = along_axes(self.bases, log_likelihood)
        if np.may_share_memory(values, log_likelihood):
            return values + self.log_weights
        values += self.log_weights
        return values

    def posterior(self, log_likelihood: Floats) -> Posterior:
        return normalise(self.log_joint(log_likelihood))

    def sum_out(self, offsets: Floats, axes: int) -> Self:
        """The rule for merged lanes: the first `axes` axes integrated out, given their offsets."""
        joint = self.log_joint(offsets[None])[0]
        leading = tuple(range(axes))
        peak = joint.max(axis=leading, keepdims=True)
        summed = peak + np.log(np.exp(joint - peak).sum(axis=leading, keepdims=True))
        return type(self)((None,) * axes + self.bases[axes:], summed)

    def expect(self, values: Floats, marginals: list[Floats]) -> Floats:
        """The posterior mean of each of `values`, by (trade, which, *lanes).

        It treats the parameters as independent, which is exact for a sum of one-parameter terms.
        """
        trades = len(values)
        weights = np.ones((trades, 1))
        for basis, marginal in zip(self.bases[::-1], marginals[::-1], strict=True):
            on_lanes = marginal if basis is None else marginal @ basis
            weights = (on_lanes[:, :, None] * weights[:, None, :]).reshape(trades, -1)
        return (values.reshape(trades, -1, weights.shape[1]) @ weights[:, :, None])[:, :, 0]


def normalise(log_joint: Floats) -> Posterior:
    """Sum by (trade, *points). Overwrites its argument."""
    trades, *shape = log_joint.shape
    log_joint = log_joint.reshape(trades, -1)
    peak = log_joint.max(axis=1)
    log_joint -= peak[:, None]
    # Single precision is ample for terms of a sum, and its exp is several times faster.
    rest = np.maximum(log_joint, -80.0, dtype=np.float32, casting="same_kind")
    np.exp(rest, out=rest)
    marginals = []
    for axis, points in enumerate(shape):
        rest = rest.reshape(trades, points, prod(shape[axis + 1 :]))
        marginals.append(rest.sum(axis=2))
        rest = rest.sum(axis=1)
    total = rest.astype(np.float64)
    return Posterior(peak + np.log(total[:, 0]), [marginal / total for marginal in marginals])
