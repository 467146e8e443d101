"""One tab's page for trades."""

from pathlib import Path

import panel as pn
import panel_material_ui as pmui

from ..data import SCENARIOS
from .folder import Folder
from .jobs import JobStore
from .loader import Loader
from .origin import FIRST_SCENARIO, load, scenario_tape
from .replay import Replay
from .views.candidates_form import CandidatesForm
from .views.cleaning_form import cleaning_form
from .views.explain import add_explanations
from .views.folded import Builders, folded
from .views.frames import FrameLoop, Frames
from .views.grid_form import grid_form
from .views.market_form import background_switch, market_form
from .views.news_form import NewsForm
from .views.page import blank_page
from .views.parts import column
from .views.plots import Plots
from .views.prior_form import PriorForm
from .views.readout import Readout
from .views.share import add_sharing
from .views.source_form import SourceForm
from .views.tab import Tab
from .views.teach import add_teaching
from .views.times_form import times_form
from .views.trade_transport import TradeTransport
from .views.wire import Wire


def build_page(store: JobStore, loop: FrameLoop, data: Path | None) -> pmui.Page:
    replay = Replay(store, load(scenario_tape(FIRST_SCENARIO), SCENARIOS[FIRST_SCENARIO].settings))
    loader, folder = Loader(replay), Folder(data) if data else None
    wire = Wire()
    plots, readout = Plots(wire, replay), Readout(wire, replay)
    transport = TradeTransport(wire, replay, plots.viewport)
    source = SourceForm(loader, folder)
    pn.state.on_session_destroyed(lambda _: source.close())
    above, below, sidebar = column(), column(), column()
    main = above, transport.layout, readout.above, *plots.panes, readout.below, below
    page = blank_page(wire, sidebar, main)
    sections = {
        "Mark news": lambda: NewsForm(loader, plots, folder).layout,
        "Priors": lambda: PriorForm(replay).layout,
        "Candidates": lambda: CandidatesForm(loader).layout,
        "Grid": lambda: grid_form(replay),
        "Market and settings": lambda: market_form(loader),
    }
    views = [replay.rank, plots.refresh, transport.refresh, readout.refresh]
    parts = plots, readout, transport, above, below
    tab = Tab(page, store, data, replay, loader, *parts, sections, views, [replay.leave])
    for add in (add_explanations, add_teaching, add_sharing):
        add(tab)
    file_sections = {
        "Times and columns": lambda: times_form(loader, source.reopen),
        "Cleaning and sides": lambda: cleaning_form(loader, folder),
    }
    accordions = _accordions(replay, file_sections, sections)
    sidebar[:] = [source.layout, *accordions, background_switch(replay)]
    loop.add(Frames(wire, replay.playhead, replay.tick, views, tab.leaving))
    return page


def _accordions(replay: Replay, for_files: Builders, for_all: Builders) -> list[pmui.Accordion]:
    """Only one section of the two is open at a time."""
    files_only, common = folded(for_files), folded(for_all)
    files_only.visible = not replay.tape.simulated
    replay.param.watch(lambda _: files_only.param.update(visible=not replay.tape.simulated), "tape")
    for one, other in ((files_only, common), (common, files_only)):
        one.param.watch(lambda e, other=other: e.new and other.param.update(active=[]), "active")
    return [files_only, common]
