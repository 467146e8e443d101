"""Priors on single parameters. Each is truncated to [low, high], or is a point."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from .schema import Schema

Floats = NDArray[np.float64]
Shape = Literal["uniform", "log-uniform", "normal", "beta"]
SHAPE_FIELDS: dict[Shape, tuple[str, ...]] = {
    "uniform": (),
    "log-uniform": (),
    "normal": ("mean", "sd"),
    "beta": ("a", "b"),
}


class Prior(Schema):
    """`points` is the grid's size along this parameter; None leaves it to the engine."""

    low: float = Field(ge=-1e6, le=1e6)
    high: float = Field(ge=-1e6, le=1e6)
    shape: Shape = "uniform"
    mean: float | None = None
    sd: float | None = Field(default=None, gt=0)
    a: float | None = Field(default=None, gt=0, le=1e6)
    b: float | None = Field(default=None, gt=0, le=1e6)
    points: int | None = Field(default=None, ge=1, le=10_000)

    @model_validator(mode="before")
    @classmethod
    def _read_point(cls, given: Any) -> Any:
        if isinstance(given, Prior):
            return given.model_dump(exclude_unset=True)
        is_number = isinstance(given, int | float) and not isinstance(given, bool)
        return {"low": given, "high": given} if is_number else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low:g}) is above high ({self.high:g})")
        for shape, names in SHAPE_FIELDS.items():
            for name in names:
                if shape == self.shape and getattr(self, name) is None:
                    raise ValueError(f"a {shape} prior needs {name}")
                if shape != self.shape and getattr(self, name) is not None:
                    raise ValueError(f'{name} belongs to shape = "{shape}", not "{self.shape}"')
        if self.is_point:
            return self
        if self.shape == "log-uniform" and self.low <= 0:
            raise ValueError(f"a log-uniform prior needs low above 0, not {self.low:g}")
        if self.shape == "beta" and not 0 < self.low < self.high < 1:
            raise ValueError("a beta prior needs low and high between 0 and 1")
        if self.points == 1:
            raise ValueError("points must be at least 2 for a range; for a point, set low = high")
        if not np.isfinite(self._log_mass()):
            raise ValueError("the prior has almost no mass between low and high")
        return self

    @property
    def is_point(self) -> bool:
        return self.low == self.high

    def log_density(self, values: Floats) -> Floats:
        """The normalised log density, for values inside a range that is not a point."""
        match self:
            case Prior(shape="log-uniform"):
                shape = -np.log(values)
            case Prior(shape="normal", mean=float(mean), sd=float(sd)):
                shape = -0.5 * ((values - mean) / sd) ** 2
            case Prior(shape="beta", a=float(a), b=float(b)):
                shape = (a - 1) * np.log(values) + (b - 1) * np.log1p(-values)
            case _:
                shape = np.zeros_like(values)
        return shape - self._log_mass()

    def _log_mass(self) -> float:
        """The log of the unnormalised density's integral from low to high."""
        ends = np.array([self.low, self.high])
        match self:
            case Prior(shape="log-uniform"):
                return np.log(np.log(self.high / self.low))
            case Prior(shape="normal", mean=float(mean), sd=float(sd)):
                from scipy.special import ndtr  # Slow to import, and most runs do without.

                z = (ends - mean) / sd
                below, above, log_scale = ndtr(z), ndtr(-z), np.log(sd * np.sqrt(2 * np.pi))
            case Prior(shape="beta", a=float(a), b=float(b)):
                from scipy.special import betainc, betaincc, betaln

                below, above, log_scale = betainc(a, b, ends), betaincc(a, b, ends), betaln(a, b)
            case _:
                return np.log(self.high - self.low)
        # The smaller tail keeps its precision.
        mass = below[1] - below[0] if below[0] < 0.5 else above[0] - above[1]
        return np.log(mass) + log_scale if mass > 1e-100 else -np.inf

    def equal_grid(self, points: int) -> tuple[Floats, Floats]:
        """The paper's grid: equally spaced values, and log weights that sum to 1."""
        if self.is_point:
            return np.array([self.low]), np.zeros(1)
        if self.shape == "log-uniform":
            values, log_weights = np.geomspace(self.low, self.high, points), np.zeros(points)
        else:
            values = np.linspace(self.low, self.high, points)
            log_weights = self.log_density(values)
        return values, log_weights - np.logaddexp.reduce(log_weights)


class Effect(Prior):
    """The prior on what a factor adds to volatility: a multiple of sigma0 if `relative`."""

    relative: bool = True
