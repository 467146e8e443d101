"""The sidebar's Share section: a link, downloads, and the settings file."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Any

import panel_material_ui as pmui

from ....data.settings import salvage_settings
from ....filtering import Cancelled, InputError
from ... import exports
from ...findings import Findings, saved_settings
from ...labels import file_stem
from ...link import Place, write_link
from ...loader import Loader
from ...origin import Files
from ...replay import Replay
from ...threads import in_thread
from ..attempt import Attempt
from ..courier import Courier
from ..fields import Upload
from ..parts import FIELD, Notes, button, column, row

_FILES: dict[str, tuple[exports.Export, str]] = {
    "Report (HTML)": (exports.export_report, "report.html"),
    "Results (CSV)": (exports.export_results, "results.csv"),
    "Results (Parquet)": (exports.export_results, "results.parquet"),
    "Releases (CSV)": (exports.export_releases, "releases.csv"),
    "Figure (PNG)": (exports.export_figure, "figure.png"),
    "Figure (SVG)": (exports.export_figure, "figure.svg"),
    "Figure (PDF)": (exports.export_figure, "figure.pdf"),
}
_WHOLE = "Files cover all the trades, wherever the playhead is."
_SETTINGS = "Saved settings give the same numbers with tickbayes run --config."
_POLL_SECONDS = 0.2


def share_section(loader: Loader, data: Path | None) -> Any:
    return column(_link(loader.replay, data), _downloads(loader.replay), _settings(loader))


def _link(replay: Replay, data: Path | None) -> Any:
    attempt, courier = Attempt(replay), Courier()

    async def make(_: Any) -> str:
        courier.show_link("")
        loaded, position = replay.loaded, replay.playhead.position
        place = Place(position, replay.against, replay.axis)
        courier.show_link(await in_thread(lambda: write_link(loaded, place, data), "linking"))
        return f"It opens these trades and settings, paused at trade {position:,}."

    def outdated(*_: Any) -> None:
        attempt.clear()
        courier.show_link("")

    replay.param.watch(outdated, ["tape", "settings", "against", "axis"])
    return column(button("Copy a link", lambda: attempt.start(make)), courier, attempt.layout)


def _downloads(replay: Replay) -> Any:
    attempt, courier = Attempt(replay), Courier()
    kind = pmui.Select(label="File", options=list(_FILES), value=next(iter(_FILES)), **FIELD)

    def download() -> None:
        export, ending = _FILES[kind.value]
        attempt.start(lambda _: _send(replay, attempt, courier, export, ending))

    controls = row(kind, button("Download", download, align="center"))
    return column(controls, Notes(_WHOLE).pane, courier, attempt.layout)


def _settings(loader: Loader) -> Any:
    replay, attempt, courier = loader.replay, Attempt(loader.replay), Courier()

    async def save(_: Any) -> None:
        # Not `replay.plan`, which may still be that of the settings before.
        findings = None if replay.error else await _finished(replay, attempt)
        text = findings.settings_text if findings else _unpinned(replay)
        await courier.deliver(text.encode(), "settings.toml")

    async def load(content: bytes, name: str) -> str:
        settings, problems = await in_thread(lambda: salvage_settings(content, name))
        said = await loader.apply(settings)
        if problems:
            raise InputError(f"{said} These were left out: {'; '.join(problems)}")
        return said

    def received(content: bytes, name: str) -> None:
        attempt.start(lambda _: load(content, name))

    return column(
        button("Save settings", lambda: attempt.start(save)),
        Upload("Load settings", 1, received).with_messages(),
        Notes(_SETTINGS).pane,
        courier,
        attempt.layout,
    )


async def _send(
    replay: Replay, attempt: Attempt, courier: Courier, export: exports.Export, ending: str
) -> str:
    if export is exports.export_releases and not replay.tape.periods:
        raise InputError("there are no releases; mark some news first")
    findings = await _finished(replay, attempt)
    name = f"{file_stem(findings.tape.title)}-{ending}"
    attempt.status.show([f"Making {name}…"])
    return await courier.make(partial(export, findings), name)


async def _finished(replay: Replay, attempt: Attempt) -> Findings:
    """Early curves may yet be refined, and would then differ from the command's."""
    opened = replay.opened
    while replay.progress and replay.opened == opened:
        attempt.status.show(["Waiting for the filter to finish…"])
        await asyncio.sleep(_POLL_SECONDS)
    if replay.error:
        raise InputError(f"there are no results: {replay.error}")
    if replay.answers is None or replay.opened != opened:
        raise Cancelled
    result = replay.answers.result.among(replay.settings.candidates)
    return Findings(replay.tape, replay.settings, result, _had_quotes(replay))


def _unpinned(replay: Replay) -> str:
    return saved_settings(replay.settings, None, _had_quotes(replay))


def _had_quotes(replay: Replay) -> bool:
    origin = replay.loaded.origin
    return isinstance(origin, Files) and origin.quotes is not None
