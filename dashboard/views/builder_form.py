"""Build a candidate from parts, or take every subset of some factors."""

from collections.abc import Callable, Sequence
from typing import Any

import panel_material_ui as pmui

from ...data import Settings
from ...filtering import PAPER_CANDIDATES, Candidate, InputError, all_subsets
from ...filtering.pilot import LEVELS
from ...filtering.subsets import name_of
from ..loader import Loader
from .attempt import Attempt
from .parts import FIELD, Notes, button, column, row

_SHARED = "Shared"
_ABOUT = (
    "Build your own. Once a candidate has its own jumps or levels, the background is integrated "
    "over in all of them, which takes longer."
)
_RISK = "A factor must be known before its trade's price. One worked out from that price will win."


class BuilderForm:
    def __init__(self, loader: Loader) -> None:
        self._loader, self._attempt = loader, Attempt(loader.replay)
        self._factors = pmui.MultiChoice(
            label="Factors", sizing_mode="stretch_width", margin=(8, 4)
        )
        self._about = Notes()
        jumps = {_SHARED: _SHARED, "No": False, "Yes": True}
        levels = {_SHARED: _SHARED} | {str(count): count for count in (1, 2, 3, 4, 5, 7, 9)}
        self._jumps = pmui.Select(label="Jumps", options=jumps, **FIELD)
        self._levels = pmui.Select(label="Volatility levels", options=levels, **FIELD)
        self._durations = pmui.Checkbox(label="Trades come faster at higher levels", **FIELD)
        self._name = pmui.TextInput(label="Name (optional)", **FIELD)
        self._durations.param.watch(self._give_levels, "value")
        self._factors.param.watch(lambda _: self._describe(), "value")
        loader.replay.param.watch(lambda _: self._offer(), "tape")
        self._offer()
        self.layout = column(
            Notes(_ABOUT).pane,
            self._factors,
            self._about.pane,
            row(self._jumps, self._levels),
            self._durations,
            self._name,
            button("Add this candidate", lambda: self._change(self._with_one_more)),
            button("Compare all subsets of these factors", lambda: self._change(self._subsets)),
            button("Back to M1 to M4", lambda: self._change(lambda _: PAPER_CANDIDATES)),
            self._attempt.layout,
        )

    def _offer(self) -> None:
        self._offered = offered = self._loader.replay.tape.available_factors
        picked = [name for name in self._factors.value if name in offered]
        self._factors.param.update(options=list(offered), value=picked)

    def _describe(self) -> None:
        picked = self._factors.value
        self._about.show([*(f"{n}: {self._offered[n]}." for n in picked), *[_RISK] * bool(picked)])

    def _give_levels(self, _: object) -> None:
        if self._durations.value and self._levels.value in (_SHARED, 1):
            self._levels.value = LEVELS

    def _built(self) -> Candidate:
        jumps, levels = (
            None if w.value == _SHARED else w.value for w in (self._jumps, self._levels)
        )
        own: dict[str, Any] = {
            "jumps": jumps,
            "levels": levels,
            "durations": self._durations.value or None,
        }
        built = Candidate(name="unnamed", factors=self._factors.value, **own)
        return built.replace(name=(self._name.value_input or "").strip() or name_of(built.words))

    def _with_one_more(self, present: Sequence[Candidate]) -> Sequence[Candidate]:
        new = self._built()
        for old in present:
            if (old.factors, old.own_parts) == (new.factors, new.own_parts):
                raise InputError(f"that model is already in, as {old.name}")
            if old.name == new.name:
                raise InputError(f"a candidate is already named {new.name!r}; type another name")
        return [*present, new.replace(weight=max(old.weight for old in present))]

    def _subsets(self, _: Sequence[Candidate]) -> Sequence[Candidate]:
        if not self._factors.value:
            raise InputError("pick some factors first")
        like = self._built()
        subsets = all_subsets(self._factors.value, like.jumps, like.levels)
        return [candidate.replace(durations=like.durations) for candidate in subsets]

    def _change(self, choose: Callable[[Sequence[Candidate]], Sequence[Candidate]]) -> None:
        """A factor may have to be read from the file."""

        def edit(settings: Settings) -> Settings:
            candidates = choose(settings.candidates)
            used = {"news", "side", *(f for candidate in candidates for f in candidate.factors)}
            unused = dict.fromkeys(settings.priors.effects.keys() - used)
            return settings.replace(candidates=candidates, priors=unused)

        self._attempt.start(lambda _: self._loader.change(edit))
