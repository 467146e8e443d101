"""DataFrames and Parquet files, whose columns have names and types."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...filtering import InputError
from .. import unpack
from .sheet import Arrow, Cells, Sheet, compute

_TOP_ROWS = 20


def frame_sheet(frame: pd.DataFrame) -> Sheet:
    unpack.check_rows(len(frame))
    names = [str(name) for name in frame.columns]
    columns = [frame.iloc[:, at] for at in range(len(names))]
    for level, name in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        if isinstance(index, pd.DatetimeIndex) or name is not None:
            names.append("" if name is None or name in names else str(name))
            columns.append(pd.Series(index))

    def load(_: int, __: int, positions: Sequence[int]) -> Cells:
        return Cells([_from_pandas(columns[at]) for at in positions], np.arange(len(frame)) + 1)

    top = [_from_pandas(column.iloc[:_TOP_ROWS]) for column in columns]
    return Sheet(_top(names, top), load, named=True)


def _from_pandas(column: "pd.Series[Any]") -> Arrow:
    if column.dtype == object:
        column = column.astype(str)
    try:
        return _plain(pa.table({"cells": column.reset_index(drop=True)})["cells"])
    except pa.ArrowException:
        return _from_pandas(column.astype(object))


def parquet_sheet(content: bytes) -> Sheet:
    parquet = import_module("pyarrow.parquet")
    with _explained():
        file = parquet.ParquetFile(pa.BufferReader(content))
        groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
        unpack.check_rows(sum(group.num_rows for group in groups))
        _check_size(sum(group.total_byte_size for group in groups))
        names = [field.name for field in file.schema_arrow if _is_flat(field.type)]
        # As dictionaries, so that a long text repeated in every row is seen before it is copied.
        file = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=names)
        batch = next(file.iter_batches(_TOP_ROWS, columns=names), None)
        top = [] if batch is None else _decoded(pa.Table.from_batches([batch]).columns)

    def load(_: int, __: int, positions: Sequence[int]) -> Cells:
        with _explained():
            table = file.read(list({names[at] for at in positions}))
            columns = _decoded([table[names[at]] for at in positions])
        return Cells(columns, np.arange(len(table)) + 1)

    return Sheet(_top(names, top), load, named=True)


def _is_flat(kind: pa.DataType) -> bool:
    """Lists and binary blocks hold no trades, and can be of any size."""
    types = pa.types
    blocks = types.is_fixed_size_binary(kind) or isinstance(kind, pa.BaseExtensionType)
    return not (types.is_nested(kind) or blocks)


def _decoded(columns: list[Arrow]) -> list[Arrow]:
    chunks = [chunk for column in columns for chunk in column.chunks]
    lengths = (
        compute.binary_length(chunk.dictionary.cast(pa.large_binary())).take(chunk.indices)
        for chunk in chunks
        if pa.types.is_dictionary(chunk.type)
    )
    _check_size(sum(compute.sum(each).as_py() or 0 for each in lengths))
    return [_plain(column) for column in columns]


def _check_size(size: int) -> None:
    unpack.check_size(size, unpack.MAX_BYTES, "the unpacked file")


def _plain(column: Arrow) -> Arrow:
    """Timestamps, whole numbers and doubles stay as they are, and the rest become text."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _plain(column.cast(kind.value_type))
    if types.is_timestamp(kind) or types.is_integer(kind) or types.is_float64(kind):
        return column
    if types.is_duration(kind):
        return column.cast(pa.duration("ns")).cast(pa.int64()).cast(pa.timestamp("ns"))
    return column.cast(pa.string()).fill_null("")  # A float32 keeps its short form, 179.41.


def _top(names: list[str], columns: list[Arrow]) -> list[list[str]]:
    texts = [column.cast(pa.string()).fill_null("").to_pylist() for column in columns]
    return [names, *([cell[:200].strip() for cell in row] for row in zip(*texts, strict=True))]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, KeyError, UnicodeDecodeError) as error:
        raise InputError(f"the Parquet file is damaged or cut short ({error!s:.100})") from None
