"""Which priors count in a run, and which do not."""

from collections.abc import Sequence

from ..background import PARAMETERS
from ..plan import Choice, Plan
from ..settings import EFFECT_NAMES, Candidate, ModelSettings


def part_parameters(plan: Plan, candidates: Sequence[Candidate]) -> set[str]:
    """Those of the background that some candidate integrates over."""
    parts = (plan.of(each).parts for each in candidates) if plan.parts else ()
    return {name for own in parts if own for name in own.parameters}


def choices_in_use(plan: Plan, candidates: Sequence[Candidate]) -> list[Choice]:
    """A plan has priors for every part, even those that no candidate has."""
    idle = {f"priors.{name}" for name in set(PARAMETERS) - part_parameters(plan, candidates)}
    return [choice for choice in plan.choices if choice.key not in idle]


def idle_priors(settings: ModelSettings) -> list[str]:
    """A sentence for each prior that was given and changes nothing."""
    used = {factor for each in settings.candidates for factor in each.factors}
    notes = [
        f"priors.{name} is not used, as no candidate has a factor of exactly that name."
        for name in sorted(settings.priors.effects.keys() - used - EFFECT_NAMES.keys())
    ]
    if not settings.integrates_background:
        notes += [
            f"priors.{name} is not used, as no candidate sets its own jumps, levels or durations."
            for name in PARAMETERS
            if settings.priors.get(name)
        ]
    return notes
