"""A stored result: reading it back, pooling it, and finding its days' files."""

import os
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import panel as pn
import pytest
from made_up_days import csv, prints

from tickbayes.dashboard.answers import Answers
from tickbayes.dashboard.batch import pool_by_news, read_batch
from tickbayes.dashboard.batch.day_files import DayFiles, MissingFile
from tickbayes.dashboard.batch.example import example_file, example_result
from tickbayes.dashboard.batch.inputs import checksum
from tickbayes.dashboard.batch.pooled import repeats, usual_pair
from tickbayes.dashboard.batch.sheet import about_ending, calendar_sheet
from tickbayes.dashboard.batch.table import settings_in, settings_text
from tickbayes.dashboard.folder import Folder
from tickbayes.dashboard.views.fields import Upload
from tickbayes.data import SCENARIOS, Question
from tickbayes.filtering import InputError, compare

# As the first release wrote it. Every later one must open this.
VERSION_1 = b"""\
file,symbol,date,status,trades,news,error,log_evidence_M1,log_evidence_M2,probability_M1,\
probability_M2,reason,notes,checksum,quotes,quotes_checksum,settings,batch_version
a.csv,A,2024-03-07,ok,40,,0.01,-100.5,-100.5,0.5,0.5,,,sha256-1,,,"{""version"":1}",1
a.csv,A,2024-03-08,ok,40,Fed,0.02,-110.25,-100.25,0.0,1.0,,,sha256-1,,,"{""version"":1}",1
b.csv,'=B,2024-03-08,approximate,50,CPI + Fed,0.5,-90.0,-91.5,0.8,0.2,Rough.,,sha256-2,,,"{}",1
c.csv,A,2024-03-08,ok,60,Fed,0.03,-80.0,-86.0,1.0,0.0,,,sha256-3,,,"{""version"":1}",1
d.csv,d,,failed,,,,,,,,the file is empty,,sha256-4,,,,1
e.csv,e,2024-03-11,failed,9,CPI,,,,,,too large,,sha256-5,,,,1
"""
TABLE = read_batch(VERSION_1)


def test_pooling_adds_the_days_that_have_figures():
    pooled = pool_by_news(TABLE, *usual_pair(TABLE))
    assert list(pooled.index) == ["Fed", "CPI", "No news", "News not known", "All days"]
    assert pooled.loc["Fed"].tolist() == pytest.approx([3, 10 - 1.5 - 6, -1.5, 0.55, 1, 1, 1, 1, 0])
    assert pooled["days"].tolist() == [3, 1, 1, 0, 4]
    assert pooled["left_out"].tolist() == [0, 1, 0, 1, 2]
    assert pooled.loc["All days", "log_bayes_factor"] == 2.5  # A day with two kinds counts once.
    assert np.isnan(pooled.loc["News not known", "log_bayes_factor"])


def test_pooling_does_not_overstate():
    assert pool_by_news(TABLE[:2], "M2", "M1").loc["All days", "median"] == 10
    verdicts = {row["kind"]: row["cells"][3] for row in calendar_sheet(TABLE, "M2", "M1")["pooled"]}
    assert verdicts["Fed"] == "positive for M2, but not on most days"
    assert verdicts["CPI"] == "positive for M1" and verdicts["No news"] == "cannot be tested"


def test_every_dated_row_has_its_own_cell():
    sheet = calendar_sheet(TABLE, "M2", "M1")
    assert sheet["lanes"] == ["A", "A", "=B", "A (2)", "d", "e"] and sheet["repeats"] == 1
    assert sheet["shades"] == [0, 3, -1, -3, 0, 0]
    assert [row for row, _, _ in sheet["aside"]] == [4, 5]


def test_a_renamed_copy_is_a_repeat():
    assert repeats(TABLE[:3].assign(checksum="sha256-1")).tolist() == [False, False, True]
    assert not repeats(TABLE[:3].assign(checksum="")).any()  # The column may have been dropped.


def test_a_spreadsheets_copies_open():
    example = read_batch(example_result())[:5]
    example["date"] = example["date"].str.replace("-01-0", "-01-1")
    european = example.assign(date=pd.to_datetime(example["date"]).dt.strftime("%d.%m.%Y"), mine=1)
    text = european.iloc[:, ::-1].to_csv(sep=";", decimal=",", lineterminator="\r\n", index=False)
    example.assign(date=pd.to_datetime(example["date"])).to_excel(book := BytesIO(), index=False)
    for content in (f"\ufeffMy days\r\n{text}\r\n".encode(), book.getvalue()):
        pd.testing.assert_frame_equal(read_batch(content), example)


def test_doubtful_dates_are_asked_about():
    content = VERSION_1.replace(b"2024-03-0", b"03/0").replace(b"2024-03-11", b"03/11/2024")
    content = content.replace(b"03/07", b"03/07/2024").replace(b"03/08", b"03/08/2024")
    with pytest.raises(Question):
        read_batch(content)
    assert read_batch(content, day_first=False).equals(TABLE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (csv(prints()), "not a result"),
        (VERSION_1.replace(b",1\n", b",2\n"), "version 2.*upgrade"),
        (VERSION_1.replace(b"-110.25", b"lots"), "line 3: log_evidence_M1 'lots' is not a number"),
        (VERSION_1.replace(b"approximate", b"rough"), "line 4: status 'rough'"),
        (VERSION_1.replace(b"symbol", b"name"), "column symbol is missing"),
        (VERSION_1.splitlines(keepends=True)[0], "no days"),
    ],
    ids=range(6),
)
def test_refusals(content, message):
    with pytest.raises(InputError, match=message):
        read_batch(content)


def test_settings_come_back_whole():
    absolute = {"news": {"low": 0, "high": 5, "relative": False}, "side": {"points": 3}}
    for scenario in SCENARIOS.values():
        settings = scenario.settings.replace(priors=absolute, source={"columns": {"side": 0}})
        assert settings_in(settings_text(settings)) == settings


def test_a_result_cannot_name_a_file_outside_the_folder(tmp_path, monkeypatch):
    content, data = csv(prints()), tmp_path / "data"
    (data / "sub").mkdir(parents=True)
    (secret := tmp_path / "day.csv").write_bytes(content)
    (data / "day.csv").symlink_to(secret)
    monkeypatch.chdir(tmp_path)
    row = TABLE.loc[0].to_dict() | {"checksum": checksum(content)}
    for name in (str(secret), "../day.csv", "day.csv", "sub/../../day.csv"):
        for folder in (Folder(data), None):
            with pytest.raises(MissingFile, match="--data FOLDER"):
                DayFiles(folder).load(row | {"file": name})

    files, row["file"] = DayFiles(Folder(data)), "/another/machine/day.csv"
    (data / "sub/day.csv").write_bytes(content[:-4])
    with pytest.raises(MissingFile, match="not as it was"):
        files.load(row)
    with pytest.raises(MissingFile, match="not the day"):
        files.bring(content[:-4], row)
    files.bring(content, row)
    assert len(files.load(row)[0].tape.trades) == 120
    Path(data, "sub/day.csv").write_bytes(content)
    assert DayFiles(Folder(data)).load(row)[0].tape.title == "sub/day.csv"


def test_a_folder_keeps_results_apart_from_inputs(tmp_path):
    (tmp_path / "day.csv").write_bytes(csv(prints()))
    (tmp_path / "old.csv").write_bytes(VERSION_1)
    os.utime(tmp_path / "old.csv", (0, 0))
    TABLE.to_parquet(tmp_path / "recent.parquet")
    assert Folder(tmp_path).names == ["day.csv"]
    assert Folder(tmp_path).results() == ["recent.parquet", "old.csv"]
    (tmp_path / "old.csv").write_bytes(csv(prints()))
    assert Folder(tmp_path).names == ["day.csv", "old.csv"]


def test_an_upload_waits_for_the_page_to_load(monkeypatch):
    waiting, received = [], []
    monkeypatch.setattr(type(pn.state), "onload", staticmethod(waiting.append))
    upload = Upload("Open a batch result", 1, lambda *file: received.append(file))
    chunk = {"chunk": 1, "total_chunks": 1, "name": "days.csv", "data": VERSION_1}
    upload._handle_msg({"status": "upload_event", **chunk})
    upload._handle_msg({"status": "finished"})
    assert not received
    waiting.pop()()
    assert received == [(VERSION_1, "days.csv")]


def test_the_example_is_what_its_days_give():
    table = read_batch(example_result())
    row = table.set_index("file", drop=False).loc["BOND_2024-01-05.csv"].to_dict()
    loaded, _ = DayFiles(None).load(row, example_file)
    result = compare(loaded.tape.trades, loaded.settings)
    found = result.log_evidence.iloc[-1]
    stored = [row[f"log_evidence_{name}"] for name in found.index]
    assert found.tolist() == pytest.approx(stored, abs=0.1), "renew it: see batch/example.py"
    answers = Answers(result, loaded.settings.candidates)
    assert "ends on the batch's figures" in about_ending(row, answers)
    assert "up to 3 away" in about_ending(row | {"log_evidence_M3": found["M3"] + 3}, answers)
    pooled = pool_by_news(table, "M2", "M1")["log_bayes_factor"]
    assert pooled["Payrolls"] > 50 and pooled["Jobless claims"] < -50  # As they were simulated.
