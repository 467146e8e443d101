"""A table of measurements, each beside its goal."""

from .table import print_header, print_row


def start_claims():
    print_header("What", "Measured", "Goal", "Met")


def claim(what, measured, goal="", is_met=None):
    print_row(what, measured, goal, "" if is_met is None else "yes" if is_met else "NO")
