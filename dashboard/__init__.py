"""The page, its workers, and the command line."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..data import Tape
    from ..filtering import Result

__all__ = ["plot"]


def plot(result: "Result", tape: "Tape | None" = None) -> "Figure":
    """Probabilities, prices and Bayes factors. The run's tape adds its title and news labels."""
    from .figure import draw_plots  # Every command imports this package, so it stays light.

    return draw_plots(tape, result)
