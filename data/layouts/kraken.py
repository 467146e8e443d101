"""Kraken's time and sales."""

from .layout import NUMBER, Layout

_START = rf"\d{{10}}(\.\d+)?,{NUMBER},{NUMBER}"

LAYOUTS = (
    Layout(
        name="kraken",
        title="Kraken",
        rows={_START: "time price size", rf"{_START},[bs],[lm](,.*)?": "time price size side"},
    ),
)
