"""A table as CSV, gzipped CSV or Parquet, by the file's name."""

import gzip
import re
from pathlib import PurePath
from typing import BinaryIO

import pandas as pd

from ..filtering import InputError

_PARQUET = (".parquet", ".pq")
# Suffixes that would promise another format.
_NOT_WRITTEN = {".xlsx", ".xls", ".json", ".tsv", ".zip", ".bz2", ".xz", ".zst"}
_FORMULA = re.compile(r"[\t\n]|\s*[=+\-@]")
_SIGNED_FIGURE = re.compile(r"[+-][\d.,]+[%KMBT]?")  # Such as -0.3%, which runs nothing.


def check_table_name(name: PurePath, option: str = "--out") -> None:
    if name.suffix.lower() in _NOT_WRITTEN:
        raise InputError(
            f"{option} writes CSV or Parquet, so name it .csv, .csv.gz or .parquet, "
            f"not {name.suffix}"
        )


def write_table(frame: pd.DataFrame, file: BinaryIO, name: PurePath) -> None:
    suffix = name.suffix.lower()
    if suffix in _PARQUET:
        frame.to_parquet(file, index=False)
        return
    texts = {
        str(title): column.map({text: _inert(text) for text in column.dropna().unique()})
        for title, column in frame.items()
        if pd.api.types.is_string_dtype(column)
    }
    frame = frame.assign(**texts).rename(columns=_inert)
    if "time" in frame and pd.api.types.is_datetime64_any_dtype(frame["time"]):
        frame = frame.assign(time=_as_text(frame["time"]))
    if suffix == ".gz":
        with gzip.GzipFile(name.name, "wb", 6, file, mtime=0) as packed:
            frame.to_csv(packed, index=False, lineterminator="\n")
    else:
        frame.to_csv(file, index=False, lineterminator="\n")


def _inert(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    text = text.replace("\r", " ")  # It would go unquoted, and start a row.
    return "'" * bool(_FORMULA.match(text) and not _SIGNED_FIGURE.fullmatch(text)) + text


def as_typed(cell: str) -> str:
    """Undo `_inert`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _as_text(time: "pd.Series[pd.Timestamp]") -> "pd.Series[str]":
    """One width for every row. With a zone, pandas would drop the fraction on whole seconds."""
    if time.empty or time.dt.tz is None:
        return time.astype(str)
    local = time.dt.tz_localize(None)
    minutes = (local - time.dt.tz_convert(None)) // pd.Timedelta(minutes=1)
    offsets = {
        m: f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in set(minutes)
    }
    return local.astype(str) + minutes.map(offsets)
