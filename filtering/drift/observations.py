"""Series and covariates on one clock, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..errors import InputError
from ..priors import Floats

FEWEST_ROWS, MOST_ROWS = 10, 1_000_000
MOST_SERIES, MOST_COVARIATES = 500, 20
YEAR = pd.Timedelta(days=365.25)
_LARGEST = 1e60  # Products of four such numbers still fit a float.
_SAME, _ALIKE = 1 - 1e-10, 0.95  # Correlations.


@dataclass(frozen=True, eq=False, init=False)
class Observations:
    """Times are increasing numbers, or dates. NaN in a series marks a row that it skips."""

    clock: "pd.Index[Any]"  # The times as given.
    time: Floats  # Dates are years from the first.
    series: dict[str, Floats]
    covariates: dict[str, Floats]
    title: str
    notes: tuple[str, ...]  # What was done to the data on the way here.

    def __init__(
        self,
        time: ArrayLike,
        series: Mapping[str, ArrayLike],
        covariates: Mapping[str, ArrayLike],
        title: str = "",
        notes: tuple[str, ...] = (),
    ) -> None:
        if np.ndim(time) != 1:
            raise InputError("the times must be one list of numbers or dates")
        clock = pd.Index(time, name="time")  # pyright: ignore
        check_size(len(clock), len(series.keys()), len(covariates.keys()))
        if clock.inferred_type in ("date", "datetime"):
            clock = pd.DatetimeIndex(clock)
        elapsed = (clock - clock[0]) / YEAR if isinstance(clock, pd.DatetimeIndex) else clock
        vars(self).update(
            clock=clock,
            time=_numbers("the time", elapsed, len(clock)),
            series={str(n): _numbers(str(n), v, len(clock)) for n, v in series.items()},
            covariates={str(n): _numbers(str(n), v, len(clock)) for n, v in covariates.items()},
            title=title,
            notes=notes,
        )
        self._check_times()
        self._check_series()
        self._check_covariates()

    def __len__(self) -> int:
        return len(self.time)

    @property
    def dated(self) -> bool:
        return isinstance(self.clock, pd.DatetimeIndex)

    def when(self, row: int) -> str:
        return time_text(self.clock[row])

    @cached_property
    def standardised(self) -> Floats:
        """Row × covariate, each with mean 0 and variance 1 over all rows."""
        values = np.array(list(self.covariates.values())).reshape(-1, len(self)).T
        return (values - values.mean(axis=0)) / values.std(axis=0)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        return tuple(
            f"{one} and {other} move almost as one (correlation {value:.3f}), so the data can "
            "hardly tell which of them acts."
            for one, other, value in self._pairs(_ALIKE)[:5]
        )

    def _pairs(self, least: float) -> list[tuple[str, str, float]]:
        names, values = list(self.covariates), self.standardised
        correlation = values.T @ values / len(self)
        close = np.argwhere(np.triu(np.abs(correlation) > least, 1))
        return [(names[i], names[j], correlation[i, j]) for i, j in close.tolist()]

    def _check_times(self) -> None:
        if (missing := np.isnan(self.time)).any():
            raise InputError(f"the time is missing in row {missing.argmax() + 1}")
        if (back := np.diff(self.time) <= 0).any():
            row = int(back.argmax())
            raise InputError(
                f"the times must increase, but {self.when(row + 1)} follows {self.when(row)}"
            )

    def _check_series(self) -> None:
        fewest = max(FEWEST_ROWS, len(self.covariates) + 4)
        for name, values in self.series.items():
            known = values[~np.isnan(values)]
            if len(known) < fewest:
                raise InputError(
                    f"the series {name} has too few rows: {len(known)}, where {fewest} are needed"
                )
            if _is_constant(known):
                raise InputError(f"the series {name} is constant, so it has no drift to explain")

    def _check_covariates(self) -> None:
        for name, values in self.covariates.items():
            if (missing := np.isnan(values)).any():
                raise InputError(
                    f"the covariate {name} is missing at {self.when(int(missing.argmax()))}; "
                    "read_observations carries values forward"
                )
            if _is_constant(values):
                raise InputError(
                    f"the covariate {name} is constant, so it cannot be told from xi0; leave it out"
                )
        for one, other, _ in self._pairs(_SAME):
            raise InputError(
                f"the covariate {other} duplicates {one}: once standardised they are the same, up "
                "to sign; leave one out"
            )


def check_size(rows: int, series: int, covariates: int) -> None:
    if not series:
        raise InputError("name at least one series")
    if rows < FEWEST_ROWS:
        raise InputError(f"there are too few rows: {rows}, where {FEWEST_ROWS} are needed")
    for what, count, limit in (
        ("rows", rows, MOST_ROWS),
        ("series", series, MOST_SERIES),
        ("covariates", covariates, MOST_COVARIATES),
    ):
        if count > limit:
            raise InputError(f"there are {count:,} {what}, and the limit is {limit:,}")


def time_text(time: Any) -> str:
    if isinstance(time, pd.Timestamp):
        return str(time.date() if time == time.normalize() else time)
    return f"{time:.10g}"


def _is_constant(values: Floats) -> bool:
    return bool(np.ptp(values) <= max(1e-14 * np.abs(values).max(), 1 / _LARGEST))


def _numbers(name: str, given: Any, rows: int) -> Floats:
    try:
        values = np.array(given, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers") from None
    if values.shape != (rows,):
        raise InputError(f"{name} must have one value for each of the {rows:,} times")
    if (huge := np.abs(values) > _LARGEST).any():
        raise InputError(f"{name} is too large to work with: {values[huge][0]:g}")
    values.flags.writeable = False
    return values
