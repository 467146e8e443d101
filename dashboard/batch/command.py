"""The `batch` command: run the days, and print what they come to."""

import os
import shlex
import sys
from pathlib import Path
from textwrap import indent

import pandas as pd
from tqdm import tqdm

from ...data import Calendar, Settings, read_settings
from ...data.report import counted
from ...filtering import InputError
from ...filtering.packs import needs_compiling
from ...filtering.result import bayes_factor_name
from ..files import check_outputs
from ..marks import items_of
from ..run_options import Options, answering, calendar_of, with_options
from .pooled import pool_by_news, repeats, usual_pair
from .recipe import LEFT_OUT
from .runner import Watcher, run_batch
from .table import FAILED, day_name, has_figures, labels_of, tally

_FAILURES, _KINDS = 10, 12  # The most that are printed.


class _Terminal(Watcher):
    def __init__(self) -> None:
        # With disable=None, the bar shows on a terminal only.
        self.bar = tqdm(unit="day", leave=False, disable=None, smoothing=0)
        self._is_first = True

    def say(self, line: str) -> None:
        with self.bar.external_write_mode():
            print(line, flush=True)

    def count(self, done: int, known: int) -> None:
        if self._is_first:  # Days that were kept must not count towards the speed.
            self.bar.initial, self._is_first = done, False
        self.bar.total, self.bar.n = known, done
        self.bar.refresh()


def batch_files(
    files: list[Path], out: Path, workers: int | None, scheduler: str | None, options: Options
) -> None:
    config, calendar_file = (options[key] and Path(options[key]) for key in ("config", "calendar"))
    check_outputs({"--out": out}, {"the --config file": config, "the calendar": calendar_file})
    settings = with_options(read_settings(config) if config else Settings(), options)
    with answering():
        calendar = calendar_of(calendar_file, options)
    if needs_compiling() and not scheduler:
        print("The first start is compiling the filter; later ones skip this.", file=sys.stderr)
    terminal = _Terminal()
    try:
        with terminal.bar:
            table = run_batch(
                files,
                out,
                settings,
                calendar and calendar.only(options["event"] or ()),
                workers=workers,
                scheduler=scheduler,
                others=[path for path in (config, calendar_file) if path],
                watcher=terminal,
            )
    except KeyboardInterrupt:
        print("\nStopped. The same command goes on from the finished days.", file=sys.stderr)
        raise
    print(f"{tally(table)}, from {counted(table['file'].nunique(), 'file')}.")
    done = table[has_figures(table)]
    doubts = *_about_repeats(done), *_about_news(done, settings, calendar)
    print(*doubts, *_pooled(table), f"\nWrote {out}", sep="\n")
    if len(done):
        folder = shlex.quote(_folder_of([*files, out.parent]))
        print(f"See it as a calendar under Many days: tickbayes serve --data {folder}")
    sys.stdout.flush()
    if len(failed := table[table["status"] == FAILED]):
        raise InputError(_failures(failed, out))


def _folder_of(paths: list[Path]) -> str:
    """The one that holds them all, if it is here. A wider one is for the user to offer."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    if not all(path.is_relative_to(Path.cwd()) for path in whole):
        return "FOLDER"
    return os.path.relpath(os.path.commonpath(whole))


def _about_repeats(done: pd.DataFrame) -> list[str]:
    if not (count := int((is_repeat := repeats(done)).sum())):
        return []
    first = day_name(done[is_repeat].to_dict("records")[0])
    return [f"Rows that repeat a day: {count:,}, such as {first}. The sums count each."]


def _about_news(done: pd.DataFrame, settings: Settings, calendar: Calendar | None) -> list[str]:
    """Why days that count as having no news may have had some."""
    quiet, lines = done[done["news"] == ""], []
    if count := int(done["notes"].str.contains(LEFT_OUT).sum()):
        lines.append(f"On {counted(count, 'day')}, news was left out; see the column notes.")
    elif len(quiet) == len(done) > 0 and (calendar or items_of(settings.news)):
        lines.append("None of the news falls on these days.")
    if calendar and len(calendar.time):
        first, last = map(str, calendar.time[[0, -1]].astype("M8[ns]").astype("M8[D]"))
        if count := int((~quiet["date"].between(first, last)).sum()):
            lines.append(
                f"{calendar.title} runs from {first} to {last}, which leaves "
                f"{counted(count, 'day')} outside it, counted as having no news."
            )
    return lines


def _pooled(table: pd.DataFrame) -> list[str]:
    favoured, against = usual_pair(table)
    if favoured == against or not has_figures(table).any():
        return []
    pooled = pool_by_news(table, favoured, against)
    shown = pooled if len(pooled) <= _KINDS else pd.concat([pooled[: _KINDS - 2], pooled[-2:]])
    shown = shown.rename(columns={"log_bayes_factor": "sum"}).drop(columns="with_other_news")
    text = shown.rename_axis(None).to_string(float_format="{:.2f}".format, na_rep="")
    more = f", for {len(shown)} of {len(pooled)} groups" * (len(shown) < len(pooled))
    name, labels = bayes_factor_name(favoured, against), labels_of(table)
    question = f"{labels[favoured]} against {labels[against]}."
    return [f"\n{question}\nThe days' ln {name} by kind of news{more}:", indent(text, "  ")]


def _failures(failed: pd.DataFrame, out: Path) -> str:
    """One line for each cause, so that a common one hides no other."""
    causes = failed["reason"].str.replace(r"\d+", "", regex=True)
    lines = [
        f"  {day_name(first)}{f', and {len(rest):,} like it' * bool(rest)}: {first['reason']}"
        for first, *rest in (r.to_dict("records") for _, r in failed.groupby(causes, sort=False))
    ]
    more = ["  And more, for other reasons."] * (len(lines) > _FAILURES)
    return "\n".join([f"{counted(len(failed), 'row')} of {out} failed:", *lines[:_FAILURES], *more])
