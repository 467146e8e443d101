"""Mark news: type a time, drag on a plot, or pick from a calendar. Each period can be removed."""

from collections.abc import Collection, Sequence
from typing import Any

import panel_material_ui as pmui
import param
from panel.custom import JSComponent

from ...data import Settings, span_of
from ...data.news import read_span
from ...data.report import counted
from ...filtering import InputError
from ..folder import Folder
from ..loader import Loader
from ..marks import Item, Mark, items_of, with_items
from .attempt import Attempt, edit
from .calendar_form import CalendarForm
from .fields import NumberField
from .parts import FIELD, STYLE, Form, Notes, asset, button, column, row
from .plots import Plots
from .question_form import Replies

_DRAG = {False: "Drag on a plot to mark", True: "Now drag across a plot (or cancel)"}


class MarkList(JSComponent):
    marks = param.List([])

    _esm = asset("marks.js")
    _stylesheets = [STYLE]  # noqa: RUF012


class NewsForm:
    def __init__(self, loader: Loader, plots: Plots, folder: Folder | None) -> None:
        self._loader, self._replay = loader, loader.replay
        self._marks: list[Mark] = []
        self._time = pmui.TextInput(
            label="Add news at",
            placeholder="14:00",
            helper_text="Such as 14:00, 8:30 am ET or 14:00 to 14:20. Press Enter.",
            **FIELD,
        )
        self._time.param.watch(self._typed, "enter_pressed")
        self._drag = button(_DRAG[False], self._toggle_drag, icon="swipe")
        self._replay.param.watch(self._show_drag, "marking")
        plots.on_drag = self._dragged
        self._length = NumberField(label="Each period lasts", **FIELD)
        self._unit = pmui.Select(label="Unit", options=["minutes", "trades"], **FIELD)
        self._list = MarkList(sizing_mode="stretch_width", margin=(0, 4))
        self._list.on_msg(self._remove_one)
        self._clear = button("Remove all", self._remove_all, variant="text")
        self._own = Notes()
        self._ignore = button("Ignore the file's news column", self._ignore_column, variant="text")
        form = Form([self._length, self._unit], self._read_length, self._write)
        self._attempt = Attempt(self._replay, form.refresh)
        form.follow(self._replay, "tape")
        self.layout = column(
            self._time,
            self._attempt.layout,
            self._list,
            self._clear,
            self._drag,
            CalendarForm(loader, folder, self._add).layout,
            row(self._length, self._unit),
            form.problem.pane,
            self._own.pane,
            self._ignore,
        )

    def _write(self) -> None:
        tape, news, rows = self._replay.tape, self._replay.settings.news, self._replay.loaded.rows
        self._length.write(news.trades or news.minutes)
        self._unit.value = "trades" if news.trades else "minutes"
        self._marks = self._replay.loaded.marks
        self._list.marks = [{"label": mark.label, "detail": mark.detail} for mark in self._marks]
        self._clear.visible = len(self._marks) > 1
        labels = {mark.label for mark in self._marks}
        own = sum(period.label not in labels for period in tape.periods)
        whose = "simulation" if tape.simulated else "file"
        self._own.show([f"The {whose} has {counted(own, 'news period')} of its own."] * bool(own))
        self._ignore.visible = bool(own and rows and rows.news is not None)

    def _read_length(self, _: Any) -> None:
        length = self._length.read()
        news = {"trades": None, self._unit.value: length}
        self._attempt.start(lambda replies: self._loader.change(edit(replies, news=news)))

    def _typed(self, _: Any) -> None:
        typed = self._time.value_input or ""
        items = [read_span(text) or text.strip() for text in typed.split(";") if text.strip()]

        async def action(replies: Replies) -> None:
            await self._adding(items, replies)
            if self._time.value_input == typed:
                self._time.param.update(value="", value_input="")

        if items:
            self._attempt.start(action)

    def _toggle_drag(self) -> None:
        self._replay.marking = not self._replay.marking

    def _show_drag(self, event: Any) -> None:
        variant = "contained" if event.new else "outlined"
        self._drag.param.update(label=_DRAG[event.new], variant=variant)

    def _dragged(self, first: int, last: int) -> None:
        span = span_of(self._replay.tape, first, last)

        async def action(replies: Replies) -> None:
            if last < first:
                raise InputError("that drag holds no trade; drag across a wider part of the plot")
            self._replay.marking = False
            await self._adding([span], replies)

        self._attempt.start(action)

    def _add(self, items: Sequence[Item]) -> None:
        self._attempt.start(lambda replies: self._adding(items, replies))

    async def _adding(self, items: Sequence[Item], replies: Replies) -> str:
        """Says which of a calendar's events cannot be tested."""

        def added(now: Settings) -> Settings:
            return edit(replies, news=with_items(now.news, [*items_of(now.news), *items]))(now)

        before = self._replay.tape.notes
        await self._loader.change(added)
        return " ".join(n for n in self._replay.tape.notes if "tested" in n and n not in before)

    def _remove_one(self, event: Any) -> None:
        clicked = (event.data["label"], event.data["detail"])
        self._remove([item for mark in self._marks if mark[:2] == clicked for item in mark.items])

    def _remove_all(self) -> None:
        self._remove(items_of(self._replay.settings.news))

    def _remove(self, gone: Collection[Item]) -> None:
        def without(now: Settings) -> Settings:
            kept = (item for item in items_of(now.news) if item not in gone)
            return now.replace(news=with_items(now.news, kept))

        self._attempt.start(lambda _: self._loader.move(without))

    def _ignore_column(self) -> None:
        source = {"columns": {"news": 0}}
        self._attempt.start(lambda replies: self._loader.move(edit(replies, source=source)))
