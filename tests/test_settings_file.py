from pathlib import Path

import pytest

from tickbayes.data import SCENARIOS, News, Settings, read_settings, settings_toml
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
