"""Bloomberg's intraday ticks. Their clock is the terminal's, which the file does not name."""

from .layout import Layout
from .plain import HEADERS, KINDS

LAYOUTS = (
    Layout(
        name="bloomberg",
        title="Bloomberg",
        marks="dates type size",
        headers={**HEADERS, "price": "price value", "kind": "type"},
        file_name=r"^(.+ (?:equity|index|comdty|curncy|govt|corp))$",
        kinds=KINDS,
    ),
)
