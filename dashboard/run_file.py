"""The `run` command: filter a file, print what was found, and write what was asked for."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from ..data import Settings, mark_news, read_settings, read_trades, settings_toml
from ..filtering import InputError, Plan, Result, Trades, run_in_steps
from ..filtering.packs import needs_compiling
from .files import check_csv_name, check_outputs, is_stream, same_file, write_csv, write_text


class Outputs(NamedTuple):
    table: Path | None
    figure: Path | None
    settings: Path | None


def run_file(
    source: Path, config: Path | None, news: Sequence[str], minutes: float | None, outputs: Outputs
) -> None:
    saved = read_settings(config) if config else Settings()
    settings = _with_news(saved, news, minutes)
    outputs = outputs._replace(settings=outputs.settings or _beside(outputs.table))
    # Repeating a run from its own saved settings leaves that file alone, and it must stay true.
    repeating = bool(config and outputs.settings and same_file(config, outputs.settings))
    if repeating:
        outputs = outputs._replace(settings=None)
    _check(outputs, source, config)

    def check_plan(plan: Plan) -> None:
        if repeating and _pinned(settings, plan) != saved:
            raise InputError(
                f"this run's settings differ from {config}, and saving them would overwrite it; "
                "name another file with --save-settings"
            )

    tape = mark_news(read_trades(source), settings.news)
    print(tape.title, *(f"  {note}" for note in tape.notes), sep="\n")
    for period in tape.periods:
        if period.kind == "Marked":
            print(f"  {period.label}: trades {period.first + 1:,} to {period.last + 1:,}.")
    sys.stdout.flush()
    result = _filter(tape.trades, settings, check_plan)
    print(f"\n{_report(result)}")

    if outputs.table:
        write_csv(result.to_frame(), outputs.table)
    if outputs.settings:
        write_text(settings_toml(_pinned(settings, result.plan)), outputs.settings)
    if outputs.figure:
        from .figure import write_figure  # Matplotlib is slow to import.

        write_figure(tape, result, outputs.figure)
    if any(outputs):
        print("", *(f"Wrote {path}" for path in outputs if path), sep="\n")


def _with_news(settings: Settings, times: Sequence[str], minutes: float | None) -> Settings:
    news = {"times": tuple(dict.fromkeys([*settings.news.times, *times]))}
    return settings.replace(news=news if minutes is None else {**news, "minutes": minutes})


def _pinned(settings: Settings, plan: Plan) -> Settings:
    return settings.replace(**plan.pinned())


def _beside(table: Path | None) -> Path | None:
    """day.settings.toml, for day.csv or day.csv.gz."""
    if table is None or is_stream(table):
        return None
    stem = Path(table.stem).stem if table.suffix.lower() == ".gz" else table.stem
    return table.parent / f"{stem}.settings.toml"


def _check(outputs: Outputs, source: Path, config: Path | None) -> None:
    if outputs.table:
        check_csv_name(outputs.table)
    if outputs.figure:
        from .figure import check_figure_name

        check_figure_name(outputs.figure)
    roles = {
        "--out": outputs.table,
        "--figure": outputs.figure,
        "--save-settings": outputs.settings,
    }
    check_outputs(roles, {"the trades": source, "the --config file": config})


def _filter(trades: Trades, settings: Settings, check_plan: Callable[[Plan], None]) -> Result:
    if needs_compiling():
        print("The first start is compiling the filter; later ones skip this.", file=sys.stderr)
    result = None
    # With disable=None, the bar shows on a terminal only.
    with tqdm(desc="Planning", total=len(trades), unit=" trades", leave=False, disable=None) as bar:
        for step in run_in_steps(trades, settings):
            if result is None or step.plan != result.plan:
                check_plan(step.plan)
                bar.set_description("Refining" if result else "Filtering", refresh=False)
                bar.reset()
            bar.update(len(step.trades) - bar.n)
            result = step
    assert result is not None
    return result


def _report(result: Result) -> str:
    parts = [
        ["Candidates:", *(f"  {candidate.label}" for candidate in result.candidates)],
        [result.summary().reset_index().to_string(index=False)],
        [result.verdict(), *result.notes()],
    ]
    if result.plan.choices:
        choices = [f"  {c.key} = {c.text} ({c.reason})" for c in result.plan.choices]
        parts.insert(0, ["Chosen automatically, by looking at the whole file:", *choices])
    return "\n\n".join("\n".join(lines) for lines in parts)
