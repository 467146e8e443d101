"""Choose what to replay: a scenario, a file from the data folder, an upload or a fetched day."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import panel_material_ui as pmui

from ...data import SCENARIOS, Settings, Tape, TradeFile
from ..folder import Folder
from ..loader import Loader
from ..marks import with_items
from ..origin import FIRST_SCENARIO, Files, Origin, from_recipe, scenario_tape
from .attempt import Attempt, edit
from .fetch_form import FetchForm
from .fields import UPLOAD_MEGABYTES, Finder, Upload
from .parts import FIELD, Notes, button, column
from .picks_form import picks_form
from .question_form import Replies
from .simulation_form import SimulationForm

# Each is followed by a name, since the list redraws its label only for a new key.
_BROUGHT, _TAUGHT, _IN_FOLDER = "brought:", "taught:", "file:"
_FORMATS = "Your vendor's CSV, Excel or Parquet, zipped or not."
_NEXT = "Next, say when news came, under Mark news."


class SourceForm:
    def __init__(self, loader: Loader, folder: Folder | None) -> None:
        self._loader, self._replay, self._folder = loader, loader.replay, folder
        self._open = FIRST_SCENARIO
        self._brought: Files | None = None  # The last upload or fetched day.
        options = {scenario.title: key for key, scenario in SCENARIOS.items()}
        options |= {name: _IN_FOLDER + name for name in (folder.names if folder else ())}
        self._choice = pmui.Select(
            label="Trades to replay", options=options, value=self._open, **FIELD
        )
        self._choice.param.watch(self._chosen, "value")
        self._about, self._attempt = Notes(), Attempt(None, self._settle)
        self._stop = button("Stop", self._cancel, variant="text", visible=False)
        self._upload = Upload("Open a trade file", UPLOAD_MEGABYTES, self._received)
        self._simulation = SimulationForm(self._simulate)
        self._fetch = FetchForm(self._fetched)
        self._picks = column()
        self._recipe: dict[str, Any] | None = None
        self._replay.param.watch(lambda _: self._follow(), "tape")
        self._follow()
        self.layout = column(
            self._choice,
            self._picks,
            self._about.pane,
            self._simulation.layout,
            self._upload.with_messages(),
            Notes(_FORMATS).pane,
            self._attempt.layout,
            self._stop,
            self._fetch.layout,
        )

    def close(self) -> None:
        self._loader.cancel()
        self._fetch.close()

    def reopen(self) -> None:
        """The open file, as if for the first time."""
        origin = self._replay.loaded.origin
        assert isinstance(origin, Files)
        self._start(self._open, lambda: Files(origin.trades, lock=origin.lock))

    def _chosen(self, event: Any) -> None:
        key, folder, brought = event.new, self._folder, self._brought
        if key == self._open:
            if self._stop.visible:
                self._cancel()
        elif key in SCENARIOS:
            self._start(key, lambda: scenario_tape(key), SCENARIOS[key].settings)
        elif key.startswith(_BROUGHT) and brought:
            self._start(key, lambda: brought)
        elif folder:
            name = key.removeprefix(_IN_FOLDER)
            self._start_file(key, lambda: folder.path(name), name)

    def _received(self, content: bytes, name: str) -> None:
        self._start_file(_BROUGHT, lambda: content, name)

    def _fetched(self, path: Path) -> None:
        self._start_file(_BROUGHT, lambda: path, path.name)

    def _simulate(self, changes: dict[str, Any]) -> None:
        settings, earlier = self._replay.settings, (self._recipe or {}).get("simulation", {})
        recipe = {"scenario": self._open, "simulation": earlier | changes}

        def draw() -> Tape:
            return from_recipe(recipe)[0]

        # Marked news may not fall among the new trades.
        self._start(self._open, draw, settings.replace(news=with_items(settings.news, ())))

    def _start_file(self, key: str, find: Finder, name: str) -> None:
        files = cache(lambda: Files(TradeFile(find(), name)))  # Once, however many questions come.
        self._start(key, files)

    def _start(
        self, key: str, find: Callable[[], Origin], settings: Settings | None = None
    ) -> None:
        """A file starts from the default settings, and so inherits nothing."""

        async def action(replies: Replies) -> None:
            self._stop.visible = True
            await self._loader.open(find, edit(replies)(settings or Settings()))
            self._opened(key)

        self._upload.forget_problem()
        self._fetch.stop()
        self._attempt.start(action, "Reading…")

    def _opened(self, key: str) -> None:
        self._open, tape, origin = key, self._replay.tape, self._replay.loaded.origin
        if isinstance(origin, Files):
            if not self._picks.objects:  # Made when first needed, to keep the page light.
                self._picks.append(picks_form(self._loader))
            self._stop.visible = False
            if key.startswith(_BROUGHT):
                self._brought, self._open = origin, _BROUGHT + tape.title
            self._select(f"{tape.title} (opened)")
        self._describe()

    def _follow(self) -> None:
        """Simulated trades may also be opened from elsewhere: by a link, a lesson or a mystery."""
        tape, recipe = self._replay.tape, self._replay.loaded.recipe
        origin = self._replay.loaded.origin
        if isinstance(origin, Files) and self._open in SCENARIOS and not self._stop.visible:
            self._opened(f"{_IN_FOLDER}{origin.trades.name}")  # A link opened it.
        if recipe != self._recipe:
            self._recipe = recipe
            if recipe:
                self._open = recipe.get("scenario", _TAUGHT + tape.title)
                self._select(tape.title)
            is_own = recipe and (self._open == "your-own" or "simulation" in recipe)
            self._simulation.show(tape.truth if is_own else None)
        self._describe()

    def _select(self, label: str) -> None:
        """Show the open source. A lesson or mystery is listed only while it is open."""
        gone = (_TAUGHT, _BROUGHT) if self._open.startswith(_BROUGHT) else _TAUGHT
        options = {t: key for t, key in self._choice.options.items() if not key.startswith(gone)}
        if self._open not in options.values():
            options[label] = self._open
        self._choice.param.update(options=options, value=self._open)

    def _cancel(self) -> None:
        self._loader.cancel()
        self._attempt.clear()
        self._settle()

    def _settle(self) -> None:
        self._stop.visible = False
        self._choice.value = self._open

    def _describe(self) -> None:
        tape, scenario = self._replay.tape, SCENARIOS.get(self._open)
        if tape.report:
            read, *details = tape.report.sentences()  # The details are under "Cleaning and sides".
            others = tape.notes[1 + len(details) :]
            self._about.show([" ".join([read, *others]), *[_NEXT] * (not tape.periods)])
        elif scenario and (self._open == "your-own" or "simulation" not in (self._recipe or {})):
            self._about.show([scenario.description, *tape.notes[1:]])
        else:
            self._about.show(tape.notes)
