"""The `fetch` command: download a day, and print where it is."""

from pathlib import Path

from ..data import fetch_day
from .terminal import progress_bar


def fetch_file(
    symbol: str, date: str, market: str, archive: str | None, cache: Path | None
) -> None:
    with progress_bar(desc="Fetching", unit="B", unit_scale=True) as progress:
        path = fetch_day(symbol, date, market, progress=progress, archive=archive, cache=cache)
    print(path)  # Alone, so that the shell can hand it to `run`.
