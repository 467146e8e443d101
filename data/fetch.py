"""A day of trades from Binance's public archive. Nothing else in tickbayes uses the network."""

import datetime
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, cast

from ..filtering import Cancelled, InputError
from . import unpack
from .spelling import read_day

ARCHIVE = "https://data.binance.vision"
MARKETS = {"spot": "spot", "futures": "futures/um"}
_FIRST_DAY = datetime.date(2017, 7, 1)  # Binance opened that month.
_TIMEOUT = 30  # Seconds of silence from the server.
_CHECKSUM_BYTES, _CHUNK = 10**6, 1 << 16  # Room for a proxy's page, which gets its own message.

Progress = Callable[[int, int | None], object]  # The bytes so far, and in all if that is known.


def fetch_day(
    symbol: str,
    date: str | datetime.date,
    market: str = "spot",
    *,
    progress: Progress = lambda done, total: None,
    stopped: Callable[[], bool] = lambda: False,
    archive: str | None = None,
    cache: Path | None = None,
) -> Path:
    """The path of that UTC day's aggregate trades. A day in the cache needs no network."""
    symbol, day = _symbol(symbol), _day(date)
    if market not in MARKETS:
        raise InputError(f"the market is {' or '.join(MARKETS)}, not {market!r:.60}")
    archive = (archive or os.environ.get("TICKBAYES_ARCHIVE") or ARCHIVE).rstrip("/")
    if not re.match(r"https?://[^/\s]+", archive):
        raise InputError(f"the archive's address must start with http:// or https://: {archive!r}")
    name = f"{symbol}-aggTrades-{day}.zip"
    path = _folder(cache, archive) / market / name
    checksum = path.with_name(f"{name}.CHECKSUM")
    with suppress(OSError):
        if _digest(path) == _stated_digest(checksum.read_bytes()):
            return path

    url = f"{archive}/data/{MARKETS[market]}/daily/aggTrades/{symbol}/{name}"
    with _explained(archive, f"{market} trades of {symbol} on {day}", path.parent):
        stated = BytesIO()
        _download(f"{url}.CHECKSUM", _Sink(stated, _CHECKSUM_BYTES, None, stopped))
        if not (digest := _stated_digest(stated.getvalue())):
            raise InputError(f"{url}.CHECKSUM holds no SHA-256 checksum, so nothing was fetched")
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".fetching-", dir=path.parent) as scratch:
            part = Path(scratch, name)
            with part.open("wb") as file:
                _download(url, _Sink(file, unpack.MAX_BYTES, progress, stopped))
            if _digest(part) != digest:
                raise InputError(f"the download of {name} does not match its checksum; try again")
            checksum.write_bytes(stated.getvalue())
            part.replace(path)
    return path


class _Sink:
    """Both the file that pooch writes to and its progress bar, which is told the total size."""

    def __init__(
        self, file: BinaryIO, limit: int, progress: Progress | None, stopped: Callable[[], bool]
    ) -> None:
        self._file, self._limit, self._progress, self._stopped = file, limit, progress, stopped
        self.total = self._done = 0

    def check(self) -> None:
        if self._stopped():
            raise Cancelled
        if max(self.total, self._done) > self._limit:
            raise InputError(f"the archive's file is over the limit of {self._limit:,} bytes")

    def write(self, chunk: bytes) -> None:
        self._done += len(chunk)
        self.check()
        self._file.write(chunk)
        if self._progress:
            self._progress(self._done, self.total or None)

    def flush(self, *_: object) -> None:
        """pooch's own count is in whole chunks, so it is passed over for the one in `write`."""

    update = reset = close = flush


def _download(url: str, sink: _Sink) -> None:
    from pooch import HTTPDownloader  # Imported here, so that other commands do not wait for it.

    sink.check()
    both = cast(Any, sink)
    HTTPDownloader(progressbar=both, chunk_size=_CHUNK, timeout=_TIMEOUT)(url, both, None)


@contextmanager
def _explained(archive: str, what: str, folder: Path) -> Iterator[None]:
    from requests import exceptions

    try:
        yield
    except exceptions.HTTPError as error:
        status = error.response.status_code if error.response is not None else None
        if status == 404:
            raise InputError(
                f"the archive has no {what}; check the symbol and the market, and note that a day "
                "appears only on the day after"
            ) from None
        raise InputError(f"{archive} answered with HTTP status {status}; try later") from None
    except (exceptions.ConnectionError, exceptions.Timeout):
        raise InputError(f"cannot reach {archive}; check the network, and try again") from None
    except exceptions.InvalidURL:
        raise InputError(f"{archive!r} is not a valid address") from None
    except exceptions.RequestException:
        raise InputError(f"the download of the {what} broke off; try again") from None
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None


def _symbol(text: str) -> str:
    symbol = re.sub(r"(?<=\w)[/ -](?=\w)", "", text.strip().upper(), count=1)
    if not re.fullmatch(r"[A-Z0-9]{2,24}(_[A-Z0-9]{1,8})?", symbol):
        raise InputError(f"{text!r:.60} is not a symbol such as BTCUSDT")
    return symbol


def _day(given: str | datetime.date) -> datetime.date:
    day = read_day(given if isinstance(given, str) else f"{given:%Y-%m-%d}")
    if day >= datetime.datetime.now(datetime.UTC).date():
        raise InputError(f"{day} is not over yet in UTC, and a day appears only on the day after")
    if day < _FIRST_DAY:
        raise InputError(f"the archive has nothing before {_FIRST_DAY:%B %Y}, so not {day}")
    return day


def _folder(cache: Path | None, archive: str) -> Path:
    """Another archive's files never stand in for Binance's own."""
    from pooch import os_cache

    root = Path(cache or os.environ.get("TICKBAYES_CACHE") or os_cache("tickbayes")).expanduser()
    is_own = archive == ARCHIVE
    return root / ("binance" if is_own else hashlib.sha256(archive.encode()).hexdigest()[:12])


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stated_digest(content: bytes) -> str | None:
    found = re.match(rb"\s*([0-9a-f]{64})\b", content.lower())
    return found[1].decode() if found else None
