"""Small pieces that the views share."""

from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from importlib.resources import files
from typing import Any

import panel as pn
import panel_material_ui as pmui

from ... import assets
from ...filtering import InputError


def asset(name: str) -> str:
    return files(assets).joinpath(name).read_text(encoding="utf-8")


STYLE = asset("style.css")
FIELD: dict[str, Any] = {"sizing_mode": "stretch_width", "size": "small", "margin": (8, 4)}
SMALL: dict[str, Any] = {"size": "small", "margin": (6, 4)}


def update(part: Any, **values: Any) -> None:
    """For every frame, since `param.update` is slow even when it changes nothing."""
    if any(getattr(part, name) != value for name, value in values.items()):
        part.param.update(**values)


class Drawn:
    """What each part of a picture was last drawn from."""

    def __init__(self) -> None:
        self._states: dict[str, Any] = {}

    def differs(self, **part: Any) -> bool:
        """Whether this part is not as last drawn. It counts as drawn from now."""
        ((name, state),) = part.items()
        before, self._states[name] = self._states.get(name), state
        return before != state

    def forget(self, name: str) -> None:
        self._states.pop(name, None)


class Notes:
    """Lines of small text, which stay text whatever they hold."""

    def __init__(self, *lines: str, kind: str = "") -> None:
        self._kind = kind
        self.pane = markup_pane()
        self.show(lines)

    def show(self, lines: Iterable[str]) -> None:
        text = "".join(f"<p>{escape(line)}</p>" for line in lines)
        role = ' role="alert"' if self._kind == "problem" else ""
        markup = f'<div class="notes {self._kind}"{role}>{text}</div>'
        update(self.pane, object=markup, visible=bool(text))


class Problem(Notes):
    """The place, beside some controls, that says why their input was refused."""

    def __init__(self) -> None:
        super().__init__(kind="problem")

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.show([sentence(str(error))])
        else:
            self.show([])


class Form:
    """Ties widgets to state both ways: `read` when the user edits, `write` when the state moves."""

    def __init__(
        self, widgets: Iterable[Any], read: Callable[[Any], None], write: Callable[[], None]
    ) -> None:
        """`read` is given the widget that was edited."""
        self.problem, self._read, self._write, self._writing = Problem(), read, write, False
        for widget in widgets:
            widget.param.watch(self._edited, "value")

    def follow(self, state: Any, *names: str) -> None:
        state.param.watch(self._moved, list(names))
        self.refresh()

    def refresh(self) -> None:
        with self.writing():
            self._write()
        self.problem.show([])

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Values set inside this are not taken for the user's edits."""
        was, self._writing = self._writing, True
        try:
            yield
        finally:
            self._writing = was

    def _moved(self, *events: Any) -> None:
        # A plan arrives by itself, and must not wipe a refused entry and its message.
        if not (self.problem.pane.visible and all(event.name == "plan" for event in events)):
            self.refresh()

    def _edited(self, event: Any) -> None:
        if not self._writing:
            with self.problem.catching():
                self._read(event.obj)


def tie(widget: Any, state: Any, name: str) -> None:
    """Keep a widget's value and one parameter of some state the same."""
    Form(
        [widget],
        lambda _: setattr(state, name, widget.value),
        lambda: setattr(widget, "value", getattr(state, name)),
    ).follow(state, name)


def sentence(message: str) -> str:
    """A message as a sentence. A leading settings key or file name keeps its case."""
    first = message.split(" ", 1)[0]
    return (message[0].upper() + message[1:] if first.isalpha() else message).rstrip(".") + "."


def table(rows: Iterable[Sequence[str]], header: Sequence[str] = (), kind: str = "") -> str:
    """Markup for a `markup_pane`. The cells stay text."""
    head = "".join(f"<th>{escape(cell)}</th>" for cell in header)
    body = ("".join(f"<td>{escape(cell)}</td>" for cell in cells) for cells in rows)
    lines = "".join(f"<tr>{line}</tr>" for line in (head, *body) if line)
    return f'<div class="table {kind}" tabindex="0"><table>{lines}</table></div>'


def markup_pane(markup: str = "") -> pn.pane.HTML:
    return pn.pane.HTML(
        markup, stylesheets=[STYLE], sizing_mode="stretch_width", margin=(2, 4), disable_math=True
    )


def heading(text: str) -> pn.pane.HTML:
    return Notes(text, kind="heading").pane


def button(label: str, action: Callable[[], None], **look: Any) -> pmui.Button:
    made = pmui.Button(label=label, **(FIELD | {"variant": "outlined"} | look))
    made.on_click(lambda _: action())
    return made


def afterwards(work: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Run a coroutine once the browser has been sent what the present callback changed.

    A coroutine's changes are sent at once, so they could overtake those and be undone by them.
    """
    pn.state.execute(lambda: pn.state.execute(work), schedule=True)


def column(*items: Any) -> pn.Column:
    return pn.Column(*items, sizing_mode="stretch_width", margin=0)


def row(*items: Any) -> pn.Row:
    return pn.Row(*items, sizing_mode="stretch_width", margin=0)
