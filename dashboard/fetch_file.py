"""The `fetch` command: download a day, and print where it is."""

from pathlib import Path

from tqdm import tqdm

from ..data import fetch_day


def fetch_file(
    symbol: str, date: str, market: str, archive: str | None, cache: Path | None
) -> None:
    with tqdm(desc="Fetching", unit="B", unit_scale=True, leave=False, disable=None) as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        path = fetch_day(symbol, date, market, progress=show, archive=archive, cache=cache)
    print(path)  # Alone, so that the shell can hand it to `run`.
