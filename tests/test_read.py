"""Plain tables, however they were saved."""

import gzip
import pickle
from datetime import datetime
from io import BytesIO, StringIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from tickbayes.data import read_trades
from tickbayes.data.questions import Question
from tickbayes.data.read import read_rows
from tickbayes.data.source import Source
from tickbayes.filtering import InputError

PLAIN = """\
time,price,size,side
2013-10-21 09:30:00.5,1179.41,2,sell
2013-10-21 09:30:01,1179.37,1150,buy
2013-10-21 09:30:01,1179.38,112,sell
2013-10-21 15:59:59,1180,300,buy
"""
HEADER, *ROWS = PLAIN.splitlines()
TIMES = [pd.Timestamp(row.split(",")[0]) for row in ROWS]
SEMICOLONS = PLAIN.replace(",", ";").replace(".", ",")
FRAME = pd.read_csv(StringIO(PLAIN)).assign(time=TIMES)


def read(text, name=None, quotes=None, **source):
    text, quotes = (each.encode() if isinstance(each, str) else each for each in (text, quotes))
    return read_rows(text, name, Source(**source), quotes)


def question(text, field, **source):
    with pytest.raises(Question) as caught:
        read(text, **source)
    assert caught.value.field == field
    return caught.value


def lines(*rows):
    return "\n".join(rows) + "\n"


def clock(rows):
    index = pd.DatetimeIndex(rows.time)
    return index.tz_localize("UTC").tz_convert(rows.zone) if rows.zone else index


def zipped(files):
    with ZipFile(content := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := BytesIO())
    return content.getvalue()


def assert_plain(rows):
    assert clock(rows).tolist() == TIMES
    assert rows.price.tolist() == [1179.41, 1179.37, 1179.38, 1180]
    assert rows.size.tolist() == [2, 1150, 112, 300]
    assert rows.sign.tolist() == [-1, 1, -1, 1]


CELLS = [list(FRAME), *FRAME.to_numpy().tolist()]
APART = [["Date", *FRAME], *([datetime(2013, 10, 21), t.time(), *row] for t, *row in CELLS[1:])]
SAVED_AS = {
    "plain": PLAIN,
    "gzip": gzip.compress(PLAIN.encode()),
    "zip": zipped({"a/day.csv": PLAIN, "__MACOSX/a/._day.csv": "\0", "README": "Our trades.\n"}),
    "gzip in a zip": zipped({"day.csv.gz": gzip.compress(PLAIN.encode())}),
    "workbook": workbook({"Notes": [["Ours"]], "Empty": [], "Trades": [["Title"], [], *CELLS]}),
    "workbook with date and time apart": workbook({"Trades": APART}),
    "parquet": FRAME.to_parquet(),
    "parquet of text": pd.read_csv(StringIO(PLAIN), dtype=str).to_parquet(),
    "parquet of deltas": FRAME.astype({"time": str}).to_parquet(
        use_dictionary=False, column_encoding={"time": "DELTA_BYTE_ARRAY"}
    ),
    "parquet with an index": FRAME.set_index("time").rename_axis(None).to_parquet(),
    "frame": FRAME,
    "frame of text": pd.read_csv(StringIO(PLAIN), dtype=object),
    "frame with an index": FRAME.set_index("time").rename_axis(None),
    "small types": FRAME.astype({"price": "float32", "size": "Int16", "side": "category"}),
    "frame of dates and times": FRAME.assign(date=FRAME.time.dt.date, time=FRAME.time.dt.time),
    "frame of durations": FRAME.assign(date=20131021, time=FRAME.time - TIMES[0].normalize()),
    "unnamed index": PLAIN.removeprefix("time"),
    "bom and crlf": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.rstrip(),
    "headers": lines(" Date Time ,Price (USD),VOLUME,Side", *ROWS),
    "other headers": lines("<DateTime>,Trade Price,qty_usd,Buy/Sell", *ROWS),
    "loose headers": lines("MatchTime,Match Price,Vol,Aggressor", *ROWS),
    "padded": PLAIN.replace(",", " , "),
    "quoted": lines(*('"' + row.replace(",", '", "') + '"' for row in (HEADER, *ROWS))),
    "blank rows": lines("", HEADER, "", ROWS[0], ",,,", "  ", *ROWS[1:], "", ""),
    "title": lines("Trades, by time", 'A 5" title', "Time and price", "", HEADER, *ROWS),
    "units and totals": lines(HEADER, "local,USD,shares,", *ROWS, "Total,4718.16,1564,", "End"),
    "two files joined": lines(HEADER, *ROWS[:2], HEADER, *ROWS[2:]),
    "a cell of two lines": lines(f"{HEADER},note", f'{ROWS[0]},"a\nb"', *ROWS[1:]),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": "date  " + PLAIN.replace(",", "   "),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace(";11", ";1.1").replace("1.12", "112"),
    "thousands commas": PLAIN.replace("1179.41", '"$1,179.41"').replace("1150", '"1,150"'),
    "trailing separators": lines(HEADER, *(f"{row}," for row in ROWS)),
    "newest first": lines(HEADER, *ROWS[::-1]),
    "out of order": lines(HEADER, *ROWS[1:], ROWS[0]),
    "date apart": "date," + PLAIN.replace("-21 ", "-21,"),
    "day apart": "Session Day," + PLAIN.replace("-21 ", "-21,"),
    "run together": PLAIN.replace("2013-10-21 ", "20131021").replace(":", ""),
    "one symbol": lines(f"{HEADER},symbol", *map("{},{}".format, ROWS, ["IBM", "ibm ", "", "IBM"])),
    "latin-1 elsewhere": lines(f"{HEADER},où", *(f"{row},é" for row in ROWS)).encode("latin-1"),
    "signs": PLAIN.replace("buy", "+1").replace("sell", "−1"),
    "ones and zeros": PLAIN.replace("buy", "1").replace("sell", "0"),
    "signed sizes": FRAME.assign(size=[-2, 1150, -112, 300]).drop(columns="side"),
    "pm": PLAIN.replace("15:59:59", "3:59:59 PM"),
    **{
        day: PLAIN.replace("2013-10-21 ", day)
        for day in [
            *("10/21/2013 ", "21/10/2013 ", "21.10.2013 ", "21-Oct-2013 ", "Oct 21 2013 "),
            *("20131021 ", "2013.10.21D", "21OCT2013:"),
        ]
    },
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_same_trades_however_they_were_saved(form):
    assert_plain(read(SAVED_AS[form]))


def test_a_path_gives_a_tape(tmp_path):
    (tmp_path / "day.csv").write_text(PLAIN)
    tape = read_trades(tmp_path / "day.csv")
    assert tape.title == "day.csv"
    assert tape.trades.price.tolist() == [1179.41, 1179.38, 1180]


def test_every_line_is_accounted_for():
    rows = read(lines("Title", HEADER, ROWS[3], "", HEADER, *ROWS[2::-1], "Total,1,1,"))
    assert rows.line.tolist() == [8, 7, 6, 3]
    assert rows.skipped == {"blank": 1, "titles and totals": 3}


def prices(*cells, separator="\t", **source):
    rows = (f"{n}{separator}{cell}" for n, cell in enumerate(cells))
    return read(lines(f"time{separator}price", *rows), **source).price.tolist()


@pytest.mark.parametrize(
    ("cells", "thirty_seconds"),
    [
        (["99-16+", "99'165", "99-162", "99-16", "99-00"], [16.5, 16.5, 16.25, 16, 0]),
        (["99-161", "99-164", "99-165", "99-166", "99-167"], [16.125, 16.5, 16.625, 16.75, 16.875]),
        (["99-160", "99-162", "99-165", "99-167"], [16, 16.25, 16.5, 16.75]),
        (["99'161", "99'163", "99'166", "99'318"], [16.125, 16.375, 16.625, 31.875]),
        (["99-16¼", "99-16 1/2", "99'16.75", "99 3/8", "99.5"], [16.25, 16.5, 16.75, 12, 16]),
    ],
)
def test_treasury_prices(cells, thirty_seconds):
    assert prices(*cells) == [99 + count / 32 for count in thirty_seconds]


def test_a_comma_is_settled_by_the_other_prices_or_by_the_user():
    assert prices("995", "1,005") == [995, 1005]
    assert prices("2", "1,995") == [2, 1.995]
    assert prices("995", "1.005", separator=";") == [995, 1005]
    assert prices("3.995", "4.005", separator=";", decimal_comma=False) == [3.995, 4.005]
    assert prices("1,234", "1,235", decimal_comma=False) == [1234, 1235]
    asked = question('time,price\n1,"1,234"\n2,"1,235"\n', "decimal_comma")
    assert [option[:2] for option in asked.options] == [(False, "1234"), (True, "1.234")]


def test_zero_prices_and_unknown_sides_are_left_to_the_cleaning():
    rows = read("time,price,side,news\n1,0,1,0\n2,-1,0,1\n3,5,-1,\n4,5,NA,0\n")
    assert rows.price.tolist() == [0, -1, 5, 5]
    assert (rows.sign.tolist(), rows.news.tolist()) == ([1, 0, -1, 0], [0, 1, 0, 0])
    assert read("time,price,side\n1,10,0\n2,11,\n").sign is None


def test_a_type_column_counts_only_if_its_values_fit():
    assert read("time,price,type\n1,5,buy\n2,6,sell\n").sign.tolist() == [1, -1]
    assert read("time,price,type\n1,5,limit\n2,6,market\n").sign is None
    rows = read("time,price,type\n1,4,Bid\n2,6,Ask\n3,5,Trade\n")
    assert (rows.price.tolist(), rows.skipped) == ([5], {"quotes": 2})


UNKNOWN = lines("Export", "when,what,how many,who", *ROWS)


def test_unknown_columns_are_asked_for_with_a_preview():
    asked = pickle.loads(pickle.dumps(question(UNKNOWN, "columns")))
    assert "1 when, 2 what" in str(asked)
    assert asked.preview.header == ("when", "what", "how many", "who")
    assert asked.preview.rows == tuple(tuple(row.split(",")) for row in ROWS)
    archive = zipped({"README": "Our trades.\n", "a.pdf": "\0", "day.csv": UNKNOWN})
    assert question(archive, "columns").preview == asked.preview
    assert question(lines(*ROWS), "columns").preview.header == ("",) * 4
    assert question(
        UNKNOWN.replace("what", "Last").replace("2013-10-21 ", ""), "columns"
    ).preview.found == {"price": 2}


@pytest.mark.parametrize(
    ("text", "places"),
    [
        (UNKNOWN, ["When", "what", "how_many", "who"]),
        (UNKNOWN, [1, 2, "3", "who"]),
        (lines("V1,V2,V3,V4", *ROWS), [1, 2, 3, 4]),
        (lines("Export", *ROWS, "End"), [1, 2, 3, 4]),
        (SEMICOLONS.partition("\n")[2], [1, 2, 3, 4]),
        (lines("price,time,side,size", *ROWS), [1, 2, 3, 4]),
    ],
)
def test_columns_by_name_or_position(text, places):
    assert_plain(read(text, columns=dict(zip(FRAME, places, strict=True))))


def test_a_column_can_be_left_out_but_not_made_up():
    assert read(PLAIN.replace("buy", "ask"), columns={"side": 0}).sign is None
    assert "no single column 'cost'" in str(question(PLAIN, "columns", columns={"price": "cost"}))


PRICES_LAST = lines("time,price", *(f"{n},{179 + n % 7 / 100:.2f}" for n in range(1, 41)))
REFUSED = [
    (b"", "empty"),
    (bytes(range(256)), "not UTF-8 text"),
    (PLAIN.encode("utf-16"), "not UTF-8 text"),
    (b"\x1f\x8b" + b"rubbish" * 9, "gzip file is damaged"),
    *((SAVED_AS[form][:-12], "cut short") for form in ("gzip", "zip", "workbook", "parquet")),
    (zipped({}), "archive is empty"),
    (zipped({"xl/workbook.xml": "<"}), "workbook is damaged"),
    (PLAIN[:-12], "cut short: its last line, line 5"),
    (lines(HEADER, *ROWS * 5, ROWS[0][:24]), "cut short: its last line, line 22"),
    (PLAIN + '"2013', "cut short"),
    ('time,price\n1,"12"\n2,"1', "line 3: a quote is never closed"),
    (lines(HEADER, *(row.replace("sell", '"sell') for row in ROWS)), "line 2: a quote"),
    *((PRICES_LAST[:-cut], "line 41: price .* cut short") for cut in range(2, 7)),
    (PRICES_LAST + "41,179.375\n42,179.5\n43,179.3", "line 44: price .* cut short"),
    ("time,price,symbol\n1,5,ESU4\n2,5,ESU", "line 3: symbol 'ESU' looks cut short"),
    (lines(HEADER), "no trades"),
    (lines(*ROWS), "no header"),
    (PLAIN.replace("size", "Price"), "2 columns are called price"),
    ("Title\n\n" + PLAIN.replace("1179.38", "closed"), "line 6: price 'closed' is not a number"),
    (FRAME.assign(price="IBM").to_csv(), "line 2: price 'IBM' is not a number"),
    (FRAME.assign(price=[1, 2, np.nan, 4]), "row 3: price is missing"),
    (FRAME.assign(time=[*TIMES[:3], pd.NaT]), "row 4: time is missing"),
    (PLAIN.replace("1179.37", ""), "line 3: price is missing"),
    (PLAIN.replace("1179.37", "inf"), "line 3: price 'inf'"),
    (PLAIN.replace("1180", "99-32"), "line 5: price"),
    (PLAIN.replace("1180", "1,180"), "line 5: more fields"),
    (lines(HEADER, *ROWS * 50, ROWS[0] + ",1"), "line 202: more fields"),
    (PLAIN.replace("300,buy", "300,ask"), "line 5: side 'ask'"),
    (PLAIN.replace("300", "many"), "line 5: size 'many'"),
    (PLAIN.replace("15:59:59", "25:00:00"), "line 5: time"),
    (PLAIN.replace("15:59:59", "15:59:59Z"), "line 2: .* no zone"),
    (PLAIN.replace("2013", "9013"), "line 2: .* no date"),
    ("date,o'clock,price\n2013-10-21,9:30,1\n2013-10-21,9:31,1\n", "line 2: .* no time of day"),
    ("time,price\n1.38134E+12,1\n1.38135E+12,2\n", "rounded by a spreadsheet"),
    ("time,price\n9:30,1\n16:00,1\n9:30,1\n9:31,1\n", "line 4: .* out of order"),
    ("time,price,news\n1,1,0\n2,1,2\n", "line 3: news '2'"),
    ("time,close price\n1,1\n2,1\n", "no header names a price"),
    ("time,bid,ask\n1,1,2\n2,1,2\n", "quotes but no trades"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_bad_files_get_a_message(content, message):
    with pytest.raises(InputError, match=f"^day.csv: .*{message}"):
        read(content, "day.csv")


def test_a_whole_last_price_needs_no_line_end():
    assert read(PRICES_LAST.rstrip()).price[-1] == 179.05
    assert read("time,price\n1,100.25\n2,100.5\n3,99").price[-1] == 99


def test_missing_files_and_folders(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            read_rows(path)
