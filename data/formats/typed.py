"""DataFrames and Parquet files, whose columns have names and types."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...filtering import InputError
from .. import unpack
from .sheet import Arrow, Cells, Sheet, compute

_TOP_ROWS = 20
_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}


def frame_sheet(frame: pd.DataFrame) -> Sheet:
    unpack.check_rows(len(frame))
    if frame.columns.empty:
        raise InputError("the table is empty")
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
        # Delta encodings cannot be read so, and are measured in small steps instead.
        chunks = (group.column(at) for group in groups for at in range(group.num_columns))
        deltas = {each.path_in_schema for each in chunks if _DELTAS.intersection(each.encodings)}
        file = parquet.ParquetFile(
            pa.BufferReader(content), read_dictionary=[n for n in names if n not in deltas]
        )
        top = _decoded(islice(file.iter_batches(_TOP_ROWS, columns=names), 1), names)

    def load(_: int, __: int, positions: Sequence[int]) -> Cells:
        wanted = [names[at] for at in positions]
        step = 256 if deltas.intersection(wanted) else 1 << 20
        with _explained():
            columns = _decoded(file.iter_batches(step, columns=list(set(wanted))), wanted)
        return Cells(columns, np.arange(len(columns[0])) + 1)

    return Sheet(_top(names, top), load, named=True)


def _is_flat(kind: pa.DataType) -> bool:
    """Lists and binary blocks hold no trades, and can be of any size."""
    types = pa.types
    blocks = types.is_fixed_size_binary(kind) or isinstance(kind, pa.BaseExtensionType)
    return not (types.is_nested(kind) or blocks)


def _decoded(batches: Iterable[pa.RecordBatch], names: list[str]) -> list[Arrow]:
    kept, size = [], 0
    for batch in batches:
        kept.append(batch)
        _check_size(size := size + sum(map(_decoded_size, batch.columns)))
    if not kept:
        raise InputError("there is a header but no trades")
    table = pa.Table.from_batches(kept)
    return [_plain(table[name]) for name in names]


def _decoded_size(cells: Arrow) -> int:
    if not pa.types.is_dictionary(cells.type):
        return cells.nbytes
    lengths = compute.binary_length(cells.dictionary.cast(pa.large_binary()))
    return compute.sum(lengths.take(cells.indices)).as_py() or 0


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
