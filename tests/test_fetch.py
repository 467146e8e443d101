"""Only ever against a server of these tests' own, on loopback."""

import datetime
import hashlib
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from zipfile import ZipFile

import pytest

from tickbayes.dashboard import cli
from tickbayes.data import fetch_day, read_trades, unpack
from tickbayes.filtering import Cancelled, InputError

NAME = "BTCUSDT-aggTrades-2024-03-08"
SPOT = f"/data/spot/daily/aggTrades/BTCUSDT/{NAME}.zip"
FUTURES = SPOT.replace("spot", "futures/um")


def zipped(price):
    """Made-up trades in the archive's layout, uncompressed so that they come in several chunks."""
    rows = (
        f"{n},{price + n % 2}.00,0.5,{n},{n},{1709856000000 + n},{n % 2 == 0},True\n"
        for n in range(4000)
    )
    content = BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr(f"{NAME}.csv", "".join(rows))
    return content.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        answer = self.server.files.get(self.path, 404)
        body = b"" if isinstance(answer, int) else answer
        self.send_response(answer if isinstance(answer, int) else 200)
        if self.server.sizes:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def archive(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.asked, server.cut, server.sizes = {}, [], None, True
    server.handle_error = lambda *_: None  # A client that stops reading is expected.
    for path, content in {SPOT: zipped(60_000), FUTURES: zipped(61_000)}.items():
        checksum = f"{hashlib.sha256(content).hexdigest()}  {NAME}.zip\n"
        server.files |= {path: content, f"{path}.CHECKSUM": checksum.encode()}
    monkeypatch.setenv("TICKBAYES_ARCHIVE", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("TICKBAYES_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def kept(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_day_is_fetched_once_with_progress_and_can_be_read(archive):
    steps = []
    path = fetch_day(" btc/usdt", "2024-03-08", progress=lambda *step: steps.append(step))
    size = len(archive.files[SPOT])
    assert path.read_bytes() == archive.files[SPOT]
    assert len(steps) > 1 and steps == sorted(steps) and steps[-1] == (size, size)
    trades = read_trades(path).trades
    assert len(trades) == 4000 and trades.factors["side"][:2].tolist() == [0, 1]
    assert fetch_day("BTCUSDT", datetime.date(2024, 3, 8)) == path
    assert archive.asked == [f"{SPOT}.CHECKSUM", SPOT]


def test_markets_are_kept_apart_and_a_damaged_copy_is_fetched_again(archive):
    spot, futures = (fetch_day("BTCUSDT", "2024-03-08", market) for market in ("spot", "futures"))
    assert futures.read_bytes() == archive.files[FUTURES]
    spot.write_bytes(b"damaged")
    assert fetch_day("BTCUSDT", "2024-03-08").read_bytes() == archive.files[SPOT]


@pytest.mark.parametrize(
    ("files", "cut", "message"),
    [
        ({f"{SPOT}.CHECKSUM": 404}, None, "has no spot trades of BTCUSDT on 2024-03-08"),
        ({SPOT: 503}, None, "status 503"),
        ({SPOT: b"other bytes"}, None, "does not match its checksum"),
        ({f"{SPOT}.CHECKSUM": b"<html>Sign in</html>"}, None, "no SHA-256"),
        ({f"{SPOT}.CHECKSUM": b"<html>" * 1000}, None, "no SHA-256"),
        ({}, 100_000, "broke off"),
    ],
)
def test_a_failure_gets_a_message_and_leaves_nothing(archive, tmp_path, files, cut, message):
    archive.files |= files
    archive.cut = cut
    with pytest.raises(InputError, match=message):
        fetch_day("BTCUSDT", "2024-03-08")
    assert not kept(tmp_path)


@pytest.mark.parametrize("sizes", [True, False])
def test_the_size_is_limited_whether_or_not_the_server_states_it(
    archive, tmp_path, monkeypatch, sizes
):
    archive.sizes = sizes
    monkeypatch.setattr(unpack, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="over the limit"):
        fetch_day("BTCUSDT", "2024-03-08")
    assert not kept(tmp_path)


def test_a_download_can_be_cancelled(tmp_path):
    steps = []
    with pytest.raises(Cancelled):
        fetch_day(
            "BTCUSDT",
            "2024-03-08",
            progress=lambda *s: steps.append(s),
            stopped=lambda: bool(steps),
        )
    assert len(steps) == 1 and not kept(tmp_path)


def test_no_network():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, but not listening.
        with pytest.raises(InputError, match=r"cannot reach http://127.0.0.1"):
            fetch_day(
                "BTCUSDT", "2024-03-08", archive=f"http://127.0.0.1:{closed.getsockname()[1]}"
            )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (("../BTC", "2024-03-08"), "not a symbol"),
        (("", "2024-03-08"), "not a symbol"),
        (("BTCUSDT", "2024-02-30"), "not a date"),
        (("BTCUSDT", "03/08/2024"), "day or the month first"),
        (("BTCUSDT", "2200-01-01"), "not over yet"),
        (("BTCUSDT", "2013-10-09"), "nothing before"),
        (("BTCUSDT", "2024-03-08", "options"), "spot or futures"),
    ],
)
def test_bad_requests_are_refused_before_any_is_sent(archive, given, message):
    with pytest.raises(InputError, match=message):
        fetch_day(*given)
    assert not archive.asked


def test_the_command_prints_only_the_path(archive, monkeypatch, capsys):
    words = ["tickbayes", "fetch", "BTCUSDT", "2024-03-08", "--market", "futures"]
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(SystemExit, match="0"):
        cli.main()
    with open(capsys.readouterr().out.strip(), "rb") as file:
        assert file.read() == archive.files[FUTURES]
