"""A finished run, with all that is printed or saved about it."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ..data import Settings, Tape, settings_toml
from ..filtering import InputError, Plan, Result
from .release_table import placebo_sentence, release_table

_QUOTES_AGAIN = "# The run had a file of quotes. To repeat it, give --quotes again.\n"


@dataclass(frozen=True, eq=False)
class Findings:
    tape: Tape
    settings: Settings
    result: Result
    had_quotes: bool = False

    @property
    def table(self) -> pd.DataFrame:
        table = self.result.to_frame()
        return table if self.tape.has_sides else table.assign(side="")

    @property
    def settings_text(self) -> str:
        return saved_settings(self.settings, self.result.plan, self.had_quotes)

    @cached_property
    def releases(self) -> pd.DataFrame:
        """Slow: it takes another pass over the trades. Too many periods are refused."""
        return release_table(self.tape, self.result, self.settings.news)

    @property
    def placebo(self) -> str:
        """Blank if no news is marked, or no candidate has a news effect."""
        tests_news = any(candidate.tests_news for candidate in self.result.candidates)
        try:
            return placebo_sentence(self.releases) if self.tape.periods and tests_news else ""
        except InputError as error:
            return f"There is no placebo rank: {error}."


def saved_settings(settings: Settings, plan: Plan | None, had_quotes: bool) -> str:
    """The file that repeats a run, with the plan's automatic choices pinned."""
    pinned = settings.replace(**plan.pinned()) if plan else settings
    return _QUOTES_AGAIN * had_quotes + settings_toml(pinned)
