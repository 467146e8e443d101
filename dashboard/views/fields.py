"""Inputs that mend the stock widgets."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from io import BytesIO
from math import isfinite
from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from ...data.questions import Option
from ...data.report import counted
from ...filtering import InputError
from ..folder import Folder
from .parts import FIELD, Notes, Problem, afterwards, column

Finder = Callable[[], bytes | Path]
UPLOAD_MEGABYTES = 250
_CHUNK = 2 * 10**6  # The server takes in each at one go, while every tab waits.


class NumberField(pmui.TextInput):
    """The stock number input rounds what it shows, and ignores a second edit after Enter."""

    def read(self) -> float:
        try:
            number = float(self.value)
        except ValueError:
            number = float("nan")
        if not isfinite(number):
            raise InputError(f"{self.label} must be a number such as 0.5, not {self.value!r:.40}")
        return number

    def read_whole(self) -> int:
        if not (number := self.read()).is_integer():
            raise InputError(f"{self.label} must be a whole number, not {self.value!r:.40}")
        return int(number)

    def write(self, number: float) -> None:
        self.value = repr(float(number)).removesuffix(".0")


class Choices(pmui.MultiChoice):
    """The stock one inherits a `size` that counts rows, on which its own script fails."""

    size = param.Selector(objects=["small", "medium"])  # pyright: ignore[reportAssignmentType]


class Upload(pmui.FileInput):
    """The stock one says nothing of an empty file, raises on one that is too large, and takes
    time that grows with the square of the size."""

    def __init__(self, label: str, megabytes: int, received: Callable[[bytes, str], None]) -> None:
        """`received` gets the content and the name, even of the same file twice."""
        super().__init__(
            label=label,
            uploaded_label=label,
            max_file_size=megabytes * 10**6,
            chunk_size=_CHUNK,
            variant="outlined",
            **FIELD,
        )
        self._received, self._limit = received, megabytes * 10**6
        self._content, self._name, self._refusal = BytesIO(), "", ""
        self._too_large = f"That file is unreadable, or over the upload limit of {megabytes} MB."
        self._problem, self._progress = Problem(), Notes()
        self._messages = column(self._progress.pane, self._problem.pane)

    def with_messages(self) -> Any:
        return column(self, self._messages)

    def forget_problem(self) -> None:
        self._problem.show([])

    def _handle_msg(self, msg: Any) -> None:
        if msg["status"] == "upload_event":
            self._add(msg)
            return
        content, self._content = self._content.getvalue(), BytesIO()
        refusal, self._refusal = self._refusal, ""
        self._progress.show([])
        if msg["status"] == "initializing":
            self.forget_problem()
        elif msg["status"] == "error":
            self._problem.show([self._too_large])
        else:
            # Panel loses changes that are made before the page has loaded.
            pn.state.onload(partial(self._finish, content, self._name, refusal))

    def _finish(self, content: bytes, name: str, refusal: str) -> None:
        self._send_msg({"status": "finished"})
        if refusal or not content:
            self._problem.show([refusal or "That file is empty."])
        else:
            self._received(content, name)

    def _add(self, chunk: Any) -> None:
        if chunk["chunk"] == 1 and self._content.tell():
            self._refusal = "Open one file at a time."
        elif self._content.tell() + len(chunk["data"]) > self._limit:
            self._refusal = self._too_large
        if not self._refusal:
            self._name = chunk["name"]
            self._content.write(bytes(chunk["data"]))
            self._progress.show([f"Uploading: {chunk['chunk'] / chunk['total_chunks']:.0%}"])


class Choice(pmui.Select):
    """A select among a file's symbols, sheets or days, each with its count of trades."""

    def __init__(self, label: str) -> None:
        super().__init__(label=label, **FIELD)

    def offer(self, options: Sequence[Option], value: Any = None) -> None:
        labelled = {
            label if trades is None else f"{label} ({counted(trades, 'trade')})": value
            for value, label, trades in options
        }
        if value not in labelled.values():
            value = next(iter(labelled.values()), None)
        self.param.update(options=labelled, value=value)


class Menu(pmui.Select):
    """A select that acts on each pick, and then shows its prompt again."""

    def __init__(self, label: str, prompt: str, picked: Callable[[str], None]) -> None:
        super().__init__(label=label, options={prompt: ""}, value="", **FIELD)
        self._prompt, self._picked = prompt, picked
        self.param.watch(self._pass_on, "value")

    def offer(self, options: Mapping[str, str]) -> None:
        self.param.update(options={self._prompt: "", **options}, visible=bool(options))

    def _pass_on(self, event: Any) -> None:
        if event.new:
            self._picked(event.new)
            afterwards(self._reset)  # The browser would not hear of it during its own event.

    async def _reset(self) -> None:
        self.value = ""


def file_picker(
    what: str, megabytes: int, folder: Folder | None, picked: Callable[[Finder, str], None]
) -> Any:
    """An upload, and the data folder's files if there are any. `picked` also gets the name."""
    upload = Upload(f"Open {what}", megabytes, lambda content, name: picked(lambda: content, name))
    if not (folder and folder.names):
        return upload.with_messages()
    menu = Menu(
        f"Or take {what} from the folder",
        "Choose a file",
        lambda name: picked(partial(folder.path, name), name),
    )
    menu.offer({name: name for name in folder.names})
    return column(upload.with_messages(), menu)
