"""Put covariates on the series' clock. A value is carried forward, and never backward."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from ...filtering import InputError
from ...filtering.drift.observations import FEWEST_ROWS, time_text
from ...filtering.priors import Floats
from ..report import counted

Lag = float | Mapping[str, float]  # For all covariates, or by name. In days, if times are dates.


def carry_forward(
    times: "pd.Index[Any]", covariates: Mapping[str, "pd.Series[float]"], lag: Lag
) -> tuple[pd.DataFrame, list[str]]:
    """Each covariate's latest published value, from the first time at which all have one."""
    lags = lag if isinstance(lag, Mapping) else dict.fromkeys(covariates, lag)
    for name, value in lags.items():
        if name not in covariates:
            raise InputError(f"there is a lag for {name!r:.60}, which is not a covariate")
        if not isfinite(value) or value < 0:
            raise InputError(f"a lag must be 0 or more, not {value:g}: less would use the future")
    dated = isinstance(times, pd.DatetimeIndex)
    now = _elapsed(times, times)
    slack = 1e-6 * np.diff(now).min(initial=1.0)  # So that 0.1 + 0.2 is not after 0.3.
    columns, notes, first, slowest = {}, [], 0, ""
    for name, given in covariates.items():
        known, wait = given.dropna(), lags.get(name, 0.0)
        if known.empty:
            raise InputError(f"the covariate {name} has no values")
        if isinstance(known.index, pd.DatetimeIndex) != dated:
            raise InputError(f"of {name} and the series, one has dates and the other numbers")
        published = _elapsed(known.index, times) + wait
        latest = np.searchsorted(published, now + slack, "right") - 1
        columns[name] = known.to_numpy()[latest]
        if (before := int((latest < 0).sum())) > first:
            first, slowest = before, name
        if gaps := int((~times[before:].isin(known.index)).sum()):
            notes.append(f"{name} is missing in {counted(gaps, 'row')}, and carried forward there.")
        # Twice its longest gap, so that the usual wait for the next figure passes without remark.
        if now[-1] - published[-1] > 2 * np.diff(published).max(initial=0) + slack:
            notes.append(
                f"{name} ends early, at {time_text(known.index[-1])}: its last value stands for "
                f"the last {counted(int((latest == len(known) - 1).sum()), 'row')}."
            )
        if wait:
            notes.append(f"{name} is used {wait:g} {'days' if dated else 'units of time'} late.")
    if first and len(times) - first < FEWEST_ROWS:
        raise InputError(
            f"there are too few rows: {slowest} is known for only {len(times) - first} of "
            f"{len(times):,}, and is never carried backward"
        )
    if first:
        notes.append(
            f"The series start at {time_text(times[first])}, as {slowest} is not known before "
            f"then: {counted(first, 'row')} left out."
        )
    return pd.DataFrame(columns, times).iloc[first:], notes


def _elapsed(times: "pd.Index[Any]", origin: "pd.Index[Any]") -> Floats:
    """Since the origin's first time; in days, for dates."""
    since = (times - origin[0]).to_numpy()
    return np.asarray(since / np.timedelta64(1, "D") if since.dtype.kind == "m" else since, float)


def read_lags(texts: Sequence[str], covariates: Sequence[str]) -> dict[str, float]:
    """From 30, for every covariate, or iip=42, for one."""
    shared, own = {}, {}
    for text in texts:
        name, _, figure = text.rpartition("=")
        try:
            value = float(figure)
        except ValueError:
            raise InputError(f"a lag is written as 30 or iip=42, not {text!r:.60}") from None
        if name:
            own[name.strip()] = value
        else:
            shared = dict.fromkeys(covariates, value)
    return shared | own
