"""The files that the page and the command line both make. Each can be slow."""

from collections.abc import Callable
from pathlib import PurePath
from typing import BinaryIO

from .findings import Findings
from .tables import write_table

Export = Callable[[Findings, BinaryIO, PurePath], None]  # The name's suffix gives the format.


def export_results(findings: Findings, file: BinaryIO, name: PurePath) -> None:
    write_table(findings.table, file, name)


def export_releases(findings: Findings, file: BinaryIO, name: PurePath) -> None:
    write_table(findings.releases, file, name)


def export_settings(findings: Findings, file: BinaryIO, name: PurePath) -> None:
    file.write(findings.settings_text.encode())


def export_figure(findings: Findings, file: BinaryIO, name: PurePath) -> None:
    from .figure import draw_figure, figure_bytes  # Matplotlib is slow to import.

    file.write(figure_bytes(draw_figure(findings.tape, findings.result), name.suffix[1:].lower()))


def export_report(findings: Findings, file: BinaryIO, name: PurePath) -> None:
    from .report import report_html  # It draws, too.

    file.write(report_html(findings).encode(errors="replace"))
