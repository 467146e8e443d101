"""Find where a table starts, whose layout it has, and which column is which."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import cast

from ..filtering.priors import Floats
from ..filtering.trades import side_signs
from .formats.sheet import Sheet
from .layouts import LAYOUTS
from .layouts.layout import Layout, Role
from .layouts.plain import DOUBTFUL, HEADERS, NOT_A_TRADES, OPPOSITE_SIDES, PLAIN
from .questions import Preview, Question
from .source import Columns, Source
from .spelling import read_date, split_time

Roles = dict[Role, int]  # Positions from 0.
Chosen = dict[Role, int | str]  # The user's columns.

_QUALIFIERS = {"utc", "gmt", "et", "est", "ms", "us", "ns", "usd", "usdt", "eur", "gbp"}
_MUST_BE_CLEAR = ("time", "date", "price", "side", "symbol", "news")
_BROKERS_WORDS = {"bot": "buy", "sld": "sell"}
_PREVIEW_ROWS, _FAULTY_ROWS = 8, 2


@dataclass(frozen=True)
class Head:
    sheet: Sheet
    layout: Layout
    roles: Roles
    header: tuple[str, ...]  # Blank where the file has none.
    first: int  # The first row of data, from 0.

    @property
    def rows(self) -> list[list[str]]:
        return [row for row in self.sheet.top[self.first :] if any(row)]

    @property
    def preview(self) -> Preview:
        width = len(self.header)
        rows = tuple((*row, *[""] * width)[:width] for row in self.rows[:_PREVIEW_ROWS])
        found = {role: at + 1 for role, at in self.roles.items() if role in Columns.model_fields}
        return Preview(self.header, rows, found)

    def ask(self, cause: str) -> Question:
        """Which column is which."""
        example = self.preview.rows[0] if self.preview.rows else self.header
        names = self.header if any(self.header) else example
        listed = ", ".join(f"{at} {name:.30}" for at, name in enumerate(names[:20], 1))
        message = f"{cause}; say which column is which, by name or position: {listed}"
        return Question(message, "columns", preview=self.preview)


def find_head(sheets: Sequence[Sheet], names: Sequence[str], source: Source) -> Head:
    """The table has a time, and a price or quotes."""
    layouts = [LAYOUTS[source.layout]] if source.layout else list(LAYOUTS.values())
    layouts = [
        layout
        for layout in layouts
        if source.layout or not layout.needs_name or symbol_in(names, layout)
    ]
    chosen = cast(Chosen, source.columns.model_dump(exclude_none=True))
    for sheet in sheets[:1] if _by_position(chosen) else sheets:
        for head in _heads(sheet, layouts, chosen, forced=bool(source.layout)):
            _check(head, chosen)
            return head
    head = likeliest_head(sheets[0], chosen)
    _check(head, chosen)
    if _suffices(head.roles) and not source.layout:
        return head
    if source.layout:
        raise head.ask(f"the layout is not that of {layouts[0].title}")
    missing = " or ".join(f"a {role}" for role in ("time", "price") if role not in head.roles)
    raise head.ask(f"no header names {missing} column")


def symbol_in(names: Sequence[str], layout: Layout) -> str:
    """What the vendor's name for the file says, if anything."""
    for name in names if layout.file_name else ():
        if found := re.search(layout.file_name, name, re.IGNORECASE):
            return " ".join(filter(None, found.groups())).upper()
    return ""


def _heads(sheet: Sheet, layouts: list[Layout], chosen: Chosen, forced: bool) -> Iterator[Head]:
    widest = 0  # Of the titles above. One as wide as the data is a header, if an unknown one.
    for at, row in enumerate(sheet.top[:1] if sheet.named else sheet.top):
        filled = sum(map(bool, row))
        if sheet.named or not is_data(row):
            keys = {_key(cell) for cell in row}
            for layout in layouts:
                marked = all(keys & set(mark.split("|")) for mark in layout.marks.split())
                if layout.headers and (marked or forced):
                    head = _with_header(sheet, layout, at, chosen)
                    if _suffices(head.roles) and _starts_table(head, chosen):
                        yield head
            widest = max(widest, filled)
        elif filled > widest or forced:
            yield from _without_header(sheet, layouts, at, chosen)


def _with_header(
    sheet: Sheet, layout: Layout, at: int, chosen: Chosen, certain: bool = False
) -> Head:
    """If it is `certain` that this row is the header, its names need not be exact."""
    header = tuple(sheet.top[at])
    head = Head(sheet, layout, {}, header, at + 1)
    roles = head.roles
    for role, spellings in layout.headers.items():
        found = _called(header, spellings.split())
        if found and (len(found) == 1 or role in _MUST_BE_CLEAR) and found[0] not in roles.values():
            roles[role] = found[0]
    _choose(head, chosen)
    if layout is PLAIN and (certain or "price" in roles):
        _guess_by_words(head, chosen)
        _guess_by_values(head, chosen)
    if "time" not in roles and "date" in roles:
        roles["time"] = roles.pop("date")
    return head


def _without_header(sheet: Sheet, layouts: list[Layout], at: int, chosen: Chosen) -> Iterator[Head]:
    row = sheet.top[at]
    # Faulty rows above are data too, to be refused with their cause.
    alike = [n for n in range(at + 1) if len(sheet.top[n]) == len(row) and is_data(sheet.top[n])]
    if len(alike) > _FAULTY_ROWS + 1:
        return
    lines = {",".join(_bare(cell, mark) for cell in row) for mark in ".,"}
    for layout in layouts:
        for pattern, fields in layout.rows.items():
            if any(re.fullmatch(f"(?:{pattern}),*", line) for line in lines):
                roles = {role: n for n, role in enumerate(fields.split()) if role != "-"}
                head = Head(sheet, layout, cast(Roles, roles), ("",) * len(row), alike[0])
                _choose(head, chosen)
                if _suffices(head.roles):
                    yield head


def _bare(cell: str, mark: str) -> str:
    """A number as its vendor wrote it, before a spreadsheet dressed it up."""
    plain = re.sub(rf"[^\w{mark}+-](?=\d{{3}}(?!\d))", "", cell.lower()).replace(mark, ".")
    plain = plain.replace("−", "-").replace(",", " ")
    is_number = re.fullmatch(r"-?\d+(\.\d*)?(e[+-]?\d\d?)?", plain)
    return f"{Decimal(plain).normalize():f}" if is_number else plain


def likeliest_head(sheet: Sheet, chosen: Chosen) -> Head:
    """The rows of the usual width, under a header if the first of them is no data."""
    if sheet.named:
        return _with_header(sheet, PLAIN, 0, chosen, certain=True)
    widths = Counter(len(row) for row in sheet.top if any(row))
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    data = (at for at, row in enumerate(sheet.top) if len(row) == width and is_data(row))
    first = next(data, None)
    above = [at for at, row in enumerate(sheet.top[:first]) if sum(map(bool, row)) > width / 2]
    if above:
        return _with_header(sheet, PLAIN, above[0 if first is None else -1], chosen, certain=True)
    head = Head(sheet, PLAIN, {}, ("",) * width, first or 0)
    _choose(head, chosen)
    return head


def words_of(header: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower())


def _key(name: str, without: frozenset[str] | set[str] = frozenset()) -> str:
    """A header in lower case, less its punctuation and what it has in brackets."""
    words = words_of(re.sub(r"\([^(]*\)|\[[^[]*\]", "", name))
    return "".join(word for word in words if word not in without)


def _called(header: Sequence[str], spellings: Sequence[str]) -> list[int]:
    """The columns with the first of these names that any has; failing that, as in price_usd."""
    for ignored in (set(), _QUALIFIERS):
        keys = [_key(name, ignored) for name in header]
        if spelling := next((each for each in spellings if each in keys), None):
            return [at for at, key in enumerate(keys) if key == spelling]
    return []


def columns_called(header: Sequence[str], name: str) -> list[int]:
    """Those with exactly this header, or else with one that is spelled much like it."""
    exact = [at for at, each in enumerate(header) if each == name.strip()]
    return exact or (_called(header, [_key(name)]) if _key(name) else [])


def _place(header: Sequence[str], place: int | str) -> int | None:
    if isinstance(place, str):
        if place.strip() in header:
            return header.index(place.strip())
        if not place.strip().isdecimal():
            found = columns_called(header, place)
            return found[0] if len(found) == 1 else None
    return int(place) - 1 if 1 <= int(place) <= len(header) else None


def _choose(head: Head, chosen: Chosen) -> None:
    """The user's columns replace those that were found."""
    places: dict[Role, int | None] = {
        role: _place(head.header, place) for role, place in chosen.items() if place
    }
    for role, at in list(head.roles.items()):
        if role in chosen or at in places.values():
            del head.roles[role]
    head.roles.update({role: at for role, at in places.items() if at is not None})


def _guess_by_values(head: Head, chosen: Chosen) -> None:
    roles, stamps, days = head.roles, [], []
    for at, name in enumerate(head.header):
        if at in roles.values():
            continue
        cells = [row[at].lower() for row in head.rows if at < len(row) and row[at]]
        if cells and all((spelled := split_time(cell[:80])) and spelled.date for cell in cells[:3]):
            stamps.append(at)
        elif cells and _names_a_day(name) and _is_date(cells[0]):
            days.append(at)
        is_doubtful = _key(name) in DOUBTFUL.split()
        if cells and set(cells) <= {"am", "pm"}:
            roles.setdefault("half", at)
        elif is_doubtful and "side" not in chosen and _are_sides(cells):
            roles.setdefault("side", at)
        elif _are_kinds(cells, is_doubtful):
            roles.setdefault("kind", at)
    taken = {*roles, *chosen}
    if len(stamps) == 1 and not {"time", "date"} & taken:
        roles["time"] = stamps[0]  # Such as a DataFrame's index, saved with no name.
    elif "time" in roles and "date" not in taken:
        days += [at for at in stamps if _key(head.header[at]) in ("timestamp", "datetime")]
        if len(days) == 1:
            roles["date"] = days[0]


def _names_a_day(header: str) -> bool:
    words = words_of(header)
    return ("date" in words or "day" in words) and NOT_A_TRADES.isdisjoint(words)


def _is_date(cell: str) -> bool:
    return any(read_date(cell[:80], day_first) for day_first in (True, False))


def _guess_by_words(head: Head, chosen: Chosen) -> None:
    """The only header with that word in it, such as Match Price, unless it says something else."""
    roles = head.roles
    wanted: dict[Role, set[str]] = {"price": {"price", "px"}, "time": {"time", "timestamp"}}
    for role, words in wanted.items():
        found = [
            at
            for at, name in enumerate(map(words_of, head.header))
            if words.intersection(name) and NOT_A_TRADES.isdisjoint(name)
        ]
        if len(found) == 1 and role not in {*chosen, *roles} and found[0] not in roles.values():
            roles[role] = found[0]


def names_sides(header: str) -> bool:
    return _key(header) in f"{HEADERS['side']} {DOUBTFUL}".split()


def names_sizes(header: str) -> bool:
    return _key(header) in HEADERS["size"].split()


def names_opposite_sides(header: str) -> bool:
    return _key(header) in OPPOSITE_SIDES.split()


def _are_kinds(cells: list[str], is_doubtful: bool) -> bool:
    """Under a fitting header, letters count, and the first rows may be all trades or all quotes."""
    kinds = {PLAIN.kind_of(cell[:80]) for cell in set(cells) if is_doubtful or len(cell) > 2}
    if "trade" in kinds and kinds & {"bid", "ask", "quote"}:
        return True
    return is_doubtful and bool(kinds) and None not in kinds


def _are_sides(cells: list[str]) -> bool:
    """Ones and zeros, or true and false, could mean anything."""
    words = set(cells) - {"0", "1", "true", "false"}
    return bool(words) and all(abs(signs_of(cells)) <= 1)


def signs_of(words: Iterable[str]) -> Floats:
    return side_signs([_BROKERS_WORDS.get(word, word) for word in words])


def _is_value(cell: str) -> bool:
    return bool(re.match(r"[-+$€£¥\s]*\.?\d", cell) or split_time(cell[:80]))


def is_data(row: Sequence[str]) -> bool:
    """A trade has at least a time and a price, and a header is nearly all words."""
    return sum(map(_is_value, row)) >= max(2, sum(map(bool, row)) / 4)


def _suffices(roles: Roles) -> bool:
    return "time" in roles and ("price" in roles or {"bid", "ask"} <= set(roles))


def _starts_table(head: Head, chosen: Chosen) -> bool:
    """A title can have the words of a header, or cells at the positions that the user gave."""
    if head.sheet.named:
        return True
    data = next((row for row in head.rows if is_data(row)), None)
    if not _by_position(chosen) and head.sheet.separator != " ":
        return True
    if data is None:
        return False
    return data is head.rows[0] and sum(map(bool, head.header)) > sum(map(bool, data)) / 2


def _by_position(chosen: Chosen) -> bool:
    return any(str(chosen.get(role)).isdecimal() for role in ("time", "price"))


def _check(head: Head, chosen: Chosen) -> None:
    for role, place in chosen.items():
        if place and _place(head.header, place) is None:
            raise head.ask(f"there is no single column {place!r} to take as the {role}")
    for role in _MUST_BE_CLEAR:
        if role in head.roles and role not in chosen and head.header[head.roles[role]]:
            key = _key(head.header[head.roles[role]])
            if (count := len(_called(head.header, [key]))) > 1:
                raise head.ask(f"{count} columns are called {key}")
    if "price" in head.roles and head.roles["price"] == head.roles.get("time"):
        raise head.ask("the time and the price cannot be the same column")
