"""Choose what the drift page plays: a scenario, a file of the data folder, or an upload."""

from collections.abc import Callable
from functools import partial
from itertools import permutations
from typing import Any
from uuid import uuid4

import panel_material_ui as pmui

from ....data import Source
from ....data.drift import DRIFT_SCENARIOS, read_observations
from ....data.drift.carry import read_lags
from ....data.drift.columns import TableFile
from ....data.drift.read import Roles, suggest_roles
from ....filtering import Cancelled
from ....filtering.drift import DriftSettings
from ...drift.replay import FIRST_SCENARIO, Dataset, DriftReplay, scenario_data
from ...drift.summary import extent
from ...folder import Folder
from ...threads import in_thread
from ..attempt import Attempt
from ..fields import UPLOAD_MEGABYTES, Choices, Finder, NumberField, Upload
from ..parts import FIELD, Form, Notes, button, column
from ..question_form import Replies

_UPLOADED, _IN_FOLDER = "uploaded:", "file:"  # Each is followed by a name.
_FORMATS = "CSV, Excel or Parquet, with a column for the time, each series and each covariate."
_GUESSED = "The columns were guessed. Check them, and press Use these columns."


class SourceForm:
    def __init__(self, replay: DriftReplay, folder: Folder | None) -> None:
        self._replay, self._folder, self._requests = replay, folder, 0
        options = {f"Simulated: {each.title}": key for key, each in DRIFT_SCENARIOS.items()}
        self._listed = options | {n: _IN_FOLDER + n for n in (folder.names if folder else ())}
        self._choice = pmui.Select(
            label="Data", options=self._listed, value=FIRST_SCENARIO, **FIELD
        )
        self._seed = NumberField(label="Seed", value="1", **FIELD)
        self._choosing = Form([self._choice, self._seed], lambda _: self._chosen(), lambda: None)
        self._upload = Upload("Open a table", UPLOAD_MEGABYTES, self._received)
        self._uploaded = b""
        self._file: tuple[Finder, str, Replies] | None = None  # The one whose columns are shown.
        self._roles: _RolesForm | None = None
        self._columns = column()
        self._about, self._attempt = Notes(DRIFT_SCENARIOS[FIRST_SCENARIO].about), Attempt(None)
        self._series = pmui.Select(label="Series to play", **FIELD)
        playing = Form([self._series], lambda _: replay.show(self._series.value), self._list_series)
        playing.follow(replay, "data", "series")
        self.layout = column(
            self._choice,
            self._about.pane,
            self._seed,
            self._choosing.problem.pane,
            self._series,
            self._columns,
            self._attempt.layout,
            self._upload.with_messages(),
            Notes(_FORMATS).pane,
        )

    def _list_series(self) -> None:
        names = list(self._replay.data.observations.series)
        self._series.param.update(options=names, value=self._replay.series, visible=len(names) > 1)

    def _chosen(self) -> None:
        key, folder = self._choice.value, self._folder
        self._upload.forget_problem()
        self._columns.visible, self._seed.visible = False, key in DRIFT_SCENARIOS
        self._about.show([])
        name = key.partition(":")[2]
        if key in DRIFT_SCENARIOS:
            seed = self._seed.read_whole()
            self._attempt.start(lambda _: self._simulate(key, seed), "Simulating…")
        elif key.startswith(_UPLOADED):
            self._open(lambda content=self._uploaded: content, name)
        elif folder:
            self._open(lambda: folder.path(name), name)

    def _received(self, content: bytes, name: str) -> None:
        self._uploaded, options = content, self._listed | {f"{name} (opened)": _UPLOADED + name}
        with self._choosing.writing():
            self._choice.param.update(options=options, value=_UPLOADED + name)
        self._choosing.problem.show([])
        self._chosen()

    async def _simulate(self, key: str, seed: int) -> None:
        data, replay = await self._latest(lambda: scenario_data(key, seed)), self._replay
        # Another seed keeps the settings.
        is_same = replay.data.simulated and replay.data.key[0] == key
        replay.open(data, replay.settings if is_same else DRIFT_SCENARIOS[key].settings)
        self._about.show([DRIFT_SCENARIOS[key].about])

    def _open(self, find: Finder, name: str) -> None:
        async def action(replies: Replies) -> str:
            roles, names = await self._latest(
                lambda: suggest_roles(TableFile(find(), name, Source(**replies)))
            )
            self._file = find, name, replies
            if self._roles is None:  # Made when first needed, to keep the page light.
                self._roles = _RolesForm(self._use_columns)
                self._columns.append(self._roles.layout)
            self._roles.offer(names, roles)
            self._columns.visible = True
            await self._read(replies, DriftSettings())
            return _GUESSED

        self._attempt.start(action, "Reading…")

    def _use_columns(self) -> None:
        assert self._file is not None
        replay = self._replay
        is_playing = replay.data.observations.title == self._file[1]
        settings = replay.settings if is_playing else DriftSettings()
        settings = settings.replace(sets=(), left_out=(), most_covariates=None)
        self._attempt.start(lambda replies: self._read(replies, settings), "Reading…")

    async def _read(self, replies: Replies, settings: DriftSettings) -> None:
        assert self._file is not None and self._roles is not None
        (find, name, earlier), (roles, lags) = self._file, self._roles.read()
        self._file = find, name, (replies := earlier | replies)
        observations = await self._latest(
            lambda: read_observations(TableFile(find(), name, Source(**replies)), *roles, lag=lags)
        )
        self._replay.open(Dataset((name, uuid4().int), observations), settings)
        self._about.show([f"{extent(observations)}.", *observations.notes])

    async def _latest(self, work: Callable[[], Any]) -> Any:
        """Its result, unless another request has overtaken it."""
        request = self._requests = self._requests + 1
        done = await in_thread(work)
        if request != self._requests:
            raise Cancelled
        return done


class _RolesForm:
    def __init__(self, use: Callable[[], None]) -> None:
        self._time = pmui.Select(label="Time column", **FIELD)
        self._series = Choices(label="Series columns", **FIELD)
        self._covariates = Choices(label="Covariate columns", **FIELD)
        hint = "Days until a value is known: 30 for all, or iip=42, rate=1."
        self._lag = pmui.TextInput(label="Publication lag", helper_text=hint, **FIELD)
        for one, other in permutations((self._series, self._covariates)):
            one.param.watch(partial(_give_up, other), "value")
        fields = self._time, self._series, self._covariates, self._lag
        self.layout = column(*fields, button("Use these columns", use, variant="contained"))

    def offer(self, names: list[str], roles: Roles) -> None:
        names = list(dict.fromkeys(names))
        self._time.param.update(options=names, value=roles.time)
        self._series.param.update(options=names, value=list(roles.series))
        self._covariates.param.update(options=names, value=list(roles.covariates))
        self._lag.value = ""

    def read(self) -> tuple[Roles, dict[str, float]]:
        series, covariates = (
            tuple(name for name in field.options if name in field.value)  # In the file's order.
            for field in (self._series, self._covariates)
        )
        roles = Roles(self._time.value, series, covariates)
        texts = [text for text in self._lag.value.split(",") if text.strip()]
        return roles, read_lags(texts, roles.covariates)


def _give_up(field: Choices, picked: Any) -> None:
    """A column has one role, so picking it in one field takes it out of the other."""
    field.value = [name for name in field.value if name not in picked.new]
