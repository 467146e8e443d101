"""One tab's state: its trades, its settings, its job and its playhead. No widgets live here."""

from time import monotonic
from typing import Any, cast

import param

from ..data import Settings, Tape, mark_news
from ..filtering import PAPER_CANDIDATES, InputError, Plan
from ..filtering.packs import needs_compiling
from ..filtering.verdict import untestable
from .answers import Answers
from .jobs import Job, JobStore
from .playhead import Playhead
from .timeline import Timeline

_ONE_GESTURE = 1.0  # Changes within so many seconds, as from a dragged slider, share one ghost.


class Replay(param.Parameterized):
    # Cast, as both are set before anything can read them.
    tape = cast(Tape, param.Parameter(doc="With the settings' news marked."))
    settings = cast(Settings, param.Parameter())
    plan = param.ClassSelector(class_=Plan, doc="The latest known; None until there is one.")
    axis = param.Selector(objects=["trade", "clock"])
    against = param.String(doc="The candidate that Bayes factors are taken against.")

    def __init__(self, store: JobStore, tape: Tape, settings: Settings) -> None:
        super().__init__()
        self._store, self._job = store, None
        self.timeline = Timeline(tape.trades, settings.market.break_minutes)
        self.playhead = Playhead(self.timeline.seconds)
        self.open(tape, settings)

    def open(self, tape: Tape, settings: Settings) -> None:
        """Play other trades from the start. After an `InputError`, nothing has changed."""
        marked = mark_news(tape, settings.news)
        self._unmarked, self._working, self._changed_at = tape, settings, 0.0
        self.ghost: Answers | None = None
        self.timeline = Timeline(tape.trades, settings.market.break_minutes)
        self.playhead.restart(self.timeline.seconds)
        self.plan, self.against = None, ""
        self._adopt(marked, settings)

    def change(self, **changes: Any) -> None:
        """As `Settings.replace`. After an `InputError`, nothing has changed."""
        self.use(self.settings.replace(**changes))

    def use(self, settings: Settings) -> None:
        """Redo the curves with other settings. The playhead keeps its place."""
        if settings == self.settings:
            return
        same_news = settings.news == self.settings.news
        tape = self.tape if same_news else mark_news(self._unmarked, settings.news)
        if old := self.answers:
            if not self.error:
                self._working = self.settings
            is_settled = (
                len(old) >= self.playhead.position and monotonic() - self._changed_at > _ONE_GESTURE
            )
            if is_settled or self.ghost is None:
                self.ghost = old
        self._changed_at = monotonic()
        if settings.market.break_minutes != self.settings.market.break_minutes:
            self.timeline = Timeline(tape.trades, settings.market.break_minutes)
            self.playhead.seconds = self.timeline.seconds
        self._adopt(tape, settings)

    def load(self, settings: Settings) -> str:
        """Use a file's settings, which may be another day's. Says what became of the news."""
        drawn = {(candidate.name, candidate.factors) for candidate in PAPER_CANDIDATES}
        if any((c.name, c.factors) not in drawn for c in settings.candidates):
            raise InputError("the page compares M1 to M4 only; use tickbayes run for others")
        said = "Loaded."
        if settings.news.times:
            try:
                self.use(settings)
                return f"Loaded, with news at {'; '.join(settings.news.times)}."
            except InputError as error:
                said = f"Loaded, except for the news times: {error}."
        self.use(settings.replace(news=self.settings.news))
        return said

    def retry(self) -> None:
        """Start a failed run again."""
        self._adopt(self.tape, self.settings)

    def undo(self) -> None:
        """Go back to the last settings that gave curves."""
        self.use(self._working)
        self.ghost = None

    @property
    def can_undo(self) -> bool:
        return self.error is not None and self._working != self.settings

    def tick(self, elapsed: float) -> None:
        job = self._job or self._subscribe(self.tape, self.settings)
        if job.best and job.best.plan is not self.plan:
            self.plan = job.best.plan
        self.playhead.advance(elapsed, len(job.best.trades) if job.best else 0)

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
        return f"{'Filtering' if job.passes == 1 else 'Refining the grid'}: {share:.0%}", share

    @property
    def next_news(self) -> int | None:
        """The position just before the next news period starts."""
        later = (
            period.first for period in self.tape.periods if period.first > self.playhead.position
        )
        return min(later, default=None)

    def _adopt(self, tape: Tape, settings: Settings) -> None:
        if not (self._job and not self._job.error and self._job.serves(tape.trades, settings)):
            self.leave()
            self._subscribe(tape, settings)
        if tape is not self.tape:
            self.constant = untestable(tape.trades)
        names = [candidate.name for candidate in settings.candidates]
        against = self.against if self.against in names else names[0]
        self.param.update(tape=tape, settings=settings, against=against)

    def _subscribe(self, tape: Tape, settings: Settings) -> Job:
        self._job = self._store.subscribe(tape.trades, settings)
        return self._job
