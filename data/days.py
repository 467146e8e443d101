"""Join the files of an archive, or a workbook's sheets, into a run of days."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..filtering import InputError
from .order import Ordered


def joined(parts: list[tuple[str, Ordered]]) -> Ordered:
    """Each comes with its label. Parts that overlap may hold other instruments, or repeats."""
    parts = sorted(parts, key=lambda part: part[1].time[0])
    for (one, early), (other, late) in pairwise(parts):
        if early.time[-1] > late.time[0]:
            raise InputError(f"{one} and {other} overlap in time; choose one as the sheet")
        if early.zone != late.zone or early.fields.keys() != late.fields.keys():
            raise InputError(
                f"{one} and {other} differ in zone or columns; choose one as the sheet"
            )
    days = [rows for _, rows in parts]
    return replace(
        days[0],
        fields={
            name: np.concatenate([day.fields[name] for day in days]) for name in days[0].fields
        },
        skipped=sum((day.skipped for day in days), Counter[str]()),
        notes=list(dict.fromkeys(note for day in days for note in day.notes)),
    )
