"""LSEG (Refinitiv) Tick History's time and sales."""

import re

from .layout import Layout
from .plain import HEADERS
from .taq import is_regular_sale


def _is_regular(qualifiers: str) -> bool:
    """Only US sale conditions are judged: each other venue has codes of its own."""
    return all(map(is_regular_sale, re.findall(r"([^;]*)\[lstsalcond\]", qualifiers)))


LAYOUTS = (
    Layout(
        name="lseg",
        title="LSEG Tick History",
        marks="ric type",
        headers={
            **HEADERS,
            "time": "datetime time",
            "symbol": "ric",
            "kind": "type",
            "condition": "qualifiers",
        },
        kinds={"trade": "trade", "quote": "quote"},
        is_regular=_is_regular,
    ),
)
