"""Stage 2: average the likelihood over the prior with a product rule, for many trades at once."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .priors import Floats
from .tensors import along_axes


class Posterior(NamedTuple):
    log_evidence: Floats  # By trade.
    mass: NDArray[np.float32]  # By (trade, *points). Each trade's sums to 1.

    def marginals(self) -> list[Floats]:
        """For each axis, the mass by (trade, point)."""
        rest, marginals = self.mass, []
        for points in self.mass.shape[1:]:
            rest = rest.reshape(len(rest), points, -1)
            marginals.append(rest.sum(axis=2).astype(np.float64))
            rest = rest.sum(axis=1)
        return marginals


@dataclass(frozen=True)
class Rule:
    """Weighted points. `bases` interpolate from lanes to points; None where they are the same."""

    bases: tuple[Floats | None, ...]
    log_weights: Floats  # One axis per parameter.

    def log_joint(self, log_likelihood: Floats) -> Floats:
        """log(weight × likelihood) by (trade, *points), from values by (trade, *grid)."""
        values = along_axes(self.bases, log_likelihood)
        is_own = not np.may_share_memory(values, log_likelihood)
        return np.add(values, self.log_weights, out=values if is_own else None)

    def posterior(self, log_likelihood: Floats) -> Posterior:
        return normalise(self.log_joint(log_likelihood))

    def sum_out(self, offsets: Floats, axes: int) -> Self:
        """The rule for merged lanes: the first `axes` axes integrated out, given their offsets."""
        joint = self.log_joint(offsets[None])[0]
        leading = tuple(range(axes))
        peak = joint.max(axis=leading, keepdims=True)
        summed = peak + np.log(np.exp(joint - peak).sum(axis=leading, keepdims=True))
        return type(self)((None,) * axes + self.bases[axes:], summed)

    def on_grid(self, mass: NDArray[np.float32]) -> NDArray[np.float32]:
        """Weights by (trade, *grid) that give the posterior mean of anything smooth on the grid."""
        return along_axes(self.bases, mass, transposed=True)


def normalise(log_joint: Floats) -> Posterior:
    """From logs by (trade, *points), which it overwrites."""
    flat = log_joint.reshape(len(log_joint), -1)
    peak = flat.max(axis=1)
    flat -= peak[:, None]
    # Single precision is ample for the terms of a sum, and its exp is several times faster.
    mass = flat.astype(np.float32)
    np.exp(np.maximum(mass, -50, out=mass), out=mass)
    total = mass.sum(axis=1)
    mass *= 1 / total[:, None]
    return Posterior(peak + np.log(total, dtype=float), mass.reshape(log_joint.shape))
