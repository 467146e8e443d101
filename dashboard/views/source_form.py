"""Choose what to replay: a scenario, a file from the data folder, or an upload."""

import asyncio
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as pmui

from ...data import SCENARIOS, Settings, Simulation, Tape, read_trades
from ..replay import Replay
from .fields import Upload
from .parts import FIELD, Notes, Problem, column
from .simulation_form import SimulationForm

FIRST_SCENARIO = "figure-4.1"
_MEGABYTES = 250
_UPLOADED = "uploaded"
_MOST_FILES = 2000


@cache
def scenario_tape(key: str) -> Tape:
    """One object for all tabs, so that they share its jobs."""
    return SCENARIOS[key].tape()


def trade_files(folder: Path) -> dict[str, Path]:
    """By their names inside the folder. Links that lead out of it are left out."""
    root, found = folder.resolve(), {}
    for path in root.rglob("*"):
        is_table = path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
        if is_table and path.is_file() and path.resolve().is_relative_to(root):
            found[path.relative_to(root).as_posix()] = path
        if len(found) == _MOST_FILES:
            break
    return dict(sorted(found.items()))


class SourceForm:
    def __init__(self, replay: Replay, folder: Path | None) -> None:
        self._replay, self._open, self._requests = replay, FIRST_SCENARIO, 0
        self._files = (
            {f"file:{n}": path for n, path in trade_files(folder).items()} if folder else {}
        )
        self._uploaded: Tape | None = None
        options = {scenario.title: key for key, scenario in SCENARIOS.items()}
        options |= {key.removeprefix("file:"): key for key in self._files}
        self._choice = pmui.Select(
            label="Trades to replay", options=options, value=self._open, **FIELD
        )
        self._choice.param.watch(self._chosen, "value")
        self._problem, self._about = Problem(), Notes()
        upload = Upload("Open a trade file", _MEGABYTES, self._problem)
        upload.on_file(self._received)
        self._simulation = SimulationForm(self._simulate)
        self._describe()
        self.layout = column(
            self._choice,
            self._about.pane,
            self._simulation.layout,
            self._problem.pane,
            upload,
            Notes("CSV or gzipped CSV, with time, price and side.").pane,
        )

    async def _chosen(self, event: Any) -> None:
        key, uploaded = event.new, self._uploaded
        if key == self._open:
            self._requests += 1  # Drops any that is still being read.
            self._describe()
        elif key in SCENARIOS:
            await self._load(key, lambda: scenario_tape(key), SCENARIOS[key].settings)
        elif key in self._files:
            await self._load(key, lambda: read_trades(self._files[key]), Settings())
        elif uploaded:
            await self._load(key, lambda: uploaded, Settings())

    def _received(self, content: bytes, name: str) -> None:
        read = partial(read_trades, content, name)
        pn.state.execute(partial(self._load, _UPLOADED, read, Settings()))

    async def _simulate(self, changes: dict[str, Any]) -> None:
        scenario = SCENARIOS[self._open]

        def draw() -> Tape:
            simulation: Simulation = scenario.simulation.replace(**changes)
            return scenario.tape(simulation)

        # Marked times may not fall among the new trades.
        await self._load(self._open, draw, self._replay.settings.replace(news={"times": ()}))

    async def _load(self, key: str, read: Callable[[], Tape], settings: Settings) -> None:
        """Reads off the server's thread. On failure, the replay that was open stays."""
        self._requests = request = self._requests + 1
        self._about.show(["Reading…"])
        with self._problem.catching():
            tape = await asyncio.to_thread(read)
            if request != self._requests:
                return
            self._replay.open(tape, settings)
            self._open = key
            if key == _UPLOADED:
                self._uploaded = tape
                others = {t: k for t, k in self._choice.options.items() if k != _UPLOADED}
                self._choice.options = others | {f"{tape.title} (uploaded)": _UPLOADED}
            self._simulation.show(tape.truth if key == "your-own" else None)
        self._choice.value = self._open
        self._describe()

    def _describe(self) -> None:
        scenario, notes = SCENARIOS.get(self._open), self._replay.tape.notes
        self._about.show([scenario.description, *notes[1:]] if scenario else notes)
