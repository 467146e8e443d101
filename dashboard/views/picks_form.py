"""Pick among a file's sheets, symbols and days. Each shows only if there are several."""

from typing import Any

from ...data.questions import Option
from ..loader import Loader
from .attempt import Attempt, edit
from .fields import Choice
from .parts import Form, column

_ALL, _TYPED = "all", "typed"


def picks_form(loader: Loader) -> Any:
    replay = loader.replay
    sheet, symbol, day, through = (Choice(name) for name in ("Sheet", "Symbol", "Day", "Through"))

    def read(widget: Any) -> None:
        source: dict[str, Any]
        if widget is sheet:
            source = {"sheet": sheet.value, "symbol": None, "start": None, "end": None}
        elif widget is symbol:
            source = {"symbol": symbol.value}
        elif day.value == _TYPED:
            return
        else:
            first = None if day.value == _ALL else day.value
            source = {"start": first, "end": through.value if widget is through else first}
        attempt.start(lambda replies: loader.move(edit(replies, source=source)), "Reading…")

    def write() -> None:
        contents, rows, source = replay.loaded.contents, replay.loaded.rows, replay.settings.source
        layout.visible = contents is not None
        if contents is None or rows is None:
            return
        sheet.offer(contents.sheets, source.sheet)
        symbol.offer(contents.symbols, rows.symbol)
        days = [option.value for option in contents.days]
        choices = [
            Option(_ALL, f"All {len(days):,} days", sum(d.trades or 0 for d in contents.days))
        ]
        is_whole_days = source.start in days and source.end in days
        if is_whole_days:
            first = days.index(source.start or "")
            through.offer(contents.days[first:], source.end)
        elif source.start or source.end:
            typed = f"{source.start or 'The start'} to {source.end or 'the end'}"
            choices.insert(0, Option(_TYPED, typed))
        day.offer([*choices, *contents.days], source.start if is_whole_days else None)
        sheet.visible, symbol.visible = len(contents.sheets) > 1, len(contents.symbols) > 1
        day.visible = len(days) > 1 or bool(days and (source.start or source.end))
        through.visible = is_whole_days and len(through.options) > 1

    form = Form([sheet, symbol, day, through], read, write)
    attempt = Attempt(replay, form.refresh)
    layout = column(sheet, symbol, day, through, attempt.layout)
    form.follow(replay, "tape")
    return layout
