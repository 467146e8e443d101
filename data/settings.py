"""A run's settings, and the TOML file that holds them."""

import tomllib
from datetime import date, time
from pathlib import Path
from typing import Annotated, Any, Self

import tomli_w
from pydantic import BeforeValidator, Field, field_validator

from ..filtering import PAPER_CANDIDATES, InputError, ModelSettings, Priors
from ..filtering.schema import Schema
from .salvage import salvage
from .session import read_hours
from .source import Source
from .unpack import read_bytes

VERSION = 1
_MAX_BYTES = 10**6


def _as_text(given: Any) -> Any:
    """Allow TOML's own unquoted dates and times."""
    return str(given) if isinstance(given, date | time) else given


When = Annotated[str, BeforeValidator(_as_text)]
Figure = Annotated[str, Field(coerce_numbers_to_str=True)]


class Span(Schema):
    """News from one time up to, but not including, another."""

    start: When
    end: When
    label: str = ""


class Event(Schema):
    """A release from a calendar. It is kept whole, so that settings need no calendar file."""

    time: When
    name: str
    actual: Figure = ""
    forecast: Figure = ""

    @property
    def figures(self) -> str:
        """Such as "CPI: 0.4%, forecast 0.2%". Blank if there is no actual figure."""
        forecast = f", forecast {self.forecast}" * bool(self.forecast)
        return f"{self.name}: {self.actual}{forecast}" * bool(self.actual)


class News(Schema):
    """Each time and event starts a period that lasts `minutes`, or `trades` if that is given."""

    times: tuple[When, ...] = ()
    events: tuple[Event, ...] = ()
    spans: tuple[Span, ...] = ()
    minutes: float = Field(default=5, gt=0, le=7 * 24 * 60)
    trades: int | None = Field(default=None, ge=1, le=10**9)

    @field_validator("times", mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        return given if isinstance(given, list | tuple) else [given]

    @property
    def is_empty(self) -> bool:
        return not (self.times or self.events or self.spans)


class Cleaning(Schema):
    """The rules that drop prints, and those that find the sides which a file leaves out."""

    zero_prices: bool = True
    corrections: bool = True
    session: str = "auto"  # Or "all", or hours on the trades' clock, such as "09:30-16:00".
    conditions: bool = True
    wrong_units: bool = True
    outliers: bool = True
    quote_rule: bool = True
    tick_rule: bool = True
    trend_rule: bool = True
    stale_seconds: float = Field(default=60, gt=0)

    @field_validator("session", mode="before")
    @classmethod
    def _check_session(cls, given: Any) -> str:
        """True and false switch it, as they do the other rules."""
        word = str(given).strip().lower()
        word = {"": "auto", "true": "auto", "false": "all"}.get(word, word)
        return word if word in ("auto", "all") else str(read_hours(str(given)))


class FactorRules(Schema):
    """What the ready-made factors count as large, and as the ends of a day."""

    large_share: float = Field(default=0.1, gt=0, lt=1)
    opening_minutes: float = Field(default=15, gt=0, le=12 * 60)
    closing_minutes: float = Field(default=15, gt=0, le=12 * 60)


class Settings(ModelSettings):
    source: Source = Source()
    cleaning: Cleaning = Cleaning()
    news: News = News()
    factor_rules: FactorRules = FactorRules()

    def plain(self) -> Self:
        """With only the factors that all trades have. Others may need news that is not marked."""
        if self.factors == ModelSettings().factors:
            return self
        priors = Priors(**{name: getattr(self.priors, name) for name in Priors.model_fields})
        return self.replace(candidates=PAPER_CANDIDATES, priors=priors)


def read_settings(path: str | Path) -> Settings:
    return parse_settings(read_bytes(Path(path), _MAX_BYTES), str(path))


def parse_settings(content: bytes, name: str) -> Settings:
    """Refuses a file with bad values, and names them all."""
    settings, problems = salvage_settings(content, name)
    if problems:
        raise InputError(f"{name}: {'; '.join(problems)}")
    return settings


def salvage_settings(content: bytes, name: str) -> tuple[Settings, list[str]]:
    """A file's good values, and what is wrong with each of the others."""
    try:
        fields = tomllib.loads(content.decode("utf-8-sig"))
        check_version(fields.pop("version", VERSION), VERSION, "these settings are")
        return salvage(Settings, fields)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not TOML in UTF-8: {error}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def settings_toml(settings: Settings) -> str:
    """The text of a settings file. Automatic fields are left out."""
    return tomli_w.dumps({"version": VERSION, **settings.model_dump(exclude_none=True)})


def check_version(version: object, newest: int, subject: str) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f"version must be a whole number from 1, not {version!r:.60}")
    if version > newest:
        raise InputError(
            f"{subject} version {version}, and this tickbayes reads up to version {newest}; "
            "upgrade tickbayes"
        )
