"""What became of a file's rows and where the sides came from, with a switch for each rule."""

from typing import Any

import panel_material_ui as pmui

from ...data import RULES, Report, TradeFile
from ...data.report import METHODS
from ..folder import Folder
from ..loader import Loader
from ..origin import Files
from .attempt import Attempt, edit
from .fields import UPLOAD_MEGABYTES, Finder, NumberField, file_picker
from .parts import FIELD, Form, Notes, button, column, markup_pane, table

_SIDE_RULES = {
    "quote_rule": "By the quote (Lee and Ready)",
    "trend_rule": "Allow for a strong trend",
    "tick_rule": "By the tick rule",
}
_SWITCH: dict[str, Any] = FIELD | {"margin": (0, 4)}


def cleaning_form(loader: Loader, folder: Folder | None) -> Any:
    replay = loader.replay
    labels = {rule: words.capitalize() for rule, words in RULES.items()} | _SIDE_RULES
    switches = {rule: pmui.Switch(label=label, **_SWITCH) for rule, label in labels.items()}
    shown = pmui.Switch(label="Show dropped prints on the price plot", **_SWITCH)
    hours = pmui.TextInput(label="Session hours", placeholder="09:30-16:00", **FIELD)
    stale = NumberField(label="A quote is stale after (seconds)", **FIELD)
    fates, sides, quotes = markup_pane(), markup_pane(), Notes()

    def read(widget: Any) -> None:
        if widget is shown:
            replay.shows_dropped = shown.value
            return
        cleaning: dict[str, Any] = {r: s.value for r, s in switches.items() if s is widget}
        if widget is hours:
            cleaning = {"session": hours.value}
        elif widget is stale:
            cleaning = {"stale_seconds": stale.read()}
        attempt = signing if widget is stale or cleaning.keys() & _SIDE_RULES else dropping
        attempt.start(lambda replies: loader.change(edit(replies, cleaning=cleaning)), "Cleaning…")

    def write() -> None:
        cleaning, report = replay.settings.cleaning, replay.tape.report
        origin = replay.loaded.origin
        if report is None or not isinstance(origin, Files):
            return
        for rule, switch in switches.items():
            switch.value = getattr(cleaning, rule) not in (False, "all")
        hours.value = "" if cleaning.session in ("auto", "all") else cleaning.session
        hours.helper_text = _about_hours(report, cleaning.session)
        stale.write(cleaning.stale_seconds)
        fates.object = _counts({"rows in the file": report.rows, **report.counts})
        sides.object = _counts({METHODS[method]: n for method, n in report.sides.items() if n})
        quotes.show([f"Quotes: {origin.quotes.name}"] if origin.quotes else [])
        no_quotes.visible = origin.quotes is not None

    def add_quotes(find: Finder, name: str) -> None:
        signing.start(
            lambda replies: loader.set_quotes(lambda: TradeFile(find(), name), edit(replies)),
            "Reading the quotes…",
        )

    def remove_quotes() -> None:
        signing.start(lambda replies: loader.set_quotes(lambda: None, edit(replies)))

    no_quotes = button("Remove the quotes", remove_quotes, variant="text")
    form = Form([*switches.values(), shown, hours, stale], read, write)
    dropping, signing = Attempt(replay, form.refresh), Attempt(replay, form.refresh)
    form.follow(replay, "tape")
    return column(
        fates,
        shown,
        Notes("Drop", kind="topic").pane,
        *(switches[rule] for rule in RULES),
        hours,
        dropping.layout,
        Notes("Sides", kind="topic").pane,
        sides,
        *(switches[rule] for rule in _SIDE_RULES),
        stale,
        form.problem.pane,
        file_picker("quotes", UPLOAD_MEGABYTES, folder, add_quotes),
        quotes.pane,
        no_quotes,
        signing.layout,
    )


def _counts(counts: dict[str, int]) -> str:
    rows = ((what[0].upper() + what[1:], f"{count:,}") for what, count in counts.items())
    return table(rows, kind="counts")


def _about_hours(report: Report, setting: str) -> str:
    if report.session is None and setting == "auto":
        return "Unknown, so all hours are kept. Type them, as in 09:30-16:00."
    return report.about_session
