"""Links, downloads and settings files."""

import panel as pn

from ..tab import Tab
from .arrival import follow_link
from .section import share_section


def add_sharing(tab: Tab) -> None:
    data = pn.state.cache.get("data")  # The server's --data folder.
    tab.sections["Share"] = lambda: share_section(tab.loader, data)
    follow_link(tab, data)
