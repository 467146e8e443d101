"""Change a replay's trades without holding up the server: the slow part runs in a thread.

The replay changes only once that part has succeeded. A request that was overtaken, or whose
trades have been closed, raises `Cancelled`.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ..data import Question, Settings, TradeFile
from ..filtering import Cancelled, InputError
from .marks import items_of, name_of, with_items
from .origin import Files, Loaded, Origin, keeping_trades, load, tape_settings
from .replay import Replay
from .threads import in_thread

Edit = Callable[[Settings], Settings]
_NAMED = 5


class Loader:
    def __init__(self, replay: Replay) -> None:
        self.replay, self._requests, self._turn = replay, 0, asyncio.Lock()

    async def open(self, find: Callable[[], Origin], settings: Settings) -> None:
        """Play other trades. `find` runs in the thread too."""
        await self.open_loaded(lambda: load(find(), settings))

    async def open_loaded(self, make: Callable[[], Loaded]) -> None:
        self._requests = request = self._requests + 1
        loaded = await in_thread(make)
        if request != self._requests:
            raise Cancelled
        self.replay.open(loaded)

    def cancel(self) -> None:
        """Give up whatever is being opened."""
        self._requests += 1

    async def change(self, edit: Edit) -> None:
        """Change the source, cleaning, news, length of a break, or anything that names factors."""
        await self._revise(lambda now: (load(now.origin, edit(now.settings), now), ""))

    async def move(self, edit: Edit) -> str:
        """The same, but news that no longer falls on the trades is taken off. Says which."""
        return await self._revise(lambda now: _with_fitting_news(now, edit(now.settings)))

    async def set_quotes(self, find: Callable[[], TradeFile | None], edit: Edit) -> None:
        def work(now: Loaded) -> tuple[Loaded, str]:
            assert isinstance(now.origin, Files)
            return load(replace(now.origin, quotes=find()), edit(now.settings), now), ""

        await self._revise(work)

    async def apply(self, saved: Settings) -> str:
        """Use a file's settings, which may be another day's. Says what did not fit."""

        def work(now: Loaded) -> tuple[Loaded, str]:
            loaded, said = _with_saved(now, saved.plain())
            loaded, lacking = _with_candidates(loaded, saved)
            left_out = [f"Left out its {problem}." for problem in lacking]
            return loaded, " ".join([said, *left_out])

        return await self._revise(work, whole=True)

    async def _revise(
        self, work: Callable[[Loaded], tuple[Loaded, str]], whole: bool = False
    ) -> str:
        """Changes take turns, so that each builds on the one before."""
        replay, opened = self.replay, self.replay.opened
        async with self._turn:
            if replay.opened != opened:
                raise Cancelled
            now = replay.loaded
            loaded, said = await in_thread(lambda: work(now))
            if replay.opened != opened:
                raise Cancelled
            if not whole:  # A prior may have changed meanwhile.
                edited = {k: v for k, v in loaded.settings if v != getattr(now.settings, k)}
                settings = replay.settings.replace(**edited | tape_settings(loaded.settings))
                loaded = load(loaded.origin, settings, loaded)
            replay.adopt(replace(loaded, tape=keeping_trades(loaded.tape, replay.tape)))
        return said


def load_fitting(origin: Origin, settings: Settings, usual: Settings) -> tuple[Loaded, list[str]]:
    """The `usual` settings stand in for those that do not fit. Says which those were."""
    if not isinstance(origin, Files):
        settings = settings.replace(source=usual.source, cleaning=usual.cleaning)
    with suppress(InputError):
        return load(origin, settings), []
    loaded, misfits = _with_fitting_parts(origin, settings.plain(), usual)
    loaded, lacking = _with_candidates(loaded, settings)
    return loaded, misfits + lacking


def _with_fitting_parts(
    origin: Origin, settings: Settings, usual: Settings
) -> tuple[Loaded, list[str]]:
    bare, refusals = settings.replace(news=with_items(settings.news, ())), []
    for parts in ((), ("cleaning",), ("source",), ("source", "cleaning")):
        instead = {part: getattr(usual, part) for part in parts}
        try:
            loaded = load(origin, bare.replace(**instead))
        except InputError as error:
            refusals.append(error)
            continue
        loaded, lost = _with_fitting_news(loaded, settings.replace(**instead))
        problems = [f"{' and '.join(parts)}: {error}" for error in refusals[:1]]
        return loaded, problems + [f"news: {lost.rstrip('.')}"] * bool(lost)
    raise refusals[0]


def _with_candidates(plain: Loaded, wanted: Settings) -> tuple[Loaded, list[str]]:
    """Undo `Settings.plain`, unless the trades lack a factor."""
    settings = plain.settings.replace(candidates=wanted.candidates, priors=wanted.priors)
    try:
        return load(plain.origin, settings, plain), []
    except InputError as error:
        return plain, [f"candidates: {error}"]


def _with_fitting_news(now: Loaded, settings: Settings) -> tuple[Loaded, str]:
    try:
        return load(now.origin, settings, now), ""
    except InputError as error:
        if settings.news.is_empty or (isinstance(error, Question) and error.field == "start"):
            raise
    items = items_of(settings.news)
    plain = settings.plain()
    loaded = load(now.origin, plain.replace(news=with_items(settings.news, ())), now)
    # Events go together, as those that miss the trades are only noted if any other news does not.
    typed = ([item] for item in items if item not in settings.news.events)
    for group in (*typed, settings.news.events):
        news = with_items(settings.news, [*items_of(loaded.settings.news), *group])
        with suppress(InputError):
            loaded = load(now.origin, plain.replace(news=news), loaded)
    loaded = load(now.origin, settings.replace(news=loaded.settings.news), loaded)
    kept = items_of(loaded.settings.news)
    names = list(dict.fromkeys(name_of(item) for item in items if item not in kept))
    listed = "; ".join(names[:_NAMED]) + " and more" * (len(names) > _NAMED)
    return loaded, f"Took off news that cannot be placed on these trades: {listed}." * bool(names)


def _with_saved(now: Loaded, saved: Settings) -> tuple[Loaded, str]:
    """The open source and news stand in for those that the file lacks, or that do not fit."""
    own, said = now.settings, []
    if not isinstance(now.origin, Files):
        saved = saved.replace(source=own.source, cleaning=own.cleaning)
    elif saved.source == Settings().source:
        saved = saved.replace(source=own.source)
    elif saved.source != own.source:
        try:
            now = load(now.origin, saved.replace(news=with_items(saved.news, ())), now)
        except InputError as error:
            saved = saved.replace(source=own.source)
            said.append(f"Its [source] does not fit, and is left out: {error}.")
    if not saved.news.is_empty:
        try:
            return load(now.origin, saved, now), " ".join(["Loaded, with its news.", *said])
        except InputError as error:
            said.append(f"Its news does not fit, and is left out: {error}.")
    news = saved.news if own.news.is_empty else own.news
    loaded, lost = _with_fitting_news(now, saved.replace(news=with_items(news, items_of(own.news))))
    return loaded, " ".join(["Loaded.", *said, lost]).strip()
