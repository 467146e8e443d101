"""Series and covariates from a table with a column for each."""

from collections.abc import Sequence
from typing import NamedTuple

from ...filtering import InputError
from ...filtering.drift import Observations
from ...filtering.drift.observations import FEWEST_ROWS, check_size
from ..header import words_of
from ..naming import errors_of
from ..report import counted
from ..source import Source
from .carry import Lag, carry_forward
from .columns import File, TableFile, column_names

_TIME_WORDS = {"time", "date", "t", "day", "month", "timestamp", "datetime"}


class Roles(NamedTuple):
    time: str
    series: tuple[str, ...]
    covariates: tuple[str, ...]


def read_observations(
    file: File | TableFile,
    time: str,
    series: str | Sequence[str],
    covariates: str | Sequence[str],
    *,
    lag: Lag = 0.0,
    covariate_file: File | None = None,
    day_first: bool | None = None,
    decimal_comma: bool | None = None,
    sheet: str | None = None,
) -> Observations:
    """A blank in a series skips that row, and a blank in a covariate repeats its last value.

    Covariates that `covariate_file` has are taken from there, on its own clock: its column of the
    same name as `time`, or else its first.
    """
    series, covariates = ([n] if isinstance(n, str) else list(n) for n in (series, covariates))
    check_size(FEWEST_ROWS, len(series), len(covariates))
    source = Source(day_first=day_first, decimal_comma=decimal_comma)
    if not isinstance(file, TableFile):
        file = TableFile(file, source=source.replace(sheet=sheet))
    given, remarks = {}, []
    if covariate_file is not None:
        other = TableFile(covariate_file, source=source)
        if not (held := [name for name in covariates if other.has(name)]):
            raise InputError(f"{other.name or 'the covariate file'} has none of the covariates")
        clock = time if other.has(time, held) else column_names(other.head(held))[0]
        table, remarks = other.read(clock, held)
        given = {str(name): values for name, values in table.items()}
    frame, notes = file.read(time, [*series, *(name for name in covariates if name not in given)])

    with errors_of(file.name):
        values = frame[series].dropna(how="all")
        if values.empty:
            raise InputError(f"the series {series[0]} has no values")
        sources = {name: given[name] if name in given else frame[name] for name in covariates}
        carried, more = carry_forward(values.index, sources, lag)
        notes += [note for note in remarks if note not in notes] + more
        if unused := len(frame) - len(values):
            lacking = series[0] if len(series) == 1 else "Every series"
            notes.append(f"{lacking} is missing in {counted(unused, 'row')}, and steps over them.")
        values = values.loc[carried.index]
        if gaps := [f"{name} ({n:,})" for name, n in values.isna().sum().items() if n]:
            notes.append(f"A series steps over its missing values: {', '.join(gaps)}.")
        return Observations(
            values.index,
            {name: values[name] for name in series},
            {name: carried[name] for name in covariates},
            file.name,
            tuple(notes),
        )


def suggest_roles(file: TableFile) -> tuple[Roles, list[str]]:
    """A first guess for a form, and every column's name.

    The last three columns of numbers are taken as covariates, and those before as series.
    """
    head = file.head()
    names = column_names(head)
    time = next((name for name in names if _TIME_WORDS & set(words_of(name))), names[0])
    figures = [
        name
        for at, name in enumerate(names)
        if name != time
        and any(row[at].strip("$€£¥+-−.,")[:1].isdigit() for row in head.rows if at < len(row))
    ]
    split = max(1, len(figures) - 3)
    return Roles(time, tuple(figures[:split]), tuple(figures[split:])), names
