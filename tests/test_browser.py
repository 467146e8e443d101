"""The real page, served on loopback and driven in Chromium."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 90_000  # Milliseconds. Only a fault reaches it, though the kernels may have to compile.
TREASURY = Path(__file__).parent / "cases" / "treasury.csv"
SHORT = "".join(TREASURY.read_text().splitlines(keepends=True)[:151]).encode()
MARKUP = "<img src=x onerror=console.error(1)>"
SERVE = [sys.executable, "-c", "from tickbayes.dashboard.cli import main; main()", "serve"]
DRAWN = """column => {
    const sources = [...Bokeh.documents[0].all_models].filter(model => model.data?.[column])
    return sources.map(source => source.data[column].length).sort((a, b) => a - b).join()
}"""

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        names = (
            "chromium",
            "chromium-browser",
            "google-chrome",
            playwright.chromium.executable_path,
        )
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            required = os.environ.get("TICKBAYES_REQUIRE_BROWSER") == "1"
            stop = pytest.fail if required else pytest.skip
            stop("no Chromium: put one on PATH, or run `.venv/bin/playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def url(browser, tmp_path_factory):
    folder, log = tmp_path_factory.mktemp("trades"), tmp_path_factory.mktemp("log") / "errors"
    (folder / "short.csv").write_bytes(SHORT)
    command = [*SERVE, "--port", "0", "--no-browser", "--data", folder]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            # A background job inherits a shell's deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as server,
    ):
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+/", line) for line in server.stdout)
            address = next(filter(None, found), None)
            assert address, log.read_text()
            yield address[0]
            server.send_signal(signal.SIGINT)
            assert server.wait(PATIENCE / 1000) == 0
            assert "Traceback" not in log.read_text()
        finally:
            server.kill()


@pytest.fixture
def new_tab(browser, url):
    """Opens tabs, and fails the test on a console error or warning, or an outside request."""
    context, faults = browser.new_context(viewport={"width": 1400, "height": 1000}), []
    context.set_default_timeout(PATIENCE)
    context.on("console", lambda m: m.type in ("error", "warning") and faults.append(m.text))
    context.on("weberror", lambda error: faults.append(str(error.error)))
    own = (url, "data:", "blob:")
    context.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))

    def open_tab():
        page = context.new_page()
        page.goto(url)
        expect(page.locator(".scrubber span")).to_contain_text(re.compile(r"Trade (?!1 )"))
        return Tab(page)

    yield open_tab
    context.close()
    assert faults == []


@pytest.fixture
def tab(new_tab):
    return new_tab()


class Tab:
    def __init__(self, page):
        self.page = page
        self.verdict, self.legend = page.locator(".verdict"), page.locator(".legend")
        self.title = page.locator(".readout .title")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def press(self, name):
        self.button(name).click()

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")

    def pick(self, label, option):
        self.page.get_by_role("combobox", name=label).click()
        self.page.get_by_role("menuitem", name=option).first.click()
        expect(self.page.get_by_role("menuitem")).to_have_count(0)

    def upload(self, name, content, button=0):
        chooser = self.page.locator("input[type=file]").nth(button)
        chooser.set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})

    def is_at(self, trade):
        expect(self.page.locator(".scrubber span")).to_contain_text(f"Trade {trade:,} of")

    def says(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def refuses(self, text):
        expect(self.page.get_by_role("alert").filter(has_text=text)).to_be_visible()

    def refuses_nothing(self):
        expect(self.page.get_by_role("alert")).to_have_count(0)

    def draws(self, ghost, curve):
        """Waits for so many points in the ghost's source and the curves'."""
        expected = ",".join(map(str, sorted([ghost, curve])))
        self.page.wait_for_function(f"({DRAWN})('height_M4') == '{expected}'")

    def stop_at(self, trade):
        self.press("Step forward")
        expect(self.button("Play")).to_be_visible()
        self.field("Position in the replay").fill(str(trade))
        self.is_at(trade)


def test_it_opens_playing_and_every_transport_control_works(tab):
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


def test_hover_and_zoom_on_the_clock(tab):
    tab.stop_at(2000)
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
    tab.page.wait_for_function(f"+({DRAWN})('height_M4').split(',')[1] < 1000")
    assert int(tab.page.evaluate(DRAWN, "height_M4").split(",")[1]) > 200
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


def test_an_upload_is_replayed_and_its_name_stays_text(tab):
    tab.upload("empty.csv", b"")
    tab.refuses("empty")
    tab.upload(f"{MARKUP}.txt", b"a,b\n1,2\n")
    tab.refuses(MARKUP)
    expect(tab.title).to_have_text("Figure 4.1 (simulated)")
    tab.upload(f"{MARKUP}.csv", SHORT)
    expect(tab.title).to_contain_text(MARKUP)
    tab.refuses_nothing()
    tab.stop_at(100)
    tab.draws(0, 100)


def test_a_file_from_the_folder_with_news_background_and_settings(tab):
    tab.pick("Trades to replay", "short.csv")
    expect(tab.title).to_contain_text("short.csv")
    tab.stop_at(100)
    tab.draws(0, 100)
    background = tab.field("Allow jumps and moving volatility")
    background.uncheck()
    tab.draws(100, 100)
    tab.press("Mark news")
    tab.type("News times", SHORT.decode().splitlines()[50].split(",")[0])
    expect(tab.legend).to_contain_text("Marked news")
    tab.press("Market and settings")
    with tab.page.expect_download() as download:
        tab.press("Save settings")
    background.check()
    tab.upload("settings.toml", download.value.path().read_bytes(), button=1)
    tab.says("Loaded, with news at")
    expect(background).not_to_be_checked()
    expect(tab.field("Tick (price units)")).not_to_have_value("")


def test_your_own_simulation(tab):
    tab.pick("Trades to replay", "Your own")
    tab.type("Trades", "-4")
    tab.press("Simulate")
    tab.refuses("trades")
    tab.type("Trades", "1100")
    tab.press("Simulate")
    tab.says("of 1,100")
