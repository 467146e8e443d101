"""When candidates differ in jumps, levels or durations: the priors of those parts.

Nothing here is fitted, as a part with fitted parameters would win by overfitting.
"""

import numpy as np

from .background import PARAMETERS, Parts
from .plan import Choice, Lattice, in_ticks, two_digits
from .priors import Prior
from .settings import Market, Priors
from .trades import Trades

# Each is log-uniform. A part's smallest size is one that a few thousand trades can show.
_RANGES = {
    "jump_chance": (0.005, 0.5),
    "jump_ticks": (0.5, 8.0),  # Times the r.m.s. move.
    "level_ratio": (1.3, 4.0),
    "level_up": (0.005, 0.1),
    "level_down": (0.005, 0.1),
    "burst_ratio": (1.5, 5.0),
    "burst_on": (0.0005, 0.005),
    "burst_off": (0.005, 0.02),
    "idle_chance": (0.01, 0.6),
    "rate_ratio": (1.0, 12.0),
}


def with_part_priors(
    trades: Trades, lattice: Lattice, market: Market, priors: Priors
) -> tuple[Priors, list[Choice]]:
    """A parameter with no prior is held where the market pins it, or else gets a wide one."""
    linked = ~np.isnan(trades.waits(lattice.break_minutes))[1:]
    moves = np.diff(in_ticks(trades.price, lattice.tick))[linked].astype(float)
    usual = float(np.clip(np.sqrt(np.mean(moves**2)), 0.1, 100))
    unused = set(Parts(bursts=not market.bursts, uneven=not market.uneven).parameters)
    choices = []
    for name in PARAMETERS:
        if getattr(priors, name) is not None or name in unused:
            continue
        if (pinned := getattr(market, name, None)) is not None:
            prior, reason = Prior(low=pinned, high=pinned), f"market.{name} pins it"
        else:
            low, high = _RANGES[name]
            reason = "wide, and not fitted"
            if name == "jump_ticks":
                low, high = two_digits(low * usual), two_digits(high * usual)
                reason = f"around the r.m.s. move, {usual:.2g} ticks"
            prior = Prior(low=low, high=high, shape="log-uniform")
        choices.append(Choice(f"priors.{name}", prior, reason))
    changes = {choice.key.removeprefix("priors."): choice.value for choice in choices}
    return priors.replace(**changes), choices
