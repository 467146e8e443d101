"""Fetch a day from Binance's public archive."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import Any

import panel_material_ui as pmui

from ...data import fetch_day
from ...filtering import Cancelled
from ..threads import in_thread
from .attempt import Attempt
from .parts import FIELD, Notes, button, column, row

_POLL_SECONDS = 0.2
_ABOUT = "Downloads one UTC day of trades from Binance's public archive, and keeps a copy."


class FetchForm:
    def __init__(self, fetched: Callable[[Path], None]) -> None:
        self._fetched, self._stopped, self._body = fetched, Event(), column()
        self._attempt = Attempt(None, lambda: self._show_running(False))
        self._body.visible = False
        opener = button("No file? Fetch a day", self._toggle, variant="text", margin=(0, 4))
        self.layout = column(opener, self._body)

    def close(self) -> None:
        """End any download. This touches no widget."""
        self._stopped.set()

    def stop(self) -> None:
        self.close()
        if self._body.objects:
            self._attempt.clear()
            self._show_running(False)

    def _toggle(self) -> None:
        if not self._body.objects:
            self._build()
        self._body.visible = not self._body.visible

    def _build(self) -> None:
        self._symbol = pmui.TextInput(label="Binance symbol", value="BTCUSDT", **FIELD)
        self._date = pmui.TextInput(label="Date (UTC)", placeholder="2024-03-08", **FIELD)
        markets = {"Spot": "spot", "USD-M futures": "futures"}
        self._market = pmui.Select(label="Market", options=markets, **FIELD)
        self._go = button("Fetch", self._start, variant="contained")
        self._cancel = button("Cancel the download", self.stop, visible=False)
        self._bar = pmui.LinearProgress(sizing_mode="stretch_width", margin=4, visible=False)
        self._body.objects = [
            Notes(_ABOUT).pane,
            row(self._symbol, self._date),
            self._market,
            self._go,
            self._bar,
            self._attempt.layout,
            self._cancel,
        ]

    def _show_running(self, running: bool) -> None:
        # Not `disabled`: a slow browser may send back the first of two quick changes to that.
        self._go.visible, self._cancel.visible = not running, running
        self._bar.param.update(visible=running, variant="indeterminate")

    def _start(self) -> None:
        self.close()
        self._stopped = stopped = Event()
        asked = (self._symbol.value, self._date.value, self._market.value)
        self._show_running(True)
        self._attempt.start(lambda _: self._fetch(asked, stopped), "Asking the archive…")

    async def _fetch(self, asked: tuple[Any, Any, Any], stopped: Event) -> None:
        latest: tuple[int, int | None] | None = None

        def note(done: int, total: int | None) -> None:  # In the thread, so it touches no widget.
            nonlocal latest
            latest = done, total

        download = asyncio.ensure_future(
            in_thread(lambda: fetch_day(*asked, progress=note, stopped=stopped.is_set))
        )
        while not download.done():
            if latest and not stopped.is_set():
                self._show_progress(*latest)
            await asyncio.wait([download], timeout=_POLL_SECONDS)
        path = download.result()
        if stopped.is_set():
            raise Cancelled
        self._body.visible = False
        self._fetched(path)

    def _show_progress(self, done: int, total: int | None) -> None:
        of = f" of {total / 1e6:,.1f}" if total else ""
        self._attempt.status.show([f"Fetched {done / 1e6:,.1f}{of} MB"])
        if total:
            self._bar.param.update(variant="determinate", value=min(100, 100 * done // total))
