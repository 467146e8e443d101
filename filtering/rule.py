"""Stage 2: average the likelihood over the prior with a product rule."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from . import stage_two
from .priors import Floats
from .simd import WIDTH, aligned
from .stage_two import JOINT, MASS, WORK_ROWS, Watch
from .tensors import SparseGrid, Step, along_axes, chained

UNWATCHED = Watch(np.empty((0, 2, 0)), np.empty((0, 3)), np.empty(0, np.int64), 1 << 40, 1.0)


class Posterior(NamedTuple):
    log_evidence: float
    log_joint: Floats  # log(weight × likelihood), at each point.
    mass: Floats  # It sums to 1.
    marginals: list[Floats]


@dataclass(frozen=True)
class Rule:
    """Weighted points. `bases` interpolate from lanes to points; None where they are the same."""

    bases: tuple[Floats | None, ...]
    log_weights: Floats  # One axis per parameter.

    def posterior(self, log_likelihood: Floats) -> Posterior:
        """From values on the whole grid."""
        steps, shape = along_axes(self.bases, log_likelihood.shape), self.log_weights.shape
        places, no_weights = np.arange(log_likelihood.size), np.empty((1, 0))
        log_evidence, work, marginals = self._sum(
            log_likelihood.reshape(1, -1), places, len(places), steps, UNWATCHED, no_weights
        )
        points, total = self.log_weights.size, marginals[-1, 0, 0]
        by_axis = marginals[..., 0] / total
        return Posterior(
            float(log_evidence[0]),
            work[JOINT, :points, 0].reshape(shape).copy(),
            work[MASS, :points, 0].reshape(shape) / total,
            [by_axis[k, :count] if count > 1 else np.ones(1) for k, count in enumerate(shape)],
        )

    def averages(
        self, log_likelihood: Floats, rare: tuple[int, ...], grid: SparseGrid, watch: Watch
    ) -> tuple[Floats, Floats]:
        """Each trade's log evidence, and weights that give the posterior mean of anything smooth.

        Values and weights are by (trade, copy, kept point). Both stop short of the first trade
        whose posterior has outgrown the rule.
        """
        trades, copies, _ = log_likelihood.shape
        steps = [*grid.steps(copies), *along_axes(self.bases, (*rare, *grid.shape))]
        places = (grid.size * np.arange(copies)[:, None] + grid.kept).ravel()
        values, weights = log_likelihood.reshape(trades, -1), np.empty((trades, len(places)))
        log_evidence, *_ = self._sum(values, places, copies * grid.size, steps, watch, weights)
        return log_evidence, weights.reshape(log_likelihood.shape)[: len(log_evidence)]

    def sum_out(self, offsets: Floats, axes: int) -> Self:
        """The rule for merged lanes: the first `axes` axes integrated out, given their offsets."""
        joint, leading = self.posterior(offsets).log_joint, tuple(range(axes))
        peak = joint.max(axis=leading, keepdims=True)
        summed = peak + np.log(np.exp(joint - peak).sum(axis=leading, keepdims=True))
        return type(self)((None,) * axes + self.bases[axes:], summed)

    def _sum(
        self,
        values: Floats,
        places: np.ndarray,
        size: int,
        steps: list[Step],
        watch: Watch,
        weights: Floats,
    ) -> tuple[Floats, Floats, Floats]:
        (chain, room), shape = chained(steps), self.log_weights.shape
        work = aligned((WORK_ROWS, max(room, size) | 1), float)
        marginals, log_evidence = (
            np.zeros((len(shape) + 1, max(3, *shape), WIDTH)),
            np.empty(len(values)),
        )
        suited = stage_two.average(
            work,
            np.ascontiguousarray(values),
            places,
            size,
            chain,
            self.log_weights.ravel(),
            np.array(shape),
            watch,
            marginals,
            log_evidence,
            weights,
        )
        return log_evidence[:suited], work, marginals
