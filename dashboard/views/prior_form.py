"""Edit one prior at a time, and see it drawn."""

from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui

from ...filtering import Effect, Prior
from ...filtering.background import PARAMETERS
from ...filtering.explain.in_use import part_parameters
from ...filtering.priors import SHAPE_FIELDS
from ..replay import Replay
from .fields import NumberField
from .parameter_names import CHANCES, YEAR, About, about, in_order
from .parts import FIELD, STYLE, Form, Notes, column, row

_SHAPES = {
    "A point": "point",
    "Uniform": "uniform",
    "Log-uniform": "log-uniform",
    "Truncated normal": "normal",
    "Truncated beta": "beta",
}
_LABELS = {
    "low": "Low",
    "high": "High",
    "mean": "Mean",
    "sd": "Standard deviation",
    "a": "Beta's a",
    "b": "Beta's b",
}


def prior_in_use(replay: Replay, name: str) -> Prior | None:
    """The user's prior, else the plan's; None while an automatic one is not yet known."""
    return replay.settings.priors.get(name) or (replay.plan and replay.plan.priors.get(name))


def names_in_use(replay: Replay) -> list[str]:
    """The parameters that some candidate has."""
    settings, plan = replay.settings, replay.plan
    names = {"sigma0", "rho", "mu", *(f for each in settings.candidates for f in each.factors)}
    if plan and settings.integrates_background:
        names |= part_parameters(plan, settings.candidates)
        # One that is held at no effect takes its part out, but must stay within reach.
        names.update(name for name in PARAMETERS if settings.priors.get(name))
    return in_order(names)


class PriorForm:
    def __init__(self, replay: Replay) -> None:
        self._replay, self._typing = replay, False
        self._idle: list[str] = []  # Effects that no candidate has.
        self._name = pmui.Select(label="Parameter", **FIELD)
        self._help = Notes()
        self._sketch = pn.pane.HTML(stylesheets=[STYLE], sizing_mode="stretch_width", margin=(0, 4))
        self._slider = pmui.RangeSlider(
            label="Range", show_value=False, **(FIELD | {"margin": (0, 14)})
        )
        self._shape = pmui.Select(label="Shape", options=_SHAPES, **FIELD)
        self._numbers = {name: NumberField(label=label, **FIELD) for name, label in _LABELS.items()}
        self._relative = pmui.Switch(label="As a multiple of σ₀", **FIELD)
        self._automatic = pmui.Switch(label="Choose it from the trades", **FIELD)
        editors = [
            self._slider,
            self._shape,
            self._relative,
            self._automatic,
            *self._numbers.values(),
        ]
        self._form = Form([self._name, *editors], self._read, self._write)
        self._form.follow(replay, "settings", "plan")
        numbers = list(self._numbers.values())
        self.layout = column(
            self._name,
            self._help.pane,
            self._sketch,
            self._slider,
            *(row(*numbers[k : k + 2]) for k in (0, 2, 4)),
            self._form.problem.pane,
            self._shape,
            self._relative,
            self._automatic,
        )

    def _read(self, widget: Any) -> None:
        name, numbers = self._name.value, self._numbers
        old = prior_in_use(self._replay, name)
        if widget is self._name or old is None:
            self._form.refresh()
            return
        if widget is self._automatic:
            self._replay.change(priors={name: None if widget.value else old})
            return
        with self._form.writing():
            if widget is self._slider:
                for end, number in zip(("low", "high"), widget.value, strict=True):
                    numbers[end].write(_tidy(number, widget.step))
            elif widget is self._shape:
                self._start_shape(old)
            elif widget is self._relative:
                self._change_unit(old)
            self._show_fields()
        shape = self._shape.value
        fields = {"low": numbers["low"].read(), "points": old.points}
        if shape == "point":
            fields |= {"high": fields["low"], "shape": "uniform"}
        else:
            fields |= {"shape": shape} | {
                n: numbers[n].read() for n in ("high", *SHAPE_FIELDS[shape])
            }
        if isinstance(old, Effect):
            fields["relative"] = self._relative.value
        self._typing = True
        try:
            self._replay.change(priors={name: dict.fromkeys(_LABELS) | fields})
        finally:
            self._typing = False

    def _start_shape(self, old: Prior) -> None:
        """Give a new shape sensible numbers."""
        name, low, high = self._name.value, old.low, old.high
        if self._shape.value == "point":
            low = high = (low + high) / 2
        elif old.is_point and name in PARAMETERS and about(name).reach[1]:
            least, most = about(name).reach  # A point at no effect lies at, or beyond, a limit.
            middle = min(max(low, least), most)
            low, high = max(least, middle / 2), min(most, middle * 2 or most)
        elif old.is_point:
            low, high = (
                (low - abs(low) / 2, low + min(abs(low), abs(1 - low) or 1) / 2)
                if low
                else (-0.5, 0.5)
            )
        if self._shape.value == "log-uniform" and low <= 0 < high:
            low = high / 100
        values = {
            "low": low,
            "high": high,
            "mean": (low + high) / 2,
            "sd": (high - low) / 6,
            "a": 2,
            "b": 5,
        }
        for name, value in values.items():
            self._numbers[name].write(_tidy(value))

    def _change_unit(self, old: Prior) -> None:
        """Keep the effect about as large, in the other unit."""
        sigma0 = prior_in_use(self._replay, "sigma0")
        for name in ("low", "high", "mean", "sd"):
            if sigma0 and (value := getattr(old, name)):
                # A negative effect is measured against the lowest sigma0, which it must not cancel.
                scale = sigma0.low if value < 0 else np.sqrt(sigma0.low * sigma0.high)
                self._numbers[name].write(
                    _tidy(value / scale if self._relative.value else value * scale)
                )

    def _write(self) -> None:
        used = names_in_use(self._replay)
        idle = in_order(set(self._replay.settings.factors) - set(used))
        names, name = used + idle, self._name.value
        if name not in names or (name in idle and name not in self._idle):
            name = names[0]
        self._idle = idle
        self._name.param.update(options={about(each).label: each for each in names}, value=name)
        prior = prior_in_use(self._replay, name)
        if prior is None:
            self._help.show(["This prior is being chosen from the trades."])
            self._sketch.object = ""
            return
        is_effect = isinstance(prior, Effect)
        unit = (
            "" if not is_effect else ", as a multiple of σ₀" if prior.relative else f", in {YEAR}"
        )
        self._help.show([f"{about(name).help}{unit}.", *["No candidate has it."] * (name in idle)])
        self._relative.param.update(visible=is_effect, value=is_effect and prior.relative)
        is_automatic = self._replay.settings.priors.get(name) is None
        self._automatic.param.update(visible=name not in ("news", "side", "mu"), value=is_automatic)
        if not self._typing:
            has_beta = name in CHANCES or prior.shape == "beta"
            shapes = {label: s for label, s in _SHAPES.items() if s != "beta" or has_beta}
            self._shape.param.update(
                options=shapes, value="point" if prior.is_point else prior.shape
            )
        self._place_slider(prior, about(name))
        for field, widget in self._numbers.items():
            if getattr(prior, field) is not None:
                widget.write(getattr(prior, field))
        self._show_fields()
        self._sketch.object = sketch(prior, self._slider.start, self._slider.end)

    def _place_slider(self, prior: Prior, known: About) -> None:
        """Its ends stay put while the user edits inside them."""
        start, end = known.reach
        if start == end and not isinstance(prior, Effect):
            start, end = prior.low / 4, prior.high * 2
        elif isinstance(prior, Effect) and (start == end or not prior.relative):
            start, end = min(0, prior.low * 2), max(0, prior.high * 2)
        if self._typing and self._slider.start <= prior.low and prior.high <= self._slider.end:
            start, end = self._slider.start, self._slider.end
        start, end = min(_tidy(start), prior.low), max(_tidy(end), prior.high)
        end += start == end
        step = 10.0 ** np.floor(np.log10((end - start) / 50))
        self._slider.param.update(start=start, end=end, step=step, value=(prior.low, prior.high))

    def _show_fields(self) -> None:
        is_point = self._shape.value == "point"
        shown = ("low",) if is_point else ("low", "high", *SHAPE_FIELDS[self._shape.value])
        for name, widget in self._numbers.items():
            widget.visible = name in shown
        self._numbers["low"].label = "Value" if is_point else "Low"
        self._slider.visible = not is_point


def sketch(prior: Prior, start: float, end: float) -> str:
    """The prior's density from start to end, as SVG."""
    values, heights = np.array([prior.low]), np.ones(1)
    if not prior.is_point:
        peak = np.clip(prior.low if prior.mean is None else prior.mean, prior.low, prior.high)
        values = np.sort(np.append(np.linspace(prior.low, prior.high, 200), peak))
        log_density = prior.log_density(values)
        heights = np.exp(log_density - log_density.max())
    x = 10 + 280 * (np.r_[prior.low, values, prior.high] - start) / (end - start)
    y = 62 - 56 * np.r_[0, heights, 0]
    points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True))
    return (
        '<svg class="sketch" viewBox="0 0 300 78" role="img" aria-label="The prior\'s density">'
        f'<polygon class="density" points="{points}"/><path class="axis" d="M10 62H290"/>'
        f'<text x="10" y="75">{start:g}</text>'
        f'<text x="290" y="75" text-anchor="end">{end:g}</text></svg>'
    )


def _tidy(number: float, step: float = 0) -> float:
    """A slider's steps can add up to just beside zero."""
    return float(f"{number:.4g}") if abs(number) > step * 1e-6 else 0.0
