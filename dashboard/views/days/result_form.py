"""Choose the result to show: the simulated one, one in the data folder, or an upload."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import pandas as pd
import panel as pn
import panel_material_ui as pmui

from ....filtering import Cancelled
from ...batch.example import ABOUT, TITLE, example_file, example_result
from ...batch.table import read_batch
from ...folder import Folder
from ...loader import in_thread
from ..attempt import Attempt
from ..fields import UPLOAD_MEGABYTES, Finder, Upload
from ..parts import FIELD, Form, Notes, column
from ..question_form import Replies

_EXAMPLE, _UPLOADED, _IN_FOLDER = "example", "uploaded:", "file:"  # A name follows each colon.
_HOW = "To make one: tickbayes batch FOLDER --calendar releases.csv --out days.csv"


class Shown(NamedTuple):
    title: str
    table: pd.DataFrame
    about: str = ""
    make: Callable[[str], bytes] | None = None  # Simulates a day's file from its name.


@cache
def example() -> Shown:
    return Shown(TITLE, read_batch(example_result()), ABOUT, example_file)


class ResultForm:
    def __init__(self, folder: Folder | None, show: Callable[[Shown], None]) -> None:
        self._folder, self._show, self._requests = folder, show, 0
        self._listed, self._open = {TITLE: _EXAMPLE}, _EXAMPLE
        self._uploaded: tuple[str, Shown] | None = None
        self._choice = pmui.Select(label="Result", options=self._listed, value=_EXAMPLE, **FIELD)
        self._choosing = Form([self._choice], lambda _: self._chosen(), lambda: None)
        self._upload = Upload("Open a batch result", UPLOAD_MEGABYTES, self._received)
        self._attempt = Attempt(None, self._list)
        parts = self._upload.with_messages(), self._attempt.layout, Notes(_HOW).pane
        self.layout = column(self._choice, *parts)
        if folder:
            pn.state.onload(lambda: self._attempt.start(self._search, "Looking for results…"))

    async def _search(self, replies: Replies) -> None:
        """The folder's newest result takes the example's place."""
        folder = self._folder
        assert folder is not None
        names = await in_thread(folder.results)
        self._listed |= {name: _IN_FOLDER + name for name in names}
        self._list()
        if names and not self._requests:
            self._read_listed(names[0])

    def _chosen(self) -> None:
        key = self._choice.value
        self._upload.forget_problem()
        if key.startswith(_IN_FOLDER):
            self._read_listed(key.removeprefix(_IN_FOLDER))
            return
        self._requests += 1
        self._attempt.clear()
        self._take(*self._uploaded if self._uploaded and key != _EXAMPLE else (key, example()))

    def _received(self, content: bytes, name: str) -> None:
        self._read(_UPLOADED + name, lambda: content, name)

    def _read_listed(self, name: str) -> None:
        folder = self._folder
        assert folder is not None
        self._read(_IN_FOLDER + name, lambda: folder.path(name), name)

    def _read(self, key: str, find: Finder, name: str) -> None:
        async def action(replies: Replies) -> None:
            request = self._requests = self._requests + 1
            table = await in_thread(lambda: read_batch(find(), name, replies.get("day_first")))
            if request != self._requests:
                raise Cancelled
            self._take(key, Shown(name, table))

        self._attempt.start(action, "Reading…")

    def _take(self, key: str, shown: Shown) -> None:
        self._open = key
        if key.startswith(_UPLOADED):
            self._uploaded = key, shown
        self._show(shown)

    def _list(self) -> None:
        """The choice names what is shown, also after another has been refused."""
        options = dict(self._listed)
        if self._uploaded:
            options[f"{self._uploaded[1].title} (opened)"] = self._uploaded[0]
        with self._choosing.writing():
            self._choice.param.update(options=options, value=self._open)
