"""Load a calendar, and pick by name among its events that fall on the trades."""

from collections.abc import Callable, Sequence
from functools import partial

from ...data import Calendar, Event, Question, pick_events, read_calendar
from ...data.calendar_file import MAX_BYTES
from ...data.report import counted
from ...filtering import InputError
from ..folder import Folder
from ..loader import Loader
from ..threads import in_thread
from .attempt import Attempt, edit
from .fields import Finder, Menu, file_picker
from .parts import Notes, button, column, sentence
from .question_form import Replies

_ALL, _NAMED = "all", "name:"


class CalendarForm:
    """The calendar stays when other trades are opened, but nothing of it is marked unasked."""

    def __init__(
        self, loader: Loader, folder: Folder | None, add: Callable[[Sequence[Event]], None]
    ) -> None:
        self._loader, self._replay, self._add = loader, loader.replay, add
        self._calendar: Calendar | None = None
        self._events: Sequence[Event] = ()
        self._again: Callable[[], None] = lambda: None
        self._about, self._attempt = Notes(), Attempt(self._replay, self._offer)
        self._menu = Menu("Add an event", "Choose by name", self._picked)
        self._answer = button("Answer", lambda: self._again())
        self._replay.param.watch(lambda _: self._offer(), "tape")
        self._offer()
        self.layout = column(
            file_picker("a calendar", MAX_BYTES // 10**6, folder, self._load),
            self._about.pane,
            self._answer,
            self._attempt.layout,
            self._menu,
        )

    def _load(self, find: Finder, name: str, known: Replies | None = None) -> None:
        async def action(replies: Replies) -> None:
            replies = (known or {}) | replies
            own = {key: reply for key, reply in replies.items() if key.startswith("calendar")}
            zone, day_first = own.get("calendar_zone"), own.get("calendar_day_first")
            calendar = await in_thread(lambda: read_calendar(find(), name, zone, day_first))
            await self._loader.change(edit(replies))
            try:
                self._events_of(calendar)
            except Question:  # For whatever is needed to line the two up.
                raise
            except InputError:
                pass  # It may suit other days, so it is kept, and `_offer` says what is wrong.
            self._calendar, self._again = calendar, partial(self._load, find, name, own)

        self._attempt.start(action, "Reading the calendar…")

    def _events_of(self, calendar: Calendar) -> Sequence[Event]:
        loaded = self._replay.loaded
        trades, minutes = loaded.rows or loaded.tape, loaded.settings.news.minutes
        try:
            return pick_events(calendar, trades, minutes=minutes)
        except Question:
            if loaded.rows:
                raise
            raise InputError(
                f"{calendar.title} has a time zone, and simulated trades have none"
            ) from None

    def _offer(self) -> None:
        self._events, about, is_asking = (), [], False
        if calendar := self._calendar:
            try:
                self._events = self._events_of(calendar)
                about = [
                    f"{calendar.title}: {counted(len(self._events), 'event')} on these trades."
                ]
            except InputError as error:
                about, is_asking = [sentence(str(error))], isinstance(error, Question)
            if calendar.untimed:
                about.append(f"It gives no time of day for {counted(calendar.untimed, 'event')}.")
        self._about.show(about)
        self._answer.visible = is_asking
        times: dict[str, list[str]] = {}
        for event in self._events:
            times.setdefault(event.name, []).append(event.time[:16])
        options = {
            f"{name} ({when[0] if len(when) == 1 else f'{len(when):,} times'})": _NAMED + name
            for name, when in sorted(times.items())
        }
        self._menu.offer(options | ({"All of these": _ALL} if len(options) > 1 else {}))

    def _picked(self, key: str) -> None:
        self._add([event for event in self._events if key in (_ALL, _NAMED + event.name)])
