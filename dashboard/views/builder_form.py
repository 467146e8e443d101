"""Build a candidate from parts, or take every subset of some factors."""

from collections.abc import Callable, Sequence
from typing import Any

import panel_material_ui as pmui

from ...data import Settings
from ...filtering import PAPER_CANDIDATES, Candidate, InputError, all_subsets
from ...filtering.background import Parts
from ...filtering.pilot import LEVELS
from ...filtering.subsets import name_of
from ..loader import Loader
from .attempt import Attempt
from .fields import Choices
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
        self._factors = Choices(label="Factors", **FIELD)
        self._about = Notes()
        self._jumps = pmui.Select(label="Jumps", options=[_SHARED], **FIELD)
        self._levels = pmui.Select(label="Volatility levels", options=[_SHARED], **FIELD)
        self._durations = pmui.Checkbox(label="Trades come faster at higher levels", **FIELD)
        self._name = pmui.TextInput(label="Name (optional)", **FIELD)
        self._durations.param.watch(self._give_levels, "value")
        self._factors.param.watch(lambda _: self._describe(), "value")
        loader.replay.param.watch(lambda _: self._offer(), "tape")
        loader.replay.param.watch(lambda _: self._name_shared(), "plan")
        self._offer()
        self._name_shared()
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

    def _shared(self) -> Parts | None:
        """What a candidate has where it sets nothing of its own."""
        plan = self._loader.replay.plan
        return plan and (
            plan.parts or Parts(plan.background.jump_chance > 0, plan.background.levels)
        )

    def _name_shared(self) -> None:
        jumps = levels = _SHARED
        if shared := self._shared():
            jumps += " (on)" if shared.jumps else " (off)"
            levels += f" ({shared.levels})"
        self._jumps.options = {jumps: _SHARED, "No": False, "Yes": True}
        self._levels.options = {levels: _SHARED} | {str(n): n for n in (1, 2, 3, 4, 5, 7, 9)}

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
        shared = self._shared() or Parts()  # What it turns off is all that tells it from M1.
        words = built.words + ["no jumps"] * (shared.jumps and jumps is False)
        words += ["1 level"] * (shared.levels > 1 and levels == 1)
        return built.replace(name=(self._name.value_input or "").strip() or name_of(words))

    def _with_one_more(self, present: Sequence[Candidate]) -> Sequence[Candidate]:
        new, shared = self._built(), self._shared()
        for old in present:
            if (old.factors, old.own_parts) == (new.factors, new.own_parts):
                raise InputError(f"that model is already in, as {old.name}")
            if shared and (part := _part_in_common(old, new, shared)):
                raise InputError(
                    f"that model is already in, as {old.name}, which shares the market's {part}; "
                    "to test a part, add a candidate that turns it off"
                )
            if old.name == new.name:
                raise InputError(f"a candidate is already named {new.name!r}; type another name")
        return [*present, new.replace(weight=max(old.weight for old in present))]

    def _subsets(self, _: Sequence[Candidate]) -> Sequence[Candidate]:
        if not self._factors.value:
            raise InputError("pick some factors first")
        like = self._built()
        return all_subsets(self._factors.value, like.jumps, like.levels, like.durations)

    def _change(self, choose: Callable[[Sequence[Candidate]], Sequence[Candidate]]) -> None:
        """A factor may have to be read from the file."""

        def edit(settings: Settings) -> Settings:
            candidates = choose(settings.candidates)
            used = {"news", "side", *(f for candidate in candidates for f in candidate.factors)}
            unused = dict.fromkeys(settings.priors.effects.keys() - used)
            return settings.replace(candidates=candidates, priors=unused)

        self._attempt.start(lambda _: self._loader.change(edit))


def _part_in_common(old: Candidate, new: Candidate, shared: Parts) -> str:
    """What `new` asks for and `old` has unasked, if that makes them one model."""

    def model(each: Candidate) -> tuple[object, ...]:
        jumps = shared.jumps if each.jumps is None else each.jumps
        return each.factors, jumps, each.levels or shared.levels, bool(each.durations)

    parts = ["jumps"] * bool(new.jumps and old.jumps is None)
    parts += [f"{new.levels} levels"] * ((new.levels or 1) > 1 and old.levels is None)
    return " and ".join(parts) if model(old) == model(new) else ""
