"""The real page in Chromium: the tabs under the plots, and the placebo rank."""

from pathlib import Path

from made_up_days import DAYS, csv, prints
from page_driver import MARKUP
from playwright.sync_api import expect


def test_the_tabs_follow_the_playhead_by_keyboard_and_names_stay_text(tab):
    sheet, keys = tab.page.locator(".sheet"), tab.page.keyboard
    expect(sheet).to_be_hidden()
    tab.stop_at(1010)
    tab.button("Bayes' rule").press("Enter")
    expect(sheet).to_contain_text("Bayes' rule for trade 1,010")
    keys.press("Tab")
    for trade in ("1,009", "1,008"):
        keys.press("Enter")
        expect(sheet).to_contain_text(f"Bayes' rule for trade {trade}")

    tab.press("Tables")
    tab.type("Trade numbers", MARKUP)
    tab.refuses("'<img' is not one")
    tab.type("Trade numbers", "77")
    expect(sheet.get_by_role("cell", name="77", exact=True)).to_be_visible()
    expect(tab.field("Trade numbers")).to_be_focused()
    tab.press("Parameters")
    tab.field("Parameter").select_option("rho")
    expect(sheet.get_by_role("img", name="Prior and posterior")).to_contain_text("truth: 0.2")
    tab.press("Parameters")
    expect(sheet).to_be_hidden()

    tab.upload("day.csv", csv(prints(minutes=80)))
    tab.says("of 80 ·")
    tab.press("Mark news")
    calendar = f"time,event,actual,forecast\n{DAYS[0]} 08:30,{MARKUP},0.4%,0.2%\n"
    tab.upload("calendar.csv", calendar.encode(), "Open a calendar")
    tab.pick("Add an event", MARKUP)
    tab.says("Trades 31 to 35")
    tab.stop_at(80)
    expect(tab.page.locator(".placebo")).to_contain_text(f"Placebo rank: {MARKUP} is")
    tab.press("Releases")
    sheet.get_by_role("button", name=MARKUP).click()
    tab.is_at(35)
    with tab.page.expect_download() as saved:
        tab.press("Download these rows (CSV)")
    assert f"{MARKUP},{DAYS[0]} 08:30:00,0.4%,0.2%,31,5," in Path(saved.value.path()).read_text()
