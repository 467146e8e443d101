import tomllib
from pathlib import Path

import pytest

from tickbayes.data import SCENARIOS, News, Settings, read_settings, settings_toml
from tickbayes.data.settings import salvage_settings
from tickbayes.filtering import InputError

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "settings.toml").write_text(text, encoding="utf-8")
        return read_settings(tmp_path / "settings.toml")

    return read


def test_settings_survive_a_file(read):
    unusual = Settings().replace(
        news={"times": ["2:00 pm"], "minutes": 0.5},
        priors={"mu": 0.1, "rho": {"low": 0.1, "high": 0.5, "shape": "beta", "a": 2, "b": 3}},
        candidates=[{"name": 'The "café" model', "factors": ["side"], "weight": 3}],
    )
    known = [read_settings(CASES / "sum.toml"), SCENARIOS["figure-4.1"].settings]
    for settings in [Settings(), unusual, *known]:
        again = read(settings_toml(settings))
        assert again == settings and hash(again) == hash(settings)


def test_what_is_left_out_is_automatic(read):
    assert read("") == read('\ufeffversion = 1\n[market]\ntick = "auto"') == Settings()
    assert "tick =" not in settings_toml(Settings())


def test_news_times_need_no_quotes_and_no_list(read):
    assert read("news.times = [14:00:00]").news == News(times=("14:00:00",))
    assert read('news.times = "2 pm"').news == News(times=("2 pm",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\nlater = true", "version 2.*upgrade"),
        ('version = "one"', "whole number"),
        ("[market", "not TOML"),
        ("[market]\ntik = 1", "did you mean 'tick'"),
        ("colour = 1", "unknown key 'colour'"),
        ("[news]\nminutes = 0", "news.minutes"),
        ("[news]\ntimes = [14]", "news.times.1"),
        ("[priors]\nrho = { low = 0.5, high = 0.1 }", "priors.rho"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=f"settings.toml.*{message}"):
        read(text)


def test_every_bad_value_is_named_and_the_good_ones_can_be_kept(read):
    text = """
        colour = "red"
        market = { tick = 0.5, tik = 1, levels = 0 }
        news = { times = [1, "09:00", 2, "10:00"], minutes = 7 }
        priors.rho = { low = 0.5, high = 0.1 }
        priors.news = { low = 1, high = 2, points = 0 }
    """
    named = ["colour", "tik", "levels", "times.1", "times.3", "priors.rho", "news.points"]
    with pytest.raises(InputError, match=".*".join(named)):
        read(text)
    settings, problems = salvage_settings(text.encode(), "mine.toml")
    assert len(problems) == len(named)
    assert settings == Settings(
        market={"tick": 0.5},
        news={"times": ["09:00", "10:00"], "minutes": 7},
        priors={"news": {"low": 1, "high": 2}},
    )


# Never edit this: people have saved files like it.
VERSION_1 = """
version = 1
candidates = [
    { name = "M1", factors = [], weight = 3.0 },
    { name = "M4", factors = ["news", "side"], weight = 1.0 },
]

[market]
tick = 0.01
cluster_step = 5
cluster_odd = 0.02
cluster_even = 0.04
break_minutes = 45.0
jumps = true
jump_chance = 0.1
jump_ticks = 2.5
levels = 5
level_ratio = 2.0
level_up = 0.02
level_down = 0.03
bursts = true
burst_ratio = 3.0
burst_on = 0.001
burst_off = 0.01
uneven = true
idle_chance = 0.2

[grid]
evidence = "sum"
nodes_per_tick = 3

[priors]
mu = { low = 0.0, high = 0.0, shape = "uniform" }
sigma0 = { low = 0.05, high = 0.9, shape = "log-uniform", points = 7 }
rho = { low = 0.02, high = 0.6, shape = "beta", a = 2.0, b = 3.0 }
news = { low = 0.0, high = 0.4, shape = "uniform", relative = false }
side = { low = -0.5, high = 1.0, shape = "normal", mean = 0.0, sd = 0.3, relative = true }

[source]
symbol = "IBM"
start = "2013-10-09"
zone = "America/New_York"
day_first = false

[cleaning]
zero_prices = true
corrections = true
session = "09:30-16:00"
conditions = false
wrong_units = true
outliers = false
quote_rule = true
tick_rule = true
trend_rule = false
stale_seconds = 30.0

[news]
times = ["14:00"]
events = [{ time = "2013-10-09 10:00", name = "CPI", actual = "0.4%", forecast = "0.2%" }]
spans = [{ start = "11:00", end = "11:20", label = "Speech" }]
minutes = 10.0
trades = 200
"""


def test_a_file_of_version_1_opens_whole(read):
    written, again = tomllib.loads(VERSION_1), tomllib.loads(settings_toml(read(VERSION_1)))
    for table in ("market", "grid", "priors", "source", "cleaning", "news"):
        assert {key: again[table][key] for key in written[table]} == written[table]
    assert again["candidates"] == written["candidates"]
