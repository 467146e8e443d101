"""What the user chooses: the diffusion, the priors and the candidates."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from ..schema import Schema

Form = Literal["affine", "constant", "proportional"]  # beta0 + beta1 X, beta0, or beta1 X.
Law = Literal["constant", "square-root", "proportional", "ckls"]
FORMS: tuple[Form, ...] = get_args(Form)
LAWS: tuple[Law, ...] = get_args(Law)
_Scale = Annotated[float, Field(gt=0)]


class DriftSettings(Schema):
    sigma: _Scale | None = None  # A constant diffusion, per square root of the unit of time.
    sigmas: tuple[_Scale, ...] = ()  # Or one for each series.
    diffusion: Law | None = None  # The law to fit. With none of these, BIC chooses.

    # With `prior_sd`, every xi and beta has that deviation, in the file's units.
    prior_sd: _Scale | None = None
    prior_centre: Literal["zero", "mle"] = "zero"
    # Without it, the drift's typical size is `drift_width` standard errors of a constant drift,
    # and a covariate's xi is `effect_width` times as wide as xi0.
    drift_width: _Scale = 3.0
    effect_width: _Scale = 10.0
    inclusion: Annotated[float, Field(gt=0, lt=1)] = 0.5  # Each covariate's prior chance.

    forms: tuple[Form, ...] = ("affine",)
    sets: tuple[tuple[str, ...], ...] = ()  # None given: every subset.
    left_out: tuple[str, ...] = ()  # Covariates that no set has.
    most_covariates: Annotated[int, Field(ge=0)] | None = None  # In one set.

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.forms:
            raise ValueError("at least one form of the second factor must stay in")
        if self.sigma is not None and self.sigmas:
            raise ValueError("give sigma or sigmas, not both")
        if not self.fits_diffusion and self.diffusion not in (None, "constant"):
            raise ValueError(f"sigma fixes a constant diffusion, so it cannot be {self.diffusion}")
        if self.prior_centre == "mle" and self.prior_sd is None:
            raise ValueError(
                "a prior centred on the estimate needs a prior sd; the paper uses 0.01 to 1"
            )
        return self

    @property
    def fits_diffusion(self) -> bool:
        return self.sigma is None and not self.sigmas

    @property
    def prior_text(self) -> str:
        if self.prior_sd is None:
            return (
                f"The priors are free of units, with drift width {self.drift_width:g} and "
                f"effect width {self.effect_width:g}."
            )
        if self.prior_centre == "zero":
            return f"Every xi and beta has the prior N(0, {self.prior_sd:g}²), in the data's units."
        return (
            f"The priors have sd {self.prior_sd:g} around each candidate's maximum-likelihood "
            "estimate, scaled so that xi and beta are equally long. That uses the data twice and "
            "favours larger sets, so these are not true Bayes factors."
        )
