"""Lessons, mysteries, repeats, equations and the presenter view. Each shows only when asked for."""

from typing import Any

from ..parts import column
from ..tab import Tab
from .card import Card
from .equations import equations_pane
from .fan import Fan
from .presenter import Presenter
from .section import teach_section


def add_teaching(tab: Tab) -> None:
    card, fan, presenter, equations = Card(tab.loader), Fan(tab), Presenter(tab), column()

    def show_equations(event: Any) -> None:
        equations.objects = [equations_pane()] if event.new else []

    presenter.keys.param.watch(show_equations, "shows_equations")
    tab.above.extend([presenter.keys, card.pane, equations, fan.layout])
    tab.page.header = [*tab.page.header, presenter.button]
    tab.sections["Teach"] = lambda: teach_section(tab, card, fan, presenter)
    tab.views.extend([card.refresh, fan.refresh])
