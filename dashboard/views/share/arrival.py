"""Open the link that a tab came by."""

from typing import Any

import panel as pn

from ....filtering import InputError
from ...link import Opened, as_query, is_link, read_link
from ...origin import Loaded
from ..attempt import Attempt
from ..parts import Problem, sentence
from ..tab import Tab


def follow_link(tab: Tab) -> None:
    query = as_query(pn.state.session_args)
    if not is_link(query):
        return
    replay, attempt, found = tab.replay, Attempt(None), list[Opened]()
    left_out = Problem()

    def read() -> Loaded:
        try:
            found.append(read_link(query, tab.data))
        except InputError as error:  # Also a question, which the link should have answered.
            raise InputError(f"this link cannot be opened: {error}") from None
        return found[0].loaded

    async def restore(_: Any) -> None:
        try:
            await tab.loader.open_loaded(read)
        finally:
            replay.playhead.playing = True
            replay.param.watch(lambda _: attempt.clear(), "opened")
        _, place, problems = found.pop()
        replay.against = place.against or replay.against
        replay.axis = place.axis
        if place.trade:
            replay.playhead.playing = False
            replay.playhead.seek(place.trade)
        if problems:
            replay.param.watch(lambda _: left_out.show([]), "opened")
            left_out.show(["The link is open, but these were left out:", *map(sentence, problems)])

    replay.playhead.playing = False  # Or the first scenario would play meanwhile.
    tab.above[:0] = [attempt.layout, left_out.pane]
    pn.state.onload(lambda: attempt.start(restore, "Opening the link…"))
