"""Vendors' layouts. To add one, add a module here with a `LAYOUTS` tuple."""

from importlib import import_module
from pkgutil import iter_modules

from .layout import Layout

_ALL: list[Layout] = [
    layout
    for module in iter_modules(__path__)
    for layout in getattr(import_module(f"{__name__}.{module.name}"), "LAYOUTS", ())
]
# The most particular first, so that the plain table comes last.
LAYOUTS = {
    layout.name: layout
    for layout in sorted(
        _ALL, key=lambda each: (not each.needs_name, -len(each.marks.split()), not each.rows)
    )
}
