"""A batch's result: one row for each day. It is a stored format, so every version must open.

Each row holds its own settings, and so stays whole however a spreadsheet sorts or saves the table.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...data import NewsPeriod, Settings
from ...data.dates import date_column
from ...data.formats import parts_of
from ...data.formats.sheet import Sheet
from ...data.naming import errors_of
from ...data.numerals import decimal_mark, read_numbers
from ...data.report import counted
from ...data.settings import VERSION as SETTINGS_VERSION
from ...data.settings import check_version
from ...data.table import Column
from ...data.unpack import read_table_file
from ...filtering import Candidate, InputError
from ...filtering.priors import Floats
from ..csv_text import as_typed

VERSION, MARK = 1, "batch_version"
OK, APPROXIMATE, FAILED, UNFINISHED = STATUSES = "ok", "approximate", "failed", "unfinished"
EVIDENCE, PROBABILITY = "log_evidence_", "probability_"
_FIRST = ("file", "symbol", "date", "status", "trades", "news", "error")
_LAST = ("reason", "notes", "checksum", "quotes", "quotes_checksum", "settings", MARK)
_NEEDED = ("file", "symbol", "date", "status", "news")
_AND = " + "
_MOST_READ = 50


def batch_table(rows: list[dict[str, Any]] | pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """`names` are the candidates'. What a row lacks is blank."""
    figures = [prefix + name for prefix in (EVIDENCE, PROBABILITY) for name in names]
    table = pd.DataFrame(rows).reindex(columns=[*_FIRST, *figures, *_LAST])
    table = table.assign(**{MARK: VERSION})
    texts = [column for column in table.columns if _is_text(column)]
    table[texts] = table[texts].astype(object).fillna("").astype(str)
    return table.astype(dict.fromkeys([*figures, "error"], float) | {"trades": "Int64"})


def candidates_of(table: pd.DataFrame) -> list[str]:
    return [name.removeprefix(EVIDENCE) for name in table.columns if name.startswith(EVIDENCE)]


def described_candidates(table: pd.DataFrame) -> dict[str, Candidate]:
    """By name, as far as the settings say. A day's lack the kinds of news that it did not have."""
    found: dict[str, Candidate] = {}
    for text in table[table["settings"] != ""].drop_duplicates("news")["settings"][:_MOST_READ]:
        with suppress(InputError):
            for each in settings_in(text).candidates:
                factors = (*each.factors, *found.get(each.name, each).factors)
                found[each.name] = each.replace(factors=factors)
    return found


def labels_of(table: pd.DataFrame) -> dict[str, str]:
    """By each candidate's name."""
    known = described_candidates(table)
    return {name: known[name].label if name in known else name for name in candidates_of(table)}


def has_figures(table: pd.DataFrame) -> "pd.Series[bool]":
    return table["status"].isin([OK, APPROXIMATE])


def tally(table: pd.DataFrame) -> str:
    """Such as "12 days: 11 ok, 1 failed"."""
    counts = table["status"].value_counts()
    each = ", ".join(f"{counts[status]:,} {status}" for status in STATUSES if status in counts)
    return f"{counted(len(table), 'day')}: {each}"


def day_name(row: Mapping[Any, Any]) -> str:
    """Its file, with the symbol and date unless the file's name has them."""
    more = ", ".join(row[key] for key in ("symbol", "date") if row[key] not in row["file"])
    return f"{row['file']} ({more})" if more else row["file"]


def kinds_text(periods: Iterable[NewsPeriod]) -> str:
    kinds = {kind for each in periods for kind in [e.name for e in each.events] or [each.kind]}
    return _AND.join(sorted(kind.replace(_AND, _AND.strip()) for kind in kinds))


def kinds_in(text: str) -> list[str]:
    return list(dict.fromkeys(text.split(_AND))) if text else []


def settings_text(settings: Settings) -> str:
    """A settings file's keys as one line of JSON, in ASCII, which any way of saving keeps."""
    changed = settings.model_dump(mode="json", exclude_defaults=True)
    return json.dumps({"version": SETTINGS_VERSION, **changed}, separators=(",", ":"))


def settings_in(text: str) -> Settings:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError("its settings cell is missing or damaged; use the file as batch wrote it")
    check_version(fields.pop("version", 1), SETTINGS_VERSION, "its settings are")
    return Settings(**fields)


def read_batch(
    file: str | Path | bytes, name: str | None = None, day_first: bool | None = None
) -> pd.DataFrame:
    """As `run_batch` gave it, also from a spreadsheet's CSV or xlsx. Other columns are ignored."""
    if not isinstance(file, bytes):
        name, file = name or Path(file).name, read_table_file(Path(file))
    with errors_of(name):
        sheet, at = _find_header(file)
        return _table(_columns(sheet, at), sheet.separator, day_first)


def foreign_columns(content: bytes) -> list[str]:
    """Those that someone has added to a result. Anything but a result is refused."""
    sheet, at = _find_header(content)
    return [title for title in sheet.top[at] if title and not _is_ours(_key(title))]


def _is_text(column: str) -> bool:
    return column in (*_FIRST, *_LAST) and column not in ("trades", "error", MARK)


def _is_ours(column: str) -> bool:
    return column in (*_FIRST, *_LAST) or column.startswith((EVIDENCE, PROBABILITY))


def _key(title: str) -> str:
    """A header as it was written. A candidate's name keeps its case."""
    title = title.strip()
    plain = title.lower().replace(" ", "_")
    prefix = next((each for each in (EVIDENCE, PROBABILITY) if plain.startswith(each)), None)
    return prefix + title[len(prefix) :] if prefix else plain


def _find_header(content: bytes) -> tuple[Sheet, int]:
    refusals = []
    for part in parts_of(content, ""):
        try:
            sheets = part.sheets()
        except InputError as error:  # A workbook may have an empty sheet first.
            refusals.append(error)
            continue
        for sheet in sheets:
            for at, row in enumerate(sheet.top):
                if len(keys := set(map(_key, row))) > 1 and (MARK in keys or keys >= {*_NEEDED}):
                    return sheet, at
        refusals.insert(0, InputError("this is not a result of tickbayes batch"))
    raise refusals[0]


def _columns(sheet: Sheet, at: int) -> dict[str, Column]:
    """Less the rows that a person may have added: blank ones, totals and the header again."""
    keys = list(map(_key, sheet.top[at]))
    places = {key: keys.index(key) for key in keys if _is_ours(key)}
    loaded = sheet.load(at + 1, len(keys), list(places.values()))
    if not len(loaded.lines):
        raise InputError("there is a header but no days")
    columns = {
        key: Column(key, cells.cast(pa.string()).fill_null(""), loaded.lines, sheet.unit)
        for key, cells in zip(places, loaded.columns, strict=True)
    }
    if MARK in columns and np.isfinite(versions := read_numbers(columns[MARK])).any():
        kept = np.isin(_words(columns["status"]), STATUSES) if "status" in columns else True
        newest = np.nanmax(versions, where=kept, initial=1)  # A total is no version.
        check_version(int(newest), VERSION, "this result is")
    if lacking := [key for key in _NEEDED if key not in columns]:
        raise InputError(f"the column {lacking[0]} is missing; use the file as batch wrote it")
    kept = ~np.isin(_words(columns["status"]), ["", "status"])
    if not kept.any():
        raise InputError("there is a header but no days")
    return {key: column.take(kept) for key, column in columns.items()}


def _table(columns: dict[str, Column], separator: str, day_first: bool | None) -> pd.DataFrame:
    names = candidates_of(pd.DataFrame(columns=list(columns)))
    if not names:
        raise InputError(f"no column starts with {EVIDENCE}; use the file as batch wrote it")
    status, mark = _words(columns["status"]), _mark(columns[EVIDENCE + names[0]], separator)
    columns["status"].require(np.isin(status, STATUSES), f"is not one of {', '.join(STATUSES)}")
    is_done = np.isin(status, [OK, APPROXIMATE])
    cells: dict[str, Any] = {}
    for key, column in columns.items():
        if _is_text(key):
            cells[key] = [as_typed(text.strip()) for text in column.cells.to_pylist()]
        else:
            cells[key] = _numbers(column, mark)
            if key.startswith((EVIDENCE, PROBABILITY)):
                column.require(~(is_done & np.isnan(cells[key])), "is not a number")
    cells |= {"status": status, "date": _dates(columns["date"], day_first)}
    if "trades" in cells:
        cells["trades"] = cells["trades"].round().clip(0, 1e12)
    table = batch_table(pd.DataFrame(cells), names)
    known = [name for name in described_candidates(table) if name in names]  # Columns may be moved.
    return batch_table(table, list(dict.fromkeys([*known, *names])))


def _words(column: Column) -> np.ndarray:
    return column.decode(str, object)


def _mark(evidence: Column, separator: str) -> str:
    sizes = pa.chunked_array([[text.lstrip("-− ") for text in evidence.cells.to_pylist()]])
    return decimal_mark(
        Column(evidence.name, sizes, evidence.lines, evidence.unit), separator, None
    )


def _numbers(column: Column, mark: str) -> Floats:
    """A spreadsheet may show a negative number in brackets, and a probability as a percentage."""
    text = pd.Series(column.cells.to_pylist(), dtype=str).str.strip()
    plain = text.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True).str.rstrip("% ")
    # Cells that it took for text keep their point. These cannot be thousands.
    plain = plain.str.replace(r"(^0)\.|\.(\d{4}|\d+[eE])", rf"\1{mark}\2", regex=True)
    cells = pa.chunked_array([plain.tolist()], pa.string())
    numbers = read_numbers(Column(column.name, cells, column.lines, column.unit), mark)
    return np.where(text.str.endswith("%"), numbers / 100, numbers)


def _dates(column: Column, day_first: bool | None) -> np.ndarray:
    dates, is_given = np.full(len(column.lines), "", object), _words(column) != ""
    if is_given.any():
        given = column.take(is_given)
        serial = read_numbers(given)
        if ((serial > 10_000) & (serial < 100_000)).all():  # A spreadsheet's days since 1900.
            days = np.datetime64("1899-12-30") + serial.astype("timedelta64[D]")
        else:
            days = date_column(given, day_first).view("datetime64[ns]").astype("datetime64[D]")
        dates[is_given] = days.astype(str)
    return dates
