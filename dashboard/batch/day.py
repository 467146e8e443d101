"""A worker's two tasks: to list the days of a file, and to run one of them as `run` would."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from ...data import Question, Source, TradeFile, make_tape, read_rows
from ...data.split import pieces_of
from ...filtering import InputError, Result, compare
from ..run_options import answer_text
from .inputs import checksum, read_input
from .recipe import Recipe
from .table import APPROXIMATE, FAILED, OK, kinds_text, settings_text

Row = dict[str, Any]  # By the table's columns. It can be stored as JSON.
_last = threading.local()


class Sent(NamedTuple):
    """A file, as a worker gets it."""

    name: str
    checksum: str
    content: Path | bytes  # Bytes for a worker that may not share the disk.


def list_days(recipe: Recipe, trades: Sent) -> list[Row]:
    """Each has the `source` that picks it. Those with no status are yet to be run."""
    whole: Row = {}
    with _recording_failure(whole):
        (file,) = _opened(trades)
        return [
            {"source": source.model_dump(exclude_defaults=True), "symbol": symbol, "date": date}
            | (failure(error) if error else {})
            for source, symbol, date, error in pieces_of(file, recipe.settings.source)
        ]
    return [whole]


def run_day(recipe: Recipe, source: Row, threads: int | None, *files: Sent) -> Row:
    """The files are the trades, and perhaps their quotes."""
    row: Row = {}
    with _recording_failure(row):
        trades, *quotes = _opened(*files)
        picked = Source(**source)
        rows = read_rows(trades, source=picked, quotes=quotes[0] if quotes else None)
        settings, left_out = recipe.settings_for(rows, picked)
        tape = make_tape(rows, settings, files[0].name)
        row |= {"trades": len(tape.trades), "news": kinds_text(tape.periods)}
        row["settings"] = settings_text(settings)
        with threadpool_limits(1, "blas"):  # As the commands have it, and a cluster may not.
            row |= _figures(compare(tape.trades, settings, threads=threads), left_out)
    return row


def failure(error: BaseException) -> Row:
    if isinstance(error, Question):
        reason = f"{error}. Answer with {answer_text(error)}"
    elif isinstance(error, MemoryError):
        reason = "there is not enough memory; use fewer workers, fewer trades or a smaller grid"
    elif isinstance(error, InputError):
        reason = str(error)
    else:
        reason = f"the run failed ({type(error).__name__}: {error})"
    return {"status": FAILED, "reason": " ".join(reason.split())}


@contextmanager
def _recording_failure(row: Row) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Even a fault of ours must not cost the other days.
        row |= failure(error)


def _opened(*files: Sent) -> list[TradeFile]:
    """The last task's files stay parsed, since the next is likely to be their next day."""
    before = getattr(_last, "files", {})
    _last.files = kept = {file[:2]: before[file[:2]] for file in files if file[:2] in before}
    del before  # They may be large.
    for name, expected, content in files:
        if (name, expected) not in kept:
            content = read_input(content) if isinstance(content, Path) else content
            if checksum(content) != expected:
                raise InputError(f"{name} changed while the batch was running; run it again")
            kept[name, expected] = TradeFile(content, name)
    return [kept[file[:2]] for file in files]


def _figures(result: Result, left_out: list[str]) -> Row:
    accuracy, last = result.accuracy, result.to_frame().iloc[-1]
    assert accuracy is not None
    notes = [*left_out, *result.notes()]
    is_approximate = bool((accuracy.error > accuracy.goal).any())
    stated = notes.pop() if accuracy.error.any() else ""  # The last note gives the error.
    is_bounded = not (accuracy.trimming > accuracy.goal).any()
    return {
        "status": APPROXIMATE if is_approximate else OK,
        "reason": stated * is_approximate,
        "error": float(f"{accuracy.error.max():.2g}") if is_bounded else None,
        "notes": " ".join(notes),
        **{
            column: float(last[column])
            for each in result.candidates
            for column in (f"log_evidence_{each.name}", f"probability_{each.name}")
        },
    }
