"""Slow work for a page, off the server's event loop."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from ..filtering import Cancelled, InputError

_Done = TypeVar("_Done")
_log = logging.getLogger(__name__)


async def in_thread(work: Callable[[], _Done], doing: str = "reading") -> _Done:
    """Not a pool's thread, which Ctrl-C would wait for. Any failure is an `InputError`."""
    future: Future[_Done] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except (InputError, Cancelled) as error:
            future.set_exception(error)
        except MemoryError:
            future.set_exception(InputError(f"there is not enough memory for {doing} this"))
        except Exception as error:
            _log.exception("%s failed", doing.capitalize())
            future.set_exception(InputError(f"{doing} failed ({type(error).__name__}: {error})"))

    future.set_running_or_notify_cancel()
    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
