"""Names that must fit a label or a file's name."""

import re


def shortened(text: str, length: int) -> str:
    """Not at a space, which some names and scripts lack."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def file_stem(title: str) -> str:
    """figure-4.1-simulated, for "Figure 4.1 (simulated)"; ibm, for ibm.csv.gz."""
    bare = re.sub(r"(\.[a-z]{2,7})+$", "", title.lower())
    return "-".join(re.findall(r"\w[\w.]*", bare))[:80] or "trades"
