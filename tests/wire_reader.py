"""What a browser holds after a wire's frames, worked out as assets/wire.js does."""

import json
from base64 import b64decode

import numpy as np


class Reader:
    def __init__(self, wire):
        """It takes the wire's frames in place of a browser, and asks for the first."""
        self.frames, self._wire = [], wire
        wire._send_msg = lambda text: self.frames.append(json.loads(text))
        self.tell(width=1400)

    def tell(self, **message):
        self._wire._handle_msg(message)

    def table(self, source):
        self._wire.flush()
        return table(self.frames, source)


def table(frames, source):
    data = {}
    for edit in (edit for frame in frames for edit in frame["edits"]):
        if edit["source"] == source.id:
            data = {name: old[: edit["keep"]] for name, old in data.items() if edit["keep"]}
            for name, new in edit["columns"].items():
                if isinstance(new, dict):
                    new = np.frombuffer(b64decode(new["bytes"]), new["type"]).tolist()
                data[name] = data.get(name, []) + new
    return data
