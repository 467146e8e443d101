"""Tables to read, and tables as CSV, gzipped CSV or Parquet, by the file's name."""

import gzip
from pathlib import PurePath
from typing import BinaryIO, NamedTuple

import pandas as pd

from ..filtering import InputError
from .csv_text import csv_blocks

_PARQUET = (".parquet", ".pq")
# Suffixes that would promise another format.
_NOT_WRITTEN = {".xlsx", ".xls", ".json", ".tsv", ".zip", ".bz2", ".xz", ".zst"}


class Summary(NamedTuple):
    """A table for people to read, in a report, on a page or on a terminal."""

    title: str
    about: str
    frame: pd.DataFrame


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
    elif suffix == ".gz":
        # On digits the higher levels take several times as long, to save a tenth.
        with gzip.GzipFile(name.name, "wb", 1, file, mtime=0) as packed:
            packed.writelines(csv_blocks(frame))
    else:
        file.writelines(csv_blocks(frame))
