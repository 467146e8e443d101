"""Fixtures that serve the real page on loopback, and drive it in Chromium."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 90_000  # Milliseconds. Only a fault reaches it, though the kernels may have to compile.
TREASURY = Path(__file__).parent / "cases" / "treasury.csv"
SHORT = "".join(TREASURY.read_text().splitlines(keepends=True)[:151]).encode()
MARKUP = "<img src=x onerror=console.error(1)>"
SERVE = [sys.executable, "-c", "from tickbayes.dashboard.cli import main; main()", "serve"]
# How many points the ghost and the curve of a slot have, in the plot of Bayes factors.
DRAWN = """slot => {
    const lines = [...Bokeh.documents[0].all_models].filter(m => m.data_source?.tags[1] == "height")
    lines.sort((a, b) => a.glyph.line_alpha.value - b.glyph.line_alpha.value)
    return lines.map(line => line.data_source.data.ys[slot].length).join()
}"""

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    """Not for the session, as its event loop would stop other tests from running their own."""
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


class Archive(BaseHTTPRequestHandler):
    """Sends half of a zip file, and the rest once the server's `go_on` is set."""

    def do_GET(self):
        body = self.server.files.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2])
        if self.path.endswith(".zip"):
            self.server.go_on.wait(PATIENCE / 1000)
        self.wfile.write(body[len(body) // 2 :])

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def archive():
    """Stands in for Binance's, so that no page under test can reach the real one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Archive) as server:
        server.files, server.go_on = {}, threading.Event()
        server.handle_error = lambda *_: None  # A client that stops reading is expected.
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.go_on.set()
        server.shutdown()


@pytest.fixture(scope="session")
def url(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trades")
    (folder / "short.csv").write_bytes(SHORT)
    command = [*SERVE, "--port", "0", "--no-browser", "--data", folder]
    environment = {
        "TICKBAYES_ARCHIVE": f"http://127.0.0.1:{archive.server_port}",
        "TICKBAYES_CACHE": str(tmp_path_factory.mktemp("cache")),
        "no_proxy": "127.0.0.1",
    }
    with serving(command, tmp_path_factory, environment) as address:
        yield address


@contextmanager
def serving(command, tmp_path_factory, environment=None):
    """Gives the server's address. It must stop on Ctrl-C, having logged no exception."""
    log = tmp_path_factory.mktemp("log") / "errors"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env=os.environ | (environment or {}),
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

    def open_tab(path=""):
        page = context.new_page()
        page.goto(url + path)
        if path:  # What comes before the first frame is lost.
            expect(page.locator(".readout .title")).not_to_be_empty()
        else:
            expect(page.locator(".scrubber span")).to_contain_text(re.compile(r"^\w+ (?!1 )"))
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

    def upload(self, name, content, button="Open a trade file"):
        chooser = self.page.locator("label", has_text=button).locator("input[type=file]")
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
        """Waits for so many points in M4's ghost and curve."""
        self.page.wait_for_function(f"({DRAWN})(3) == '{ghost},{curve}'")

    def holds(self, column, condition):
        """Waits until the source with this column meets a condition on `data`, in JavaScript."""
        sources = f"[...Bokeh.documents[0].all_models].filter(model => model.data?.{column})"
        self.page.wait_for_function(f"{sources}.some(({{data}}) => {condition})")

    def stop_at(self, trade):
        self.press("Step forward")
        expect(self.button("Play")).to_be_visible()
        self.field("Position in the replay").fill(str(trade))
        self.is_at(trade)
