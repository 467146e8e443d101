"""Keep the good values of some settings, and name the bad ones."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from ..filtering import InputError

_Made = TypeVar("_Made")
_MOST_PROBLEMS, _LONGEST = 20, 300
_RANGE = ("low", "high")


def salvage(build: Callable[..., _Made], fields: Mapping[str, Any]) -> tuple[_Made, list[str]]:
    """What `build` makes of the fields that it accepts, and why it refuses each of the others."""
    work = _Salvage(build)
    work.take((), fields)
    return work.made, work.problems


class _Salvage(Generic[_Made]):
    def __init__(self, build: Callable[..., _Made]) -> None:
        self._build, self._good, self.made = build, {}, build()
        self.problems: list[str] = []

    def take(self, path: tuple[str, ...], value: Any) -> None:
        if (problem := self._add(path, value)) is None:
            return
        if isinstance(value, Mapping) and len(path) == 2 and path[0] == "priors":
            self._note(problem)
            self._take_most(path, value)
        elif isinstance(value, Mapping) and value and not self._add(path, {}):
            for key, part in value.items():
                self.take((*path, key), part)
        elif isinstance(value, list) and len(value) > 1 and self._has_bad_item(path, problem):
            self._take_items(path, value, range(len(value)), [])
        else:
            self._note(problem)

    def _take_most(self, path: tuple[str, ...], prior: Mapping[str, Any]) -> None:
        """A prior's keys make sense only together, so all are kept but one, or its range."""
        for left_out in (*((key,) for key in list(prior)[:20] if key not in _RANGE), _RANGE):
            rest = {key: value for key, value in prior.items() if key not in left_out}
            if not rest or self._add(path, rest) is None:
                return

    @staticmethod
    def _has_bad_item(path: tuple[str, ...], problem: str) -> bool:
        return problem.startswith(".".join(path) + ".") or "two candidates" in problem

    def _take_items(
        self, path: tuple[str, ...], items: list[Any], places: range, kept: list[Any]
    ) -> None:
        """By halves, as a calendar may hold thousands."""
        more = items[places.start : places.stop]
        if (problem := self._add(path, kept + more)) is None:
            kept += more
        elif len(more) == 1:
            where = ".".join(path)
            self._note(problem.replace(f"{where}.{len(kept) + 1}", f"{where}.{places.stop}"))
        else:
            for half in (places[: len(more) // 2], places[len(more) // 2 :]):
                self._take_items(path, items, half, kept)

    def _add(self, path: tuple[str, ...], value: Any) -> str | None:
        """Keep the value, or say why not."""
        fields = _placed(self._good, path, value)
        try:
            self.made = self._build(**fields)
        except InputError as error:
            return str(error)
        self._good = fields
        return None

    def _note(self, problem: str) -> None:
        if len(self.problems) == _MOST_PROBLEMS:
            raise InputError(f"over {_MOST_PROBLEMS} values are bad: {'; '.join(self.problems)}")
        self.problems.append(problem[:_LONGEST])


def _placed(fields: Mapping[str, Any], path: tuple[str, ...], value: Any) -> Any:
    if not path:
        return value
    return {**fields, path[0]: _placed(fields.get(path[0], {}), path[1:], value)}
