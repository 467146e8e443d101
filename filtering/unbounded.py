"""Coordinates with no bounds for a model's free parameters, in which posteriors are nearly normal.

A probit makes a flat prior exactly normal, and rounds off a pile at an end. sigma0 is always well
known, so it keeps its log and is only squashed at its ends. It is also measured by the mean
volatility over the hidden states, which the trades fix while the states' parameters wander.
"""

from collections.abc import Sequence

import numpy as np

from .axes import Axis
from .background import mean_scale
from .plan import Plan
from .priors import Floats

_SOFTNESS = 0.25  # Of sigma0's ends. Its range is 2 × _HALF_RANGE long.
_HALF_RANGE = 1.7


class Unbounded:
    def __init__(self, plan: Plan, axes: Sequence[Axis]) -> None:
        self.plan, self.axes = plan, axes
        self._free = [k for k, axis in enumerate(axes) if not axis.prior.is_point]
        self.names = [axes[k].name for k in self._free]

    def placed(self, points: Floats) -> tuple[Floats, Floats]:
        """From points by (lane, free axis): coordinates by (lane, axis), and the log prior."""
        from scipy.special import expit, ndtr  # Slow to import, and most runs do without.

        at = np.tile([axis.bounds[0] for axis in self.axes], (len(points), 1))
        log_prior = np.zeros(len(points))
        # sigma0 comes last, as its place depends on the others'.
        for column in np.argsort([name == "sigma0" for name in self.names], kind="stable"):
            k, along = self._free[column], points[:, column]
            low, high = self.axes[k].bounds
            if self.names[column] == "sigma0":
                along = along - self._lift(at, high - low)
                past = (along + _HALF_RANGE) / _SOFTNESS, (along - _HALF_RANGE) / _SOFTNESS
                share = (np.logaddexp(0, past[0]) - np.logaddexp(0, past[1])) * _SOFTNESS
                share = share / (2 * _HALF_RANGE)
                slope = expit(past[0]) * expit(-past[1]) * -np.expm1(-2 * _HALF_RANGE / _SOFTNESS)
                log_slope = np.log(slope / (2 * _HALF_RANGE) + 1e-300)
            else:
                share, log_slope = ndtr(along), -0.5 * (along**2 + np.log(2 * np.pi))
            at[:, k] = low + (high - low) * np.clip(share, 0, 1)
            log_prior += self.axes[k].log_prior(at[:, k]) + np.log(high - low) + log_slope
        return at, log_prior

    def values(self, at: Floats) -> dict[str, Floats]:
        return {axis.name: axis.value(along) for axis, along in zip(self.axes, at.T, strict=True)}

    def roughly(self, name: str, values: Floats) -> Floats:
        """About where these values of one parameter lie, with no hidden states."""
        from scipy.special import ndtri

        axis = self.axes[self._free[self.names.index(name)]]
        low, high = axis.bounds
        share = np.clip((axis.coordinate(values) - low) / (high - low), 1e-6, 1 - 1e-6)
        return _HALF_RANGE * (2 * share - 1) if name == "sigma0" else ndtri(share)

    def _lift(self, at: Floats, width: float) -> Floats:
        """The mean volatility over sigma0. Under a narrow prior, sigma0 is the better known."""
        background = self.plan.background
        lane = background._asdict() | self.values(at)
        lift = np.log(mean_scale(lane, background.levels, background.bursts))
        return lift * 2 * _HALF_RANGE / width * min(1.0, width) ** 2
