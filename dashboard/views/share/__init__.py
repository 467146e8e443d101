"""Links, downloads and settings files."""

from ..tab import Tab
from .arrival import follow_link
from .section import share_section


def add_sharing(tab: Tab) -> None:
    tab.sections["Share"] = lambda: share_section(tab.loader, tab.data)
    follow_link(tab)
