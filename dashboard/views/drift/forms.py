"""The priors, the candidates and the diffusion. Each can change while the replay plays."""

from typing import Any

import panel_material_ui as pmui

from ....filtering.drift.candidates import NONE, read_set
from ....filtering.drift.settings import FORMS
from ...drift.replay import DriftReplay
from ...labels import keys_called
from ..fields import Choices, NumberField
from ..parts import FIELD, Form, Notes, column

_PRIORS = {
    "Free of units": "free",
    "Normal, in the data's units": "zero",
    "The paper's: around the estimate": "mle",
}
_LAWS = {
    "Fitted, chosen by BIC": "bic",
    "Fitted: constant": "constant",
    "Fitted: square root": "square-root",
    "Fitted: proportional": "proportional",
    "Fitted: CKLS": "ckls",
    "A given constant": "given",
}
_SHAPES = ("Affine: β0 + β1 X", "Constant: β0", "Proportional: β1 X")


def prior_form(replay: DriftReplay) -> Any:
    kind = pmui.Select(label="Prior on xi and beta", options=_PRIORS, **FIELD)
    numbers = {
        "drift_width": _number("Drift width", "In standard errors of a constant drift."),
        "effect_width": _number("Effect width", "A covariate's, times that of xi0."),
        "prior_sd": _number("Prior sd", "Of every xi and beta."),
        "inclusion": _number("Prior chance of a covariate", "At 0.5, all sets start level."),
    }

    def read(widget: Any) -> None:
        if widget is kind:
            sd = None if kind.value == "free" else replay.settings.prior_sd or 1.0
            replay.change(prior_sd=sd, prior_centre="mle" if kind.value == "mle" else "zero")
            return
        (key,) = (key for key, field in numbers.items() if field is widget)
        with keys_called({key: widget.label}):
            replay.change(**{key: widget.read()})

    def write() -> None:
        settings = replay.settings
        is_free = settings.prior_sd is None
        kind.value = "free" if is_free else settings.prior_centre
        for name, field in numbers.items():
            field.visible = name == "inclusion" or (name == "prior_sd") != is_free
            field.write(getattr(settings, name) or 1.0)

    return _tied(replay, [kind, *numbers.values()], read, write)


def candidates_form(replay: DriftReplay) -> Any:
    playing = Choices(label="Covariates in play", **FIELD)
    shapes = dict(zip(_SHAPES, FORMS, strict=True))
    forms = Choices(label="Second factor", options=shapes, **FIELD)
    most = pmui.Select(label="Most in one set", **FIELD)
    sets, count = pmui.TextInput(label="Only these sets", **FIELD), Notes()

    def read(_: Any) -> None:
        names = replay.candidates.covariates
        replay.change(
            left_out=[name for name in names if name not in playing.value],
            forms=[form for form in FORMS if form in forms.value],
            most_covariates=most.value or None,
            sets=[read_set(text, names) for text in sets.value.split(",") if text.strip()],
        )

    def write() -> None:
        settings, names = replay.settings, replay.candidates.covariates
        chosen = [name for name in names if name not in settings.left_out]
        playing.param.update(options=list(names), value=chosen)
        forms.value = list(settings.forms)
        sizes = {"No limit": 0} | {str(size): size for size in range(1, len(names))}
        most.param.update(options=sizes, value=settings.most_covariates or 0)
        sets.value = ", ".join("+".join(members) or NONE for members in settings.sets)
        examples = dict.fromkeys("+".join(names[:size]) or NONE for size in range(3))
        sets.helper_text = f"Such as {', '.join(examples)}. Blank for all."
        count.show([f"Candidates for each series: {len(replay.candidates):,}."])

    return column(_tied(replay, [playing, forms, most, sets], read, write), count.pane)


def diffusion_form(replay: DriftReplay) -> Any:
    law = pmui.Select(label="Diffusion", options=_LAWS, **FIELD)
    sigma = _number("Sigma", "Per square root of the unit of time, which for dates is a year.")

    def read(_: Any) -> None:
        if law.value == "given":
            with keys_called({"sigma": sigma.label}):
                replay.change(sigma=sigma.read(), sigmas=(), diffusion=None)
        elif law.value != "own":
            replay.change(
                sigma=None, sigmas=(), diffusion=None if law.value == "bic" else law.value
            )

    def write() -> None:
        settings = replay.settings
        own = {"Each series' true sigma": "own"} if settings.sigmas else {}
        chosen = "own" if own else "given" if settings.sigma else settings.diffusion or "bic"
        law.param.update(options=_LAWS | own, value=chosen)
        sigma.visible = chosen == "given"
        sigma.write(settings.sigma or replay.typical_sigma)

    about = Notes("The fits and their BIC are in the last table under the plots.")
    return column(_tied(replay, [law, sigma], read, write), about.pane)


def _number(label: str, hint: str) -> NumberField:
    return NumberField(label=label, helper_text=hint, **FIELD)


def _tied(replay: DriftReplay, widgets: list[Any], read: Any, write: Any) -> Any:
    form = Form(widgets, read, write)
    form.follow(replay, "settings", "data")
    return column(*widgets, form.problem.pane)
