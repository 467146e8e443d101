"""The placebo rank that stands under the verdict on real trades."""

from collections.abc import Hashable

from ...release_table import placebo_sentence
from ...replay import Replay
from .moment import Run
from .releases import ranked_releases


class Placebo:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._said: tuple[Hashable, str] = None, ""

    def sentence(self) -> str | None:
        """Blank until the playhead has passed a release, and None if there will be no rank."""
        replay, answers = self._replay, self._replay.answers
        tape, position = replay.tape, replay.playhead.position
        tests_news = any(candidate.tests_news for candidate in replay.settings.candidates)
        if tape.simulated or not (tape.periods and tests_news):
            return None
        if answers is None or replay.error:
            return ""
        run = Run(answers, tape, replay.settings)
        passed = sum(period.last < position for period in tape.periods)
        if self._said[0] == (run.key, passed):
            return self._said[1]
        ranks = ranked_releases(run)  # Asked for early, so that it is ready when its time comes.
        if not ranks.finished:
            return "Working out the placebo rank…" if passed else ""
        if ranks.error:
            words = f"There is no placebo rank: {ranks.error}."
        else:
            words = placebo_sentence(ranks.value, position)
        self._said = (run.key, passed), words
        return words
