import gzip
from io import StringIO

import pandas as pd
import pytest

from tickbayes.data import read_trades, table, unpack
from tickbayes.filtering import InputError

PLAIN = """\
time,price,size,side
2013-10-21 09:30:00.5,1179.41,2,sell
2013-10-21 09:30:01,1179.37,1150,buy
2013-10-21 09:30:01,1179.38,112,sell
2013-10-21 15:59:59,1180,300,buy
"""
HEADER, *ROWS = PLAIN.splitlines()
TIMES = [pd.Timestamp(f"2013-10-21 {t}") for t in ("09:30:00.5", "09:30:01", "15:59:59")]
SEMICOLONS = PLAIN.replace(",", ";").replace(".", ",")


def read(text):
    return read_trades(text if isinstance(text, bytes) else text.encode())


def lines(*rows):
    return "\n".join(rows) + "\n"


def assert_plain(tape):
    assert tape.trades.clock.tolist() == TIMES
    assert tape.trades.price.tolist() == [1179.41, 1179.38, 1180]
    assert tape.trades.factors["side"].tolist() == [0, 1, 1]


SAVED_AS = {
    "plain": PLAIN,
    "gzip": gzip.compress(PLAIN.encode()),
    "bom and crlf": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.rstrip(),
    "headers": lines(" Date Time ,Price (USD),VOLUME,Side", *ROWS),
    "padded": PLAIN.replace(",", " , "),
    "blank rows": lines("", HEADER, "", ROWS[0], ",,,", "  ", *ROWS[1:], "", ""),
    "title": lines("Trades, by time", 'A 5" title', "", HEADER, *ROWS),
    "tabs": PLAIN.replace(",", "\t"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace(";11", ";1.1").replace("1.12", "112"),
    "thousands commas": PLAIN.replace("1179.41", '"$1,179.41"').replace("1150", '"1,150"'),
    "trailing separators": lines(HEADER, *(f"{row}," for row in ROWS)),
    "newest first": lines(HEADER, *ROWS[::-1]),
    "out of order": lines(HEADER, *ROWS[1:], ROWS[0]),
    "date apart": "date," + PLAIN.replace("-21 ", "-21,"),
    "one symbol": lines(f"{HEADER},symbol", *(f"{row},IBM" for row in ROWS)),
    "latin-1 elsewhere": lines(f"{HEADER},où", *(f"{row},é" for row in ROWS)).encode("latin-1"),
    "signs": PLAIN.replace("buy", "+1").replace("sell", "−1"),
    "ones and zeros": PLAIN.replace("buy", "1").replace("sell", "0"),
    "pm": PLAIN.replace("15:59:59", "3:59:59 PM"),
    **{
        day: PLAIN.replace("2013-10-21", day)
        for day in [
            "10/21/2013",
            "21/10/13",
            "21.10.2013",
            "21-Oct-2013",
            "Oct 21 2013",
            "20131021",
        ]
    },
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_same_trades_however_they_were_saved(form):
    assert_plain(read(SAVED_AS[form]))


def test_paths_and_frames(tmp_path):
    (tmp_path / "day.csv").write_text(PLAIN)
    tape = read_trades(tmp_path / "day.csv")
    assert (tape.title, tape.simulated, tape.truth) == ("day.csv", False, None)
    assert "4 rows" in tape.notes[0] and "Merged 1 row " in tape.notes[1]
    frame = pd.read_csv(StringIO(PLAIN))
    indexed = frame.set_index(pd.to_datetime(frame["time"], format="ISO8601")).drop(columns="time")
    for each in (tape, read_trades(frame), read_trades(indexed)):
        assert_plain(each)


@pytest.mark.parametrize(
    ("first", "second", "hour"),
    [
        ("2013-10-09T18:00:00.25Z", "2013-10-09T18:00:01Z", 18),
        ("2013-10-09 14:00:00.25-04:00", "2013-10-09 14:00:01-04:00", 14),
        ("2013-10-09 14:00:00.25 EDT", "2013-10-09 14:00:01 EDT", 14),
        ("2013-10-09 14:00:00.25-04:00", "2013-10-09 13:00:01-05:00", 18),
        ("1381341600.25", "1381341601", 18),
        ("1381341600250", "1381341601000", 18),
        ("1381341600250000", "1381341601000000", 18),
        ("1381341600250000000", "1381341601000000000", 18),
    ],
)
def test_zones_and_epochs(first, second, hour):
    clock = read(lines("time,price", f"{first},1", f"{second},2")).trades.clock
    assert clock.tolist() == [pd.Timestamp(f"2013-10-09 18:00:{s}Z") for s in ("00.25", "01")]
    assert clock[0].hour == hour


def test_nanoseconds_keep_trades_apart():
    tape = read("time,price\n1381341600000000001,1\n1381341600000000002,2\n")
    assert tape.trades.time.astype(int).tolist() == [1381341600000000001, 1381341600000000002]


@pytest.mark.parametrize(("first", "second"), [("9:30:00", "10:30"), ("34200", "37800")])
def test_times_with_no_date(first, second):
    tape = read(lines("time,price", f"{first},1", f"{second},2"))
    assert tape.trades.clock.strftime("%H:%M").tolist() == ["09:30", "10:30"]
    assert any("no date" in note for note in tape.notes)


def sides(*rows, header="time,price,side"):
    tape = read(lines(header, *rows))
    return "".join("sb"[int(buy)] for buy in tape.trades.factors["side"]), " ".join(tape.notes)


def test_without_sizes_the_side_with_more_prints_wins_and_then_the_later():
    rows = ["1,5,b", "1,5,b", "1,5,s", "2,5,b", "2,5,s", "3,5,s", "3,5,b", "3,5,"]
    assert sides(*rows)[0] == "bsb"


def test_unknown_sides_take_the_tick_rule():
    found, notes = sides("1,10,0", "2,10,1", "3,11,-1", "4,11,0", "5,10,", "6,12,")
    assert found == "bbsbsb"
    assert "tick rule gave the side of 4 trades" in notes


@pytest.mark.parametrize("cell", ["", "0"])
def test_missing_sides_are_announced(cell):
    for header in ("time,price,side", "time,price,other"):
        assert "No sides" in sides(f"1,10,{cell}", f"2,11,{cell}", header=header)[1]


def test_a_news_column_gives_periods():
    rows = [f"{time},10,{flag}" for time, flag in zip("112345", "100011", strict=True)]
    assert [p[:2] for p in read(lines("time,price,news", *rows)).periods] == [(0, 0), (3, 4)]


REFUSED = [
    (b"", "empty"),
    (b"PK\x03\x04\x00\x00", "not UTF-8 text"),
    (PLAIN.encode("utf-16"), "not UTF-8 text"),
    (gzip.compress(PLAIN.encode())[:-12], "cut short"),
    (b"\x1f\x8b" + b"rubbish" * 9, "damaged"),
    (PLAIN[:-12], "cut short"),
    (PLAIN + '"2013', "cut short"),
    (lines(HEADER), "no trades"),
    (lines(HEADER, ROWS[0]), "at least 2 trades"),
    (lines(*ROWS), "no header"),
    (PLAIN.replace("size", "Price"), "2 columns are called price"),
    ("Title\n\n" + PLAIN.replace("1179.38", "closed"), "line 6: price 'closed' is not a number"),
    (PLAIN.replace("1179.37", ""), "line 3: price is missing"),
    (PLAIN.replace("1180", "0"), "line 5: price '0' is not above zero"),
    (PLAIN.replace("1180", "99'165"), "line 5: price"),
    (PLAIN.replace("1180", "1,180"), "line 5: more fields"),
    (lines(HEADER, *ROWS * 50, ROWS[0] + ",1"), "line 202: more fields"),
    ('time,price\n1,"1,234"\n2,"1,235"\n', "line 2: .* decimal comma or a thousands"),
    (PLAIN.replace("300,buy", "300,ask"), "line 5: side 'ask'"),
    (PLAIN.replace("15:59:59", "25:00:00"), "line 5: time"),
    (PLAIN.replace("15:59:59", "15:59:59Z"), "line 2: .* no zone"),
    (PLAIN.replace("2013-10-21", "10/09/2013"), "line 2: .* day or the month first"),
    (PLAIN.replace("2013", "9013"), "line 2: .* no date"),
    ("time,price\n41556.39,1\n41556.4,2\n", "spreadsheet"),
    ("time,price\n34200000,1\n34200500,2\n", "no known unit"),
    ("time,price\n23:58,1\n23:59,1\n00:01,1\n", "line 4: .* out of order"),
    ("time,price\n23:59,1\n00:01,1\n00:02,1\n", "line 3: .* out of order"),
    ("time,price,news\n1,1,0\n2,1,2\n", "line 3: news '2'"),
    ("time,price,ticker\n1,1,IBM\n2,1,BAC\n3,1,IBM\n", r"2 symbols.*IBM \(2 rows\), BAC"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_bad_files_get_a_message(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_missing_files_and_folders(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            read_trades(path)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(unpack, "MAX_BYTES", 1000)
    monkeypatch.setattr(table, "MAX_ROWS", 3)
    (tmp_path / "big.csv").write_text(PLAIN * 10)
    for source, message in [
        (tmp_path / "big.csv", "larger than the limit"),
        (PLAIN.encode() * 10, "larger than the limit"),
        (gzip.compress(PLAIN.encode() * 10), "unpacks to over the limit"),
        (PLAIN.encode(), "the limit is 3"),
    ]:
        with pytest.raises(InputError, match=message):
            read_trades(source)
