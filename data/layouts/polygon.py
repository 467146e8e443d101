"""Polygon's US stock trades, whose sale conditions are lists of numbers."""

import re

from .layout import Layout
from .plain import PLAIN

# Regular, automatic, extended hours, sweep, odd lot and trade-through exempt.
_REGULAR = {"0", "3", "12", "14", "37", "41"}

LAYOUTS = (
    Layout(
        name="polygon",
        title="Polygon",
        marks="siptimestamp conditions tape",
        headers=PLAIN.headers,
        is_regular=lambda conditions: _REGULAR.issuperset(re.findall(r"\d+", conditions)),
    ),
)
