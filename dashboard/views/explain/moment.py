"""What a sheet is about: one tab's result, at one trade, with that tab's choices."""

import weakref
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from ....data import Settings, Tape
from ....filtering import Result
from ...analyses import Analyses, Outcome
from ...answers import Answers
from ...leaders import styles_of
from ...palette import POOLED_STYLE, CurveStyle
from ..parts import sentence
from .blocks import Block, axis, text

LEADER = ""  # As a choice among the candidates.
# For the whole server. Sheets have a thread of their own, so that long studies never hold them up,
# and so have placebo ranks, which belong to the verdict.
STUDIES = Analyses(threads=2, kept_bytes=35_000_000)
RANKS = Analyses(threads=1, kept_bytes=5_000_000)
SHEETS = Analyses(threads=1, kept_bytes=20_000_000)


@dataclass(frozen=True, eq=False)
class Run:
    answers: Answers
    tape: Tape
    settings: Settings

    @cached_property
    def result(self) -> Result:
        """For a worker: it may take a while."""
        return self.answers.own_result()

    @cached_property
    def key(self) -> Hashable:
        """The same for all tabs that would be shown the same, and keeps no result alive."""
        tape, news = self.tape, self.settings.news
        about = tape.periods, tape.truth, tape.dated, tape.has_sides, news.minutes, news.trades
        return weakref.ref(self.answers.result), self.answers.candidates, about

    def study(
        self, work: Callable[..., Any], *arguments: Hashable, on: Analyses = STUDIES
    ) -> Outcome:
        """What `work(run, *arguments, stopped)` has given so far. It waits for the whole run."""
        if not self.answers.is_finished:
            return Outcome()
        key = self.key, work, arguments
        return on.ask(key, lambda stopped: work(self, *arguments, stopped))


@dataclass(frozen=True, eq=False)
class Moment:
    run: Run
    trade: int
    has_ended: bool = False  # Whether the playhead has been at the last trade.
    constant: Mapping[Any, str] = field(default_factory=dict)  # Untestable factors, and why.
    choices: Mapping[str, str] = field(default_factory=dict)

    @property
    def checkpoint(self) -> str:
        """Names the trade of a kept posterior, which may be a little before the playhead."""
        is_last = self.trade == len(self.run.tape.trades)
        return f"trade {self.trade:,}" + " (the latest checkpoint)" * (not is_last)

    @cached_property
    def chances(self) -> dict[str, float]:
        answers = self.run.answers
        (row,) = answers.probability(slice(self.trade - 1, self.trade))
        return dict(zip(answers.names, row.tolist(), strict=True))

    def style(self, name: str) -> CurveStyle:
        """A candidate's, as in the top plot but finer."""
        style = self._styles[name]
        return style._replace(width=style.width / 2 + 0.5)

    def is_drawn(self, name: str) -> bool:
        return self._styles[name] != POOLED_STYLE

    def candidate(self, choice: str, among: Collection[str]) -> str:
        """The user's choice, or else whichever of these leads."""
        return self.chosen(choice, [LEADER, *among]) or max(among, key=self.chances.__getitem__)

    @cached_property
    def _styles(self) -> dict[str, CurveStyle]:
        return styles_of(list(self.chances), np.array(list(self.chances.values())))

    def chosen(self, name: str, options: Collection[str]) -> str:
        """The user's choice while it is on offer, or else the first option."""
        return wish if (wish := self.choices.get(name, "")) in options else next(iter(options))


class Topic(NamedTuple):
    """One tab. `sheet` runs on a worker, and gets the moment and the outcome of each study."""

    sheet: Callable[..., list[Block]]
    studies: Callable[[Moment], Sequence[Outcome]] = lambda _: ()
    # The playhead; the same if paused; the last kept posterior; or the furthest trade played.
    follows: Literal["playhead", "pause", "posterior", "furthest"] = "playhead"


def awaited(study: Outcome, what: str) -> Block:
    """Stands in for a study that has no value."""
    return text(sentence(study.error), "problem") if study.error else text(f"Working out {what}…")


def trade_axis(moment: Moment) -> Block:
    return axis("Trade", reach=[0, len(moment.run.tape.trades)], least_step=1)
