"""The files that the page and the command share."""

import re
from base64 import b64decode
from dataclasses import replace
from html import unescape
from io import BytesIO
from pathlib import PurePath
from xml.etree import ElementTree

import pandas as pd
import pytest

from tickbayes.dashboard import csv_text, exports, plot
from tickbayes.dashboard.findings import Findings
from tickbayes.dashboard.tables import write_table
from tickbayes.data import SCENARIOS, Settings, read_trades
from tickbayes.data.settings import parse_settings
from tickbayes.filtering import InputError, compare

SCENARIO = SCENARIOS["figure-4.1"]
TAPE = SCENARIO.tape(SCENARIO.simulation.replace(trades=200, news_start=101, news_trades=20))
MARKUP = "</pre><script>alert(1)</script>{{ 7 * 7 }}"
FORMULA = f"=1+1 {MARKUP}"


@pytest.fixture(scope="module")
def findings():
    settings = SCENARIO.settings.replace(
        grid={"nodes_per_tick": 3},
        candidates=[{"name": f"_{MARKUP}"}, {"name": "$a^$", "factors": ["news"]}],
        news={"events": [{"time": "2000-08-15 09:00", "name": FORMULA, "actual": "-0.3%"}]},
    )
    tape = read_trades(TAPE.trades.to_frame().drop(columns="news"), f"{MARKUP}\x01.csv", settings)
    return Findings(tape, settings, compare(tape.trades, settings))


def made(export, findings, name):
    export(findings, file := BytesIO(), PurePath(name))
    return file.getvalue()


def test_csv_and_parquet_hold_the_same_results(findings):
    text = made(exports.export_results, findings, "a.csv")
    csv = pd.read_csv(BytesIO(text), parse_dates=["time"])
    parquet = pd.read_parquet(BytesIO(made(exports.export_results, findings, "a.parquet")))
    pd.testing.assert_frame_equal(csv, parquet, check_dtype=False, rtol=1e-12)
    assert parquet.equals(findings.result.to_frame().reset_index(drop=True))


def test_names_stay_text_in_a_spreadsheet(findings):
    row = pd.read_csv(BytesIO(made(exports.export_releases, findings, "a.csv"))).iloc[0]
    assert (row["name"], row["actual"]) == (f"'{FORMULA}", "-0.3%")
    exact = pd.read_parquet(BytesIO(made(exports.export_releases, findings, "a.parquet")))
    assert exact["name"].tolist() == [FORMULA]

    names = ["+A1", "-1+A1", "@A1", " =A1", "\tx", "a\r=A1", "a=b"]
    frame = pd.DataFrame({"time": pd.Timestamp(0), "name": names, "move": -1.5})
    write_table(frame, file := BytesIO(), PurePath("a.csv"))
    back = pd.read_csv(BytesIO(file.getvalue()))
    assert back["name"].tolist() == [*(f"'{name}" for name in names[:5]), "a =A1", "a=b"]
    assert back["move"].eq(-1.5).all()


def test_the_report_stands_alone_and_keeps_names_as_text(findings):
    html = made(exports.export_report, findings, "a.html").decode()
    assert "<script" not in html and not re.search(r"href=|url\(|src=\"(?!data:)", html)
    text = unescape(html)
    told = [findings.tape.title, *findings.tape.notes, findings.result.verdict(), FORMULA]
    assert [words for words in (*told, findings.placebo) if words not in text] == []
    assert findings.placebo.startswith("Placebo rank") and "1/16×" in text
    saved = parse_settings(unescape(re.search("<pre>(.*)</pre>", html, re.DOTALL)[1]).encode(), "")
    assert saved == findings.settings.replace(**findings.result.plan.pinned())
    assert ElementTree.fromstring(b64decode(re.search('base64,(.*?)"', html)[1])).tag[-3:] == "svg"


def test_a_report_on_one_candidate_two_trades_and_no_news():
    settings = Settings(candidates=[{"name": "only"}])
    tape = read_trades(b"time,price\n9:30,5.01\n9:31,5.02\n", "two.csv", settings)
    bare = Findings(tape, settings, compare(tape.trades, settings))
    html = made(exports.export_report, bare, "a.html").decode()
    assert "only candidate" in html and "Releases" not in html and "2 trades. Made by" in html


def test_too_many_periods_cost_the_rank_and_nothing_else(findings):
    many = replace(findings, tape=replace(findings.tape, periods=findings.tape.periods * 501))
    assert many.placebo.startswith("There is no placebo rank: there are 501")


@pytest.mark.parametrize("name", ["a.svg", "a.pdf"])
def test_a_figure_is_the_same_every_time(findings, name):
    assert made(exports.export_figure, findings, name) == made(
        exports.export_figure, findings, name
    )


def test_one_call_plots_a_result_for_a_notebook(findings):
    figure, result = plot(findings.result), findings.result
    probabilities, prices, factors = (axes.lines[0].get_ydata() for axes in figure.axes)
    assert probabilities == pytest.approx(result.probability.iloc[:, 0])
    assert prices == pytest.approx(result.trades.price)
    assert factors == pytest.approx(result.log_bayes_factor("$a^$", f"_{MARKUP}"))
    assert MARKUP in figure.legends[0].get_texts()[0].get_text()
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_plot_refuses_what_is_not_a_result_and_its_tape(findings):
    with pytest.raises(InputError, match="takes a result"):
        plot(findings.tape)
    with pytest.raises(InputError, match="does not hold"):
        plot(findings.result, SCENARIO.tape())


def test_a_news_label_keeps_off_the_curves_and_a_long_one_keeps_its_start(findings):
    def label(text):
        periods = (findings.tape.periods[0]._replace(label=text),)
        return plot(findings.result, replace(findings.tape, periods=periods)).axes[0].texts[0]

    assert abs(label("CPI").get_position()[1] - 0.5) > 0.4  # Both curves are at 0.5 until news.
    assert label("W" * 99).get_text() == "W" * 44 + "…"


def test_csv_reads_back_exactly_across_blocks(monkeypatch):
    monkeypatch.setattr(csv_text, "_CELLS", 8)
    clock = pd.date_range("2013-11-03 05:00", periods=5, freq="1800500ms", tz="UTC")
    frame = pd.DataFrame(
        {
            "time": clock.tz_convert("America/New_York"),
            "whole": [1.0, -0.0, 9_999_999_999.0, 1e10, None],
            "fine": [1 / 3, 5e-324, -1e-7, float("inf"), 1.7e308],
            "count": range(5),
            "a, b": ['say "x"', "two\nlines", None, "é", "é"],
        }
    )
    write_table(frame, file := BytesIO(), PurePath("t.csv"))
    assert file.getvalue().splitlines()[1].startswith(b"2013-11-03 01:00:00.000-04:00,1.0,")
    back = pd.read_csv(BytesIO(file.getvalue()), engine="python")
    assert (pd.to_datetime(back.pop("time"), utc=True) == clock).all()
    pd.testing.assert_frame_equal(back, frame.drop(columns="time"), check_exact=True)
