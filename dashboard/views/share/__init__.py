from ..tab import Tab


def add_sharing(tab: Tab) -> None:
    pass
