"""The `drift` and `drift-study` commands: print what was found, and write what was asked for."""

from functools import partial
from pathlib import Path
from textwrap import fill

from ...data.drift import STUDIES, read_observations, replicate
from ...data.drift.carry import read_lags
from ...filtering import InputError
from ...filtering.drift import DriftSettings, compare_drifts
from ...filtering.drift.candidates import list_candidates, read_set
from ..files import check_outputs
from ..labels import keys_called
from ..run_options import Options, answering
from ..tables import Summary, write_table
from ..terminal import progress_bar, write_outputs
from .exports import DriftFiles, write_figure
from .summary import extent, study_summary, summaries

_OUTPUTS = ("--out", "--curves", "--figure", "--report")
_bar = partial(progress_bar, delay=0.5)


def drift_file(
    file: Path, options: Options, covariate_file: Path | None, *outputs: Path | None
) -> None:
    names, covariates = list(options["series"]), list(options["covariates"])
    settings = _settings(options)
    list_candidates(list(dict.fromkeys(covariates)), settings)  # Refused before any reading.
    if options["show"] not in (None, *names):
        raise InputError(f"--show takes one of the series: {', '.join(names)}")
    check_outputs(
        dict(zip(_OUTPUTS, outputs, strict=True)),
        {"the data": file, "the covariates": covariate_file},
    )
    with answering():
        observations = read_observations(
            file,
            options["time"],
            names,
            covariates,
            lag=read_lags(options["lag"] or (), covariates),
            covariate_file=covariate_file,
            **{name: options[name] for name in ("day_first", "decimal_comma", "sheet")},
        )

    print(f"{observations.title}: {extent(observations)}", flush=True)
    with _bar(unit=" series") as progress:
        result = compare_drifts(observations, settings, progress)
    print(*(f"  {note}" for note in result.notes()), sep="\n")
    shown = options["show"] or (names[0] if len(names) == 1 else None)
    for summary in summaries(result, shown):
        _print(summary)
    if shown:
        print(f"\n{result.verdict(shown)}", flush=True)
    with _bar(unit=" series") as progress:
        files = DriftFiles(result, shown or result.clearest(), progress=progress)
        write_outputs(outputs, (files.table, files.curves, files.figure, files.report))


def run_study(
    name: str, seed: int, replications: int | None, out: Path | None, figure: Path | None
) -> None:
    if name not in STUDIES:
        raise InputError(f"there is no study {name!r:.60}; choose one of {', '.join(STUDIES)}")
    if replications is not None and STUDIES[name] is not replicate:
        raise InputError("--replications goes with the study section-7.1")
    if figure and name != "convergence":
        raise InputError("--figure goes with the study convergence")
    check_outputs({"--out": out, "--figure": figure}, {})
    run = STUDIES[name] if replications is None else partial(replicate, count=replications)
    with _bar(unit=" ") as progress:
        study = run(seed, progress)
    _print(study_summary(study))
    write_outputs([out], [partial(write_table, study.table)])
    if figure:
        from .figure import draw_convergence  # Matplotlib is slow to import.

        write_outputs([figure], [partial(write_figure, draw_convergence(study))])


def _settings(options: Options) -> DriftSettings:
    given = {name: options.get(name) for name in DriftSettings.model_fields}
    given["sets"] = [read_set(text, options["covariates"]) for text in options["sets"] or ()]
    given["diffusion"] = given["diffusion"] and given["diffusion"].lower()
    if given["prior_sd"] is not None and (given["drift_width"] or given["effect_width"]):
        raise InputError("--prior-sd replaces --drift-width and --effect-width; give one kind")
    with keys_called({key: f"--{key.replace('_', '-')}" for key in given}):
        return DriftSettings(**{key: v for key, v in given.items() if v not in (None, (), [])})


def _print(summary: Summary) -> None:
    table = summary.frame.to_string(index=False)
    print("", summary.title, fill(summary.about, 100), table, sep="\n")
