"""What a sheet is made of: plain data, which assets/explain.js and chart.js draw."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...palette import CurveStyle

Block = dict[str, Any]
INK = "currentColor"


def text(words: str, kind: str = "text") -> Block:
    """The kind is text, heading, help or problem."""
    return {"kind": kind, "text": words}


def section(title: str, how_to_read: str) -> list[Block]:
    return [text(title, "heading"), text(how_to_read, "help")]


def table(
    title: str,
    header: Iterable[str],
    rows: Iterable[Iterable[str]],
    words: Sequence[int] = (),
    trades: Iterable[int] | None = None,
) -> Block:
    """`words` are the columns that are not numbers. With `trades`, each row leads to its own."""
    return {
        "kind": "table",
        "title": title,
        "header": list(header),
        "rows": [list(row) for row in rows],
        "words": list(words),
        "trades": None if trades is None else [int(trade) for trade in trades],
    }


def choice(name: str, label: str, options: Mapping[str, str], value: str) -> Block:
    pairs = [list(option) for option in options.items()]
    return {"kind": "choice", "name": name, "label": label, "options": pairs, "value": value}


def field(name: str, label: str, example: str, value: str) -> Block:
    return {"kind": "field", "name": name, "label": label, "example": example, "value": value}


def actions(messages: Mapping[str, Mapping[str, int]]) -> Block:
    """Buttons, by label, with what each sends to the drawer."""
    return {"kind": "actions", "messages": [list(each) for each in messages.items()]}


def download(label: str, filename: str, content: str) -> Block:
    return {"kind": "download", "label": label, "filename": filename, "content": content}


def chart(title: str, x: Block, y: Block, series: Iterable[Block]) -> Block:
    return {"kind": "chart", "title": title, "x": x, "y": y, "series": list(series)}


def axis(
    label: str,
    marks: Mapping[float, str] | None = None,
    reach: Sequence[float] = (),
    ticks: Mapping[float, str] | None = None,
    least_step: float = 0,
) -> Block:
    """It spans the series, the `marks` and the values in `reach`."""
    return {
        "label": label,
        "marks": [[float(at), words] for at, words in (marks or {}).items()],
        "reach": _numbers(reach),
        "ticks": ticks and [[float(at), words] for at, words in ticks.items()],
        "least_step": least_step,
    }


def line(label: str, x: ArrayLike, y: ArrayLike, style: CurveStyle, dots: bool = False) -> Block:
    """It has a gap at each NaN. With no label it is left out of the key."""
    return _series("dots" if dots else "line", label, x, y, style)


def band(label: str, x: ArrayLike, low: ArrayLike, high: ArrayLike, color: str) -> Block:
    return _series("band", label, x, high, CurveStyle(color, 0, ())) | {"base": _numbers(low)}


def bars(label: str, x: ArrayLike, y: ArrayLike, step: float, color: str) -> Block:
    return _series("bars", label, x, y, CurveStyle(color, 0.88 * step, ()))


def _series(form: str, label: str, x: ArrayLike, y: ArrayLike, style: CurveStyle) -> Block:
    look = {"color": style.color, "width": float(style.width), "dash": list(style.dash)}
    points = {"x": _numbers(x, 12), "y": _numbers(y), "base": []}
    return {"form": form, "label": label, **points, **look}


def _numbers(values: ArrayLike, digits: int = 5) -> list[float | None]:
    """Short, for the wire. JSON has no NaN."""
    floats = np.asarray(values, float).tolist()
    return [float(f"{value:.{digits}g}") if np.isfinite(value) else None for value in floats]
