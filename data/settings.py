"""A run's settings, and the TOML file that holds them."""

import tomllib
from datetime import date, time
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import Field, field_validator

from ..filtering import InputError, ModelSettings
from ..filtering.schema import Schema
from .unpack import read_bytes

VERSION = 1
_MAX_BYTES = 10**6


class News(Schema):
    """Each time starts a news period that lasts `minutes`."""

    times: tuple[str, ...] = ()
    minutes: float = Field(default=5, gt=0, le=7 * 24 * 60)

    @field_validator("times", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        """Allow one time without a list, and TOML's own unquoted times."""
        times = given if isinstance(given, list | tuple) else [given]
        return [str(each) if isinstance(each, date | time) else each for each in times]


class Settings(ModelSettings):
    news: News = News()


def read_settings(path: str | Path) -> Settings:
    return parse_settings(read_bytes(Path(path), _MAX_BYTES), str(path))


def parse_settings(content: bytes, name: str) -> Settings:
    try:
        fields = tomllib.loads(content.decode("utf-8-sig"))
        _check_version(fields.pop("version", VERSION))
        return Settings(**fields)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is not TOML in UTF-8: {error}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def settings_toml(settings: Settings) -> str:
    """The text of a settings file. Automatic fields are left out."""
    return tomli_w.dumps({"version": VERSION, **settings.model_dump(exclude_none=True)})


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f"version must be a whole number from 1, not {version!r}")
    if version > VERSION:
        raise InputError(
            f"these settings are version {version}, and this tickbayes reads up to version "
            f"{VERSION}; upgrade tickbayes"
        )
