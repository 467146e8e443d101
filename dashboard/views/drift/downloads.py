"""The drift page's files: the same as the command writes."""

import asyncio
from functools import partial
from typing import Any

import panel_material_ui as pmui

from ....filtering import InputError
from ...drift.exports import DriftFiles
from ...drift.replay import DriftReplay
from ...labels import file_stem
from ..attempt import Attempt
from ..courier import Courier
from ..parts import FIELD, Notes, button, column, row

_FILES = {
    "Table (CSV)": (DriftFiles.table, "drift.csv"),
    "Table (Parquet)": (DriftFiles.table, "drift.parquet"),
    "Curves (CSV)": (DriftFiles.drawn_curves, "drift-curves.csv"),
    "Report (HTML)": (DriftFiles.report, "drift.html"),
    "Figure (PNG)": (DriftFiles.figure, "drift.png"),
    "Figure (SVG)": (DriftFiles.figure, "drift.svg"),
    "Figure (PDF)": (DriftFiles.figure, "drift.pdf"),
}
_WHOLE = (
    "Files cover all rows, wherever the playhead is. Curves and figures are of the series in play."
)
_POLL_SECONDS, _MOST_POLLS = 0.2, 3000  # A tab that has closed never gets its results.


def downloads(replay: DriftReplay) -> Any:
    attempt, courier = Attempt(None), Courier()
    kind = pmui.Select(label="File", options=list(_FILES), value=next(iter(_FILES)), **FIELD)

    async def send(_: Any) -> str:
        export, ending = _FILES[kind.value]
        for _ in range(_MOST_POLLS):
            if replay.error or (replay.result and replay.curves is not None):
                break
            await asyncio.sleep(_POLL_SECONDS)
        if replay.result is None or replay.error:
            raise InputError(f"there are no results: {replay.error or 'they are not ready yet'}")
        files = DriftFiles(replay.result, replay.series, replay.curves)
        name = f"{file_stem(replay.data.observations.title)}-{ending}"
        return await courier.make(partial(export, files), name)

    controls = row(kind, button("Save", lambda: attempt.start(send), align="center"))
    return column(controls, Notes(_WHOLE).pane, courier, attempt.layout)
