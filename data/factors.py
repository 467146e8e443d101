"""Give a tape's trades the factors that the settings name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from ..filtering import InputError
from ..filtering.priors import Floats
from ..filtering.settings import EFFECT_NAMES, NEWS_KIND, Factor
from .ready_made import READY_MADE
from .settings import FactorRules, Settings
from .tape import Tape, flags_of

_USUAL = FactorRules()
_LISTED = 30


def with_factors(tape: Tape, settings: Settings) -> Tape:
    """With exactly `settings.factors`. If it has just those already, it is the same object."""
    old = tape.trades.factors
    new = {name: factor_values(tape, name, settings.factor_rules) for name in settings.factors}
    return tape if same_factors(old, new) else _holding(tape, new)


def adding_factors(tape: Tape, names: Iterable[Factor], rules: FactorRules = _USUAL) -> Tape:
    more = {name: factor_values(tape, name, rules) for name in names}
    return _holding(tape, {**tape.trades.factors, **more})


def same_factors(one: Mapping[Factor, Floats], other: Mapping[Factor, Floats]) -> bool:
    return one.keys() == other.keys() and all(np.array_equal(one[k], other[k]) for k in one)


def factor_values(tape: Tape, name: Factor, rules: FactorRules = _USUAL) -> Floats:
    """One for each trade. A factor that the tape cannot supply is refused."""
    prints, ready = tape.prints, READY_MADE.get(name)
    if name in EFFECT_NAMES:
        return tape.trades.factors[name]
    if prints and (column := prints.column(name)) is not None:
        return column
    if prints and ready and ready.fits(prints):
        return ready.find(prints, rules).astype(np.float64)
    if periods := tape.periods_of(name):
        return flags_of(periods, len(tape.trades))
    if prints is None and name in tape.trades.factors:  # A tape that was put together by hand.
        return tape.trades.factors[name]
    raise InputError(_lacking(tape, name))


def _holding(tape: Tape, factors: Mapping[Factor, Floats]) -> Tape:
    return replace(tape, trades=replace(tape.trades, factors=factors))


def _lacking(tape: Tape, name: Factor) -> str:
    offered = list(tape.available_factors)
    if name == "size" or name in READY_MADE:
        needs = "sizes" if name == "size" else READY_MADE[name].needs or "a file or a simulation"
        why = f"it needs {needs}, and these trades have none"
    elif name.startswith(NEWS_KIND):
        why = f"no news of the kind {name.removeprefix(NEWS_KIND)!r} is marked"
    else:
        near = get_close_matches(name, offered, n=1)
        why = "no column or ready-made factor has that name"
        why += f" (did you mean {near[0]!r}?)" if near else ""
    listed = ", ".join(offered[:_LISTED]) + " and more" * (len(offered) > _LISTED)
    return f"there is no factor {name!r}: {why}. These trades can supply {listed}"
