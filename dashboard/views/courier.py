"""Hand files and links to the browser."""

import asyncio
from base64 import b64encode
from io import BytesIO
from itertools import count
from pathlib import PurePath

from panel.custom import JSComponent

from ..files import Writer
from ..threads import in_thread
from .parts import asset

_CHUNK = 500_000  # Bytes. Every tab waits while the server encodes one.
_files = count()


class Courier(JSComponent):
    """The stock download makes its file on the event loop, and sends it in one piece."""

    _esm = asset("share.js")

    def __init__(self) -> None:
        super().__init__(sizing_mode="stretch_width", margin=(0, 4))

    def show_link(self, query: str) -> None:
        """A blank one hides the field."""
        self._send_msg({"query": query})

    async def make(self, write: Writer, name: str) -> str:
        """Make a file in a thread and deliver it. Gives a remark for the page."""
        file = BytesIO()
        await in_thread(lambda: write(file, PurePath(name)), "writing")
        await self.deliver(file.getvalue(), name)
        return f"Made {name}."

    async def deliver(self, content: bytes, name: str) -> None:
        file = next(_files)
        for start in range(0, len(content), _CHUNK):
            part = b64encode(content[start : start + _CHUNK]).decode()
            self._send_msg({"file": file, "part": part})
            await asyncio.sleep(0.01)
        self._send_msg({"file": file, "name": name})
