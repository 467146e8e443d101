from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_cli import tickbayes  # noqa: F401

from tickbayes.data import Question
from tickbayes.data.drift import read_observations
from tickbayes.filtering import InputError

CASES = Path(__file__).parent / "cases"
KNOWN = "--time time --series x --covariates z1 z2 z3"


@pytest.fixture
def prices():
    random = np.random.default_rng(0)
    days = pd.bdate_range("2020-01-01", periods=60)
    walks = (1500 + 20 * random.normal(size=(60, 3)).cumsum(axis=0)).round(2)
    return pd.DataFrame(walks, columns=["A", "B", "rate"]).assign(Date=days)[
        ["Date", "A", "B", "rate"]
    ]


def read(frame_or_text, **options):
    given = frame_or_text.encode() if isinstance(frame_or_text, str) else frame_or_text
    return read_observations(given, "Date", ["A", "B"], ["rate"], **options)


def workbook(frame):
    frame.to_excel(file := BytesIO(), index=False, startrow=2)
    return file.getvalue()


SAVED = {
    "newest first": lambda f: f[::-1].to_csv(index=False),
    "bom and blank lines": lambda f: "\ufeff" + f.to_csv(index=False).replace("\n", "\r\n\r\n"),
    "german": lambda f: f.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "thousands": lambda f: f.to_csv(index=False, float_format="{:,.2f}".format),
    "named months": lambda f: f.to_csv(index=False, date_format="%b %d, %Y"),
    "compact dates": lambda f: f.to_csv(index=False, date_format="%Y%m%d"),
    "day numbers": lambda f: f.assign(Date=(f["Date"] - pd.Timestamp("1899-12-30")).dt.days),
    "title and totals": lambda f: f"Prices 2020\n\n{f.to_csv(index=False)}Total,1,2,3\n",
    "two pieces": lambda f: f[:30].to_csv(index=False) + f[28:].to_csv(index=False),
    "percent": lambda f: f.assign(rate=f["rate"].map("{}%".format)).to_csv(index=False),
    "workbook": workbook,
    "parquet": lambda f: f.to_parquet(),
    "indexed frame": lambda f: f.set_index("Date"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(prices, way):
    found = read(SAVED[way](prices))
    assert list(found.clock) == list(prices["Date"])
    assert found.series["B"].tolist() == prices["B"].tolist()
    assert found.covariates["rate"].tolist() == prices["rate"].tolist()


def test_doubtful_dates_are_asked_about(prices):
    text = prices[:12].assign(Date=[f"{day}/1/2020" for day in range(1, 13)]).to_csv(index=False)
    with pytest.raises(Question, match="day or the month first"):
        read(text)
    assert read(text, day_first=False).when(11) == "2020-12-01"


def test_a_monthly_covariate_is_carried_forward_and_never_backward(prices):
    months = pd.DataFrame({"Date": pd.to_datetime(["2020-01-15", "2020-02-01"]), "rate": [5, 7]})
    daily = prices.drop(columns="rate")
    apart = months.rename(columns={"Date": "month"})
    for found in (read(pd.concat([daily, months])), read(daily, covariate_file=apart)):
        rate = pd.Series(found.covariates["rate"], found.clock)
        assert found.when(0) == "2020-01-15" and len(found) == 50
        assert (rate["2020-01-31"], rate["2020-02-03"]) == (5, 7)  # The 1st was a Saturday.
        assert any("rate is not known before then: 10 rows" in note for note in found.notes)
    late = read(daily, covariate_file=months, lag={"rate": 10})
    rate = pd.Series(late.covariates["rate"], late.clock)
    assert (late.when(0), rate["2020-02-10"], rate["2020-02-11"]) == ("2020-01-27", 5, 7)


@pytest.mark.parametrize(
    "spelling", ["%Y-%m", "%Y%m", "%YM%m", "%m/%Y", "%b %Y", "%B %Y", "%Y %b", "%b-%y"]
)
def test_months_are_dates_however_they_are_spelled(prices, spelling):
    months = pd.date_range("1998-01-01", periods=60, freq="MS")
    found = read(prices.assign(Date=months.strftime(spelling)).to_csv(index=False))
    assert list(found.clock) == list(months) and "give it a lag" in found.notes[0]
    slip = prices.assign(Date=[*months[:-1].strftime(spelling), "200213"])
    with pytest.raises(InputError, match="line 61: Date '200213' is not a month"):
        read(slip.to_csv(index=False))


def test_quarters_of_a_covariate_file_and_days_with_no_year(prices):
    quarters = pd.DataFrame({"period": ["2019Q4", "2020Q1"], "rate": [5, 7]})
    found = read(prices, covariate_file=quarters, lag=31)
    rate = pd.Series(found.covariates["rate"], found.clock)
    assert (rate["2020-01-31"], rate["2020-02-03"]) == (5, 7) and "first day" in found.notes[0]
    with pytest.raises(InputError, match="'Jan-01' is not a time"):
        read(prices.assign(Date=prices["Date"].dt.strftime("%b-%d")))


def test_a_covariate_that_stops_early_is_pointed_out(prices):
    weekly = prices.assign(rate=prices["rate"][::5])
    assert not any("ends early" in note for note in read(weekly).notes)
    stopped = read(weekly.assign(rate=weekly["rate"][:21]))
    assert "early, at 2020-01-29: its last value stands for the last 40 rows" in stopped.notes[1]


def test_a_missing_price_leaves_the_other_series_alone(prices):
    prices.loc[[3, 9], "A"] = np.nan
    found = read(prices.to_csv(index=False, na_rep="NA"))
    assert np.isnan(found.series["A"]).sum() == 2 and found.series["B"].tolist() == list(
        prices["B"]
    )
    assert "missing values: A (2)" in found.notes[0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: f.rename(columns={"rate": "rates"}), {}, "did you mean 'rates'"),
        (lambda f: f.assign(B=["12x", *f["B"][1:]]), {}, "line 2: B '12x' is not a number"),
        (lambda f: f.assign(B=["inf", *f["B"][1:]]), {}, "line 2: B 'inf' is not a number"),
        (lambda f: f.assign(Date=[*f["Date"][:-1], None]), {}, "line 61: Date is missing"),
        (lambda f: f.assign(Date=f["Date"].replace(f["Date"][5], f["Date"][4])), {}, "6 and 7"),
        (lambda f: f.assign(rate=np.nan), {}, "rate has no values"),
        (lambda f: f[:0], {}, "too few rows"),
        (lambda f: f, {"lag": 80}, "rate is known for only 2 of 60"),
        (lambda f: f, {"lag": -1}, "would use the future"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(prices, change, options, message):
    with pytest.raises(InputError, match=message):
        read(change(prices).to_csv(index=False), **options)


def test_the_known_answer(tickbayes):
    done = tickbayes(f"drift {KNOWN} --sigma 2 --prior-sd 3 --out out.csv", CASES / "drift.csv")
    assert done.status == 0 and "The set z1+z3 leads" in done.out
    found = pd.read_csv("out.csv")
    assert list(found) == ["series", "covariates", "log_evidence", "probability"]
    expected = pd.read_csv(CASES / "drift.expected.csv")
    both = found.merge(expected, on=["series", "covariates"])
    assert len(both) == len(found) == 8 and found["probability"].sum() == pytest.approx(1)
    assert both["log_evidence_x"].tolist() == pytest.approx(both["log_evidence_y"], abs=0.01)


def test_the_file_may_follow_an_option_s_values(tickbayes, prices):
    prices.rename(columns={"rate": "r.csv"}).to_csv("p", index=False)
    start = "drift --time Date --series A --covariates B"
    for rest in ("r.csv p", "--covariates r.csv p --sigma 9", "r.csv --sigma 9 p"):
        done = tickbayes(f"{start} {rest}")
        assert done.status == 0 and "B+r.csv" in done.out
    assert "absent.csv" in tickbayes(f"{start} absent.csv").status


def test_every_output_keeps_a_name_as_text(tickbayes, prices):
    series, covariate = "=1+<script>$a$", "@<b>"
    prices.rename(columns={"A": series, "rate": covariate}).to_csv("p.csv", index=False)
    done = tickbayes(
        f"drift p.csv --time date --series {series} B --covariates={covariate} --lag 1 "
        "--forms affine constant --out o.csv --curves c.csv --report r.html"
    )
    assert done.status == 0 and "BIC ckls" in done.out and "Best joint combinations" in done.out
    table, curves = pd.read_csv("o.csv"), pd.read_csv("c.csv")
    assert table.iloc[1, :3].tolist() == [f"'{series}", f"'{covariate}", "affine"]
    last = curves[curves["time"] == "2020-03-24"].drop(columns="time").reset_index(drop=True)
    pd.testing.assert_frame_equal(last, table)
    report = Path("r.html").read_text()
    assert "<script>" not in report and "<b>" not in report and "@&lt;b&gt;" in report


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--covariates z1", "z1 is named twice"),
        ("--sets z1+z9", "'z9' is not among"),
        ("--lag soon", "a lag is written as"),
        ("--prior-sd nan", "--prior-sd should be a finite number"),
        ("--forms affine cubic", "--forms should be 'affine'"),
        ("--sigma 1e200", "far from the scale of the data"),
        ("--series z1,z2", "with no commas"),
        ("--figure f.doc", "must end in"),
        ("--show y", "--show takes one of"),
    ],
)
def test_the_command_refuses_in_words(tickbayes, more, message):
    assert message in tickbayes("drift", CASES / "drift.csv", *f"{KNOWN} {more}".split()).status
