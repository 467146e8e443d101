"""Inputs that mend the stock widgets."""

from collections.abc import Callable
from math import isfinite
from typing import Any

import panel_material_ui as pmui

from ...filtering import InputError
from .parts import FIELD, Problem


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

    def write(self, number: float) -> None:
        self.value = repr(float(number)).removesuffix(".0")


class Upload(pmui.FileInput):
    """The stock one says nothing of an empty file, and raises on one that is too large."""

    def __init__(self, label: str, megabytes: int, problem: Problem) -> None:
        super().__init__(
            label=label,
            uploaded_label=label,
            max_file_size=megabytes * 10**6,
            variant="outlined",
            **FIELD,
        )
        self._problem, self._megabytes, self._bytes = problem, megabytes, 0

    def on_file(self, received: Callable[[bytes, str], None]) -> None:
        """`received` gets the content and the name, even of the same file twice."""

        def pass_on(event: Any) -> None:
            if event.new is not None:
                name = self.filename
                self.clear()
                received(event.new, name)

        self.param.watch(pass_on, "value")

    def _handle_msg(self, msg: Any) -> None:
        status = msg["status"]
        self._bytes = 0 if status == "initializing" else self._bytes + len(msg.get("data", b""))
        if status == "error" or self._bytes > self._megabytes * 10**6:
            self._file_buffer.clear()
            self._problem.show([f"That file is unreadable, or over {self._megabytes} MB."])
            return
        if status == "finished" and not self._bytes:
            self._problem.show(["That file is empty."])
        super()._handle_msg(msg)
