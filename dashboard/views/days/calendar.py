"""The calendar and the pooled table, with the choice of what they compare."""

import json
from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui
import param
from panel.custom import JSComponent

from ...batch.pooled import usual_pair
from ...batch.sheet import calendar_sheet
from ...batch.table import labels_of, tally
from ..parts import FIELD, STYLE, Form, Notes, asset, column
from .result_form import Shown

_EVERY_SYMBOL = -1


class Calendar(JSComponent):
    """It sends the row of a day that is pressed."""

    sheet = param.String("{}", doc="As JSON, which Bokeh's slow serialiser leaves alone.")

    _esm = asset("calendar.js")
    _stylesheets = [STYLE, asset("days.css")]  # noqa: RUF012


class CalendarView:
    def __init__(
        self, picked: Callable[[Shown, int], None], compared: Callable[[str, str], None]
    ) -> None:
        """`picked` gets a row of the result, and `compared` the two candidates' names."""
        self._picked, self._compared, self._opened = picked, compared, 0
        self._favoured = pmui.Select(label="Evidence for", **FIELD)
        self._against = pmui.Select(label="Against", **FIELD)
        self._symbol = pmui.Select(label="Symbol", **FIELD)
        fields = self._favoured, self._against, self._symbol
        self._choosing = Form(fields, lambda _: self._draw(), lambda: None)
        self.form = column(Notes("Compare", kind="topic").pane, *fields)
        self.view = Calendar(sizing_mode="stretch_width", margin=(0, 4))
        self.view.on_msg(self._pressed)

    def show(self, shown: Shown) -> None:
        self._shown, self._opened, table = shown, self._opened + 1, shown.table
        self._symbols = sorted(set(table["symbol"]))
        self._labels = labels_of(table)
        names = {label: name for name, label in self._labels.items()}
        symbols = {"All symbols": _EVERY_SYMBOL} | {s: k for k, s in enumerate(self._symbols)}
        with self._choosing.writing():
            for field, name in zip((self._favoured, self._against), usual_pair(table), strict=True):
                field.param.update(options=names, value=name)
            self._symbol.param.update(options=symbols, value=_EVERY_SYMBOL)
        self._draw()

    def _draw(self) -> None:
        title, table, about, _ = self._shown
        if self._symbol.value != _EVERY_SYMBOL:
            table = table[table["symbol"] == self._symbols[self._symbol.value]]
        pair = self._favoured.value, self._against.value
        question = "{} against {}".format(*(self._labels[name] for name in pair))
        words = {"title": title, "tally": tally(table), "about": about, "question": question}
        self.view.sheet = json.dumps(calendar_sheet(table, *pair) | words | {"id": self._opened})
        self._compared(*pair)

    def _pressed(self, event: Any) -> None:
        match event.data:
            # A press may have been on its way while another result was opened.
            case {"id": self._opened, "row": int(row)} if 0 <= row < len(self._shown.table):
                self._picked(self._shown, row)
