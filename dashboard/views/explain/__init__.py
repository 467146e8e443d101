from ..tab import Tab


def add_explanations(tab: Tab) -> None:
    pass
