"""One tab's page, and the loop that keeps it in step with its replay."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from time import monotonic
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.util.parameters import edit_readonly
from param.parameterized import edit_constant

from .. import assets
from ..data import SCENARIOS
from ..filtering import PAPER_CANDIDATES
from .folder import Folder
from .jobs import JobStore
from .loader import Loader
from .origin import FIRST_SCENARIO, load, scenario_tape
from .palette import curve_style
from .replay import Replay
from .views.candidates_form import candidates_form
from .views.cleaning_form import cleaning_form
from .views.explain import add_explanations
from .views.grid_form import grid_form
from .views.market_form import background_switch, market_form
from .views.news_form import NewsForm
from .views.parts import column
from .views.plots import Plots
from .views.prior_form import PriorForm
from .views.readout import Readout
from .views.share import add_sharing
from .views.source_form import SourceForm
from .views.tab import Tab
from .views.teach import add_teaching
from .views.times_form import times_form
from .views.transport import Transport

_Builders = dict[str, Callable[[], Any]]
_FRAME_MS = 80
_LONGEST_STEP = 0.5  # Seconds. After a stall the replay goes on from where it was.
_ROOMY = 900  # Pixels. In a narrower window the sidebar would cover the plots.
_THEME = {
    "light": {"palette": {"primary": {"main": "#1f5f99"}}},
    "dark": {"palette": {"primary": {"main": "#3f87c5", "contrastText": "#fff"}}},
}


def build_page(store: JobStore, data: Path | None) -> pmui.Page:
    replay = Replay(store, load(scenario_tape(FIRST_SCENARIO), SCENARIOS[FIRST_SCENARIO].settings))
    loader, folder = Loader(replay), Folder(data) if data else None
    styles = {candidate.name: curve_style(k) for k, candidate in enumerate(PAPER_CANDIDATES)}
    plots, readout = Plots(replay, styles), Readout(replay, styles)
    transport = Transport(replay, plots)
    source = SourceForm(loader, folder)
    pn.state.on_session_destroyed(lambda _: source.close())
    above, below, sidebar = column(), column(), column()
    logo = str(files(assets).joinpath("logo.svg"))
    page = pmui.Page(
        title="tickbayes",
        logo=logo,
        favicon=logo,
        theme_config=_THEME,
        sidebar_width=350,
        sidebar=[sidebar],
        main=[column(above, transport.layout, readout.above, *plots.panes, readout.below, below)],
    )
    sections = {
        "Mark news": lambda: NewsForm(loader, plots, folder).layout,
        "Priors": lambda: PriorForm(replay).layout,
        "Candidates": lambda: candidates_form(replay),
        "Grid": lambda: grid_form(replay),
        "Market and settings": lambda: market_form(loader),
    }
    views = [plots.refresh, transport.refresh, readout.refresh]
    tab = Tab(page, store, replay, loader, plots, readout, transport, above, below, sections, views)
    for add in (add_explanations, add_teaching, add_sharing):
        add(tab)
    file_sections = {
        "Times and columns": lambda: times_form(loader, source.reopen),
        "Cleaning and sides": lambda: cleaning_form(loader, folder),
    }
    accordions = _accordions(replay, file_sections, sections)
    sidebar[:] = [source.layout, *accordions, background_switch(replay)]
    _run_frames(tab)
    readout.on_first_width(lambda width: width < _ROOMY and page.param.update(sidebar_open=False))
    # As it comes, this follows a flag of the whole process, so every tab's events wake all tabs.
    with edit_constant(page), edit_readonly(page):
        page.busy = False
    return page


def _accordions(replay: Replay, for_files: _Builders, for_all: _Builders) -> list[pmui.Accordion]:
    """Only one section of the two is open at a time."""
    files_only, common = _sections(for_files), _sections(for_all)
    files_only.visible = not replay.tape.simulated
    replay.param.watch(lambda _: files_only.param.update(visible=not replay.tape.simulated), "tape")
    for one, other in ((files_only, common), (common, files_only)):
        one.param.watch(lambda e, other=other: e.new and other.param.update(active=[]), "active")
    return [files_only, common]


def _sections(builders: _Builders) -> pmui.Accordion:
    """Each is built when first opened, so the page appears sooner."""
    bodies = [column() for _ in builders]
    accordion = pmui.Accordion(
        *zip(builders, bodies, strict=True),
        toggle=True,
        disable_gutters=True,
        title_variant="subtitle1",
        sizing_mode="stretch_width",
        margin=(8, 4),
    )

    def fill(event: Any) -> None:
        for index in event.new:
            if not bodies[index].objects:
                bodies[index].append(list(builders.values())[index]())

    accordion.param.watch(fill, "active")
    return accordion


def _run_frames(tab: Tab) -> None:
    replay, readout = tab.replay, tab.readout
    document: Any = pn.state.curdoc
    last = monotonic()

    def draw() -> None:
        for refresh in tab.views:
            refresh()

    def leave() -> None:
        for let_go in (replay.leave, *tab.leaving):
            let_go()

    def frame() -> None:
        nonlocal last
        now = monotonic()
        elapsed, last = min(now - last, _LONGEST_STEP), now
        # A closed tab's session lingers for half a minute, but its connection goes at once.
        if document.session_context.session.connection_count == 0:
            leave()
            return
        replay.tick(elapsed)
        if not readout.is_behind:
            draw()

    draw()
    # Panel loses changes that are made before the page has loaded.
    pn.state.onload(lambda: document.add_periodic_callback(frame, _FRAME_MS))
    document.on_session_destroyed(lambda _: leave())
