"""One tab's state: its trades, its settings, its job and its playhead. No widgets live here."""

from time import monotonic
from typing import Any, cast

import numpy as np
import param

from ..data import Settings, Source, Tape
from ..filtering import Plan
from ..filtering.packs import needs_compiling
from ..filtering.priors import Floats
from ..filtering.verdict import untestable
from .answers import Answers
from .jobs import Job, JobStore
from .leaders import PAPER_NAMES, Leaders
from .origin import Loaded, load
from .playhead import Playhead

_ONE_GESTURE = 1.0  # Changes within so many seconds, as from a dragged slider, share one ghost.


class Replay(param.Parameterized):
    # Cast, as both are set before anything can read them.
    tape = cast(Tape, param.Parameter(doc="With the settings' news marked."))
    settings = cast(Settings, param.Parameter())
    plan = param.ClassSelector(class_=Plan, doc="The latest known; None until there is one.")
    axis = param.Selector(objects=["trade", "clock"])
    against = param.String(doc="The candidate that Bayes factors are taken against.")
    opened = param.Integer(0, doc="How many times other trades have been opened.")
    shows_dropped = param.Boolean(False, doc="Whether the price plot has the dropped prints.")
    marking = param.Boolean(False, doc="Whether a drag on a plot marks news, and does not zoom.")
    pauses_before_news = param.Boolean(False)

    def __init__(self, store: JobStore, loaded: Loaded) -> None:
        super().__init__()
        self._store, self._job = store, None
        self.playhead = Playhead(loaded.timeline.seconds)
        self.leaders = Leaders(PAPER_NAMES)
        self.chances: Floats | None = None  # At the playhead, as of the last `rank`.
        self.open(loaded)

    def open(self, loaded: Loaded) -> None:
        """Play other trades from the start."""
        self._working, self._changed_at = loaded, 0.0
        self.ghost: Answers | None = None
        self.playhead.restart(loaded.timeline.seconds)
        self._take(loaded, plan=None, against="", marking=False, opened=self.opened + 1)

    def change(self, **changes: Any) -> None:
        """As `Settings.replace`. After an `InputError`, nothing has changed."""
        self.use(self.settings.replace(**changes))

    def use(self, settings: Settings) -> None:
        """For the model's settings. Those that remake the tape are slow: see `Loader`."""
        if settings != self.settings:
            self.adopt(load(self.loaded.origin, settings, self.loaded))

    def adopt(self, loaded: Loaded) -> None:
        """Redo the curves. The playhead keeps its place, unless other rows have been picked."""
        before, after = self.tape.trades, loaded.tape.trades
        if loaded.tape is self.tape and loaded.settings == self.settings:
            return
        if self.answers and not self.error:
            self._working = self.loaded
        self.playhead.seconds = loaded.timeline.seconds
        if np.array_equal(before.price, after.price):
            self._leave_ghost()
            self._take(loaded)
            return
        self.ghost = None  # Its trades are not these.
        if _picked(loaded.settings.source) == _picked(self.settings.source):
            now = before.time[self.playhead.position - 1]
            self.playhead.seek(int(np.searchsorted(after.time, now, side="right")))
        else:
            self.playhead.restart(loaded.timeline.seconds)
        self._take(loaded, plan=None)

    def retry(self) -> None:
        """Start a failed run again."""
        self._take(self.loaded)

    def undo(self) -> None:
        """Go back to the last settings that gave curves."""
        self.adopt(self._working)
        self.ghost = None

    @property
    def can_undo(self) -> bool:
        return self.error is not None and self._working is not self.loaded

    def tick(self, elapsed: float) -> None:
        job = self._job or self._subscribe(self.tape, self.settings)
        if job.best and job.best.plan is not self.plan:
            self.plan = job.best.plan
        pause_at = self.next_news if self.pauses_before_news else None
        self.playhead.advance(elapsed, len(job.best.trades) if job.best else 0, pause_at)

    def rank(self) -> None:
        """Choose the curves to draw. It comes first in a frame."""
        answers, position = self.answers, self.playhead.position
        self.chances = None
        if answers and position <= len(answers):
            self.chances = answers.probability(slice(position - 1, position))[0]
        self.leaders.follow(self.names, self.chances)

    @property
    def names(self) -> list[str]:
        return [candidate.name for candidate in self.settings.candidates]

    def leave(self) -> None:
        """Let go of the job. The next `tick` asks for it again."""
        if self._job:
            self._store.release(self._job)
        self._job = None

    @property
    def answers(self) -> Answers | None:
        best = self._job and self._job.best
        return Answers(best, self.settings.candidates) if best else None

    @property
    def error(self) -> str | None:
        return self._job and self._job.error

    @property
    def progress(self) -> tuple[str, float] | None:
        """What the worker is doing and how far it is, from 0 to 1; None when it has stopped."""
        job = self._job
        if job is None or job.finished or job.error:
            return None
        if job.newest is None:
            return (
                "Compiling the filter (first start only)" if needs_compiling() else "Planning"
            ), 0.0
        share = len(job.newest.trades) / len(job.trades)
        if share == 1:
            return "Checking the accuracy", 1.0
        first = "Confirming" if job.is_confirming else "Filtering"
        return f"{first if job.passes <= 1 else 'Refining the grid'}: {share:.0%}", share

    @property
    def next_news(self) -> int | None:
        """The position just before the next news period starts."""
        later = (
            period.first for period in self.tape.periods if period.first > self.playhead.position
        )
        return min(later, default=None)

    def to_next_news(self) -> None:
        self.playhead.seek(self.next_news or self.playhead.position)

    def _leave_ghost(self) -> None:
        if old := self.answers:
            is_settled = (
                len(old) >= self.playhead.position and monotonic() - self._changed_at > _ONE_GESTURE
            )
            if is_settled or self.ghost is None:
                self.ghost = old
        self._changed_at = monotonic()

    def _take(self, loaded: Loaded, **changes: Any) -> None:
        self.loaded, self.timeline = loaded, loaded.timeline
        tape, settings = loaded.tape, loaded.settings
        if not (self._job and not self._job.error and self._job.serves(tape.trades, settings)):
            self.leave()
            self._subscribe(tape, settings)
        if tape is not self.tape:
            self.constant = untestable(tape.trades)
        names = [candidate.name for candidate in settings.candidates]
        against = changes.pop("against", self.against)
        against = against if against in names else names[0]
        self.param.update(tape=tape, settings=settings, against=against, **changes)

    def _subscribe(self, tape: Tape, settings: Settings) -> Job:
        self._job = self._store.subscribe(tape.trades, settings)
        return self._job


def _picked(source: Source) -> tuple[str | None, ...]:
    return source.sheet, source.symbol, source.start, source.end
