"""The page at /drift: which covariates drive the drift?"""

from pathlib import Path

import panel_material_ui as pmui

from ....data.drift import DRIFT_SCENARIOS
from ...drift.axis import find_row
from ...drift.replay import FIRST_SCENARIO, DriftReplay, scenario_data
from ...folder import Folder
from ...playhead import SPEEDS
from ..folded import folded
from ..frames import FrameLoop, Frames
from ..page import blank_page
from ..parts import column
from ..transport import Transport
from ..wire import Wire
from .downloads import downloads
from .findings import Findings
from .forms import candidates_form, diffusion_form, prior_form
from .plots import Plots
from .readout import Readout
from .source_form import SourceForm
from .studies import Studies


def build_drift_page(loop: FrameLoop, data: Path | None) -> pmui.Page:
    replay = DriftReplay(scenario_data(FIRST_SCENARIO), DRIFT_SCENARIOS[FIRST_SCENARIO].settings)
    wire = Wire()
    plots, readout, findings = Plots(wire, replay), Readout(wire, replay), Findings(wire, replay)
    transport = Transport(
        wire,
        replay.playhead,
        plots.viewport,
        lambda text: find_row(replay.data.observations, text),
        [speed for speed in SPEEDS if not speed.real_time],
    )
    studies = Studies()
    forms = {
        "Priors": lambda: prior_form(replay),
        "Candidates": lambda: candidates_form(replay),
        "Diffusion": lambda: diffusion_form(replay),
        "Download": lambda: downloads(replay),
    }
    sidebar = column(SourceForm(replay, Folder(data) if data else None).layout, folded(forms))
    chances, *others = plots.panes
    main = transport.layout, readout.above, chances, readout.inclusion, *others, readout.below
    page = blank_page(wire, sidebar, (*main, findings.layout, studies.layout), "drift")

    def tick(elapsed: float) -> None:
        replay.tick(elapsed)
        studies.ask()

    views = [plots.refresh, transport.refresh, readout.refresh, findings.refresh, studies.refresh]
    loop.add(Frames(wire, replay.playhead, tick, views, []))
    return page
