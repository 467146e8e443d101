"""What the commands share: a progress bar, and writing the files that were asked for."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from .files import Writer, writing


@contextmanager
def progress_bar(**look: Any) -> Iterator[Callable[[int, int | None], None]]:
    """Gives a function to tell how much is done, of how much. It shows on a terminal only."""
    with tqdm(leave=False, disable=None, **look) as bar:

        def progress(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield progress


def write_outputs(paths: Iterable[Path | None], writers: Iterable[Writer]) -> None:
    for path, write in zip(paths, writers, strict=True):
        if path:
            with writing(path) as file:
                write(file, path)
            tqdm.write(f"Wrote {path}")
