"""Which of any number of named curves are drawn: a few leaders, and the rest as one.

Each leader holds a numbered slot, which gives it its look and the names of its columns. So a
curve's own name, which may be any text, is only ever a label.
"""

from collections.abc import Sequence
from time import monotonic
from typing import NamedTuple

import numpy as np

from ..filtering import PAPER_CANDIDATES
from ..filtering.priors import Floats
from .palette import POOLED_STYLE, CurveStyle, curve_style

POOL = 7  # The slot after the leaders'.
STYLES = (*map(curve_style, range(POOL)), POOLED_STYLE)
PAPER_NAMES = tuple(candidate.name for candidate in PAPER_CANDIDATES)
_MARGIN, _LEAST_CHANCE, _SECONDS_APART = 2.0, 0.001, 1.0


class Slot(NamedTuple):
    number: int
    label: str  # The curve's name, or such as "Other 57".
    members: list[int]  # Places among the names. Only the pool has several.

    @property
    def style(self) -> CurveStyle:
        return STYLES[self.number]


class Leaders:
    def __init__(self, usual: Sequence[str] = ()) -> None:
        """Whenever the `usual` names are drawn, they have the first slots, in this order."""
        self._usual = tuple(usual)
        # By slot. A name that has gone stays until its slot is needed, for the sake of its ghost.
        self.held: tuple[str | None, ...] = (*usual, *[None] * (POOL - len(usual)))
        self._changed_at = -np.inf

    def follow(self, names: Sequence[str], chances: Floats | None = None) -> None:
        """Choose by the probabilities at the playhead, if known, so that nothing is given away.

        The most probable is let in, and any other that is twice as probable as one that is drawn.
        Against flicker, that happens at most once a second.
        """
        odds = np.zeros(len(names)) if chances is None else chances
        chance = dict(zip(names, odds.tolist(), strict=True))
        waiting = sorted((n for n in names if n not in self.held), key=lambda n: -chance[n])
        is_due, best = monotonic() - self._changed_at >= _SECONDS_APART, odds.max(initial=0)
        for name in waiting:
            drawn = [chance.get(held, -1) if held else -1 for held in self.held]
            weakest = min(drawn)
            if weakest < 0:
                self._seat(name, drawn.index(weakest))
                continue
            leads = chance[name] == best and best > max(drawn) * (1 + 1e-9)
            is_alone = len(names) == POOL + 1  # In the pool, and so drawn as it is.
            if (
                is_alone
                or not is_due
                or not (leads or chance[name] > max(_MARGIN * weakest, _LEAST_CHANCE))
            ):
                break
            self._seat(name, POOL - 1 - drawn[::-1].index(weakest))
            self._changed_at = monotonic()

    def slots(self, names: Sequence[str]) -> list[Slot]:
        """Those in use for curves with these names."""
        places = {name: k for k, name in enumerate(names)}
        slots = [
            Slot(number, name, [places.pop(name)])
            for number, name in enumerate(self.held)
            if name is not None and name in places
        ]
        if places:
            label = f"Other {len(places):,}" if len(places) > 1 else next(iter(places))
            slots.append(Slot(POOL, label, list(places.values())))
        return slots

    def columns(self, names: Sequence[str], probability: Floats) -> dict[str, Floats]:
        """`probability_0` and so on, from an array by (row, name). The pool's is a sum."""
        return {
            f"probability_{number}": probability[:, members].sum(axis=1)
            if len(members) > 1
            else probability[:, members[0]]
            for number, _, members in self.slots(names)
        }

    def _seat(self, name: str, slot: int) -> None:
        held = list(self.held)
        own = self._usual.index(name) if name in self._usual else slot
        held[slot], held[own] = held[own], name
        self.held = tuple(held)


def still_slots(names: Sequence[str], chances: Floats | None = None) -> list[Slot]:
    """For a picture of candidates that does not move. A few keep their looks whoever leads."""
    leaders = Leaders(PAPER_NAMES)
    leaders.follow(names, chances if len(names) > POOL else None)
    return leaders.slots(names)


def styles_of(names: Sequence[str], chances: Floats | None = None) -> dict[str, CurveStyle]:
    return {names[k]: slot.style for slot in still_slots(names, chances) for k in slot.members}
