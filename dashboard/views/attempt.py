"""A slow request and what comes of it, beside its controls: progress, a refusal or a question."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from ...data import Question, Settings
from ...filtering import Cancelled, InputError
from ..replay import Replay
from .parts import Notes, Problem, afterwards, column, sentence
from .question_form import Replies, question_form

# Gets the replies to its questions so far, and may return a remark.
Action = Callable[[Replies], Awaitable[str | None]]


class Attempt:
    def __init__(self, replay: Replay | None, settled: Callable[[], None] = lambda: None) -> None:
        """What it shows is cleared when the replay opens other trades."""
        self._settled, self._latest = settled, 0
        self.status, self._problem, self._question = Notes(), Problem(), column()
        self.layout = column(self.status.pane, self._question, self._problem.pane)
        if replay:
            replay.param.watch(lambda _: self.clear(), "opened")

    def start(self, action: Action, doing: str = "Working…") -> None:
        self.clear()
        self._launch(action, {}, doing)

    def ask(self, question: Question, action: Action) -> None:
        """Start with a question."""
        self.clear()
        self._ask(question, action, {}, "Working…")

    def clear(self) -> None:
        self._latest += 1
        self.status.show([])
        self._problem.show([])
        self._question.clear()

    def _launch(self, action: Action, replies: Replies, doing: str) -> None:
        self._latest += 1
        self.status.show([doing])
        self._problem.show([])
        afterwards(partial(self._run, self._latest, action, replies, doing))

    async def _run(self, request: int, action: Action, replies: Replies, doing: str) -> None:
        remark, failure = None, None
        try:
            remark = await action(replies)
        except Cancelled:
            pass
        except InputError as error:
            failure = error
        if request != self._latest:
            return
        self.status.show([remark] if remark else [])
        if isinstance(failure, Question):
            self._ask(failure, action, replies, doing)
        elif failure:  # Any question stays, since its reply may be what was wrong.
            self._problem.show([sentence(str(failure))])
        else:
            self._question.clear()
        self._settled()

    def _ask(self, question: Question, action: Action, earlier: Replies, doing: str) -> None:
        def replied(replies: Replies) -> None:
            columns = earlier.get("columns", {}) | replies.get("columns", {})
            self._launch(action, earlier | replies | {"columns": columns}, doing)

        self._question.objects = [question_form(question, replied, self.clear)]


def edit(replies: Replies, **changes: Any) -> Callable[[Settings], Settings]:
    """These changes, and then the replies that speak of the trades."""
    source = {field: reply for field, reply in replies.items() if not field.startswith("calendar")}
    return lambda settings: settings.replace(**changes).replace(source=source)
