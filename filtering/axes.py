"""One axis per parameter, in a coordinate along which the log likelihood is nearly a parabola."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from .priors import Floats, Prior


@dataclass(frozen=True)
class Axis:
    name: str
    prior: Prior
    scale: Literal["linear", "log", "logit"]
    shift: float = 0.0  # The log is that of value + shift.
    rare: bool = False  # A factor that is mostly zero: its lanes are merged while it is.

    @cached_property
    def bounds(self) -> tuple[float, float]:
        return float(self.coordinate(self.prior.low)), float(self.coordinate(self.prior.high))

    def coordinate(self, value: Any) -> Any:
        if self.scale == "log":
            return np.log(value + self.shift)
        return np.log(value / (1 - value)) if self.scale == "logit" else value

    def value(self, coordinate: Floats) -> Floats:
        if self.scale == "log":
            return np.exp(coordinate) - self.shift
        return 1 / (1 + np.exp(-coordinate)) if self.scale == "logit" else coordinate

    def log_prior(self, coordinate: Floats) -> Floats:
        """The prior's log density in this coordinate."""
        value = self.value(coordinate)
        density = self.prior.log_density(value)
        if self.scale == "log":
            return density + coordinate
        return density + np.log(value * (1 - value)) if self.scale == "logit" else density
