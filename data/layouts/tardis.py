"""Tardis.dev's trades and quotes. `timestamp` is the exchange's; the local one is its arrival."""

from .layout import Layout
from .plain import HEADERS

LAYOUTS = (
    Layout(
        name="tardis",
        title="Tardis",
        marks="exchange timestamp localtimestamp",
        headers={**HEADERS, "time": "timestamp"},
    ),
)
