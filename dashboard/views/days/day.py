"""One day of a result, replayed with the batch's own settings and news."""

from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import param
from panel.custom import JSComponent

from ....data import SCENARIOS
from ....filtering import InputError
from ...batch.day_files import DayFiles, MissingFile
from ...batch.sheet import about_day, about_ending
from ...batch.table import FAILED, UNFINISHED
from ...folder import Folder
from ...jobs import JobStore
from ...link import Place, write_link
from ...loader import Loader, in_thread
from ...origin import FIRST_SCENARIO, Loaded, load, scenario_tape
from ...replay import Replay
from ..attempt import Attempt
from ..fields import UPLOAD_MEGABYTES, Upload
from ..parts import STYLE, Notes, Problem, afterwards, asset, column, markup_pane, sentence, update
from ..plots import Plots
from ..question_form import Replies
from ..readout import Readout
from ..trade_transport import TradeTransport
from ..wire import Wire
from .result_form import Shown

_NOT_RUN = "The batch stopped before this day. Run its command again to go on."
_BUSY = "It runs with the batch's settings and news."
_ONWARD = "Open it on the Volatility page, for tables and downloads."


class DayHeading(JSComponent):
    text = param.String()
    visits = param.Integer(0, doc="Each rise scrolls it into view.")

    _esm = asset("day_heading.js")
    _stylesheets = [STYLE, asset("days.css")]  # noqa: RUF012


class DayView:
    def __init__(self, wire: Wire, store: JobStore, data: Path | None) -> None:
        # The plots are built on these trades, hidden. The server has filtered them already.
        first = load(scenario_tape(FIRST_SCENARIO), SCENARIOS[FIRST_SCENARIO].settings)
        self.replay = replay = Replay(store, first)
        self._loader, self._data = Loader(replay), data
        self._files = DayFiles(Folder(data) if data else None)
        self._row: dict[Any, Any] = {}
        self._make, self._pair = None, ("", "")
        plots, readout = Plots(wire, replay), Readout(wire, replay)
        transport = TradeTransport(wire, replay, plots.viewport)
        self._views = replay.rank, plots.refresh, transport.refresh, readout.refresh
        self._heading = DayHeading(sizing_mode="stretch_width", margin=(0, 4))
        self._about, self._failure, self._onward = Notes(), Problem(), ""
        self._attempt, self._ending = Attempt(None, self._come_into_view), markup_pane()
        self._upload = Upload("Open this day's file", UPLOAD_MEGABYTES, self._received)
        self._asking = self._upload.with_messages()
        self._asking.max_width = 320
        self._playing = column(self._ending, transport.layout, readout.above, *plots.panes)
        parts = self._about.pane, self._failure.pane, self._attempt.layout, self._asking
        self.layout = column(self._heading, *parts, self._playing)

    def show(self, shown: Shown, row: int) -> None:
        self.close()
        self._row, self._make = (day := shown.table.iloc[row].to_dict()), shown.make
        title = ", ".join(filter(None, [day["symbol"], day["date"]])) or "This day"
        self._heading.text = title + " (simulated)" * bool(shown.make)
        self.describe(*self._pair)
        if day["status"] in (FAILED, UNFINISHED):
            reason = sentence(f"this day failed: {day['reason']}")
            self._failure.show([reason if day["status"] == FAILED else _NOT_RUN])
            self._come_into_view()
        else:
            self._attempt.start(self._open, "Reading…")

    def describe(self, favoured: str, against: str) -> None:
        self._pair = favoured, against
        self._about.show(about_day(self._row, favoured, against) if self._row else [])
        if against in self.replay.names:
            self.replay.against = against

    def close(self) -> None:
        self._loader.cancel()
        self._attempt.clear()
        self._upload.forget_problem()
        self._row, self._heading.text, self._onward = {}, "", ""
        self._playing.visible = self._asking.visible = self.replay.playhead.playing = False
        for notes in (self._about, self._failure):
            notes.show([])

    def refresh(self) -> None:
        for view in self._views:
            view()
        answers = self.replay.answers
        if self._playing.visible:
            ending = about_ending(self._row, answers) if answers and answers.is_finished else _BUSY
            update(self._ending, object=f'<div class="notes"><p>{ending} {self._onward}</p></div>')

    def _received(self, content: bytes, name: str) -> None:
        async def action(replies: Replies) -> None:
            await in_thread(lambda row=self._row: self._files.bring(content, row))
            await self._open(replies)

        if self._row:
            self._attempt.start(action, "Reading…")

    async def _open(self, _: Replies) -> None:
        row, make, is_linkable = self._row, self._make, False

        def read() -> Loaded:
            nonlocal is_linkable
            try:
                loaded, is_linkable = self._files.load(row, make)
            except MissingFile:
                raise
            except InputError as error:  # Also a question, which the settings should have answered.
                raise InputError(f"this day cannot be replayed: {error}") from None
            return loaded

        if not row:
            return
        try:
            await self._loader.open_loaded(read)
        except MissingFile:
            if row is self._row:
                self._asking.visible = True
            raise
        self._asking.visible, self._playing.visible = False, True
        self.describe(*self._pair)
        if is_linkable:
            afterwards(partial(self._link, row, self.replay.loaded))

    async def _link(self, row: dict[Any, Any], loaded: Loaded) -> None:
        place = Place(against=self.replay.against)
        with suppress(InputError):  # The settings may be too long for a link.
            query = await in_thread(lambda: write_link(loaded, place, self._data))
            if row is self._row:
                self._onward = f'<a href="./?{escape(query)}" target="_blank">{_ONWARD}</a>'

    def _come_into_view(self) -> None:
        self._heading.visits += 1
