"""What every page has: the header, the theme, a sidebar and a wire."""

import warnings
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import panel_material_ui as pmui
from panel.util.parameters import edit_readonly
from param.parameterized import edit_constant

from ... import assets
from .parts import column, markup_pane
from .wire import Wire

_ROOMY = 900  # Pixels. In a narrower window the sidebar would cover the plots.
_PAGES = {"": "Volatility", "days": "Many days", "drift": "Drift"}
_THEME = {
    "light": {"palette": {"primary": {"main": "#1f5f99"}}},
    "dark": {"palette": {"primary": {"main": "#3f87c5", "contrastText": "#fff"}}},
}
# BokehJS takes the models that it was just sent for its own new ones. So a click on a button in a
# section that has just been built sends the whole button back, which does no harm.
warnings.filterwarnings("ignore", "reference already known")


def blank_page(wire: Wire, sidebar: Any, main: Sequence[Any], path: str = "") -> pmui.Page:
    """`path` says which of `_PAGES` it is."""
    logo = str(files(assets).joinpath("logo.svg"))
    page = pmui.Page(
        title="tickbayes",
        logo=logo,
        favicon=logo,
        theme_config=_THEME,
        header=[_links(path)],
        sidebar_width=350,
        sidebar=[sidebar],
        main=[column(wire, *main)],
    )
    wire.on_first_width = lambda width: width < _ROOMY and page.param.update(sidebar_open=False)
    # As it comes, this follows a flag of the whole process, so every tab's events wake all tabs.
    with edit_constant(page), edit_readonly(page):
        page.busy = False
    return page


def _links(path: str) -> Any:
    links = (
        f'<a href="./{other}"{" aria-current=page" * (other == path)}>{title}</a>'
        for other, title in _PAGES.items()
    )
    pane = markup_pane(f'<nav class="pages">{"".join(links)}</nav>')
    pane.align = "center"
    return pane
