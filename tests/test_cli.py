import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from tickbayes.dashboard import cli, run_file, tables
from tickbayes.data import SCENARIOS, read_settings, read_trades
from tickbayes.filtering import InputError

CASES = Path(__file__).parent / "cases"
MODELS = ["M1", "M2", "M3", "M4"]


@pytest.fixture
def tickbayes(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder. Its status is 0, another number, or an error message."""
    monkeypatch.chdir(tmp_path)

    def run(words, *more):
        monkeypatch.setattr(sys, "argv", ["tickbayes", *words.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return SimpleNamespace(status=stop.value.code, **capsys.readouterr()._asdict())

    return run


@pytest.fixture
def day(tickbayes):
    assert tickbayes("simulate --trades 200 --out day.csv --save-settings day.toml").status == 0


def test_version(tickbayes):
    assert re.fullmatch(r"tickbayes \d\S+\n", tickbayes("--version").out)


@pytest.mark.parametrize(("case", "tolerance"), [("sum", 0.05), ("integral", 0.1)])
def test_known_answers(tickbayes, case, tolerance):
    done = tickbayes(
        "run --out out.csv", CASES / "treasury.csv", "--config", CASES / f"{case}.toml"
    )
    assert done.status == 0
    assert "B41" in done.out and "M4 (news and side effects) leads" in done.out
    found = pd.read_csv("out.csv")
    curves = [f"{kind}_{name}" for kind in ("log_evidence", "probability") for name in MODELS]
    assert list(found) == ["time", "price", "side", "news", *curves]
    assert found.iloc[:, :4].equals(pd.read_csv(CASES / "treasury.csv"))
    expected = pd.read_csv(CASES / f"{case}.expected.csv", index_col="trades")
    rows = found.loc[expected.index - 1, expected.columns]
    assert rows.to_numpy() == pytest.approx(expected.to_numpy(), abs=tolerance)


def test_saved_settings_repeat_a_run(tickbayes, day):
    first = tickbayes("run day.csv --news 9:00 --news-minutes 20 --out a.csv.gz")
    assert "whole file" in first.out and "market.tick = 1/64" in first.out
    table, sidecar = pd.read_csv("a.csv.gz"), Path("a.settings.toml").read_text()
    assert table["news"].eq(table["time"].between("2000-08-15 09:00", "2000-08-15 09:20")).all()

    Path("a.settings.toml").write_text(f"# Mine.\n{sidecar}")
    again = tickbayes("run day.csv --config a.settings.toml --out a.csv.gz")
    assert again.status == 0 and "whole file" not in again.out
    pd.testing.assert_frame_equal(pd.read_csv("a.csv.gz"), table, atol=1e-9)

    changed = "run day.csv --config a.settings.toml --news 10:00 --out a.csv.gz"
    assert "--save-settings" in tickbayes(changed).status
    assert tickbayes(f"{changed} --save-settings b.toml").status == 0
    assert read_settings("b.toml").news.times == ("9:00", "10:00")
    assert Path("a.settings.toml").read_text() == f"# Mine.\n{sidecar}"


def test_a_messy_file_with_a_calendar_and_its_repeat_without_one(tickbayes, day):
    rows = pd.read_csv("day.csv").drop(columns=["side", "news", "bid", "ask"])
    rows.loc[50:59, "price"] /= 100
    rows.to_csv("messy.csv", index=False)
    Path("events.csv").write_text(
        "utc,event,actual\n2000-08-15 12:30,Claims,9K\n2000-08-15 14:00,Output,0.4%\n"
    )
    command = "run messy.csv --config day.toml --calendar events.csv --event output --zone ET"
    done = tickbayes(f"{command} --news-trades 7 --out a.csv --dropped gone.csv --figure a.svg")
    assert done.status == 0
    for said in ("another unit (10 rows)", "by the tick rule", "America/New_York", "Output: 0.4%"):
        assert said in done.out
    table, gone = pd.read_csv("a.csv"), pd.read_csv("gone.csv")
    expected = table.index[table["time"] >= "2000-08-15 10:00"][:7]
    assert len(table) == 190 and table.index[table["news"] == 1].equals(expected)
    assert gone["line"].tolist() == list(range(52, 62)) and set(gone["rule"]) == {"wrong_units"}
    assert "Output at 10:00" in Path("a.svg").read_text()

    Path("events.csv").unlink()
    assert tickbayes("run messy.csv --config a.settings.toml --out b.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("b.csv"), table, atol=1e-9)


def test_sides_from_quotes_or_left_blank(tickbayes, day):
    rows = pd.read_csv("day.csv", parse_dates=["time"])
    rows[["time", "price"]].to_csv("bare.csv", index=False)
    bid = rows["price"] - rows["side"].eq("buy") / 64
    quotes = {"time": rows["time"] - pd.Timedelta(microseconds=1), "bid": bid, "ask": bid + 1 / 64}
    pd.DataFrame(quotes).to_csv("quotes.csv", index=False)
    command = "run bare.csv --config day.toml --out a.csv --news-span 9:00..9:10 --dropped none.csv"
    assert "200 by the quote" in tickbayes(f"{command} --quotes quotes.csv").out
    assert pd.read_csv("a.csv")["side"].equals(rows["side"]) and pd.read_csv("none.csv").empty
    assert "200 unknown" in tickbayes(f"{command} --without tick-rule").out
    assert pd.read_csv("a.csv")["side"].isna().all()


@pytest.mark.parametrize(
    ("text", "asked", "answer"),
    [
        ("time,price,symbol\n9:30,5,A\n9:31,6,A\n9:32,7,B", "--symbol A or", "--symbol A"),
        ("time,price\n1/2/2024 9:30,5\n1/2/2024 9:31,6", "--day-first or", "--month-first"),
        ("time,worth\n9:30,5\n9:31,6", "--column price=COLUMN", "--column price=2"),
    ],
)
def test_a_readers_question_names_the_options_that_answer_it(tickbayes, text, asked, answer):
    Path("open.csv").write_text(f"{text}\n")
    assert f"Answer with {asked}" in tickbayes("run open.csv").status
    assert "which give 2 trades" in tickbayes(f"run open.csv {answer}").out


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_figures(tickbayes, day, kind, start):
    Path("day.csv").rename("$a^$.csv")  # Not valid as mathematics.
    assert tickbayes(f"run $a^$.csv --config day.toml --news 9:00 --figure f.{kind}").status == 0
    assert Path(f"f.{kind}").read_bytes().startswith(start)


def test_parquet_a_report_and_the_releases_with_their_placebo_rank(tickbayes, day):
    command = "run day.csv --config day.toml --news 9:00"
    done = tickbayes(f"{command} --out a.parquet --report a.html --releases r.csv")
    verdict, placebo = re.search(r"\n(.*)\n(Placebo rank: .*)", done.out).groups()
    assert "Bayes factor" in verdict and len(pd.read_parquet("a.parquet")) == 200
    assert verdict in Path("a.html").read_text() and placebo in Path("a.html").read_text()
    assert f" of {pd.read_csv('r.csv')['of'].iloc[-1]} periods" in placebo
    assert read_settings("a.settings.toml").news.times == ("9:00",)

    pd.read_csv("day.csv").drop(columns="news").to_csv("quiet.csv", index=False)
    assert "--releases needs news" in tickbayes("run quiet.csv --releases r.csv").status


def test_simulate_writes_the_scenario_with_its_changes(tickbayes):
    done = tickbayes("simulate nothing --seed 7 --tick 0.01 --out s.csv.gz --save-settings s.toml")
    assert "simulated from M1" in done.out
    scenario = SCENARIOS["nothing"]
    expected = scenario.tape(scenario.simulation.replace(seed=7, tick=0.01)).trades.to_frame()
    assert read_trades("s.csv.gz").trades.to_frame().equals(expected)
    assert read_settings("s.toml").market.tick == 0.01


def test_times_with_a_zone_are_written_in_one_format(tmp_path):
    time = pd.to_datetime(["2013-11-03 05:30:00.0Z", "2013-11-03 06:30:00.5Z"])
    frame = pd.DataFrame({"time": time.tz_convert("America/New_York")})
    with (tmp_path / "t.csv").open("wb") as file:
        tables.write_table(frame, file, Path("t.csv"))
    written = (tmp_path / "t.csv").read_text().splitlines()
    assert written[1:] == ["2013-11-03 01:30:00.000-04:00", "2013-11-03 01:30:00.500-05:00"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run absent.csv", "cannot read absent.csv"),
        ("run day.toml", "no header"),
        ("run day.csv --config day.csv", "not TOML"),
        ("run day.csv --news 3:00", "no trade falls"),
        ("run day.csv --news-minutes -1", "news.minutes"),
        ("run day.csv --news-minutes 1 --news-trades 5", "not both"),
        ("run day.csv --news 9:00Z", "Answer with --zone ZONE"),
        ("run day.csv --news-span 9:00", "FROM..TO"),
        ("run day.csv --event CPI", "need --calendar"),
        ("run day.csv --calendar day.toml", "no header names an event"),
        ("run day.csv --without typos", "wrong-units"),
        ("run day.csv --session noon", "09:30-16:00"),
        ("run day.csv --column cost=3", "price=3"),
        ("run day.csv --quotes day.toml --dropped day.toml", "would overwrite the quotes"),
        ("run day.csv --out ./day.csv", "would overwrite the trades"),
        ("run day.csv --config day.toml --out day.toml", "would overwrite the --config"),
        ("run day.csv --out a.csv --save-settings a.csv", "would overwrite --out"),
        ("run day.csv --out absent/a.csv", "no folder"),
        ("run day.csv --out .", "is a folder"),
        ("run day.csv --out a.xlsx", "writes CSV"),
        ("run day.csv --figure a.bmp", ".png"),
        ("run day.csv --report a.pdf", ".html"),
        ("run day.csv --releases a.xlsx", "--releases writes CSV"),
        ("simulate figure-9 --out a.csv", "figure-4.1"),
        ("simulate --model M9 --out a.csv", "model"),
        ("simulate figure-4.2 --news-start 5 --out a.csv", "own calendar"),
    ],
)
def test_bad_input_gets_a_message_before_any_work(tickbayes, day, monkeypatch, command, message):
    monkeypatch.delattr(run_file, "run_in_steps")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in tickbayes(command).status
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_interrupted_write_is_quiet_and_keeps_the_old_file(tickbayes, day, monkeypatch):
    def interrupt(frame):
        yield b"half"
        raise KeyboardInterrupt

    monkeypatch.setattr(tables, "csv_blocks", interrupt)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = tickbayes("simulate --out day.csv")
    assert (done.status, done.err.strip()) == (130, "")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_serve_is_the_default_and_passes_its_options_on(tickbayes, monkeypatch):
    calls = []

    def serve(**options):
        calls.append(options)
        raise InputError("the port is busy")

    monkeypatch.setitem(sys.modules, "tickbayes.dashboard.server", SimpleNamespace(serve=serve))
    assert tickbayes("").status == "Error: the port is busy"
    monkeypatch.setenv("TICKBAYES_PASSWORD", "owl")
    tickbayes("serve --port 8000 --address localhost --no-browser --data .")
    assert calls == [
        {
            "port": 5006,
            "address": "127.0.0.1",
            "open_browser": True,
            "data": None,
            "password": None,
        },
        {
            "port": 8000,
            "address": "localhost",
            "open_browser": False,
            "data": Path(),
            "password": "owl",
        },
    ]


SLOW_IMPORTS = {"panel", "bokeh", "holoviews", "matplotlib", "scipy.optimize", "pooch", "openpyxl"}


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("run --help", {"numpy", "pandas", "numba"}),
        ("run day.csv --config day.toml", {*SLOW_IMPORTS, "scipy.special"}),
        ("drift drift.csv --time time --series x --covariates z1", SLOW_IMPORTS),
    ],
)
def test_commands_import_only_what_they_need(day, command, unwanted):
    shutil.copy(Path(__file__).parent / "cases" / "drift.csv", ".")
    script = "from tickbayes.dashboard.cli import main; main()"
    words = [sys.executable, "-X", "importtime", "-c", script, *command.split()]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & unwanted


@pytest.mark.parametrize("name", ["factors", "news-kinds", "jumps", "volatility", "durations"])
def test_a_simulated_file_gives_its_tape_again(tickbayes, name):
    assert tickbayes(f"simulate {name} --out s.csv --save-settings s.toml").status == 0
    settings = read_settings("s.toml")
    assert settings == SCENARIOS[name].settings
    again = read_trades("s.csv", settings=settings).trades.to_frame()
    assert again.equals(SCENARIOS[name].tape().trades.to_frame()[again.columns])


def test_all_subsets_of_oddly_named_factors_can_be_repeated(tickbayes):
    names = ["flow.v2: a, b", "=cmd", "large_trade"]
    tickbayes("simulate nothing --trades 60 --out day.csv --save-settings day.toml")
    day = pd.read_csv("day.csv")
    day.assign(**{names[0]: day.index % 3, names[1]: day.index % 2}).to_csv("day.csv", index=False)
    options = "--factors", f'"{names[0]}", {names[1]}', "--factors", names[2]
    first = tickbayes("run day.csv --config day.toml --out a.csv", *options)
    assert "The leaders of 8 candidates" in first.out and "Background: none" in first.out
    table = pd.read_csv("a.csv")
    assert table[names[0]].eq(day.index % 3).all() and table["'=cmd"].eq(day.index % 2).all()
    included = table.filter(regex="^probability_.*large_trade").iloc[-1].sum()
    assert re.search(rf"\n  large_trade +0.5000 +{included:.4f}\n", first.out)
    assert tickbayes("run day.csv --config a.settings.toml --out b.csv").status == 0
    assert pd.read_csv("b.csv").equals(table)


@pytest.mark.filterwarnings("error:Glyph")
def test_run_names_what_it_cannot_use_and_lists_only_the_priors_that_count(tickbayes):
    tickbayes("simulate nothing --trades 20 --out day.csv")
    priors = '[priors]\nSize = 1\njump_chance = 0.1\n[[candidates]]\nname = "量"\n'
    Path("a.toml").write_text(priors + 'factors = ["size"]', encoding="utf-8")
    shared = tickbayes("run day.csv --config a.toml --figure a.svg").out
    assert "priors.Size is not used" in shared and "priors.jump_chance is not used" in shared
    assert "font lacks 量," in shared
    Path("a.toml").write_text(priors + "jumps = true\nlevels = 1", encoding="utf-8")
    own = tickbayes("run day.csv --config a.toml").out
    assert "priors.jump_ticks = " in own
    assert "level_ratio" not in own and "jump_chance is not used" not in own
