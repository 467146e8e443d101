"""The card over the plots, which leads a class through the open lesson or mystery."""

from collections.abc import Callable
from functools import partial
from typing import Any

import param
from panel.custom import JSComponent

from ....filtering import PAPER_CANDIDATES, InputError
from ... import mystery
from ...lessons import LESSONS, Lesson
from ...loader import Loader
from ...origin import from_recipe, load
from ..parts import asset, sentence

TEACH_STYLE = asset("teach.css")
_Buttons = dict[str, Callable[[], None]]
_Content = tuple[dict[str, Any], _Buttons]


class CardText(JSComponent):
    state = param.Dict({})

    _esm = asset("card.js")
    _stylesheets = [TEACH_STYLE]  # noqa: RUF012


class Card:
    def __init__(self, loader: Loader) -> None:
        self._loader, self._replay = loader, loader.replay
        self.pane = CardText(sizing_mode="stretch_width", margin=(0, 4))
        self.pane.on_msg(self._heard)
        self._buttons: _Buttons = {}
        self._drawn: object = None
        self._made_it_pause = False
        self._replay.param.watch(lambda _: self._begin(), "opened")
        self._begin()

    def open_lesson(self, key: str) -> None:
        self._open({"lesson": key})

    def open_mystery(self) -> None:
        self._open({"mystery": mystery.new_number()})

    def refresh(self) -> None:
        replay, lesson = self._replay, self._lesson
        if self._drawn is None:  # Whatever opened the trades may have set them playing since.
            self._wait_for_the_class()
        if lesson and self._guess and not self._is_explained:
            self._is_explained = lesson.is_done(replay.answers, replay.playhead.position)
        basis = replay.loaded, self._guess, self._is_explained, self._is_closed, self._refusal
        if basis == self._drawn:
            return
        self._drawn, recipe = basis, replay.loaded.recipe or {}
        state, self._buttons = {}, {}
        if not self._is_closed and lesson:
            state, self._buttons = self._for_lesson(recipe["lesson"], lesson)
        elif not self._is_closed and "mystery" in recipe:
            state, self._buttons = self._for_mystery(recipe["mystery"])
        self.pane.state = state and state | {"buttons": list(self._buttons)}

    def _open(self, recipe: dict[str, Any]) -> None:
        self._loader.cancel()
        self._replay.open(load(*from_recipe(recipe)))

    def _begin(self) -> None:
        replay, recipe = self._replay, self._replay.loaded.recipe or {}
        self._lesson = lesson = LESSONS.get(recipe.get("lesson", ""))
        self._guess, self._refusal, self._is_explained, self._is_closed = "", "", False, False
        self._drawn = None
        self._wait_for_the_class()
        # The viewer's own choice is left as it was.
        if self._made_it_pause:
            replay.pauses_before_news = self._made_it_pause = False
        if lesson and lesson.pauses_before_news and not replay.pauses_before_news:
            replay.pauses_before_news = self._made_it_pause = True

    def _wait_for_the_class(self) -> None:
        """Or the curves would answer first. A place that a link has paused at is kept."""
        playhead, lesson = self._replay.playhead, self._lesson
        if playhead.playing and (lesson or "mystery" in (self._replay.loaded.recipe or {})):
            playhead.playing = False
            playhead.seek(playhead.length if lesson and lesson.dial else 1)

    def _for_lesson(self, key: str, lesson: Lesson) -> _Content:
        keys = list(LESSONS)
        number = keys.index(key) + 1
        state: dict[str, Any] = {"title": f"Lesson {number} of {len(keys)}: {lesson.name}"}
        if not self._guess:
            choices: _Buttons = {each: partial(self._guessed, each) for each in lesson.choices}
            return state | {"lines": [("Predict.", lesson.question)]}, choices
        if dial := lesson.dial:
            at = dial.stop_of(self._replay.settings)
            state["dial"] = {"label": dial.label, "stops": list(dial.stops), "at": at}
        buttons: _Buttons = {}
        if self._is_explained:
            lines = [(_marked(self._guess, lesson.answer), lesson.explanation)]
            if number < len(keys):
                buttons["Next lesson"] = partial(self.open_lesson, keys[number])
            else:
                buttons["Try a mystery"] = self.open_mystery
        else:
            lines = [("Try it.", lesson.task)]
            if not dial:
                buttons["Play on"] = self._play
            buttons["Explain now"] = self._explain
        return state | {"lines": lines + [("", self._refusal)] * bool(self._refusal)}, buttons

    def _for_mystery(self, number: int) -> _Content:
        state, truth = {"title": f"Mystery {number}"}, self._replay.tape.truth
        if truth is None:
            question = "One of the four models made these trades. Play as far as you like. Which?"
            guesses: _Buttons = {
                each.label: partial(self._reveal, number, each.name) for each in PAPER_CANDIDATES
            }
            # Only a guess reveals it, so the card cannot be closed first.
            return state | {"lines": [("Guess.", question)], "stays": True}, guesses
        lead = _marked(self._guess, truth.model) if self._guess else ""
        lines = [(lead, mystery.solution(truth))]
        return state | {"lines": lines}, {"Another mystery": self.open_mystery}

    def _heard(self, event: Any) -> None:
        replay, dial = self._replay, self._lesson and self._lesson.dial
        match event.data:
            case {"press": str(label)} if label in self._buttons:
                self._buttons[label]()
            case {"dial": int(stop)} if dial and stop in range(len(dial.stops)):
                self._refusal = ""
                try:
                    replay.use(dial.turned(replay.settings, stop))
                except InputError as error:
                    self._refusal = sentence(str(error))
            case {"close": True}:
                self._is_closed = True
        self.refresh()

    def _guessed(self, guess: str) -> None:
        self._guess = guess

    def _play(self) -> None:
        if not self._replay.playhead.playing:
            self._replay.playhead.toggle()

    def _explain(self) -> None:
        self._is_explained = True

    def _reveal(self, number: int, guess: str) -> None:
        replay, self._guess = self._replay, guess
        tape, _ = from_recipe({"mystery": number, "revealed": True})
        ghost = replay.ghost
        replay.adopt(load(tape, replay.settings, replay.loaded))
        replay.ghost = ghost  # The curves have not changed.


def _marked(guess: str, answer: str) -> str:
    return f"Right: {answer}." if guess == answer else f"You said “{guess}”. It is “{answer}”."
