"""The base of every settings object: frozen, strict, and refused in plain words."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from .errors import InputError

_Made = TypeVar("_Made")


class _Checked(type(BaseModel)):
    # Only direct calls pass through here, so a nested error keeps its full path.
    def __call__(cls: type[_Made], /, **fields: Any) -> _Made:
        try:
            return type.__call__(cls, **fields)
        except ValidationError as error:
            raise InputError(_explain(error)) from None


class Schema(BaseModel, metaclass=_Checked):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _read_auto(cls, given: Any) -> Any:
        """Read "auto" as None, in the fields that the plan can fill in."""
        if not isinstance(given, Mapping):
            return given
        fields = cls.model_fields
        for key in given:
            if key not in fields and cls.model_config.get("extra") == "forbid":
                near = get_close_matches(str(key).lower(), fields, n=1)
                hint = f"did you mean {near[0]!r}?" if near else f"use {', '.join(fields)}"
                raise ValueError(f"unknown key {key!r}; {hint}")
        automatic = {key for key, field in fields.items() if field.default is None}
        return {
            key: None if key in automatic and isinstance(value, str) and value == "auto" else value
            for key, value in given.items()
        }

    def replace(self, /, **changes: Any) -> Self:
        """A validated copy. A dict changes only the keys that it names, at any depth."""
        return type(self)(**_merged(self.model_dump(), changes))


def _merged(old: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(old)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(old.get(key), Mapping)
        merged[key] = _merged(old[key], value) if nested else value
    return merged


def _explain(error: ValidationError) -> str:
    problems = []
    for problem in error.errors():
        where = ".".join(str(p + 1 if isinstance(p, int) else p) for p in problem["loc"])
        what = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if problem["type"] == "missing":
            what = "is missing"
        elif problem["type"] != "value_error":
            what += f", not {problem['input']!r:.60}"
        problems.append(f"{where}: {what}" if where else what)
    return "; ".join(problems)
