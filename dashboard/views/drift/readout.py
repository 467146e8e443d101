"""The words around the drift plots, and each covariate's probability at the playhead."""

from typing import Any

from ...drift.replay import DriftReplay
from ...palette import covariate_style
from ..headline import GHOST_ENTRY, Headline, curve_legend, percent
from ..parts import STYLE, Notes, Problem, asset, column, sentence
from ..wire import Display, Wire


class Inclusion(Display):
    _esm = asset("inclusion.js")
    _stylesheets = [STYLE, asset("drift.css")]  # noqa: RUF012


class Readout:
    def __init__(self, wire: Wire, replay: DriftReplay) -> None:
        self._wire, self._replay, self._text = wire, replay, Headline()
        self._failure, self._key = Problem(), Notes()
        self.inclusion = Inclusion(channel="inclusion", sizing_mode="stretch_width", margin=(2, 4))
        self.above, self.below = column(self._failure.pane, self._text), self._key.pane

    def refresh(self) -> None:
        replay, observations = self._replay, self._replay.data.observations
        is_working = replay.ready < len(observations) and not replay.error
        legend = curve_legend(replay.leaders, replay.candidates.labels, replay.chances)
        state = {
            "title": observations.title,
            "zone": f"Series {replay.series}",
            "status": "Working" * is_working,
            "progress": replay.ready / len(observations) if is_working else None,
            "verdict": replay.verdict(),
            "caveat": " ".join(replay.caveats()),
            "legend": legend + [GHOST_ENTRY] * bool(replay.ghost),
        }
        self._wire.put(self._text, state)
        self._wire.put(self.inclusion, {"covariates": self._covariates()})
        self._failure.show([sentence(replay.error)] if replay.error else [])
        leader = f", {replay.trace.leader}" if replay.trace else ""
        truth = " Dashed: the true drift." * bool(replay.data.simulated)
        self._key.show(
            [
                f"Blue: the drift of the final leader{leader}, fitted on all rows, with its 90% "
                f"band.{truth} Covariates are standardised. Drag to zoom; double-click to see all. "
                "The map, the tables and the studies are below."
            ]
        )

    def _covariates(self) -> list[dict[str, Any]]:
        candidates, evidence = self._replay.candidates, self._replay.log_evidence
        chances = None if evidence is None else candidates.inclusion(evidence)
        in_play = candidates.members.sum(axis=0) > 0
        return [
            {
                "name": name,
                "color": covariate_style(k).color,
                "share": 0 if chances is None else round(float(chances[k]), 3),
                "text": ""
                if chances is None
                else percent(chances[k])
                if in_play[k]
                else "left out",
            }
            for k, name in enumerate(candidates.covariates)
        ]
