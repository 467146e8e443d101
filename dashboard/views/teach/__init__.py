from ..tab import Tab


def add_teaching(tab: Tab) -> None:
    pass
