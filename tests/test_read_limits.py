"""Input past a limit is refused before it fills memory."""

import gzip
import tracemalloc
from io import BytesIO
from zipfile import ZipFile

import pyarrow as pa
import pytest
from pyarrow import parquet
from test_read import FRAME, PLAIN, read, workbook, zipped

from tickbayes.data import unpack
from tickbayes.data.read import read_rows
from tickbayes.filtering import InputError

LONG = (PLAIN * 100).encode()


def test_sizes(tmp_path, monkeypatch):
    monkeypatch.setattr(unpack, "MAX_BYTES", 10_000)
    (tmp_path / "big.csv").write_bytes(LONG)
    # One text, stored once, fills every row.
    texts = pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 100])
    table = pa.table({"time": texts, "price": [1] * 1000})
    parquet.write_table(table, repeated := BytesIO(), store_schema=False)
    packed = [gzip.compress(LONG), zipped({"a": LONG}), repeated.getvalue()]
    assert all(len(file) < 10_000 for file in packed)
    for file in [tmp_path / "big.csv", LONG, *packed]:
        with pytest.raises(InputError, match=r"larger than the limit of 0\.01 MB"):
            read_rows(file)


def test_rows(monkeypatch):
    monkeypatch.setattr(unpack, "MAX_ROWS", 2)
    halves = zipped(dict.fromkeys("ab", "time,price\n1,1\n2,1\n"))
    for file in [PLAIN, gzip.compress(PLAIN.encode()), FRAME, FRAME.to_parquet(), halves]:
        with pytest.raises(InputError, match="the limit is 2"):
            read(file)


@pytest.mark.parametrize(("filler", "message"), [(b"1,100.25\n", "too many rows"), (b"1", "1 MB")])
def test_a_gzip_bomb_is_not_kept(filler, message):
    bomb = gzip.compress(filler * (10**7 // len(filler))) * 500
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read(bomb)
        assert tracemalloc.get_traced_memory()[1] < 200e6 < 10**7 * 500
    finally:
        tracemalloc.stop()


def with_sheet(change):
    book = ZipFile(BytesIO(workbook({"Trades": [["time", "price"], [1, 5], [2, 6]]})))
    files = {name: book.read(name) for name in book.namelist()}
    files["xl/worksheets/sheet1.xml"] = change(files["xl/worksheets/sheet1.xml"])
    return zipped(files)


def test_workbooks():
    far = b'<row r="5000"><c r="XFD5000"><v>1</v></c></row></sheetData>'
    assert read(with_sheet(lambda xml: xml.replace(b"</sheetData>", far))).price.tolist() == [5, 6]
    with pytest.raises(InputError, match="unpacked workbook is larger than the limit"):
        read(with_sheet(lambda xml: xml.replace(b"</row>", b"<c/>" * 10**6 + b"</row>")))
