"""Serve the page."""

import ctypes
import gc
import logging
import secrets
import socket
import sys
import webbrowser
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any
from weakref import WeakSet

from bokeh.application.handlers import Handler
from bokeh.server.session import ServerSession
from bokeh.settings import settings as bokeh_settings
from panel import state
from panel.io.application import build_applications
from panel.io.server import get_server
from panel.viewable import Viewable
from tornado.ioloop import PeriodicCallback
from tornado.websocket import WebSocketClosedError

from .. import assets
from ..data import SCENARIOS
from ..filtering import InputError
from ..filtering.packs import needs_compiling
from .app import build_page
from .jobs import JobStore
from .origin import FIRST_SCENARIO, scenario_tape
from .views.days import build_days_page
from .views.drift import build_drift_page
from .views.frames import FrameLoop

_LOOPBACK = ("127.0.0.1", "localhost")
# A class's pages are built one by one, so the first may wait long for its browser to connect.
_JOINING_MS, _RECONNECTING_MS, _SWEEP_MS = 120_000, 15_000, 3000
_SWITCH_SECONDS = 0.001  # A thread may wait so long for its turn, after each write or array step.
_TRIM_MS = 10_000
_NEW_OBJECTS = 50_000  # Between collections of garbage, which stall every tab. The default is 700.


class _Door(Handler):
    """Keeps the other tabs playing. Bokeh calls it just before and after it builds a page."""

    def __init__(self, loop: FrameLoop) -> None:
        super().__init__()
        self._loop = loop

    async def on_session_created(self, session_context: Any) -> None:
        await self._loop.admit()

    def modify_document(self, doc: Any) -> None:
        self._loop.catch_up()


def serve(
    port: int, address: str, open_browser: bool, data: Path | None, password: str | None = None
) -> None:
    """Until interrupted. Port 0 takes any free one."""
    port, is_local = _free_port(address, port), address in _LOOPBACK
    login, store, loop = _login(password), JobStore(), FrameLoop()
    for name in ("asyncio", "bokeh.server.views.ws"):
        logging.getLogger(name).addFilter(_is_worth_logging)

    joined: WeakSet[ServerSession] = WeakSet()

    def join(built: Viewable) -> Viewable:
        document: Any = state.curdoc
        state.onload(lambda: joined.add(document.session_context.session))
        loop.catch_up()
        return built

    pages: Any = {
        "/": lambda: join(build_page(store, loop, data)),
        "/days": lambda: join(build_days_page(store, loop, data)),
        "/drift": lambda: join(build_drift_page(loop, data)),
    }
    applications: Any = build_applications(pages, title="tickbayes")
    for application in applications.values():
        application.add(_Door(loop))
    server = get_server(
        applications,
        port=port,
        address=address,
        # Others may know this machine by any name. The list is no access control either way.
        websocket_origin=[f"{host}:{port}" for host in _LOOPBACK] if is_local else ["*"],
        unused_session_lifetime_milliseconds=_JOINING_MS,
        check_unused_sessions_milliseconds=_SWEEP_MS,
        **login,
    )
    url = f"http://{'localhost' if address == '0.0.0.0' else address}:{port}/"
    if needs_compiling():
        print("This is the first start, so the filter is compiling. It takes a few seconds.")
    if password:
        print("The page asks for the password in TICKBAYES_PASSWORD.")
    elif not is_local:
        print(f"Anyone who can reach {address} can use the page and open the files it lists.")
    print(f"tickbayes is at {url} (press Ctrl-C to stop)", flush=True)
    # Every tab opens on this, so it is filtered while the browser starts, and then kept.
    store.subscribe(scenario_tape(FIRST_SCENARIO).trades, SCENARIOS[FIRST_SCENARIO].settings)
    bokeh_settings.perform_error_diagnostics = False  # Its hints are slow to make.
    bokeh_settings.perform_document_validation = False  # A tenth of building a page.
    gc.freeze()  # The libraries' objects need not be searched again.
    gc.set_threshold(_NEW_OBJECTS)
    sys.setswitchinterval(_SWITCH_SECONDS)
    server.start()
    server.io_loop.add_callback(loop.run)
    for chore, period in ((lambda: _expire_closed(joined), _SWEEP_MS), (_trim_memory, _TRIM_MS)):
        server.io_loop.add_callback(PeriodicCallback(chore, period).start)
    # If a tab were the first to start this timer of Panel's, it would stay in memory for ever.
    server.io_loop.add_callback(state._schedule_busy_cleanup)
    if open_browser:
        server.io_loop.run_in_executor(None, webbrowser.open, url)
    with suppress(KeyboardInterrupt):
        server.io_loop.start()
    store.close()


def _expire_closed(joined: WeakSet[ServerSession]) -> None:
    for session in list(joined):
        is_overdue = session.milliseconds_since_last_unsubscribe > _RECONNECTING_MS
        if session.connection_count == 0 and is_overdue:
            session.request_expiration()
            joined.discard(session)


def _trim_memory() -> None:
    """glibc keeps what threads have freed, which after a class is hundreds of megabytes."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _login(password: str | None) -> dict[str, Any]:
    if password is None:
        return {}
    if not password or password != password.strip():  # The form's value arrives stripped.
        raise InputError("TICKBAYES_PASSWORD must not be empty, or start or end with a space")
    return {
        "basic_auth": {"viewer": password},  # Panel would take a bare one for a file's name.
        "cookie_secret": secrets.token_urlsafe(32),
        "login_template": str(files(assets).joinpath("login.html")),
    }


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A frame that was on its way when its tab closed is no fault."""
    error = record.exc_info and record.exc_info[1]
    return not (
        isinstance(error, WebSocketClosedError) or "connection was closed" in str(record.msg)
    )


def _free_port(address: str, port: int) -> int:
    try:
        with socket.create_server((address, port)) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        cause = (error.strerror or "").split(" (")[0].lower()
        raise InputError(
            f"cannot listen on {address}:{port} ({cause}); try another --port or --address"
        ) from None
