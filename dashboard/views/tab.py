"""One browser tab's parts, for the features that add themselves to its page."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import panel as pn
import panel_material_ui as pmui

from ..jobs import JobStore
from ..loader import Loader
from ..replay import Replay
from .plots import Plots
from .readout import Readout
from .transport import Transport


@dataclass(frozen=True)
class Tab:
    page: pmui.Page
    store: JobStore
    data: Path | None  # The server's --data folder.
    replay: Replay
    loader: Loader
    plots: Plots
    readout: Readout
    transport: Transport
    above: pn.Column  # Over the transport.
    below: pn.Column  # Under the plots.
    sections: dict[str, Callable[[], object]]  # The sidebar's, each built when first opened.
    views: list[Callable[[], None]]  # Each is called at every frame.
    # Each is called once the tab has lost its connection, perhaps more than once.
    leaving: list[Callable[[], None]] = field(default_factory=list)
