"""Colours and line styles, shared by the page and the saved figures."""

from typing import NamedTuple

# Light and dark in turn, and no red beside green, for colour-blind viewers on either ground.
_COLORS = ("#56B4E9", "#D55E00", "#EDBF30", "#A55CE0", "#009E73", "#0072B2", "#CC79A7")
_STROKES = ((6.0, ()), (4.2, (12, 6)), (3.2, ()), (2.2, (6, 4)))
_SHADES = ("#7A8694", "#009E73", "#CC79A7", "#0072B2", "#E69F00")
_COVARIATE_COLORS = (
    *("#1FA8A0", "#B07D48", "#7F7FD5", "#D9598C", "#8FA832"),
    *("#7A8694", "#E08A6B", "#4C8C4A", "#B565A7", "#C9A227"),
)
GREY, VALUE_COLOR, DROPPED_COLOR = "#8a8f98", "#2f7ed8", "#E0457B"
PRINT_COLOR = "#1f5f99"  # Of a series in a saved figure.


class CurveStyle(NamedTuple):
    color: str
    width: float
    dash: tuple[int, ...]  # Pixels on and off; empty for a solid line.


POOLED_STYLE = CurveStyle("#999999", 2.0, (2, 3))


def curve_style(index: int) -> CurveStyle:
    """Each is thinner than those under it, and every other is dashed, so all stay visible."""
    return CurveStyle(_COLORS[index % len(_COLORS)], *_STROKES[min(index, 2 + index % 2)])


def covariate_style(index: int) -> CurveStyle:
    """Thin, and in other colours than the curves', which stand for sets of covariates."""
    laps, place = divmod(index, len(_COVARIATE_COLORS))
    return CurveStyle(_COVARIATE_COLORS[place], 1.4, (4, 3) if laps else ())


def shade(kind_index: int) -> str:
    """The colour of one kind of news."""
    return _SHADES[kind_index % len(_SHADES)]
