"""Links, downloads and settings files, in a browser."""

import subprocess

from page_driver import MARKUP, SERVE, SHORT
from playwright.sync_api import expect


def downloaded(tab, button):
    with tab.page.expect_download() as download:
        tab.press(button)
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_a_link_downloads_and_settings(new_tab, url, tmp_path):
    tab = new_tab(f"?file=short.csv&trade=70&news.times=09:00&market.levels={MARKUP}")
    tab.refuses(MARKUP)
    tab.is_at(70)
    expect(tab.title).to_have_text("short.csv")

    tab.press("Share")
    tab.upload("mine.toml", b"[priors]\nrho = 7\nnews = { low = 0, high = 2 }", "Load settings")
    tab.refuses("priors.rho")
    tab.press("Copy a link")
    query = "v=1&file=short.csv&trade=70&priors.news.high=2.0&news.times=%5B%2209:00%22%5D"
    expect(tab.page.get_by_role("textbox", name="Link")).to_have_value(f"{url}?{query}")

    (tmp_path / "short.csv").write_bytes(SHORT)
    options = "run short.csv --news 09:00 --config c.toml --out a.csv --report a.html"
    (tmp_path / "c.toml").write_text("priors.news = { low = 0, high = 2 }")
    subprocess.run([*SERVE[:-1], *options.split()], cwd=tmp_path, check=True, capture_output=True)
    assert downloaded(tab, "Download") == ("short-report.html", (tmp_path / "a.html").read_bytes())
    assert downloaded(tab, "Save settings")[1] == (tmp_path / "a.settings.toml").read_bytes()

    tab.upload("mine.csv", SHORT)
    expect(tab.title).to_have_text("mine.csv")
    tab.press("Copy a link")
    tab.refuses("cannot travel")
