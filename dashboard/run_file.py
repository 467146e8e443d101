"""The `run` command: filter a file, print what was found, and write what was asked for."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from ..data import NewsPeriod, Settings, Tape, read_settings
from ..filtering import InputError, Plan, Result, Trades, run_in_steps
from ..filtering.explain.in_use import idle_priors
from ..filtering.packs import needs_compiling
from . import exports
from .files import check_outputs, is_stream, same_file
from .findings import Findings
from .run_options import Inputs, Options, load_tape, with_options
from .run_summary import summary
from .terminal import write_outputs

_SHOWN = 20  # News periods.


class Outputs(NamedTuple):
    table: Path | None
    dropped: Path | None
    figure: Path | None
    settings: Path | None
    report: Path | None
    releases: Path | None


_OPTIONS = ("--out", "--dropped", "--figure", "--save-settings", "--report", "--releases")
_INPUTS = ("the trades", "the --config file", "the quotes", "the calendar")


def run_file(inputs: Inputs, options: Options, outputs: Outputs) -> None:
    config = inputs.config
    saved = read_settings(config) if config else Settings()
    settings = with_options(saved, options)
    outputs = outputs._replace(settings=outputs.settings or _beside(outputs.table))
    # Repeating a run from its own saved settings leaves that file alone, and it must stay true.
    repeating = bool(config and outputs.settings and same_file(config, outputs.settings))
    if repeating:
        outputs = outputs._replace(settings=None)
    check_outputs(
        dict(zip(_OPTIONS, outputs, strict=True)), dict(zip(_INPUTS, inputs, strict=True))
    )
    tape, settings = load_tape(inputs, settings, options)

    if outputs.releases and not tape.periods:
        raise InputError("--releases needs news; mark some with --news or --calendar")

    def check_plan(plan: Plan) -> None:
        if repeating and settings.replace(**plan.pinned()) != saved:
            raise InputError(
                f"this run's settings differ from {config}, and saving them would overwrite it; "
                "name another file with --save-settings"
            )

    print(tape.title, *(f"  {line}" for line in _about(tape)), sep="\n", flush=True)
    result = _filter(tape.trades, settings, check_plan)
    findings = Findings(tape, settings, result, bool(inputs.quotes))
    print(f"\n{summary(result)}\n\n{result.verdict()}", flush=True)
    print(*filter(None, [findings.placebo, *result.notes(), *idle_priors(settings)]), sep="\n")

    writers: tuple[exports.Export, ...] = (
        exports.export_results,
        exports.export_dropped,
        exports.export_figure,
        exports.export_settings,
        exports.export_report,
        exports.export_releases,
    )
    if any(outputs):
        print()
    write_outputs(outputs, (partial(export, findings) for export in writers))
    if outputs.figure or outputs.report:
        _warn_of_boxes([tape.title, *(c.label for c in (*result.candidates, *tape.periods))])


def _warn_of_boxes(texts: list[str]) -> None:
    from .figure import lacking_letters  # Matplotlib is slow to import.

    if letters := lacking_letters("".join(texts)):
        print(f"The figure's font lacks {letters:.20}, so it has boxes in their place.")


def _about(tape: Tape) -> list[str]:
    periods = [_about_period(period) for period in tape.periods]
    more = [f"And {len(periods) - _SHOWN:,} more news periods."] if periods[_SHOWN:] else []
    return [*tape.notes, *periods[:_SHOWN], *more]


def _about_period(period: NewsPeriod) -> str:
    figures = [f" {event.figures}" for event in period.events if event.figures]
    return ".".join(
        [f"{period.label}: trades {period.first + 1:,} to {period.last + 1:,}", *figures, ""]
    )


def _beside(table: Path | None) -> Path | None:
    """day.settings.toml, for day.csv or day.csv.gz."""
    if table is None or is_stream(table):
        return None
    stem = Path(table.stem).stem if table.suffix.lower() == ".gz" else table.stem
    return table.parent / f"{stem}.settings.toml"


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
