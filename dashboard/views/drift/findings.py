"""What all the rows say: the map of series by covariate, and the tables."""

from html import escape
from typing import Any

from ....filtering.drift import DriftResult
from ...drift.replay import DriftReplay
from ...drift.summary import combinations_summary, diffusion_summary, sets_summary
from ...tables import Summary
from ..parts import STYLE, Drawn, Notes, asset, column, heading, markup_pane, table
from ..wire import Display, Wire


class Map(Display):
    _esm = asset("map.js")
    _stylesheets = [STYLE, asset("drift.css")]  # noqa: RUF012


class Findings:
    def __init__(self, wire: Wire, replay: DriftReplay) -> None:
        self._wire, self._replay, self._drawn = wire, replay, Drawn()
        self._map = Map(channel="map", sizing_mode="stretch_width", margin=(0, 4))
        self._map.on_msg(lambda event: replay.show(str(event.data)))
        self._status, self._tables, self._notes = Notes(), markup_pane(), Notes()
        self._state: dict[str, Any] = {}
        parts = self._status.pane, self._map, self._tables, self._notes.pane
        self.layout = column(heading("After the last row"), *parts)

    def refresh(self) -> None:
        replay, result = self._replay, self._replay.result
        waiting = f"Working through the series: {replay.result_share:.0%}."
        self._status.show([] if result or replay.error else [waiting])
        # While new settings are worked out the old tables stay, so that the page does not jump.
        is_stale = self._drawn.differs(data=replay.data.key) or replay.error
        if (result or is_stale) and self._drawn.differs(result=(result, replay.series)):
            self._state = _map_state(result, replay)
            self._tables.object = "".join(map(summary_markup, _summaries(result, replay.series)))
            self._notes.show(result.notes() if result else [])
        self._wire.put(self._map, self._state | {"stale": result is None})


def summary_markup(summary: Summary) -> str:
    title, about, frame = summary
    cells = ([str(cell) for cell in row] for row in frame.itertuples(index=False))
    return (
        f'<div class="notes topic"><p>{escape(title)}</p></div>'
        f'<div class="notes"><p>{escape(about)}</p></div>'
        + table(cells, [str(name) for name in frame.columns], "wide")
    )


def _summaries(result: DriftResult | None, series: str) -> list[Summary]:
    if result is None:
        return []
    joint = [combinations_summary(result)] if len(result.fits) > 1 else []
    return [sets_summary(result, series), *joint, diffusion_summary(result)]


def _map_state(result: DriftResult | None, replay: DriftReplay) -> dict[str, Any]:
    if result is None:
        return {"covariates": [], "rows": []}
    simulated, best = replay.data.simulated, result.leaders()["covariates"]
    rows = [
        {
            "series": name,
            "chances": chances.round(3).tolist(),
            "best": best[name],
            "truth": simulated and simulated.true_set(name),
            "shown": name == replay.series,
        }
        for name, chances in zip(result.fits, result.inclusion().to_numpy(), strict=True)
    ]
    return {"covariates": result.candidates.covariates, "rows": rows}
