"""A link's query: the trades, the settings that differ from theirs, and the playhead.

As in ?v=1&scenario=figure-4.1&trade=1050&priors.news.high=2. A value is JSON, or else plain text.
"""

import json
import threading
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode
from weakref import WeakValueDictionary

from ..data import Settings, Simulation, TradeFile
from ..data.salvage import salvage
from ..data.settings import check_version
from ..filtering import Candidate, Effect, InputError, all_subsets
from .folder import Folder
from .loader import load_fitting
from .origin import FIRST_SCENARIO, Files, Loaded, from_recipe, load

VERSION = 1
MOST_CHARACTERS = 8000  # Proxies refuse much more.
_RECIPE = ("scenario", "lesson", "mystery", "revealed", "simulation")
_OWN = ("v", "trade", "against", "axis", "file", "quotes", "subsets")
_OWN += (*_RECIPE, *Settings.model_fields)
_FOREIGN = ("theme", "fbclid", "gclid", "msclkid", "mc_cid", "mc_eid")  # And any utm_ key.
_DEEPEST = 3
# A class that follows one link to a file shares its trades, and so its job.
_opened: WeakValueDictionary[Hashable, Loaded] = WeakValueDictionary()
_opening = threading.Lock()


class Place(NamedTuple):
    """What a viewer is looking at. Blank is the default."""

    trade: int | None = None
    against: str = ""
    axis: str = "trade"


class Opened(NamedTuple):
    loaded: Loaded
    place: Place
    problems: list[str]


def write_link(loaded: Loaded, place: Place, data: Path | None) -> str:
    """Slow for a file, which must be one of those in the folder `data`."""
    if isinstance(loaded.origin, Files):
        trades, usual = _file_names(loaded, loaded.origin, data), Settings()
    elif (recipe := loaded.recipe) is not None:
        trades, usual = recipe, from_recipe(recipe)[1]
    else:
        raise InputError("a link cannot make these trades again")
    settings = loaded.settings
    if place.against == settings.candidates[0].name:
        place = place._replace(against="")
    now, before = (s.model_dump(mode="json", exclude={"candidates"}) for s in (settings, usual))
    pairs = [
        *_changes({"v": VERSION, **trades}, {}),
        *_changes(place._asdict(), Place()._asdict()),
        *_changes(now, before),
        *_changes(
            {} if settings.candidates == usual.candidates else _short(settings.candidates), {}
        ),
    ]
    query = as_query({key: [_written(value)] for key, value in pairs})
    if len(query) > MOST_CHARACTERS:
        raise InputError(
            f"these settings need a link of {len(query):,} characters, and the most is "
            f"{MOST_CHARACTERS:,}; send the saved settings instead"
        )
    return query


def as_query(arguments: Mapping[str, Sequence[str | bytes]]) -> str:
    return urlencode(arguments, doseq=True, safe=":,/")


def is_link(query: str) -> bool:
    """Other arguments, such as a theme or a mail's tracking, are not ours."""
    return any(part.split("=")[0].split(".")[0] in _OWN for part in query.split("&"))


def read_link(query: str, data: Path | None) -> Opened:
    """Slow. Bad values are named and left out; only trades that cannot be had are refused."""
    if len(query) > MOST_CHARACTERS:
        raise InputError(f"it has {len(query):,} characters, and the most is {MOST_CHARACTERS:,}")
    fields, problems = _fields(query)
    check_version(fields.pop("v", VERSION), VERSION, "the link is")
    if "subsets" in fields:
        try:
            if "candidates" in fields:
                raise InputError("does not go with candidates")
            fields["candidates"] = _subsets(fields["subsets"])
        except InputError as error:
            problems.append(f"subsets: {error}")
        del fields["subsets"]
    asked = {key: fields.pop(key) for key in Place._fields if key in fields}
    names = {key: str(fields.pop(key)) for key in ("file", "quotes") if key in fields}
    recipe = {key: fields.pop(key) for key in _RECIPE if key in fields}
    unused = recipe if "file" in names else names
    problems += [f"{key}: does not go with the link's other trades" for key in unused]
    if "file" in names:
        settings, bad = salvage(Settings().replace, fields)
        loaded, misfits = _open_files(_paths(list(names.values()), data), settings)
    else:
        named = {key: recipe.pop(key) for key in _RECIPE[:3] if key in recipe}
        named = named or {"scenario": FIRST_SCENARIO}
        tape, usual = from_recipe(named | _good_changes(named, recipe, problems))
        settings, bad = salvage(usual.replace, fields)
        loaded, misfits = load_fitting(tape, settings, usual)
    place, astray = _place(asked, loaded)
    return Opened(loaded, place, [*problems, *bad, *misfits, *astray])


def _short(candidates: tuple[Candidate, ...]) -> dict[str, Any]:
    """Spelled out, the subsets of six factors would not fit in a link."""
    like = candidates[0].model_dump(include={"jumps", "levels", "durations"})
    like["factors"] = [each.factors[0] for each in candidates if len(each.factors) == 1]
    if len(candidates) == 2 ** len(like["factors"]) and _subsets(like) == candidates:
        return {"subsets": like}
    return {"candidates": [each.model_dump(exclude_defaults=True) for each in candidates]}


def _subsets(given: Any) -> tuple[Candidate, ...]:
    if not (isinstance(given, dict) and isinstance(given.get("factors"), list)):
        raise InputError('needs a list, as in subsets.factors=["side","opening"]')
    like = Candidate(**given | {"name": "any"})
    return all_subsets(given["factors"], like.jumps, like.levels, like.durations)


def _good_changes(
    named: dict[str, Any], changes: dict[str, Any], problems: list[str]
) -> dict[str, Any]:
    def checked(**some: Any) -> dict[str, Any]:
        from_recipe(named | some)
        return some

    good, bad = salvage(checked, changes)
    for problem in bad:  # The simulation names its own fields, which a link puts under its key.
        is_field = problem.split(":")[0] in Simulation.model_fields
        problems.append("simulation." * is_field + problem)
    return good


def _place(asked: Mapping[str, Any], loaded: Loaded) -> tuple[Place, list[str]]:
    count, names = len(loaded.tape.trades), [c.name for c in loaded.settings.candidates]
    allowed = {
        "trade": (range(1, count + 1), f"from 1 to {count:,}"),
        "against": (names, f"one of {', '.join(names)}"),
        "axis": (("trade", "clock"), "trade or clock"),
    }
    good, bad = {}, []
    for key, value in asked.items():
        values, words = allowed[key]
        if type(value) is type(values[0]) and value in values:
            good[key] = value
        else:
            bad.append(f"{key}: should be {words}, not {value!r:.60}")
    return Place(**good), bad


def _file_names(loaded: Loaded, files: Files, data: Path | None) -> dict[str, str]:
    both = {"file": files.trades, "quotes": files.quotes}
    names = {key: file.name or "" for key, file in both.items() if file}
    with suppress(InputError):
        # An upload may have the name of a file in the folder, so the trades are compared.
        again = load(_files(_paths(list(names.values()), data)), loaded.settings)
        if again.tape.trades.to_frame().equals(loaded.tape.trades.to_frame()):
            return names
    raise InputError(
        "an uploaded or fetched file cannot travel in a link, nor can one that has changed on "
        "disk; send the file and the saved settings, or open it from a --data folder"
    )


def _paths(names: list[str], data: Path | None) -> list[tuple[Path, str]]:
    folder, paths = data and Folder(data), []
    for name in names:
        if not (folder and folder.offers(name)):
            raise InputError(f"{name!r:.100} is not among the files of this server's data folder")
        paths.append((folder.path(name), name))
    return paths


def _files(paths: list[tuple[Path, str]]) -> Files:
    trades, *quotes = (TradeFile(path, name) for path, name in paths)
    return Files(trades, quotes[0] if quotes else None)


def _open_files(paths: list[tuple[Path, str]], settings: Settings) -> tuple[Loaded, list[str]]:
    key = *((path, path.stat().st_mtime_ns, path.stat().st_size) for path, _ in paths), settings
    with _opening:
        if known := _opened.get(key):
            return known, []
        loaded, misfits = load_fitting(_files(paths), settings, Settings())
        if not misfits:
            _opened[key] = loaded
    return loaded, misfits


def _changes(
    now: Mapping[str, Any], usual: Mapping[str, Any], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    for key, value in now.items():
        if isinstance(value, Mapping):
            yield from _changes(value, usual.get(key) or {}, f"{prefix}{key}.")
        elif value != usual.get(key):
            yield prefix + key, value


def _fields(query: str) -> tuple[dict[str, Any], list[str]]:
    fields: dict[str, Any] = {}
    problems = []
    for key, text in parse_qsl(query, keep_blank_values=True):
        *tables, last = _path(key)
        if key in _FOREIGN or key.startswith("utm_"):
            continue
        inner: Any = fields
        for table in tables:
            inner = inner.setdefault(table, {}) if isinstance(inner, dict) else None
        if isinstance(inner, dict) and last not in inner:
            inner[last] = _read(text)
        else:
            problems.append(f"{key:.60}: is given twice")
    return fields, problems


def _path(key: str) -> list[str]:
    """A factor's name may have dots of its own."""
    first, _, rest = key.partition(".")
    name, _, field = rest.rpartition(".")
    if first == "priors" and name and field in Effect.model_fields:
        return [first, name, field]
    return key.split(".", _DEEPEST - 1)


def _read(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _written(value: Any) -> str:
    is_plain = isinstance(value, str) and _read(value) == value
    return value if is_plain else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
