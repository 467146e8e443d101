"""The examples in the docs run as written."""

import re
from pathlib import Path

from tickbayes.data.settings import parse_settings

DOCS = Path(__file__).parent.parent / "docs"


def blocks(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_python_examples_run(monkeypatch, capsys):
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    exec("\n".join(blocks("python.md", "python")), names)
    assert "M4 (news and side effects) leads" in capsys.readouterr().out
    assert names["running"].position == 2000


def test_the_cleaning_and_news_examples_are_read():
    text = "".join([*blocks("cleaning.md", "toml"), *blocks("news.md", "toml")])
    settings = parse_settings(text.encode(), "example")
    assert not settings.cleaning.outliers and settings.news.spans[0].label == "Speech"


def test_the_factors_example_is_read():
    settings = parse_settings(blocks("factors.md", "toml")[0].encode(), "example")
    assert settings.factors == ("news", "side", "news:Fed", "opening")


def test_the_settings_example_is_read():
    (example,) = blocks("settings.md", "toml")
    settings = parse_settings(example.encode(), "example")
    assert [(c.name, c.weight) for c in settings.candidates] == [("calm", 3), ("news", 1)]
    assert settings.priors.rho.shape == "beta"
