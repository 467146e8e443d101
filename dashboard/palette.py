"""Colours and line styles, shared by the page and the saved figures."""

from typing import NamedTuple

# Light and dark in turn, and no red beside green, for colour-blind viewers on either ground.
_COLORS = ("#56B4E9", "#D55E00", "#EDBF30", "#9B4FD0", "#009E73", "#0072B2", "#999999")
_SHADES = ("#7A8694", "#009E73", "#CC79A7", "#0072B2", "#E69F00")


class CurveStyle(NamedTuple):
    color: str
    width: float
    dash: tuple[int, ...]  # Pixels on and off; empty for a solid line.


def curve_style(index: int) -> CurveStyle:
    """Wide and solid, then thin and dashed: M2 on M1 and M4 on M3 leave both visible."""
    color = _COLORS[index % len(_COLORS)]
    return CurveStyle(color, 2.5, (7, 4)) if index % 2 else CurveStyle(color, 4.0, ())


def shade(kind_index: int) -> str:
    """The colour of one kind of news."""
    return _SHADES[kind_index % len(_SHADES)]
