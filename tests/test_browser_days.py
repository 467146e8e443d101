"""The page for a batch's result, in a browser."""

from page_driver import MARKUP, SHORT
from playwright.sync_api import expect
from test_batch import QUICK, here  # noqa: F401

from tickbayes.dashboard.batch import run_batch
from tickbayes.data.settings import parse_settings


def test_a_result_is_pooled_and_its_days_are_replayed(new_tab, url, here, tmp_path):
    (tmp_path / "short.csv").write_bytes(SHORT)  # The server's folder has this one too.
    (tmp_path / "mine.csv").write_bytes(mine := SHORT[: SHORT.rindex(b"\n", 0, -1) + 1])
    (tmp_path / "empty.csv").touch()
    settings = parse_settings(QUICK.replace("0.01,", "0.015625,", 1).encode(), "quick")
    settings = settings.replace(news={"events": [{"time": "2000-08-15 09:00", "name": MARKUP}]})
    table = run_batch(tmp_path, tmp_path / "days.csv", settings)
    total = (table["log_evidence_M2"] - table["log_evidence_M1"]).sum()

    tab = new_tab("days")
    tab.says("(simulated)")
    tab.upload("days.csv", (tmp_path / "days.csv").read_bytes(), "Open a batch result")
    pooled = tab.page.locator(".pooled tr", has_text=MARKUP)
    expect(pooled.locator("td").nth(2)).to_have_text(f"{total:.2f}".replace("-", "−"))
    tab.says("the file is empty")

    tab.press("mine 2000-08-15")
    tab.refuses("mine.csv is not in the server's data folder")
    tab.upload("renamed.csv", mine, "Open this day's file")
    tab.says("This replay ends on the batch's figures")
    tab.press("short 2000-08-15")
    expect(tab.title).to_have_text("short.csv")
    tab.says("This replay ends on the batch's figures")
    expect(tab.page.locator("a[href*='file=short.csv']")).to_be_visible()
