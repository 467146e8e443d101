"""Five short lessons. Each asks for a prediction, gives one thing to do, and then explains."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..data import SCENARIOS, Scenario, Settings
from ..filtering import InputError
from .answers import Answers
from .lesson_scenarios import COARSE_GRID, LINDLEY, OCCAM, ROUGH_PRICES

Evidence = Mapping[str, float]  # Each candidate's log evidence.


@dataclass(frozen=True)
class Dial:
    """One setting, with its few stops. Each is a change for `Settings.replace`."""

    label: str
    stops: Mapping[str, Mapping[str, Any]]

    def turned(self, settings: Settings, stop: int) -> Settings:
        return settings.replace(**list(self.stops.values())[stop])

    def stop_of(self, settings: Settings) -> int | None:
        """None if the setting has some other value."""
        for stop in range(len(self.stops)):
            with suppress(InputError):  # The stop may not go with the other settings.
                if self.turned(settings, stop) == settings:
                    return stop
        return None


@dataclass(frozen=True)
class Lesson:
    name: str
    scenario: Scenario
    question: str
    choices: tuple[str, ...]
    answer: str
    task: str
    explanation: str
    effect: Callable[[Evidence], bool]  # What the task brings about, by the last trade.
    dial: Dial | None = None  # With one, it opens at the last trade; without, at the first.
    pauses_before_news: bool = False

    def is_done(self, answers: Answers | None, position: int) -> bool:
        """Whether the effect is on show."""
        if answers is None or not position == len(answers) == self.scenario.simulation.trades:
            return False
        if answers.candidates != self.scenario.settings.candidates:
            return False
        (last,) = answers.curves(slice(position - 1, position)).log_evidence
        return self.effect({c.name: e for c, e in zip(answers.candidates, last, strict=True)})


def _leads(name: str) -> Callable[[Evidence], bool]:
    return lambda evidence: evidence[name] == max(evidence.values())


_UNUSED = {"bursts": False, "uneven": False}  # Parts of the background that the rough prices lack.

LESSONS: dict[str, Lesson] = {
    "reading": Lesson(
        "Reading Figure 4.1",
        SCENARIOS["figure-4.1"],
        "These trades are simulated from M4: buys and news both raise volatility. Each curve is a "
        "model's probability, given the trades so far. Who leads just before the shaded news?",
        ("M4 alone", "M3 and M4, tied", "M1"),
        "M3 and M4, tied",
        "Press Play. The replay pauses before the news: look at M3 and M4. Then play to the end.",
        "Until there is news, M3 and M4 predict every price alike, so no number of trades can "
        "part them. Both beat M1 and M2, as buys have shown their effect. Then 50 trades of news "
        "do what 1,000 others could not: evidence comes only from where models disagree.",
        _leads("M4"),
        pauses_before_news=True,
    ),
    "occam": Lesson(
        "Occam's razor",
        OCCAM,
        "Nothing is going on: these trades are simulated from M1. The other three can each copy "
        "M1, by setting their effects to zero. Who leads at the end?",
        ("M4, the most flexible", "All four tie", "M1, the simplest"),
        "M1, the simplest",
        "Press Play, and watch M1's curve until the end: before, during and after the news.",
        "A model is scored by its average prediction over its prior, not by its best fit. M2 to "
        "M4 bet on effects that did not come, and M4 pays twice. The razor is slow, though: a "
        "tiny effect is never ruled out, so evidence for nothing grows only as √trades.",
        _leads("M1"),
    ),
    "lindley": Lesson(
        "Lindley's paradox",
        LINDLEY,
        "In these simulated trades news truly adds a little volatility, and M2 leads. Its prior "
        "says that news adds at most 0.2 × σ₀. What if we are open-minded, and allow far more?",
        ("M2 gains", "Nothing changes", "M1 takes the lead"),
        "M1 takes the lead",
        "Move the slider to the right, until the leader changes.",
        "The trades are the same, and so is the best estimate of the effect. But a prior ten "
        "times as wide puts a tenth of the weight near that estimate, so the Bayes factor falls "
        "about tenfold. A vague prior is not neutral: it predicts huge effects.",
        _leads("M1"),
        Dial(
            "News adds at most",
            {
                f"{high:g} × σ₀": {"priors": {"news": {"high": high}}}
                for high in (0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
            },
        ),
    ),
    "grid": Lesson(
        "A coarse grid",
        COARSE_GRID,
        "These trades are simulated from M1, yet the paper's sum, with 4 points for σ₀, finds a "
        "side effect. What happens with more points?",
        ("M3 gains", "Nothing changes", "M1 takes the lead"),
        "M1 takes the lead",
        "Move the slider to the right, to give σ₀ more points.",
        "The true σ₀, 0.054, lies between the points 0.039 and 0.077, so M1 cannot fit. M3 uses "
        "its side effect to bridge the gap, and is rewarded for mending the grid. More trades "
        "make this worse, as the posterior narrows. That is why the default is an integral.",
        _leads("M1"),
        Dial(
            "Points for σ₀",
            {str(n): {"priors": {"sigma0": {"points": n}}} for n in (4, 8, 16, 32)},
        ),
    ),
    "background": Lesson(
        "Why real prices need the background",
        ROUGH_PRICES,
        "These simulated prices have moving volatility and a jump, as real ones do, but no news "
        "effect. The jump happens to fall in the shaded news, and the paper's model is sure of an "
        "effect. What if both models may have jumps and moving volatility?",
        ("M2 stays as sure", "M2 keeps a small lead", "M1 takes the lead"),
        "M1 takes the lead",
        "Move the slider, to allow jumps and moving volatility.",
        "Under the paper's model, news is the only way to explain the jump, so M2 wins for being "
        "less wrong. With the background, a jump is just a jump, and the period's other trades "
        "are ordinary. Probabilities compare the candidates with each other, never with the truth.",
        _leads("M1"),
        Dial(
            "Jumps and moving volatility",
            {
                "not allowed": {"market": {"jumps": False, "levels": 1, **_UNUSED}},
                "allowed": {"market": {"jumps": True, "levels": 2, **_UNUSED}},
            },
        ),
    ),
}
