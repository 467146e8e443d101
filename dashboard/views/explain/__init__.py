"""Why the curves came out as they did: the tabs under the plots, and the placebo rank."""

from ..tab import Tab
from .drawer import Drawer
from .placebo import Placebo


def add_explanations(tab: Tab) -> None:
    drawer = Drawer(tab.replay)
    tab.below.append(drawer.pane)
    tab.views.append(drawer.refresh)
    tab.readout.placebo = Placebo(tab.replay).sentence
