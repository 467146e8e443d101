"""The files that the drift page and command both make. A name's suffix gives the format."""

from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pandas as pd

from ...filtering.drift import DriftResult
from ...filtering.drift.result import Progress
from ..tables import write_table
from .summary import extent, summaries

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class DriftFiles:
    result: DriftResult
    series: str  # The one that is drawn.
    known_curves: pd.DataFrame | None = None  # Its log evidence through time.
    progress: Progress | None = None

    def table(self, file: BinaryIO, name: PurePath) -> None:
        write_table(self.result.table(), file, name)

    def curves(self, file: BinaryIO, name: PurePath) -> None:
        """The rows of `table` at each checkpoint."""
        result, tables = self.result, []
        for series, rows in result.table().groupby("series", sort=False):
            own = series == self.series
            curves = self._curves if own else result.log_evidence_through_time(str(series))
            tables.append(self._through_time(rows, curves))
            if self.progress:
                self.progress(len(tables), len(result.fits))
        write_table(pd.concat(tables, ignore_index=True), file, name)

    def drawn_curves(self, file: BinaryIO, name: PurePath) -> None:
        """Those of the series that is drawn, which take no more work."""
        rows = self.result.table()
        write_table(
            self._through_time(rows.loc[rows["series"] == self.series], self._curves), file, name
        )

    def figure(self, file: BinaryIO, name: PurePath) -> None:
        write_figure(self._figure, file, name)

    def report(self, file: BinaryIO, name: PurePath) -> None:
        from ..figure import figure_bytes
        from ..report import render_report

        result = self.result
        page = render_report(
            "drift_report.html",
            title=result.observations.title or "Drift",
            extent=extent(result.observations),
            series=self.series,
            verdict=result.verdict(self.series),
            notes=result.notes(),
            figure=b64encode(figure_bytes(self._figure, "svg")).decode(),
            summaries=summaries(result, self.series),
            settings=result.settings.model_dump(exclude_none=True),
        )
        file.write(page.encode(errors="replace"))

    def _through_time(self, rows: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
        table = rows.iloc[np.tile(np.arange(len(rows)), len(curves))].assign(
            log_evidence=curves.to_numpy().ravel(),
            probability=self.result.candidates.probability(curves.to_numpy()).ravel(),
        )
        table.insert(0, "time", curves.index.repeat(len(rows)))
        return table.reset_index(drop=True)

    @cached_property
    def _curves(self) -> pd.DataFrame:
        if self.known_curves is not None:
            return self.known_curves
        return self.result.log_evidence_through_time(self.series)

    @cached_property
    def _figure(self) -> "Figure":
        from .figure import draw_drift  # Matplotlib is slow to import.

        return draw_drift(self.result, self._curves, self.series)


def write_figure(figure: "Figure", file: BinaryIO, name: PurePath) -> None:
    from ..figure import figure_bytes

    file.write(figure_bytes(figure, name.suffix[1:].lower()))
