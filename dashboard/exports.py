"""A run's files, for the page and the command line. Each can be slow."""

from collections.abc import Callable
from pathlib import PurePath
from typing import BinaryIO

import numpy as np
import pandas as pd

from ..data import RULES
from ..filtering import Trades
from .findings import Findings
from .tables import write_table

Export = Callable[[Findings, BinaryIO, PurePath], None]  # The name's suffix gives the format.


def export_results(findings: Findings, file: BinaryIO, name: PurePath) -> None:
    write_table(findings.table, file, name)


def export_releases(findings: Findings, file: BinaryIO, name: PurePath) -> None:
    write_table(findings.releases, file, name)


def export_dropped(findings: Findings, file: BinaryIO, name: PurePath) -> None:
    tape = findings.tape
    assert tape.report is not None
    time, price, line, rule = tape.report.dropped
    clock = Trades(time, price, {}, tape.trades.zone).clock
    rules = np.array(list(RULES))[rule]
    table = pd.DataFrame({"time": clock, "price": price, "line": line, "rule": rules})
    write_table(table, file, name)


def export_settings(findings: Findings, file: BinaryIO, name: PurePath) -> None:
    file.write(findings.settings_text.encode())


def export_figure(findings: Findings, file: BinaryIO, name: PurePath) -> None:
    from .figure import draw_figure, figure_bytes  # Matplotlib is slow to import.

    file.write(figure_bytes(draw_figure(findings.tape, findings.result), name.suffix[1:].lower()))


def export_report(findings: Findings, file: BinaryIO, name: PurePath) -> None:
    from .report import report_html  # It draws, too.

    file.write(report_html(findings).encode(errors="replace"))
