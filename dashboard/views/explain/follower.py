"""Keep the open tab's sheet in step with the playhead. No widgets live here."""

from collections.abc import Hashable
from time import monotonic

from ...analyses import Work
from ...answers import Answers
from ...replay import Replay
from .blocks import Block, text
from .check import CHECK
from .hidden import HIDDEN
from .inclusion import INCLUSION
from .moment import SHEETS, Moment, Run, Topic, awaited
from .parameters import POSTERIORS
from .releases import RELEASES
from .rule import RULE, WHILE_PLAYING
from .sensitivity import SENSITIVITY
from .tables import TABLES

TOPICS = {
    "Tables": TABLES,
    "Parameters": POSTERIORS,
    "Inclusion": INCLUSION,
    "Level and jumps": HIDDEN,
    "Releases": RELEASES,
    "Sensitivity": SENSITIVITY,
    "Model check": CHECK,
    "Bayes' rule": RULE,
}
_SECONDS_APART = 0.5  # While playing. Numbers that change any faster cannot be read.
_WAITING = [text("Working it out…")]


class Follower:
    def __init__(self, replay: Replay) -> None:
        self._replay, self._tape = replay, replay.tape
        self.title = ""  # Of the open tab.
        self.blocks: list[Block] = []
        self._choices: dict[str, dict[str, str]] = {title: {} for title in TOPICS}
        self._played, self._furthest = (replay.opened, replay.timeline), 1
        # One at a time, so that a slow sheet is finished though the playhead has moved on.
        self._asked: tuple[Hashable, Work] | None = None
        self._shown: Hashable = None
        self._due = 0.0

    def toggle(self, title: str) -> None:
        self.title = "" if title == self.title else title
        self._replace(_WAITING if self.title else [])

    def choose(self, name: str, value: str) -> None:
        if self.title:
            self._choices[self.title] = self._choices[self.title] | {name: value}
            self._replace(self.blocks)

    def refresh(self) -> None:
        replay, playhead = self._replay, self._replay.playhead
        if (played := (replay.opened, replay.timeline)) != self._played:  # Other trades.
            self._played, self._furthest = played, 1
            self._choices["Tables"] = {}
        self._furthest = max(self._furthest, playhead.position)
        if replay.tape is not self._tape:
            self._tape = replay.tape
            self._replace(_WAITING if self.title else [])
        if not self.title:
            return
        topic, answers = TOPICS[self.title], replay.answers
        if replay.error:
            self._replace([text("There is nothing to explain, as the filter has stopped.")])
        elif topic.follows == "pause" and playhead.playing:
            self._replace(WHILE_PLAYING)
        elif not answers:
            self._replace(_WAITING)
        else:
            self._follow(topic, answers)

    def _replace(self, blocks: list[Block]) -> None:
        self.blocks, self._asked, self._shown, self._due = blocks, None, None, 0.0

    def _follow(self, topic: Topic, answers: Answers) -> None:
        replay, choices = self._replay, self._choices[self.title]
        run, trade = Run(answers, replay.tape, replay.settings), self._trade(topic, answers)
        has_ended = self._furthest >= len(replay.tape.trades)
        moment = Moment(run, trade, has_ended, replay.constant, choices)
        studies = topic.studies(moment)
        steps = tuple((study.steps, study.finished) for study in studies)
        key = run.key, self.title, trade, has_ended, frozenset(choices.items()), steps
        is_due = not replay.playhead.playing or monotonic() >= self._due
        if self._asked is None and key != self._shown and is_due:
            self._asked = key, lambda _: topic.sheet(moment, *studies)
        if self._asked and (sheet := SHEETS.ask(*self._asked)).finished:
            self.blocks = sheet.value or [awaited(sheet, "this")]
            self._shown, self._asked, self._due = self._asked[0], None, monotonic() + _SECONDS_APART

    def _trade(self, topic: Topic, answers: Answers) -> int:
        wanted = self._furthest if topic.follows == "furthest" else self._replay.playhead.position
        if wanted >= len(answers):
            return len(answers)
        if topic.follows == "posterior":
            return max(kept for kept in answers.result.snapshots if kept <= wanted)
        return wanted
