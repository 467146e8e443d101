"""One axis per parameter, in a coordinate along which the log likelihood is nearly a parabola."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from .priors import Effect, Floats, Prior


@dataclass(frozen=True)
class Axis:
    """An effect with a `base` (sigma0's axis) is *sheared*.

    Its lanes are then spaced in the log of the whole volatility while it acts. Sells speak of one
    volatility and buys of another, so in those two the log likelihood is nearly a sum of two
    curves, which few lanes determine. The prior and the rule keep the effect's own coordinate.
    """

    name: str
    prior: Prior
    scale: Literal["linear", "log", "logit"]
    shift: float = 0.0  # The log is that of value + shift.
    rare: bool = False  # A factor that is mostly zero: its lanes are merged while it is.
    base: "Axis | None" = None
    kinked: bool = False  # Hidden states can stand in for the effect, which bends the surface.

    @classmethod
    def of_part(cls, name: str, prior: Prior) -> "Axis":
        """For a parameter of the background."""
        return cls(name, prior, "log" if prior.low > 0 else "linear")

    @cached_property
    def bounds(self) -> tuple[float, float]:
        return float(self.coordinate(self.prior.low)), float(self.coordinate(self.prior.high))

    @cached_property
    def lane_bounds(self) -> tuple[float, float]:
        if self.base is None:
            return self.bounds
        corners = self.lane_coordinate(np.array(self.bounds), np.array(self.base.bounds)[:, None])
        return float(corners.min()), float(corners.max())

    def coordinate(self, value: Any) -> Any:
        if self.scale == "log":
            return np.log(value + self.shift)
        return np.log(value / (1 - value)) if self.scale == "logit" else value

    def value(self, coordinate: Any) -> Floats:
        if self.scale == "log":
            return np.exp(coordinate) - self.shift
        return 1 / (1 + np.exp(-coordinate)) if self.scale == "logit" else coordinate

    def lane_coordinate(self, coordinate: Floats, log_sigma0: Floats) -> Floats:
        """For a sheared axis."""
        if self._is_relative:
            return coordinate + log_sigma0
        return np.log(np.exp(log_sigma0) + self.value(coordinate))

    def lane_value(self, lane_coordinate: Floats, sigma0: Floats) -> Floats:
        """The parameter in lanes with this coordinate and this sigma0."""
        if self.base is None:
            return self.value(lane_coordinate)
        return (np.exp(lane_coordinate) - sigma0) / (sigma0 if self._is_relative else 1)

    def log_prior(self, coordinate: Floats) -> Floats:
        """The prior's log density in this coordinate."""
        value = self.value(coordinate)
        density = self.prior.log_density(value)
        if self.scale == "log":
            return density + coordinate
        return density + np.log(value * (1 - value)) if self.scale == "logit" else density

    @property
    def _is_relative(self) -> bool:
        return isinstance(self.prior, Effect) and self.prior.relative
