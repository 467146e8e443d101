"""The settings file that repeats a run, from the page or the command line."""

from ..data import Settings, settings_toml
from ..filtering import Plan

_QUOTES_AGAIN = "# The run had a file of quotes. To repeat it, give --quotes again.\n"


def saved_settings(settings: Settings, plan: Plan | None, had_quotes: bool) -> str:
    """With the plan's automatic choices pinned."""
    pinned = settings.replace(**plan.pinned()) if plan else settings
    return _QUOTES_AGAIN * had_quotes + settings_toml(pinned)
