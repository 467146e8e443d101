"""Where a replay is, and how fast it moves. It knows nothing of what is being replayed."""

from typing import NamedTuple

import numpy as np
import param

from ..filtering.priors import Floats


class Speed(NamedTuple):
    rate: float
    real_time: bool = False  # If not, the rate is in trades a second.

    def label(self, rows: str) -> str:
        """`rows` is such as "trades"."""
        return f"{self.rate:,g}× real time" if self.real_time else f"{self.rate:,g} {rows} a second"


SPEEDS = [Speed(rate) for rate in (2, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000)] + [
    Speed(rate, True) for rate in (1, 10, 60, 600, 3600, 36_000)
]
_SHORT_SECONDS = 3
_USUAL_SECONDS = 40  # A whole replay starts at a speed that takes at most this long.


class Playhead(param.Parameterized):
    position = param.Integer(1, doc="How many trades are shown.")
    playing = param.Boolean(True)
    speed = param.Selector(objects=SPEEDS)

    def __init__(self, seconds: Floats) -> None:
        super().__init__()
        self._ready = 0
        self.restart(seconds)

    @property
    def length(self) -> int:
        return len(self.seconds)

    @property
    def is_running_short(self) -> bool:
        """Whether it will soon have to wait, unless more trades become ready."""
        if not self.playing or self._ready >= self.length:
            return False
        ahead = self._ready - self.position
        if self.speed.real_time and ahead > 0:
            ahead = self.seconds[self._ready - 1] - self.seconds[self.position - 1]
        return bool(ahead < _SHORT_SECONDS * self.speed.rate)

    def restart(self, seconds: Floats) -> None:
        """Play other trades, which fall at these seconds of trading."""
        self.seconds, self._owed = seconds, 0.0
        by_trade = [speed for speed in SPEEDS if not speed.real_time]
        speed = next((s for s in by_trade if s.rate * _USUAL_SECONDS >= self.length), by_trade[-1])
        self.param.update(position=1, playing=True, speed=speed)

    def seek(self, position: int) -> None:
        self.position, self._owed = min(max(position, 1), self.length), 0.0

    def step(self, trades: int) -> None:
        self.playing = False
        self.seek(self.position + trades)

    def toggle(self) -> None:
        if not self.playing and self.position == self.length:
            self.seek(1)
        self.playing = not self.playing

    def change_speed(self, steps: int) -> None:
        """To a faster or slower one of the same kind, if there is any."""
        alike = [speed for speed in SPEEDS if speed.real_time == self.speed.real_time]
        self.speed = alike[min(max(alike.index(self.speed) + steps, 0), len(alike) - 1)]

    def advance(self, elapsed: float, ready: int, pause_at: int | None = None) -> None:
        """Move on by so many seconds of the viewer's time, but not past the `ready` trades."""
        self._ready, ready = ready, min(ready, pause_at or ready)
        if self.playing and self.position < ready:
            self._owed += elapsed * self.speed.rate
            here = self.position
            if self.speed.real_time:
                now = self.seconds[here - 1] + self._owed
                there = int(np.searchsorted(self.seconds, now, side="right"))
                owed = now - self.seconds[there - 1]
            else:
                there, owed = here + int(self._owed), self._owed % 1
            self.position, self._owed = min(there, ready), owed if there < ready else 0.0
        if self.playing and self.position in (self.length, pause_at):
            self.playing = False

    @param.depends("speed", watch=True)
    def _forget_owed(self) -> None:
        self._owed = 0.0
