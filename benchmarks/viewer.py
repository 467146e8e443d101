"""A viewer with no browser: it speaks Bokeh's protocol, and acknowledges frames as the page does.

bokeh.client would rebuild every model, and thirty of those would take the server's cores.
"""

import asyncio
import json
import re
from time import monotonic

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

PATIENCE = 60  # Seconds.


class Viewer:
    def __init__(self):
        self.state, self.frames = {}, []  # The words shown; each frame's time and trade.
        self._models, self._changed = [], asyncio.Event()

    async def open(self, url):
        page = await AsyncHTTPClient(max_clients=100).fetch(_patient(url))
        token = re.search(r'"token":\s*"(.*?)"', page.body.decode())[1]
        address = f"ws{url.removeprefix('http').partition('?')[0]}ws"
        self._socket = await websocket_connect(_patient(address), subprotocols=["bokeh", token])
        await self._receive()
        self._send("PULL-DOC-REQ", {})
        while (message := await self._receive())[0] != "PULL-DOC-REPLY":
            pass
        self._models = list(_models_in(message[1]))
        self._wire = self._find(class_name="Wire")
        self._event("document_ready")
        self._tell(width=1400)
        self._listening = asyncio.create_task(self._listen())
        return self

    def close(self):
        self._listening.cancel()
        self._socket.close()

    async def until(self, condition, patience=PATIENCE):
        """The time at which it first holds; infinite if that takes too long."""
        try:
            async with asyncio.timeout(patience):
                while not condition():
                    self._changed.clear()
                    await self._changed.wait()
        except TimeoutError:
            return float("inf")
        return monotonic()

    def seek(self, trade):
        self._event("data_event", model={"id": self._find(class_name="Scrubber")["id"]}, data=trade)

    async def open_section(self, title, field):
        """Open a section of the sidebar, and wait for the field with this label."""
        accordion = self._find(lambda attributes: title in attributes.get("_names", ()))
        self._set(accordion, "active", [accordion["attributes"]["_names"].index(title)])
        await self.until(lambda: self._find(label=field))

    def type(self, field, text):
        self._set(self._find(label=field), "value", text)

    def _find(self, fits=lambda _: True, **wanted):
        found = (m for m in self._models if wanted.items() <= _attributes(m).items())
        return next((model for model in found if fits(_attributes(model))), None)

    async def _listen(self):
        while message := await self._receive():
            for event in message[1].get("events", ()):
                if event["kind"] == "ModelChanged":
                    self._models += _models_in(event["new"])
                elif event["kind"] == "MessageSent":
                    values = dict(event["msg_data"]["values"]["entries"])
                    if values["model"]["id"] == self._wire["id"]:
                        self._show(json.loads(values["data"]))
            self._changed.set()

    def _show(self, frame):
        for changes in frame["states"].values():
            self.state |= changes
        self.frames.append((monotonic(), self.state["position"]))
        if frame["number"] % _attributes(_attributes(self._wire)["data"])["answered_every"] == 0:
            self._tell(seen=frame["number"])

    async def _receive(self):
        if (header := await self._socket.read_message()) is None:
            return None
        header = json.loads(header)
        count = 2 + 2 * header.get("num_buffers", 0)
        _, content, *_ = [await self._socket.read_message() for _ in range(count)]
        return header["msgtype"], json.loads(content)

    def _tell(self, **data):
        self._event("data_event", model={"id": self._wire["id"]}, data=_map(**data))

    def _event(self, name, **values):
        event = {"type": "event", "name": name, "values": _map(**values)}
        self._patch(kind="MessageSent", msg_type="bokeh_event", msg_data=event)

    def _set(self, model, attribute, value):
        self._patch(kind="ModelChanged", model={"id": model["id"]}, attr=attribute, new=value)

    def _patch(self, **event):
        self._send("PATCH-DOC", {"events": [event]})

    def _send(self, kind, content):
        for part in ({"msgid": "viewer", "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(part))


def _patient(url):
    return HTTPRequest(url, connect_timeout=2 * PATIENCE, request_timeout=2 * PATIENCE)


def _map(**entries):
    return {"type": "map", "entries": list(entries.items())}


def _attributes(model):
    return model.get("attributes", {})


def _models_in(value):
    if isinstance(value, dict):
        if value.get("type") == "object" and "id" in value:
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _models_in(item)
