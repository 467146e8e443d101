"""The page at /days: a batch's result as a calendar, pooled by kind of news, and a day's replay."""

from pathlib import Path

import panel_material_ui as pmui

from ...folder import Folder
from ...jobs import JobStore
from ..frames import FrameLoop, Frames
from ..page import blank_page
from ..parts import column
from ..wire import Wire
from .calendar import CalendarView
from .day import DayView
from .result_form import ResultForm, Shown, example


def build_days_page(store: JobStore, loop: FrameLoop, data: Path | None) -> pmui.Page:
    wire = Wire()
    day = DayView(wire, store, data)
    calendar = CalendarView(day.show, day.describe)

    def show(shown: Shown) -> None:
        day.close()
        calendar.show(shown)

    show(example())
    form = ResultForm(Folder(data) if data else None, show)
    page = blank_page(wire, column(form.layout, calendar.form), (calendar.view, day.layout), "days")
    loop.add(Frames(wire, day.replay.playhead, day.replay.tick, [day.refresh], [day.replay.leave]))
    return page
