"""The real page in Chromium: playing, and changing the model. Each tab takes seconds to open."""

import re

from page_driver import DRAWN, MARKUP, SHORT
from playwright.sync_api import expect


def test_it_opens_playing_and_the_transport_hover_and_zoom_work(tab):
    expect(tab.title).to_have_text("Figure 4.1 (simulated)")
    tab.stop_at(500)
    tab.press("Step back")
    tab.is_at(499)
    tab.draws(0, 499)
    tab.press("Go to the next news")
    tab.is_at(1000)
    expect(tab.verdict).to_contain_text("share the lead")
    scrubber = tab.field("Position in the replay")
    end = {"x": scrubber.bounding_box()["width"] - 1, "y": 8}
    scrubber.drag_to(scrubber, target_position=end, steps=5)
    tab.is_at(2000)
    tab.type("Go to time", "soon")
    tab.refuses("'soon' is not a time")
    tab.type("Go to time", "2000-08-15")
    tab.is_at(1)
    tab.refuses_nothing()
    tab.pick("Speed", "36,000× real time")
    tab.press("Play")
    tab.is_at(2000)
    expect(tab.verdict).to_contain_text("M4 (news and side effects) leads")
    tab.pick("Speed", "2 trades a second")
    tab.press("Restart")
    tab.press("Pause")
    tab.press("Go to the end")
    tab.draws(0, 2000)

    tab.pick("Axis", "Clock time")
    tab.page.wait_for_function(
        "[...Bokeh.documents[0].all_models].some(model => model.axis_label == 'Time')"
    )
    for k, row in enumerate(["P(M4)", "Value ± 2 sd", "ln B41"]):
        tab.page.locator(".bk-Figure").nth(k).hover()
        expect(tab.page.locator(".bk-tooltip-row-label", has_text=row)).to_be_visible()
    plot = tab.page.locator(".bk-Figure").first
    plot.drag_to(
        plot, source_position={"x": 450, "y": 99}, target_position={"x": 650, "y": 99}, steps=5
    )
    expect(tab.button("Show all trades")).to_be_enabled()
    tab.page.wait_for_function(f"+({DRAWN})(3).split(',')[1] < 1000")
    assert int(tab.page.evaluate(DRAWN, 3).split(",")[1]) > 200
    plot.dblclick()
    tab.draws(0, 2000)


def test_a_prior_changes_on_the_fly(tab):
    tab.stop_at(300)
    tab.press("Priors")
    tab.pick("Parameter", "Side effect")
    expect(tab.field("Low")).to_have_value("-0.5")
    tab.type("Low", "7")
    tab.refuses("priors.side")
    tab.draws(0, 300)
    tab.type("Low", "-1e-5")
    tab.refuses_nothing()
    tab.type("High", "1e-5")
    # With next to no side effect, all four tie, up to the numerical error.
    expect(tab.legend).to_contain_text(re.compile(r"side effects\)2[3-6]\.\d%"))
    tab.draws(300, 300)
    tab.is_at(300)
    tab.pick("Shape", "A point")
    tab.type("Value", "0.5")
    expect(tab.verdict).to_contain_text("share the lead at 50%")


def test_the_grid_changes_and_one_too_large_is_undone(tab):
    tab.stop_at(300)
    tab.press("Grid")
    tab.pick("Nodes per tick", re.compile("^3$"))
    tab.draws(300, 300)
    tab.pick("Evidence", "The paper's sum")
    for label in ("ρ points", "σ₀ points"):
        tab.type(label, "9000")
    tab.refuses("too large")
    tab.press("Undo the change")
    tab.refuses_nothing()
    expect(tab.field("σ₀ points")).to_have_value("")
    expect(tab.verdict).to_contain_text("lead")


def test_candidates_and_weights_change_in_one_tab_only(new_tab):
    tabs = []
    for _ in range(2):
        tabs.append(tab := new_tab())
        tab.stop_at(1)
    tab.press("Candidates")
    tab.type("M4 weight", "7")
    expect(tab.legend).to_contain_text("70.0%")
    tab.field("M1 (constant volatility)").click()
    expect(tab.legend).to_contain_text("77.8%")
    tabs[0].page.bring_to_front()
    tabs[0].press("Step forward")
    tabs[0].is_at(2)
    expect(tabs[0].legend).to_contain_text("M1 (constant volatility)")


def test_candidates_are_built_from_parts(tab):
    tab.upload("short.csv", SHORT)
    expect(tab.title).to_contain_text("short.csv")
    tab.press("Candidates")
    tab.press("Compare all subsets of these factors")
    tab.refuses("Pick some factors")
    tab.pick("Jumps", "Yes")
    tab.field("Name (optional)").fill(MARKUP)
    tab.press("Add this candidate")
    expect(tab.legend).to_contain_text(f"{MARKUP} (jumps)")
    expect(tab.page.locator(".readout")).to_contain_text("integrated over")
    tab.press("Add this candidate")
    tab.refuses("already in")
    tab.press("Back to M1 to M4")
    expect(tab.legend).not_to_contain_text("jumps")


def test_an_upload_whose_name_stays_text_and_then_your_own_simulation(tab):
    tab.upload("empty.csv", b"")
    tab.refuses("empty")
    tab.upload(f"{MARKUP}.txt", b"a,b\n1,2\n")
    tab.says(f"{MARKUP}.txt")
    expect(tab.title).to_have_text("Figure 4.1 (simulated)")
    tab.upload(f"{MARKUP}.csv", SHORT)
    expect(tab.title).to_contain_text(MARKUP)
    tab.refuses_nothing()
    tab.stop_at(100)
    tab.draws(0, 100)

    tab.pick("Trades to replay", "Your own")
    tab.type("Trades", "-4")
    tab.press("Simulate")
    tab.refuses("trades")
    tab.type("Trades", "1100")
    tab.press("Simulate")
    tab.says("of 1,100")


def test_a_file_from_the_folder_with_news_background_and_settings(tab):
    tab.pick("Trades to replay", "short.csv")
    expect(tab.title).to_contain_text("short.csv")
    tab.stop_at(100)
    tab.draws(0, 100)
    background = tab.field("Allow jumps and moving volatility")
    background.uncheck()
    tab.draws(100, 100)
    tab.press("Mark news")
    tab.type("Add news at", SHORT.decode().splitlines()[50].split(",")[0])
    expect(tab.legend).to_contain_text("Marked news")
    tab.press("Share")
    with tab.page.expect_download() as download:
        tab.press("Save settings")
    background.check()
    tab.upload("settings.toml", download.value.path().read_bytes(), "Load settings")
    tab.says("Loaded, with its news")
    expect(background).not_to_be_checked()
    tab.press("Market and settings")
    expect(tab.field("Tick (price units)")).not_to_have_value("")
